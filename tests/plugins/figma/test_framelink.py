"""Ours beside Framelink's, on the same nodes: half the tokens, and none of its facts lost."""

import copy

import pytest

from tests.plugins.figma import designs, framelink
from tests.plugins.figma.comparison import assert_nothing_lost
from tests.support.recordings import names, recording
from tests.support.tokens import counts

ONE_LINE = "figma/nodes_vector_frame"


async def side_by_side(tools, upstream, answer, depth=100):
    """Our result for a whole answer, and the request that gets the same from Framelink."""
    upstream.get("/v1/files/KEY/nodes" if "nodes" in answer else "/v1/files/KEY").answers(answer)
    if "nodes" not in answer:
        return await tools("get_file", fileKey="KEY", depth=depth), {"depth": depth}
    (id,) = answer["nodes"]
    return await tools("get_nodes", fileKey="KEY", ids=[id], depth=depth), {
        "node": id,
        "depth": depth,
    }


@pytest.mark.parametrize("name", names("figma/*"))
async def test_a_recording_takes_half_the_tokens(tools, upstream, name):
    result, request = await side_by_side(tools, upstream, recording(name).body)
    ours, theirs = counts(result.text, framelink.describe(upstream.url, **request))
    # A lone icon is little but names; ours also gives its size, which Framelink leaves out.
    assert ours <= theirs * (0.6 if name == ONE_LINE else 0.5)


@pytest.mark.parametrize("name", [*names("figma/*"), "made up"])
async def test_what_framelink_keeps_can_be_read_from_ours(tools, upstream, name):
    answer = designs.modern_file() if name == "made up" else recording(name).body
    result, request = await side_by_side(tools, upstream, answer)
    assert_nothing_lost(result.data, framelink.facts(upstream.url, **request))


@pytest.mark.parametrize("name", ["header", "cookie_banner"])
async def test_a_shallow_read_is_shorter_and_loses_nothing_either(tools, upstream, name):
    answer = recording(f"figma/nodes_govuk_{name}").body
    result, request = await side_by_side(tools, upstream, answer, depth=3)
    assert_nothing_lost(result.data, framelink.facts(upstream.url, **request))
    ours, theirs = counts(result.text, framelink.describe(upstream.url, **request))
    assert ours <= theirs * 0.6  # Ids and names, which both must give, weigh more here.


async def test_the_comparison_notices_a_missing_fact(tools, upstream):
    result, _ = await side_by_side(tools, upstream, designs.modern_file())
    theirs = framelink.facts(upstream.url)
    for fact in ("gap=4", "stroke=#00F", "@5,6", "italic", "c0ffee", "radius=1,2,3,4", "Milk"):
        assert fact in result.data
        with pytest.raises((AssertionError, TypeError)):
            assert_nothing_lost(result.data.replace(fact, "x", 1), copy.deepcopy(theirs))
