"""The servers that nikhub is compared with: their versions, their installation, their launch."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import downloads

HERE = Path(__file__).parent
NODE = shutil.which("node") or downloads.NODE
"""The one that a user's MCP client would launch."""
FOUR = {
    "github": "server-github",
    "slack": "server-slack",
    "figma": "figma-developer-mcp",
    "linear": "mcp-linear",
}
NPM = {
    "server-github": ("@modelcontextprotocol/server-github", "2025.4.8", ["dist/index.js"]),
    "server-slack": ("@modelcontextprotocol/server-slack", "2025.4.25", ["dist/index.js"]),
    "figma-developer-mcp": (
        "figma-developer-mcp",
        "0.13.2",
        ["dist/bin.js", "--stdio", "--no-telemetry"],
    ),
    "mcp-linear": ("@tacticlaunch/mcp-linear", "1.4.3", ["dist/index.js"]),
}
PYPI = ["fastmcp==4.2.12", "mcp==2.4.1", "httpx==0.29.0"]
PYTHON = {"fastmcp": "fastmcp", "mcp SDK": "sdk", "bare SDK server": "bare"}
"""Each one's argument to one_tool.py."""
_TOKENS = ("GITHUB_PERSONAL_ACCESS_TOKEN", "SLACK_BOT_TOKEN", "FIGMA_API_KEY", "LINEAR_API_TOKEN")
ENVIRON = dict.fromkeys(_TOKENS, "made-up") | {
    "SLACK_TEAM_ID": "T1",
    "DO_NOT_TRACK": "1",
    "FRAMELINK_TELEMETRY": "off",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_TELEMETRY_MODE": "off",
}


def command(name, folder):
    """`folder` holds `node_modules` and `venv`; without one, the peer goes into .downloads/."""
    if name in PYTHON:
        python = folder / "venv/bin/python" if folder else _installed_python()
        return [python, HERE / "one_tool.py", PYTHON[name]]
    package, version, (script, *options) = NPM[name]
    home = folder / "node_modules" / package if folder else downloads.package(package, version)
    return [NODE, "--require", HERE / "to_upstream.cjs", home / script, *options]


def _installed_python():
    venv = downloads.DOWNLOADS / "-".join(PYPI).replace("==", "-")
    python, installed = venv / "bin/python", venv / "installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PYPI], check=True)
        installed.touch()
    return python
