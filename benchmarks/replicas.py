"""Two replicas on a real PostgreSQL, under load, while one is killed and the database crashes.

    python benchmarks/replicas.py [--users 1000] [--clients 200] [--operations 6000]

All of it runs on loopback. The exit status is 1 if a promise was broken.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.team.drill import drill
from tests.team.postgres import CannotStart, Postgres

LOGOUT_SECONDS = 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in (("users", 1000), ("clients", 200), ("operations", 6000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    try:
        with Postgres.running(durable=True) as postgres, tempfile.TemporaryDirectory() as folder:
            found = asyncio.run(drill(postgres, Path(folder), **vars(size)))
    except CannotStart as reason:
        sys.exit(str(reason))
    lags = found.logout_lags
    broken = {
        "writes doubled": len(found.doubled),
        "confirmed writes that never landed": len(found.lost_writes),
        "acknowledged events lost": len(found.lost_events),
        "events stored twice": sum(count > 1 for count in found.stored.values()),
        "reads with another user's data": found.strangers_data,
        f"logouts that took over {LOGOUT_SECONDS} s": sum(lag > LOGOUT_SECONDS for lag in lags),
        "tracebacks in the servers' logs": found.tracebacks,
    }
    print(f"{size.users} users, {size.clients} clients, {size.operations} operations")
    print(f"{found.seconds:.0f} s, with these requests tried again:")
    for complaint, count in found.retries.most_common():
        print(f"{count:6}  {complaint}")
    print(f"{found.reads} reads, {len(found.acknowledged)} events, {len(found.confirmed)} writes")
    landed = len(found.unknown & found.landed.keys())
    print(f"{len(found.unknown)} more writes ended as outcome_unknown, of which {landed} landed")
    print(f"{len(lags)} logouts: median {statistics.median(lags):.2f} s, worst {max(lags):.2f} s")
    print("One replica's memory:", ", ".join(f"{n} MB {at}" for at, n in found.megabytes.items()))
    for name, count in broken.items():
        print(f"{count:6}  {name}")
    return int(any(broken.values()))


if __name__ == "__main__":
    sys.exit(main())
