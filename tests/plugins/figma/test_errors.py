import pytest

from hub.sdk import HubError, Token, answer
from hub_figma.connector import interpret, sign

NEEDS_ME = (
    "Invalid scope(s): file_content:read, file_comments:read. "
    "This endpoint requires the current_user:read scope"
)


@pytest.mark.parametrize("field", ["err", "message"])
@pytest.mark.parametrize(
    ("status", "said", "type", "code"),
    [
        (403, "Invalid token", "auth_error", "revoked"),
        (403, "Token expired", "auth_error", "expired"),
        (401, "Missing credentials", "auth_error", "revoked"),
        (403, NEEDS_ME, "permission_denied", "missing_scope"),
        (403, "File not exportable", "permission_denied", None),
        (404, "Not found", "resource_not_found", None),
        (429, "Rate limit exceeded", "rate_limited", None),
    ],
)
def test_each_failure_has_its_kind_and_a_cure(field, status, said, type, code):
    with pytest.raises(HubError) as raised:
        interpret(answer(status, {"status": status, field: said}))
    assert (raised.value.type, raised.value.code) == (type, code)
    assert raised.value.hint


def test_only_oauth_tokens_are_bearers():
    assert sign(Token("figd_a")) == {"X-Figma-Token": "figd_a"}
    assert sign(Token("a", oauth=True)) == {"Authorization": "Bearer a"}


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (200, {"handle": "ada"}, "connected"),
        (403, {"err": NEEDS_ME}, "connected"),
        (403, {"err": "Invalid token"}, "failed"),
    ],
)
async def test_health_asks_who_the_token_is_and_reads_no_file(
    tools, upstream, status, body, expected
):
    upstream.get("/v1/me").answers(body, status=status)
    assert (await tools.hub.status())["figma"]["status"] == expected
    assert [request.path for request in upstream.requests] == ["/v1/me"]


async def test_a_render_that_times_out_is_not_sent_again(tools, upstream):
    route = upstream.get("/v1/images/KEY")
    route.answers({"status": 500, "err": "Render timeout, try requesting fewer images"}, status=500)
    assert "less" in (await tools.error("export_images", fileKey="KEY", ids=["1:1"]))["hint"]
    assert len(route.requests) == 1
