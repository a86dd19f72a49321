"""Run the reference harness in ../shared/bench, and print its figures as a table.

    python -m benchmarks.reference PEERS FIGMA_FILE

PEERS is a folder made by that harness's install-peers, with a link `nikhub` to an environment in
which nikhub is installed.
"""

import subprocess
import sys

from hub.base import json
from tests.support.recordings import DATA


def main(peers, figma_file):
    compare = DATA.parent / "bench" / "compare.py"
    command = [sys.executable, compare, peers, "--figma-file", figma_file, "--rounds", "3"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    servers = {name: each for name, each in report.items() if each["calls"]}
    print(
        f"{'':20}{'start ms':>9}{'idle MiB':>9}  requests for 20 alike, errors after a 500 or 429"
    )
    for name, server in servers.items():
        start, probes = server["start"], server["behaviour"]
        errors = probes["one_500"]["errors"] + probes["one_429"]["errors"]
        alike = probes["same_read_20_at_once"]["requests"]
        print(f"{name:20}{start['wall_ms']:9.0f}{start['rss_mib']:9.0f}  {alike}, {errors}")
    print(f"\n{'':35}{'p50 ms':>8}{'calls/s':>9}{'tokens':>8}")
    rows = [(call, name, each) for name, s in servers.items() for call, each in s["calls"].items()]
    for call, name, each in sorted(rows, key=lambda row: row[0]):
        figures = f"{each['p50_ms']:8.2f}{each['calls_per_s']:9.0f}{each['tokens']['text']:8}"
        print(f"{call:15}{name:20}{figures}")


if __name__ == "__main__":
    main(*sys.argv[1:])
