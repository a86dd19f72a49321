"""The four real connectors in the benchmark's made-up company, whose generator knows the truth."""

import json
import re
import time

from benchmarks.company.stories import generate
from hub import Hub


async def test_every_planted_answer_is_found_and_nothing_else(tmp_path):
    company = generate(1, int(time.time()))
    server, url = await company.listen()
    async with server, Hub.open(company.config(url), state_dir=tmp_path) as hub:
        # Frames are searched only in a file that has been opened.
        link = f"https://www.figma.com/design/{company.files[0]}"
        (await hub.call("hub_open", {"link": link})).unwrap()
        for question in company.questions.values():
            result = await hub.call(question.tool, question.args, for_agent=True)
            assert len(question.answers) >= 9 and not result.next
            assert question.mark([result.text]) == ([], [], []), result.text
        unopened = await hub.call("hub_find", {"query": company.topic, "in": "figma"})
        assert re.search(r"missed in [^,]+, [^,]+, [^,]+ and \d more\.", unopened.text)


async def test_where_to_search_github_is_remembered_for_the_next_question(tmp_path):
    company = generate(1, int(time.time()))
    server, url = await company.listen()
    async with server, Hub.open(company.config(url), state_dir=tmp_path) as hub:
        found = [await hub.call("hub_find", {"query": word, "in": "github"}) for word in "xz"]
    assert [result.meta["requests"] for result in found] == [4, 3]


def test_the_marking_can_fail():
    question = generate(1, 1_800_000_000).questions["ticket"]
    pull, decoy = question.answers[0], question.decoys[0]
    rows = [{"url": each.thing.url, "why": "links to it"} for each in (pull, decoy)]
    marks = question.mark([json.dumps({"related": rows})])
    assert pull.says and marks.missed == [each.what for each in question.answers]
    assert marks.decoys == marks.false_backlinks == [decoy.what]
