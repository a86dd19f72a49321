import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from hub.sdk import Sandbox, answer
from hub.testing import Answer, Upstream


@pytest.fixture
def client(upstream):
    with httpx.Client(base_url=upstream.url) as client:
        yield client


def test_answers_come_in_turn_on_one_connection_and_the_last_repeats(upstream, client):
    upstream.get("/items").answers(status=503, headers={"Retry-After": "2"}).answers(json=[1])
    first, *rest = (client.get("/items") for _ in range(3))
    assert (first.status_code, first.headers["retry-after"]) == (503, "2")
    assert [reply.json() for reply in rest] == [[1], [1]]
    assert upstream.connections == 1


def test_a_request_is_recorded_as_it_was_sent(upstream, client):
    client.post("/a%2Fb?x=1&x=2&empty=", json={"é": None}, headers={"X-Thing": "1"})
    client.post("/form", data={"text": "a&b=ü"})
    client.put("/chunks", content=iter([b"one", b"two"]))
    as_json, as_form, chunked = upstream.requests
    assert (as_json.method, as_json.path, as_json.headers["x-thing"]) == ("POST", "/a%2Fb", "1")
    assert as_json.query_pairs == [("x", "1"), ("x", "2"), ("empty", "")]
    assert (as_json.json, as_json.form) == ({"é": None}, None)
    assert (as_form.json, as_form.form) == (None, {"text": "a&b=ü"})
    assert chunked.content == b"onetwo"


def test_the_newest_matching_route_wins(upstream, client):
    upstream.get("/files/{+path}").answers(text="any")
    upstream.get("/files/{name}").answers(text="one")
    upstream.get("/files/a.b", query={"page": "2"}).answers(text="paged")
    upstream.get("/files/a.b", when=lambda request: "x" in request.query).answers(text="chosen")
    paths = ["a/b", "a.b", "a.b?page=2&y=1", "a.b?x=1", "axb?page=2"]
    texts = [client.get(f"/files/{path}").text for path in paths]
    assert texts == ["any", "one", "paged", "chosen", "one"]
    assert client.post("/files/a").status_code == 404


@pytest.mark.parametrize("given", [Answer({"id": 1}, 201), answer(201, {"id": 1})])
def test_a_handler_can_choose_the_status(upstream, client, given):
    upstream.otherwise.handles(lambda request: given)
    reply = client.delete("/anything")
    assert (reply.status_code, reply.json()) == (201, {"id": 1})


def test_a_reply_without_a_body_leaves_the_connection_usable(upstream, client):
    upstream.get("/x").answers({"stale": 1}, status=304).answers(status=204).answers([])
    assert [client.get("/x").status_code for _ in range(3)] == [304, 204, 200]
    assert upstream.connections == 1


def test_a_dropped_answer_still_lands(upstream, client):
    landed = []
    route = upstream.post("/issues").drops().handles(landed.append, drop=True)
    for _ in range(2):
        with pytest.raises(httpx.RemoteProtocolError):
            client.post("/issues")
    assert (len(route.requests), len(landed)) == (2, 1)


def test_a_held_answer_holds_up_no_other(upstream, client):
    release = threading.Event()
    upstream.get("/held").answers("late", until=release)
    upstream.get("/quick").answers("soon")
    with ThreadPoolExecutor() as pool:
        held = pool.submit(client.get, "/held")
        assert client.get("/quick").json() == "soon"
        assert not held.done()
        release.set()
        assert held.result().json() == "late"


def test_a_delay_outlasts_a_client_but_not_the_test(upstream, client):
    upstream.get("/slow").answers(delay=3600)
    with pytest.raises(httpx.ReadTimeout):
        client.get("/slow", timeout=httpx.Timeout(5, read=0.05))


def test_an_objection_fails_the_test_though_the_client_ignores_it():
    def refuse(request):
        raise AssertionError("not in the spec")

    with pytest.raises(AssertionError, match="not in the spec"), Upstream() as upstream:
        upstream.checks.append(refuse)
        httpx.get(upstream.url)


def test_a_sandbox_is_served_with_its_state(upstream, client):
    sandbox = Sandbox(seed=dict, operations=(), entry={})

    @sandbox.route("POST", "/notes/{name}")
    def save(visit):
        visit.state[visit.values["name"]] = visit.body
        return visit.query

    state = upstream.serves(sandbox)
    assert client.post("/notes/a%20b?x=1", data={"text": "hi"}).json() == {"x": "1"}
    assert state == {"a b": {"text": "hi"}}
    assert client.get("/notes/a").status_code == 404
