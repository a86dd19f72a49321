import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hub import BlockingHub, Hub, HubError
from tests.calls.plugin.hub_notes import notes

READ = ("n_notes_get_note", {"book": "work", "id": 1})


async def test_the_blocking_twin_works_in_a_running_loop_and_across_threads(service):
    with BlockingHub.open({"connectors": {"n": service.entry()}}, plugins=[notes]) as hub:
        assert hub.status()["n"]["status"] == "connected"
        assert len(list(hub.iterate("n_notes_list_notes", {"book": "work"}))) == 7
        assert not hub.acting_as(tools=[[]]).call(*READ).success
        with ThreadPoolExecutor(8) as pool:
            found = pool.map(lambda n: hub.call(READ[0], {"book": "work", "id": n}), range(1, 8))
            assert [result.data["id"] for result in found] == [*range(1, 8)]


async def test_an_embedded_hub_reads_nothing_ambient(nikhub, service, upstream):
    nikhub.configure({"ambient": service.entry()})
    environ = nikhub.environ | {"NIKCLI_N_TOKEN": "ambient-token", "GITHUB_TOKEN": "ambient-token"}

    async def vault(name, field):
        return {"token": f"{name}-from-the-vault"}.get(field)

    config = {"connectors": {"n": {"type": "notes", "baseUrl": upstream.url}}}
    async with Hub.open(config, credentials=vault, environ=environ, plugins=[notes]) as hub:
        assert list(await hub.status()) == ["n"]
    assert upstream.requests[0].headers["authorization"] == "Bearer n-from-the-vault"
    assert not nikhub.folders.state.exists()


async def test_a_run_can_narrow_the_mode_but_not_loosen_it():
    with pytest.raises(HubError, match="can only be stricter"):
        async with Hub.open({}, mode="bypass"):
            pass


async def test_a_programs_function_is_a_tool_under_the_same_rules_and_log(hub):
    sent = []

    def send_invoice(customer_id: int, note: str = "") -> dict:
        """Bill a customer."""
        sent.append(customer_id)
        return {"sent": customer_id}

    async def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    hub.register(send_invoice, destructive=True)
    hub.register(add, writes=False)
    assert {"send_invoice", "add"} <= {tool["name"] for tool in await hub.tools()}
    assert (await hub.call("add", {"a": "1", "b": 2})).data == 3
    bill = ("send_invoice", {"customerId": 7})
    assert (await hub.call(*bill, dry_run=True)).success
    assert (await hub.call(*bill)).error["type"] == "approval_required"
    assert sent == []
    assert (await hub.acting_as(approve=lambda approval: True).call(*bill)).data == {"sent": 7}
    assert (await hub.log(tool="send_invoice"))[-1]["outcome"] == "ok"


async def test_a_turns_reads_run_together_and_its_writes_in_order(hub):
    both, order = asyncio.Barrier(2), []

    async def meet(n: int) -> int:
        """Wait for the other read."""
        await asyncio.wait_for(both.wait(), 5)
        order.append("read")
        return n

    async def mark() -> str:
        """Write."""
        order.append("write")
        return "done"

    hub.register(meet, writes=False)
    hub.register(mark)
    calls = [("meet", {"n": 1}), ("meet", {"n": 2}), ("mark", {}), ("nope", {})]
    content = [
        {"type": "tool_use", "id": str(n), "name": name, "input": args}
        for n, (name, args) in enumerate(calls)
    ]
    [message] = await hub.respond("anthropic", {"role": "assistant", "content": content})
    assert [part["content"] for part in message["content"][:3]] == ["1", "2", "done"]
    assert message["content"][3]["is_error"]
    assert order == ["read", "read", "write"]


def test_a_script_can_open_one_blocking_hub_after_another(upstream):
    """Each has a thread of its own, and the first of them loads the native HTTP client."""
    upstream.get("/repos/acme/site").answers({"full_name": "acme/site"})
    entry = {"type": "github", "token": "made-up", "baseUrl": upstream.url}
    script = f"""
from hub import BlockingHub
for _ in range(25):
    with BlockingHub.open({{"connectors": {{"g": {entry}}}}}) as hub:
        hub.call("g_github_get_repo", {{"repo": "acme/site"}}).unwrap()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
