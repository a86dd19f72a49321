"""Calls every operation of real descriptions, and has an independent validator read the requests.

    uv pip install openapi-core==0.23.1 qs-codec==1.6.3
    python -m benchmarks.descriptions FOLDER [--only NAME ...] [--every N]

FOLDER holds a file for each description, or a folder whose first file, by name, refers to the
others. benchmarks/connectors.md says where the public ones come from. Requests go to loopback.

Each operation is called with its required arguments alone, and with all of them in each media type.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.descriptions.oracle import FORM, MULTIPART, Judge, Sample, bundled
from benchmarks.descriptions.values import AWKWARD, CONTENT, FILE, Values, follow
from hub.core import Hub
from hub.testing import Upstream

METHODS = ("get", "head", "options", "post", "put", "patch", "delete")
ATTEMPTS = 8
"""Seeds that are tried for a value that the description takes."""
IGNORED_HEADERS = ("accept", "content-type", "authorization")


class NoValue(Exception):
    """The generator found no value that the description takes."""


def valid(judge, schema, full, **options):
    reason = None
    for seed in range(ATTEMPTS):
        try:
            values = Values(judge.document, seed, full=full and seed < ATTEMPTS - 2)
            value = values.of(schema, **options)
        except ValueError as error:
            reason = str(error)
        else:
            if (reason := judge.refuses(schema, value)) is None:
                return value
    raise NoValue(reason)


def parameters_of(judge, full, counts):
    given = {}
    for (place, name), parameter in judge.parameters.items():
        is_ignored = place == "header" and name.lower() in IGNORED_HEADERS
        if is_ignored or not (full or parameter.get("required")):
            continue
        # A header is ASCII, and the validator splits a list after it has unescaped the commas.
        text = "a b=c" if place == "header" else AWKWARD.replace(",", "")
        try:
            value = valid(judge, parameter.get("schema", {}), full, text=text)
        except NoValue:
            if parameter.get("required"):
                raise
            counts["optional parameters without a valid value"] += 1
        else:
            given |= {} if value == "" and place == "query" else {(place, name): value}
    return given


def samples(judge, counts):
    """One with the least arguments, and one with the most for each media type."""
    content = judge.body.get("content", {})
    first = min(content, key=lambda media: "json-patch" in media, default=None)
    plans = [(False, first if judge.body.get("required") else None)]
    plans += [(True, media) for media in content or [None]]
    parameters = {full: parameters_of(judge, full, counts) for full in (False, True)}
    for full, media in plans:
        sample = Sample(parameters[full])
        if media:
            schema = content[media].get("schema", {})
            is_json = media.endswith(("json", "yaml"))
            if "json-patch" in media and follow(judge.document, schema).get("type") == "object":
                counts["JSON Patch bodies, which the description wrongly calls objects"] += 1
                continue
            if media == MULTIPART and follow(judge.document, schema).get("type") == "array":
                counts["multipart bodies whose parts the description does not name"] += 1
                continue
            if is_json or media in (FORM, MULTIPART) or media.startswith("text/"):
                sample.body = valid(judge, schema, full, nulls=is_json, files=media != FORM)
            elif follow(judge.document, schema).get("format") == "binary":
                sample.body = FILE
            else:
                counts[f"bodies in {media}, which the validator cannot read"] += 1
                continue
            sample.media = media
            if sample.body == {} and not is_json:
                sample.media = None
        yield sample


def arguments(spec, sample):
    """A sample as the tool's arguments. Only their names are taken from the hub."""
    wire = {source: name for name, source in spec.spellings.items()}
    names = {tuple(place[:2]): wire.get(n, n) for n, place in spec.route["places"].items()}
    args = {names[key]: value for key, value in sample.parameters.items()}
    if not sample.media:
        return args
    if ("media", "") in names:
        args[names["media", ""]] = sample.media
    body = next(each for each in spec.route["bodies"] if each["media"] == sample.media)
    places = {tuple(spec.route["places"][name][:2]) for name in body["takes"]}
    if whole := places & {("body", ""), ("file", "")}:
        return args | {names[whole.pop()]: sample.body}
    fields = sample.body if isinstance(sample.body, dict) else {"file": sample.body}
    for key, value in fields.items():
        if value is None:
            args.setdefault(names["null", ""], []).append(key)
        else:
            args[names["part" if ("part", key) in places else "field", key]] = value
    return args


