"""Runs Framelink (npm's figma-developer-mcp) against a loopback server, for comparison."""

import json
import os
import subprocess
from urllib.parse import quote

from tests.support import downloads

_REDIRECT = """
const send = globalThis.fetch;
globalThis.fetch = (address, options) => {
  const { hostname, pathname, search } = new URL(address);
  if (hostname !== "api.figma.com") throw new Error(`unexpected request to ${hostname}`);
  return send(process.env.UPSTREAM + pathname + search, options);
};
"""


def describe(upstream_url, *, node=None, depth=None, format="tree"):
    """What Framelink prints; `tree` is what its MCP tool returns."""
    program = downloads.package("figma-developer-mcp", "0.13.2") / "dist/bin.js"
    command = [downloads.NODE, "--import", f"data:text/javascript,{quote(_REDIRECT)}", program]
    command += ["fetch", "--file-key", "KEY", "--format", format, "--no-telemetry"]
    command += ["--node-id", node] if node else []
    command += ["--depth", str(depth)] if depth else []
    environ = {"UPSTREAM": upstream_url, "FIGMA_API_KEY": "made-up", "DO_NOT_TRACK": "1"}
    environ |= {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
    done = subprocess.run(command, env=environ, cwd=program.parent, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def facts(upstream_url, **request):
    """The same as JSON, with shared styles and templates put back into each node."""
    design = json.loads(describe(upstream_url, format="json", **request))
    design = design.pop("metadata", {}) | design
    styles = design["globalVars"]["styles"]

    def flatten(nodes, parent):
        for node in nodes:
            node = design["elements"].get(node.pop("template", None), {}) | node
            for key in ("layout", "fills", "strokes", "effects", "textStyle"):
                if isinstance(name := node.get(key), str):
                    node[key] = styles[name]
                    if not name.startswith(("layout_", "fill_", "effect_", "style_")):
                        node.setdefault("styleNames", []).append(name)
            children = node.pop("children", ())
            yield node | {"parent": parent}
            yield from flatten(children, node["id"])

    return design | {"nodes": list(flatten(design["nodes"], None))}
