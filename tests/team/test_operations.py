"""Metrics, traces and logs, each read by its own format's parser."""

import signal

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from hub.base import json
from tests.server.harness import serving
from tests.team.conftest import call, new_key_of
from tests.team.lockers import install_plugin, token_of

LOOK = "l_lockers_look"
TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


async def test_metrics_count_calls_and_hold_nothing_that_a_caller_chose(team):
    server = await team.start()
    alice = await team.sign_in(server, "alice")
    for tool in (LOOK, LOOK, "l_made_up"):
        await call(server, tool, alice)
    _, monitor = await new_key_of(server, role="monitor")
    text = (await server.client.get("/metrics", headers=monitor)).text
    families = text_string_to_metric_families(text)
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert found["nikhub_calls_total", "l", "ok", LOOK] == 2
    assert found["nikhub_calls_total", "", "resource_not_found", ""] == 1
    assert (
        found["nikhub_cache_total", "l", "hit"] == found["nikhub_service_requests_total", "l"] == 1
    )
    assert found["nikhub_http_requests_total", "POST", "/tools/{name}", "200"] == 2
    assert found["nikhub_ready",] == found["nikhub_active_users",] == 1
    assert "alice" not in text and "made_up" not in text


async def test_a_broken_config_makes_a_replica_unready_but_not_dead(team):
    server = await team.start()
    _, monitor = await new_key_of(server, role="monitor")
    (team.nikhub.folders.config / "nikcli.json").write_text("{")
    ready = await server.client.get("/readyz", headers=monitor)
    assert (ready.status_code, ready.json()["reason"]) == (503, "config")
    assert (await server.client.get("/healthz")).status_code == 200


async def test_spans_reach_a_collector_and_the_log_is_json(team, upstream):
    collector = upstream.post("/v1/traces").answers(text=b"")
    team.configure(logs="json")
    install_plugin(team.nikhub)
    with serving(team.nikhub, env={"OTEL_EXPORTER_OTLP_ENDPOINT": upstream.url}) as server:
        alice = team.user("alice")
        server.client.put("/connectors/l/auth", json={"secret": token_of("alice")}, headers=alice)
        traced = alice | {"traceparent": f"00-{TRACE}-{PARENT}-01"}
        server.client.post(f"/tools/{LOOK}", json={"at": "a-private-place"}, headers=traced)
        server.process.send_signal(signal.SIGTERM)
        _, log = server.process.communicate(timeout=60)
    exported = b"".join(request.content for request in collector.requests)
    resources = ExportTraceServiceRequest.FromString(exported).resource_spans
    spans = {s.name: s for r in resources for scope in r.scope_spans for s in scope.spans}
    request, tool = spans["POST /tools/{name}"], spans[f"execute_tool {LOOK}"]
    assert (request.trace_id.hex(), request.parent_span_id.hex()) == (TRACE, PARENT)
    assert tool.parent_span_id == request.span_id
    *_, called, answered = map(json.loads, log.splitlines())
    assert (called["tool"], called["user"], called["error"]) == (LOOK, "alice", None)
    assert (answered["route"], answered["status"]) == ("/tools/{name}", 200)
    for private in ("a-private-place", token_of("alice"), alice["Authorization"]):
        assert private not in log and private.encode() not in exported
