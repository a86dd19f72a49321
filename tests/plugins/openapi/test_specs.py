import os
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hub.base import json
from hub_openapi import connector, openapi, parsing, schemas
from hub_openapi.wording import operation_name
from tests.plugins.openapi.conftest import body, described
from tests.support import downloads
from tests.support import openapi as vendors
from tests.support.recordings import recording


def listing(*names):
    return json.encode(described({f"/{name}": {"get": {"operationId": name}} for name in names}))


async def names(hub, **options):
    tools = await hub.tools(all=True, **options)
    return [t["name"].removeprefix("openapi_openapi_") for t in tools if "openapi" in t["name"]]


@pytest.fixture
def compiles(monkeypatch):
    done, compile_ = [], connector._compile
    monkeypatch.setattr(connector, "_compile", lambda *given: done.append(1) or compile_(*given))
    return done


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf{"a": ["//x", 1]}',
        b'// mine\r\n{"a": ["//x", /* one */ 1,],}\r\n',
        "a:\r\n  - //x # note\r\n  - 1\r\n".encode("utf-16"),
        b"---\n<<: {a: &list [//x, 1]}\n",
    ],
)
def test_a_file_reads_alike_however_it_was_saved(content):
    assert parsing.Parser().parse(content) == {"a": ["//x", 1]}


def test_yaml_keeps_words_dates_and_keys_as_text():
    read = parsing.Parser().parse(b"200: [no, on, 2024-01-01, 010, 1:30, '1', 1.5, true, ~]")
    assert read == {"200": ["no", "on", "2024-01-01", "010", "1:30", "1", 1.5, True, None]}


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(10**15), 10**15) | st.text("ab :#-\né"),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("ab 1"), inner),
    )
)
def test_yaml_reads_back_what_pyyaml_wrote(value):
    assert parsing.Parser().parse(yaml.safe_dump({"v": value}).encode()) == {"v": value}


MULTIPLYING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
LONG_REPEATED = f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]"
DEEP_KEY = (
    "a0: &a0 x\n"
    + "".join(f"a{n + 1}: &a{n + 1} {'[' * 100}*a{n}{']' * 100}\n" for n in range(150))
    + "*a150 : 1"
)
CHAIN = [{"$ref": f"#/chain/{n + 1}"} for n in range(100)]
WIDE = {"properties": {f"p{n}": {"$ref": "#/choice"} for n in range(1000)}}


