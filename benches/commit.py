"""`git_commit` and the status after it beside the git command, and what a colleague's hook does to a write.

`commit.py [TREE…]` works in a clone of each large tree, by default Linux.
"""

from __future__ import annotations

import itertools
import json
import statistics
import sys
import threading
import time
from functools import partial
from pathlib import Path

from git import TREES, Action, Contenders, compare, git, table
from harness import BINARY, StdioClient, heading, milliseconds, row, scratch

HOOK_SECONDS = 10
SETTINGS = {"user.name": "A", "user.email": "a@example.com", "core.untrackedCache": "true", "maintenance.auto": "false"}


def clone(tree: Path, project: Path) -> None:
    options = [f"--config={key}={value}" for key, value in SETTINGS.items()]
    git(project, "-c", "checkout.workers=0", "clone", "--quiet", "--shared", *options, str(tree), ".")
    # Git reads every file that is as young as its index.
    time.sleep(1.1)
    git(project, "status")


def appender(agent: StdioClient, path: str) -> Action:
    count = itertools.count()
    return lambda: agent.send("fs_write", {"path": path, "content": f"// {id(agent)} {next(count)}\n", "append": True})


def samples(action: Action, before: Action, calls: int) -> list[float]:
    times = []
    for _ in range(calls):
        before()
        times.append(milliseconds(action))
    return times


def commits(project: Path, ann: StdioClient, bob: StdioClient, path: str, other: str) -> None:
    edit, status = appender(ann, path), partial(git, project, "status", "--porcelain")

    def by_git() -> None:
        git(project, "add", path)
        git(project, "commit", "--quiet", "-m", "Edit")

    def ours() -> object:
        return ann.send("git_commit", {"message": "Edit"})

    def after(*steps: Action) -> Action:
        return lambda: [step() for step in steps]

    # An agent's commit follows its edit by more than the moment in which the server records the last one.
    settled = after(edit, partial(time.sleep, 0.3))
    compare("commit one file", {"ours": ours, "git": by_git}, settled, 9)
    statuses: Contenders = {"ours": ann.timed("git_status"), "git": status}
    compare("status after git_commit", statuses, after(edit, ours), 9)
    compare("status after git commit", statuses, after(edit, by_git), 9)
    compare("status after git add", statuses, after(edit, partial(git, project, "add", path)), 9)
    ours()
    appender(bob, path)()
    appender(bob, other)()
    part = statistics.median(samples(ours, settled, 9))
    row("commit one agent's lines of a shared file", part, "", "", "", "")
    assert json.loads(ann.call("git_status"))["unstaged"] == sorted([path, other])


def writes_beside_a_hook(project: Path, ann: StdioClient, bob: StdioClient, path: str, other: str) -> None:
    started, hook = project.parent / "started", project / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\ntouch {started}; sleep {HOOK_SECONDS}\n")
    hook.chmod(0o755)

    def writes() -> list[float]:
        return samples(appender(bob, other), partial(time.sleep, 0.05), 100)

    idle = writes()
    appender(ann, path)()
    committing = threading.Thread(target=partial(ann.call, "git_commit", message="Edit"))
    committing.start()
    while committing.is_alive() and not started.exists():
        time.sleep(0.05)
    during = writes()
    assert committing.is_alive()
    committing.join()
    heading("Another agent's write", "Median (ms)", "Slowest (ms)")
    for name, times in [("idle", idle), (f"during a hook of {HOOK_SECONDS} s", during)]:
        row(name, statistics.median(times), max(times))


def main() -> None:
    for name in sys.argv[1:] or ["linux"]:
        prepare, glob = TREES[name]
        with scratch() as project:
            clone(prepare(), project)
            sources = git(project, "ls-files", glob).decode().splitlines()
            paths = sources[len(sources) // 2], sources[len(sources) // 3]
            ann, bob = (StdioClient([BINARY, "run", "--workspace"], project, {"BETTER_MCP_AGENT": n}) for n in "ab")
            with ann, bob:
                ann.wait_for_index()
                table(name)
                commits(project, ann, bob, *paths)
                writes_beside_a_hook(project, ann, bob, *paths)


if __name__ == "__main__":
    main()
