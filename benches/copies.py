"""What `mine` adds to a run, and how long a worktree takes beside git and a package manager."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import trees
from harness import BINARY, StdioClient, heading, milliseconds, npm_peer, row, scratch

GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
CONFIG = {"tools": {"fs": {}, "git": {}, "shell": {"commands": {"nothing": "true", "test": "npm test"}}}}
# Their published files become the workspace's own packages.
SOURCES = ["lodash-es", "ramda", "zod"]
DEPENDENCIES = ["date-fns", "eslint", "jest", "prettier", "react", "react-dom", "rxjs", "typescript", "vite", "webpack"]
TEST = """import { chunk } from "own-lodash-es";
import { addDays } from "date-fns";
if (!import.meta.resolve("own-lodash-es").includes(process.cwd()) || !chunk || !addDays) process.exit(1);
"""


def run(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def commit_with_config(project: Path) -> None:
    (project / "better-mcp.json").write_text(json.dumps(CONFIG))
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        run(project, *GIT, *arguments)


def agent(name: str, project: Path) -> StdioClient:
    return StdioClient([BINARY, "run", "--workspace"], project, {"BETTER_MCP_AGENT": name})


@contextmanager
def linux() -> Iterator[Path]:
    """A clone, so that the cached tree gains no branches."""
    with scratch() as project:
        run(project, "git", "-c", "checkout.workers=0", "clone", "-q", "--shared", trees.linux(), ".")
        commit_with_config(project)
        yield project


@contextmanager
def monorepo(install: list[str | Path], link: str) -> Iterator[Path]:
    """A workspace of three published libraries, with the usual tools. `link` is how it names one of its own."""
    with scratch() as project:
        run(project, "npm", "install", "--silent", "--prefix", project.parent / "sources", *SOURCES)
        for name in SOURCES:
            package = project / "packages" / name
            shutil.copytree(project.parent / "sources/node_modules" / name, package)
            published = json.loads((package / "package.json").read_text())
            kept = {key: published[key] for key in ("version", "type", "main", "exports") if key in published}
            (package / "package.json").write_text(json.dumps({"name": f"own-{name}", **kept}))
        dependencies = dict.fromkeys(DEPENDENCIES, "latest") | {f"own-{name}": link for name in SOURCES}
        manifest = {"workspaces": ["packages/*"], "scripts": {"test": "node test.mjs"}, "dependencies": dependencies}
        (project / "package.json").write_text(json.dumps({"name": "root", "private": True, **manifest}))
        (project / "pnpm-workspace.yaml").write_text("packages:\n  - packages/*\nstrictDepBuilds: false\n")
        (project / "test.mjs").write_text(TEST)
        (project / ".gitignore").write_text("node_modules\n")
        run(project, *install)
        commit_with_config(project)
        yield project


def count_files(folder: Path) -> int:
    return sum(len(files) for _, _, files in os.walk(folder))


def added_by_mine(name: str, project: Path, files: tuple[str, str]) -> None:
    with agent("ann", project) as ann, agent("bob", project) as bob:
        ann.wait_for_index()

        def edit(client: StdioClient, file: str) -> None:
            client.call("fs_write", path=file, content=f"// {time.time_ns()}\n")

        def median(*, mine: bool, edits: bool) -> float:
            times = []
            for _ in range(20):
                if edits:
                    edit(ann, files[0])
                times.append(milliseconds(lambda: ann.send("shell_run", {"command": "nothing", "mine": mine})))
            return statistics.median(times)

        edit(bob, files[1])
        first = milliseconds(lambda: ann.send("shell_run", {"command": "nothing", "mine": True}))
        # The new copy is measured for the disk budget meanwhile.
        time.sleep(2)
        added = [median(mine=True, edits=edits) - median(mine=False, edits=edits) for edits in (False, True)]
        row(name, first, *added)


def own_lines() -> None:
    heading("Tree", "First run, ms", "`mine` adds, ms", "After an edit, ms")
    with linux() as project:
        added_by_mine("Linux", project, ("kernel/anns.c", "mm/bobs.c"))
    with monorepo(["npm", "install", "--silent"], "*") as project:
        added_by_mine("npm workspace", project, ("packages/zod/anns.js", "packages/ramda/bobs.js"))


def wait_for_spare(project: Path) -> None:
    """Until the server has used no processor time for a second, so that its work is timed as nobody else's."""
    status = subprocess.run([BINARY, "status", "--json"], cwd=project, capture_output=True, check=True)
    server = str(json.loads(status.stdout)["pid"])
    before = None
    while True:
        has_children = subprocess.run(["pgrep", "-P", server, "git"], capture_output=True, check=False).returncode == 0
        used = Path(f"/proc/{server}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
        if used == before and not has_children:
            return
        before = used
        time.sleep(1)


def worktrees(name: str, project: Path, install: list[str | Path], rounds: int) -> None:
    def by_hand(path: Path) -> None:
        run(project, "git", "-c", "checkout.workers=0", "worktree", "add", "-q", path)
        if install:
            run(path, *install)

    ours, theirs = [], []
    with agent("ann", project) as ann:
        ann.wait_for_index()
        home = json.loads(ann.call("git_status"))["branch"]
        for number in range(rounds + 1):
            wait_for_spare(project)
            ours.append(milliseconds(partial(ann.send, "git_worktree", {"branch": f"ours{number}"})))
            if install and json.loads(ann.call("shell_run", command="test"))["exitCode"] != 0:
                raise RuntimeError("the tests fail in the new worktree")
            ann.call("git_worktree", branch=home)
            if number < rounds:
                wait_for_spare(project)
                theirs.append(milliseconds(partial(by_hand, project.parent / f"theirs{number}")))
    later, by_git = statistics.median(ours[1:]), statistics.median(theirs)
    row(name, count_files(project / "node_modules"), ours[0], later, by_git, f"{by_git / later:.1f}x")


def worktree_heading() -> None:
    heading("Worktree beside", "Installed files", "Our first, ms", "Our next, ms", "Theirs, ms", "Gain")


def npm_worktrees() -> None:
    worktree_heading()
    with monorepo(["npm", "install", "--silent"], "*") as project:
        worktrees("`git worktree add`, `npm ci`", project, ["npm", "ci", "--silent", "--prefer-offline"], 3)


def pnpm_worktrees() -> None:
    worktree_heading()
    install: list[str | Path] = [npm_peer("pnpm@12", "pnpm"), "install", "--silent", "--prefer-offline"]
    with monorepo(install, "workspace:*") as project:
        worktrees("`git worktree add`, `pnpm install`", project, [*install, "--frozen-lockfile"], 5)


def linux_worktrees() -> None:
    worktree_heading()
    with linux() as project:
        worktrees("git's parallel checkout of Linux", project, [], 1)


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "mine": own_lines,
        "npm": npm_worktrees,
        "pnpm": pnpm_worktrees,
        "linux": linux_worktrees,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    for part in options.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