async def first_fault(hub, upstream, tool, judge, counts):
    try:
        made = list(samples(judge, counts))
    except NoValue as error:
        return f"no valid arguments were found: {error}"
    for sample in made:
        try:
            args = arguments(tool.spec, sample)
        except (KeyError, StopIteration) as error:
            return f"the tool has no argument for {error}"
        upstream.requests.clear()
        result = await hub.call(tool.name, args)
        if not result.success:
            return f"the hub refuses it: {result.error['message'][:200]}"
        counts["requests"] += 1
        [received] = upstream.requests
        if fault := judge.fault(sample, received):
            return fault
    return None


def moved_here(document, judges):
    """The operations that have another server, as a description that sends them to loopback."""
    home = [server["url"] for server in document.get("servers", ())]
    paths = defaultdict(dict)
    for (path, method), judge in judges.items():
        if judge.servers and judge.servers[0]["url"] not in home:
            own = {"parameters": list(judge.parameters.values()), "servers": []}
            paths[path][method] = judge.operation | own
    return document | {"paths": paths}


async def examine(name, file, every, scratch):
    document = bundled(file)
    judges = {
        (path, method): Judge(document, path, method)
        for path, item in document["paths"].items()
        for method in follow(document, item)
        if method in METHODS
    }
    specs, elsewhere = {"api": file}, moved_here(document, judges)
    if elsewhere["paths"]:
        specs["moved"] = scratch / f"{name}.json"
        specs["moved"].write_text(json.dumps(elsewhere))
    counts, faults = Counter(), defaultdict(list)
    with Upstream() as upstream:
        upstream.otherwise.answers(status=204)
        entry = {"type": "openapi", "baseUrl": upstream.url, "token": "made-up-token"}
        config = {
            "connectors": {key: entry | {"spec": str(spec)} for key, spec in specs.items()},
            "hub": {"mode": "bypass", "downloads": str(scratch / "downloads")},
        }
        environ = {"HOME": str(scratch / name), "NIKHUB_STATE_DIR": ":memory:"}
        async with Hub.open(config, environ=environ) as hub:
            begun = time.process_time()
            await hub.tools(wait=True)
            seconds = time.process_time() - begun
            tools = defaultdict(list)
            for tool in (await hub._dispatcher.catalog.current()).tools.values():
                if tool.connection:
                    route = tool.spec.route
                    tools[tool.connection.name, route["path"], route["method"].lower()].append(tool)
            for number, ((path, method), judge) in enumerate(judges.items()):
                owner = "moved" if method in elsewhere["paths"].get(path, ()) else "api"
                tool = (tools[owner, path.partition("#")[0], method] or [None]).pop(0)
                if number % every:
                    continue
                counts["operations"] += 1
                fault = await first_fault(hub, upstream, tool, judge, counts) if tool else "no tool"
                if fault:
                    faults[fault].append(f"{method.upper()} {path}")
    report(name, seconds, counts, faults)


def report(name, seconds, counts, faults):
    total, requests = counts.pop("operations"), counts.pop("requests", 0)
    passed = total - sum(map(len, faults.values()))
    print(f"{name}: {passed} of {total} operations, {requests} requests; {seconds:.1f} s to load")
    for what, count in counts.items():
        print(f"  not tried: {count} {what}")
    for fault, operations in faults.items():
        print(f"  {len(operations)}, such as {operations[0]}: {fault}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.descriptions", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="file names, without endings")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try every Nth operation")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (scratch := Path(folder)).joinpath("downloads").mkdir()
        (scratch / "downloads" / FILE).write_bytes(CONTENT)
        for path in sorted(options.folder.resolve().iterdir()):
            if not options.only or path.stem in options.only:
                file = min(filter(Path.is_file, path.iterdir())) if path.is_dir() else path
                asyncio.run(examine(path.stem, file, options.every, scratch))


if __name__ == "__main__":
    main()