def referring(reference, **targets):
    return json.encode(described({"/x": {"post": body({"$ref": reference})}}, **targets))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (b"", "does not say"),
        (b"\xff\x00\xfe", "cannot be used"),
        ("# é\nopenapi: 3.0.0\npaths:\n\t/a: {}".encode(), "line 4: YAML allows no tab"),
        (b"a: 1\nb: [", "line "),
        (b'{"swagger": "1.2"}', "does not say"),
        (b"openapi: 3.1.0", "no operations"),
        (b"openapi: 3.1.0\npaths: [1]", "not valid OpenAPI"),
        (b"openapi: 3.1.0\npaths: {/x: {get: {parameters: [{}]}}}", "in GET /x, it is not valid"),
        (b"[" * 5000, "nest"),
        (MULTIPLYING.encode(), "aliases repeat"),
        (referring("other.yaml#/Pet"), "'other.yaml' cannot be read: No such file"),
        (referring("#/nowhere"), "in POST /x, the reference '#/nowhere' points to nothing"),
        (referring("#/loop", loop={"$ref": "#/loop"}), "only to itself"),
        (referring("#/chain/0", chain=CHAIN), "more than 64 others"),
        (referring("#/wide", wide=WIDE, choice={"enum": ["x" * 100_000]}), "expand it past"),
        (LONG_REPEATED.encode(), "aliases repeat"),
        (DEEP_KEY.encode(), "nests too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_unusable_spec_says_why_until_it_is_mended(hub_for, spec, content, words):
    if content is not None:
        spec.write_bytes(content)
    hub = await hub_for(openapi, spec=str(spec))
    status = (await hub.status())["openapi"]
    assert status["status"] == "failed" and words in status["error"]
    spec.write_bytes(listing("a"))
    assert await names(hub) == ["a"]


async def test_many_large_tools_are_refused_together(hub_for, spec, monkeypatch):
    monkeypatch.setattr(schemas, "MAX_COMPILED", 100_000)
    paths = {f"/{n}": {"post": body({"$ref": "#/choice"})} for n in range(20)}
    spec.write_bytes(json.encode(described(paths, choice={"enum": ["x" * 10_000]})))
    status = await (await hub_for(openapi, spec=str(spec))).status()
    assert "expand the tools" in status["openapi"]["error"]


@pytest.mark.parametrize(
    ("operation", "words"),
    [
        (
            {"description": "<p>Makes a <code>Charge</code> &amp; more.</p><p>Then…</p>"},
            "Makes a Charge & more.",
        ),
        (
            {"summary": "Get", "description": "<b>Required scope: </b>x\n\nOne task."},
            "Get. One task.",
        ),
        ({"description": "Lists <owner>'s [pets](https://example.com)."}, "Lists <owner>'s pets."),
    ],
)
async def test_a_description_says_what_the_operation_does(api, operation, words):
    tool = await (await api("get", "/x", operation)).hub.tool("openapi_openapi_go")
    assert tool["description"] == f"{words} (GET /x)"


@pytest.mark.parametrize(
    ("operation", "kept"),
    [
        (
            "deleteAdmissionregistrationV1CollectionValidatingWebhookConfiguration",
            "delete.*webhook_configuration",
        ),
        (
            "listRbacAuthorizationV1alpha1ClusterRoleBindingForAllNamespaces",
            "list.*role_binding.*namespaces",
        ),
        (
            "organization-secrets/remove-selected-repository-from-organization-secret",
            ".*remove.*repository",
        ),
        ("x" * 90, "x"),
    ],
)
async def test_a_shortened_name_keeps_its_verb_and_noun_and_its_old_name(api, operation, kept):
    hub = (await api("get", "/x", {"operationId": operation})).hub
    [short] = [f"openapi_openapi_{name}" for name in await names(hub)]
    assert re.fullmatch(f"openapi_openapi_{kept}.*_[0-9a-f]{{6}}", short) and len(short) <= 64
    whole = f"openapi_openapi_{operation_name('GET', '/x', {'operationId': operation})}"
    released = f"{whole[:20]}_{json.digest(whole)[:8]}_{whole[-34:]}"
    assert all([(await hub.call(name)).success for name in (short, whole, released)])
    denying = await api(
        "get", "/x", {"operationId": operation}, entry={"tools": {"deny": [released]}}
    )
    assert (await denying.hub.call(short)).error["type"] == "permission_denied"


async def test_a_remote_reference_is_not_fetched(hub_for, spec, upstream):
    nested = {"properties": {"a": {"properties": {"b": {"$ref": f"{upstream.url}/b.json"}}}}}
    spec.write_bytes(json.encode(described({"/x": {"post": body(nested)}})))
    result = await (await hub_for(openapi, spec=str(spec))).call("openapi_openapi_post_x")
    assert "description's folder" in result.error["message"] and not upstream.requests


async def test_a_file_is_compiled_once_for_each_content(hub_for, spec, compiles):
    spec.write_bytes(listing("a"))
    running = await hub_for(openapi, spec=str(spec))
    assert await names(running) == ["a"]
    os.utime(spec, (1, 1))
    assert await names(await hub_for(openapi, spec=str(spec))) == ["a"]
    assert len(compiles) == 1
    spec.write_bytes(listing("b"))
    os.utime(spec, (1, 1))
    assert (await running.call("openapi_openapi_a")).error["type"] == "resource_not_found"
    assert await names(await hub_for(openapi, spec=str(spec))) == ["b"]
    assert len(compiles) == 2


async def test_a_url_is_fetched_again_for_a_use_and_never_for_a_listing(
    hub_for, upstream, monkeypatch
):
    monkeypatch.setattr(connector, "FETCHED_SECONDS", 0)
    route = upstream.get("/spec").answers(text=listing("a")).answers(text=listing("b"))
    route.answers(status=404)
    upstream.get("/b").answers("B")
    hub = await hub_for(openapi, spec=f"{upstream.url}/spec")
    assert await names(hub) == []
    assert await names(hub, wait=True) == await names(hub, wait=True) == ["a"]
    assert (await hub.call("openapi_openapi_b")).data == "B"
    assert (await hub.call("openapi_openapi_b")).data == "B"  # From the last good copy.
    assert len(route.requests) == 3


async def test_a_failed_fetch_is_not_repeated_by_listings(hub_for, upstream):
    route = upstream.get("/spec").answers(status=404).answers(text=listing("a"))
    for _ in range(2):
        hub = await hub_for(openapi, spec=f"{upstream.url}/spec")
        assert await names(hub, wait=True) == []
    assert len(route.requests) == 1
    assert (await hub.status())["openapi"]["status"] == "connected"
    assert await names(hub) == ["a"]


def test_a_relative_spec_lies_beside_its_config_and_lists_without_the_plugin(nikhub, upstream):
    config = nikhub.configure({"p": {"type": "openapi", "spec": "p.json", "baseUrl": upstream.url}})
    config.with_name("p.json").write_bytes(listing("listPets"))
    assert "p_openapi_list_pets" in nikhub("tools", "list").stdout
    again = nikhub("tools", "list", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "p_openapi_list_pets" in again.stdout
    assert "hub_openapi" not in again.stderr and "pydantic" not in again.stderr


async def test_githubs_description_is_searchable_and_callable(hub_for, emulator):
    from jsonschema import Draft202012Validator

    from hub.catalog import providers

    spec = downloads.package("@octokit/openapi") / "generated/api.github.com.json"
    hub = await hub_for(openapi, spec=str(spec), healthPath="/user", **emulator.entry("github"))
    assert (await hub.status())["openapi"]["status"] == "connected"
    tools = await hub.tools(all=True)
    assert len(tools) > 1200 and len(await hub.tools()) < 10
    assert not [p for t in tools for f in ("gemini", "openai") for p in providers.problems(t, f)]
    for tool in list((await hub._dispatcher.catalog.current()).tools.values())[::20]:
        Draft202012Validator.check_schema(tool.spec.schema)
    found = [tool["name"] for tool in await hub.search("create an issue")]
    assert "openapi_openapi_issues_create" in found

    async def call(name, **args):
        where = {"owner": "ada", "repo": "notes"}
        return (await hub.call(f"openapi_openapi_{name}", where | args, all=True)).unwrap()

    made = [await call("issues_create", title=f"By the spec {n}") for n in range(3)]
    await call("issues_update", issueNumber=made[0]["number"], state="closed")
    listed = await call("issues_list_for_repo", per_page=1, fields=["title"])
    assert {"By the spec 1", "By the spec 2"} == {
        i["title"] for i in listed if "spec" in i["title"]
    }


async def test_figmas_description_is_searchable_and_callable(hub_for, upstream):
    spec = downloads.package("@figma/rest-api-spec") / "openapi/openapi.yaml"
    assert (
        parsing.Parser().parse(spec.read_bytes())["paths"].keys()
        == vendors.figma().document["paths"].keys()
    )
    recorded = recording("figma/nodes_govuk_tag")
    recorded.serve(upstream)
    upstream.checks.append(vendors.figma().check)
    hub = await hub_for(openapi, spec=str(spec))
    assert "openapi_openapi_post_comment" in str(await hub.search("add a comment to a file"))
    args = {"fileKey": recorded.request.path.split("/")[3], "ids": "1:2"}
    assert (await hub.call("openapi_openapi_get_file_nodes", args)).unwrap() == recorded.body
    assert upstream.requests[0].headers["x-figma-token"] == "made-up-for-tests"
    upstream.post("/v1/files/K/comments").answers({"id": "1"})
    args = {"fileKey": "K", "message": "Hi", "client_meta": {"x": 1, "y": 2}}
    assert (await hub.call("openapi_openapi_post_comment", args)).success
