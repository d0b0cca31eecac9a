"""64 agents work, leave and return for ten minutes (or `soak.py SECONDS`). Fails unless the server stays flat."""

from __future__ import annotations

import json
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BINARY, StdioClient, heading, row, scratch
from monorepo import generate
from processes import descriptors, megabytes, server_pid, threads

AGENTS = 64
SAMPLES = 30
# Allocators and thread pools breathe; a leak grows past this.
TOLERANCE = 1.1
# These are a part of the work: agents get in each other's way, and undo what they have not changed.
REFUSALS = ("lease of agent", "since you saw it", "have not read", "cannot be undone", "You have no change")


def work(project: Path, number: int, deadline: float) -> int:
    pick, calls, note = random.Random(number), 0, ""
    while time.monotonic() < deadline:
        with StdioClient([BINARY, "run", "--workspace"], project / f"packages/p{number % 16}") as agent:
            note = note or json.loads(agent.call("entry-create", section="general", title="Note"))["id"]
            for _ in range(pick.randrange(20, 200)):
                if time.monotonic() > deadline:
                    break
                path = f"src/f{pick.randrange(20)}.js"
                actions: list[tuple[str, dict[str, object]]] = [
                    ("fs_read", {"path": path}),
                    ("fs_write", {"path": path, "content": f"// {pick.random()}\n" * 50}),
                    ("fs_undo", {"path": path}),
                    ("fs_search", {"pattern": f"account{pick.randrange(100)} "}),
                    ("fs_find", {"pattern": "f1"}),
                    ("git_status", {}),
                    ("git_diff", {"stat": True}),
                    ("shell_run", {"command": "hello"}),
                    ("workspace_lease", {"paths": [path], "ttl": 1}),
                    ("workspace_changes", {}),
                    # Caches may grow with the data, so the data stays the same size.
                    ("entry-update", {"id": note, "title": f"Note {calls}"}),
                    ("entry-search", {"query": "note", "limit": 5}),
                ]
                tool, arguments = pick.choice(actions)
                try:
                    agent.call(tool, **arguments)
                except RuntimeError as error:
                    if not any(cause in str(error) for cause in REFUSALS):
                        raise
                calls += 1
                time.sleep(pick.random() * 0.4)
    return calls


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 600
    with scratch() as project, ThreadPoolExecutor(AGENTS) as pool:
        (project / "better-mcp.json").write_text(
            json.dumps({"tools": {"fs": {}, "shell": {"commands": {"hello": "seq 200"}}}})
        )
        generate(project, packages=16, files=20)
        with StdioClient([BINARY, "run", "--workspace"], project):
            pid, deadline = server_pid(project), time.monotonic() + seconds
            agents = [pool.submit(work, project, number, deadline) for number in range(AGENTS)]
            samples = []
            for _ in range(SAMPLES):
                samples.append((megabytes(pid, "Anonymous"), descriptors(pid), threads(pid)))
                time.sleep(seconds / SAMPLES)
            calls = sum(agent.result() for agent in agents)
    third = SAMPLES // 3
    heading(f"{calls} calls", "First third", "Second third", "Last third")
    growth = []
    for name, series in zip(("Memory (MB)", "Descriptors", "Threads"), zip(*samples, strict=True), strict=True):
        thirds = [float(statistics.median(series[start : start + third])) for start in range(0, SAMPLES, third)]
        row(name, *thirds)
        growth.append((thirds[2] - 2) / thirds[1])
    sys.exit(max(growth) > TOLERANCE)


if __name__ == "__main__":
    main()
