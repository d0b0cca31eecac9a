"""64 agents and a person work for ten minutes (or `soak.py SECONDS`). Fails unless the server stays flat.

The journal is meant to grow until it reaches its share of the disk, so the run takes place on a small one: a tmpfs in a
mount namespace. Half of the agents keep memory in a throw-away PostgreSQL.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BINARY, REPOSITORY, StdioClient, heading, row, scratch
from processes import descriptors, megabytes, server_pid, threads
from soak_work import Tally, make_project, work_as_person, work_with_hooks, work_with_our_tools

AGENTS = 64
AGENTS_WITH_HOOKS = 4
SAMPLES = 60
# Allocators and thread pools breathe; a leak grows past this.
TOLERANCE = 1.1
ON_SMALL_DISK = """
. tests/services/start.sh
export SOAK_DISK=$(mktemp -d)
unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=160m tmpfs "$SOAK_DISK" && exec "$@"' sh "$@"
status=$?
rmdir "$SOAK_DISK"
exit $status
"""


def disk_use(folder: Path, *options: str) -> int:
    # It complains of files that go while it counts.
    return int(subprocess.run(["du", "-s", *options, folder], capture_output=True, check=False).stdout.split()[0])


def sample(pid: int, state: Path) -> dict[str, float]:
    return {
        "Memory (MB)": megabytes(pid, "Anonymous"),
        "Descriptors": descriptors(pid),
        "Threads": threads(pid),
        "State on disk (MB)": disk_use(state, "-k") / 1024,
        "Files of state": disk_use(state, "--inodes"),
    }


def soak(project: Path, seconds: float) -> tuple[list[dict[str, float]], Tally]:
    make_project(project)
    with StdioClient([BINARY, "run", "--workspace"], project), ThreadPoolExecutor(AGENTS + 1) as pool:
        pid, deadline = server_pid(project), time.monotonic() + seconds
        kinds = [work_with_hooks] * AGENTS_WITH_HOOKS + [work_with_our_tools] * (AGENTS - AGENTS_WITH_HOOKS)
        workers = [pool.submit(kind, project, number, deadline) for number, kind in enumerate([*kinds, work_as_person])]
        samples = []
        for _ in range(SAMPLES):
            samples.append(sample(pid, Path(os.environ["BETTER_MCP_HOME"])))
            time.sleep(seconds / SAMPLES)
        return samples, sum((worker.result() for worker in workers), Counter())


def report(samples: list[dict[str, float]], tally: Tally) -> list[str]:
    """Prints the figures, and returns what is wrong with them."""
    faults = []
    heading("Step", "Done", "Refused")
    for step in sorted({step for step, _ in tally}):
        row(step, tally[step, True], tally[step, False])
        if not tally[step, True]:
            faults.append(f"{step} never succeeded")
    third = SAMPLES // 3
    heading(f"{tally.total()} steps", "First third", "Second third", "Last third")
    for name in samples[0]:
        series = [each[name] for each in samples]
        thirds = [float(statistics.median(series[start : start + third])) for start in range(0, SAMPLES, third)]
        row(name, *thirds)
        if thirds[2] - 2 > thirds[1] * TOLERANCE:
            faults.append(f"{name} kept growing")
    return faults


def main() -> None:
    if "SOAK_DISK" not in os.environ:
        again = [sys.executable, os.path.abspath(__file__), *sys.argv[1:]]
        sys.exit(subprocess.run(["bash", "-c", ON_SMALL_DISK, "bash", *again], cwd=REPOSITORY, check=False).returncode)
    with scratch(within=Path(os.environ["SOAK_DISK"])) as project:
        faults = report(*soak(project, float(sys.argv[1]) if sys.argv[1:] else 600))
    sys.exit("; ".join(faults) or None)


if __name__ == "__main__":
    main()
