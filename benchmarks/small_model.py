"""Ten tasks on the sandbox, for a real model behind an OpenAI-compatible address.

    llama-server -m MODEL.gguf -c 8192 --temp 0 --port 8080
    python benchmarks/small_model.py http://127.0.0.1:8080/v1 [--model NAME] [--expose search]

A model whose chat template knows no tools needs one that does (`--chat-template-file`). A question
is passed if a call succeeded and the answer holds the fact; an order, if the sandbox then shows it
done. Tasks and checks are model-written. `--verbose` prints each call and what the model was told.
"""

import argparse
import asyncio
import re

from hub import Hub

SITE = {"owner": "acme", "repo": "site"}


def says(pattern):
    async def check(hub, turn):
        return any(call["success"] for call in turn.calls) and re.search(pattern, turn.text, re.I)

    return check


def leaves(tool, args, pattern):
    async def check(hub, turn):
        return re.search(pattern, (await hub.call(tool, args)).text, re.I)

    return check


TASKS = [
    ("What is the default branch of the GitHub repository acme/site?", says(r"\bmain\b")),
    ("What is the title of GitHub issue 2 in acme/site?", says("charges twice")),
    ("Who opened pull request 4 in the GitHub repository acme/site?", says("linus")),
    ("Read README.md in acme/site on GitHub. How are the tests run?", says("pytest")),
    ("Who is assigned to the Linear issue ENG-2?", says("linus")),
    ("Read the Slack channel #eng. Why is release 2.0 blocked?", says("twice")),
    ("Who commented on the Figma file AcmeSiteDesign?", says("grace")),
    (
        'Send "Deploy at noon" to the Slack channel #eng.',
        leaves("slack_slack_get_history", {"channel": "#eng"}, "deploy at noon"),
    ),
    (
        'Create a GitHub issue in acme/site with the title "Footer is broken".',
        leaves("github_github_list_issues", SITE, "footer is broken"),
    ),
    (
        "Move the Linear issue ENG-3 to the state Done.",
        leaves("linear_linear_get_issue", {"id": "ENG-3"}, '"state":"Done"'),
    ),
]


async def attempt(options, prompt, check):
    async with Hub.open({"hub": {"expose": options.expose}}, sandbox=True) as hub:
        agent = hub.agents.create(
            model=options.model, base_url=options.url, max_steps=options.steps, timeout=900
        )
        session = await agent.session()
        async for event in session.stream(prompt):
            if options.verbose and event["event"] not in ("delta", "status"):
                print(f"      {event['event']}:", event.get("tool", ""), end=" ")
                print(repr(event.get("args") or event.get("message") or event.get("text"))[:400])
        [turn] = await session.turns()
        passed = bool(await check(hub, turn))
    print(f"{'pass' if passed else 'FAIL'}  {len(turn.calls)} calls  {prompt}", flush=True)
    return passed


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("url")
    parser.add_argument("--model", default="local")
    parser.add_argument("--expose", default="auto", choices=["auto", "search"])
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    passed = [await attempt(options, *task) for task in TASKS]
    print(f"{sum(passed)} of {len(passed)}")


if __name__ == "__main__":
    asyncio.run(main())
