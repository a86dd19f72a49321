from benchmarks.search import config, operation, requests
from hub import Hub


async def test_the_bundled_tools_are_found_as_people_ask_for_them():
    """Only the tuned requests, so that no failure here tempts anyone to tune to the others."""
    asked = requests("tuned")
    async with Hub.open(config=config(1)) as hub:
        found = [{operation(tool) for tool in await hub.search(text)} for text, _ in asked]
    misses = [text for (text, right), top in zip(asked, found, strict=True) if not top & {*right}]
    assert len(misses) <= len(asked) * 0.05, misses
