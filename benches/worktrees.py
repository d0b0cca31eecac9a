"""What many worktrees cost: memory and index size, the first search in a new one, and the conflict check of an edit."""

from __future__ import annotations

import argparse
import itertools
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import trees
from harness import BINARY, StdioClient, heading, milliseconds, race, row, scratch
from processes import megabytes, server_pid

WORKTREES = 20
FILES = 5000
LARGEST_FILE = 16 << 10
WORDS = ["kmem_cache_alloc_lru", "tcp_v4_connect", "spin_lock_irqsave_nested", "no_such_identifier"]


def git(folder: Path, *arguments: str | Path) -> None:
    settings = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0", "checkout.workers=0"]
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def commit_all(project: Path) -> None:
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(project, *arguments)


def add_worktree(project: Path, name: str) -> Path:
    git(project, "worktree", "add", "-q", f"../{name}")
    return project.parent / name


def attach(tree: Path) -> StdioClient:
    return StdioClient(["env", f"BETTER_MCP_AGENT={tree.name}", BINARY, "run", "--workspace"], tree)


def index_megabytes(pid: int) -> float:
    """The saved files, and the nameless ones that the server holds open."""
    folder = Path(os.environ["BETTER_MCP_HOME"]) / "indexes"
    held = [
        link for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists() and link.readlink().is_relative_to(folder)
    ]
    files = [file.stat() for file in [*folder.glob("*/*"), *held]]
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6


def inotify_instances(pid: int) -> int:
    return sum(link.exists() and "inotify" in str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir())


def search_like_ripgrep(agent: StdioClient, tree: Path, word: str) -> None:
    found = json.loads(agent.call("fs_search", pattern=word, output="files", limit=500))["files"]
    ripgrep = ["rg", "--hidden", "-g", "!.git", "--files-with-matches", word, "."]
    expected = subprocess.run(ripgrep, cwd=tree, capture_output=True, text=True, check=False).stdout.split()
    if sorted(found) != sorted(file.removeprefix("./") for file in expected):
        raise RuntimeError(f"the hits for {word} in {tree} are not ripgrep's")


def memory() -> None:
    """The files are the smaller C files of Linux."""
    linux = trees.linux()
    sources = (file for file in sorted(linux.glob("[dfkn]*/**/*.[ch]")) if file.lstat().st_size < LARGEST_FILE)
    names = [file.relative_to(linux) for file in itertools.islice(sources, FILES)]
    heading(
        f"An agent searches in each worktree of {len(names):,} files", "PSS (MB)", "Index (MB)", "inotify instances"
    )
    with scratch() as project, ExitStack() as stack:
        for name in names:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(linux / name, project / name)
        commit_all(project)
        agents: dict[Path, StdioClient] = {}

        def measure(title: str, tops: list[Path]) -> None:
            agents.update({top: stack.enter_context(attach(top)) for top in tops if top not in agents})
            for top in tops:
                agents[top].wait_for_index()
                for word in [*WORDS, "edited_in"]:
                    search_like_ripgrep(agents[top], top, word)
            time.sleep(2)
            pid = server_pid(project)
            row(title, megabytes(pid), index_megabytes(pid), inotify_instances(pid))

        measure("1 checkout", [project])
        tops = [project, *(add_worktree(project, f"w{number}") for number in range(1, WORKTREES))]
        measure(f"{WORKTREES} worktrees", tops)
        for number, top in enumerate(tops):
            for name in names[number :: len(names) // 60]:
                agents[top].call("fs_write", path=str(name), content=f"// edited_in {top.name}\n", append=True)
        measure("… each with 60 edited files", tops)


def linux_worktree() -> None:
    heading("A new worktree of Linux", "ms")
    with scratch() as project:
        git(project, "clone", "-q", "--shared", trees.linux(), ".")
        with attach(project) as first:
            row("For comparison, reading the checkout and building its index", milliseconds(first.wait_for_index))
            before = index_megabytes(server_pid(project))
            for name, pause in [("at-once", 0), ("later", 3)]:
                tree = add_worktree(project, name)
                os.sync()
                with attach(tree) as agent:
                    time.sleep(pause)
                    first_two = [
                        milliseconds(partial(agent.send, "fs_search", {"pattern": word})) for word in WORDS[:2]
                    ]
                    row(f"The first search, {pause} s after the agent has connected", first_two[0])
                    row("… the second", first_two[1])
                    search_like_ripgrep(agent, tree, WORDS[0])
                    if pause:
                        sides = {"worktree": agent, "checkout": first}
                        times = race(
                            {side: client.timed("fs_search", pattern=WORDS[0]) for side, client in sides.items()}
                        )
                        row("Later searches", times["worktree"])
                        row("… in the checkout", times["checkout"])
            after = index_megabytes(server_pid(project))
        print(f"\nThe index grew from {before:.1f} MB to {after:.1f} MB with the two worktrees.")


def edits() -> None:
    """Each edit is of a file of 500 lines, in which every other worktree has committed a change of another line."""
    heading("`fs_edit` (ms)", "1 checkout", f"{WORKTREES} worktrees", "Added")
    names = [f"src/file{number}.c" for number in range(300)]
    with scratch() as crowded, ExitStack() as stack:
        alone = crowded.parent / "alone"
        for project in (alone, crowded):
            (project / "src").mkdir(parents=True)
            for name in names:
                (project / name).write_text("".join(f"int value_{line} = 0; // {name}\n" for line in range(500)))
            commit_all(project)
        stack.callback(subprocess.run, [BINARY, "stop"], cwd=alone, capture_output=True, check=False)
        for number in range(1, WORKTREES):
            tree = add_worktree(crowded, f"w{number}")
            for file in (tree / name for name in names[:100]):
                file.write_text(file.read_text().replace(f"value_{number * 10} = 0", f"value_{number * 10} = 1"))
            git(tree, "commit", "-qam", "Change")
        agents = [stack.enter_context(attach(project)) for project in (alone, crowded)]
        lines = itertools.cycle(range(300, 500))

        def measure(title: str, files: list[str]) -> None:
            times: list[list[float]] = [[], []]
            for name, line in zip(files, lines, strict=False):
                edit = {"path": name, "edits": [{"oldText": f"value_{line} =", "newText": f"value_{line} = 1 +"}]}
                for taken, agent in zip(times, agents, strict=True):
                    taken.append(milliseconds(partial(agent.send, "fs_edit", edit)))
            without, with_check = map(statistics.median, times)
            row(title, without, with_check, with_check - without)

        measure("The first of a file that no other worktree has changed", names[100:])
        measure("… later ones", names[100:])
        measure("The first of a file that all others have changed", names[:100])
        measure("… later ones", names[:100] * 2)
        colliding = {"path": names[0], "edits": [{"oldText": "value_10 = 0", "newText": "value_10 = 2"}]}
        if "branch `w1`" not in json.dumps(agents[1].send("fs_edit", colliding).result()):
            raise RuntimeError("an edit of another worktree's line got no notice")


PARTS: dict[str, Callable[[], None]] = {"memory": memory, "linux": linux_worktree, "edits": edits}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parts = parser.parse_args().parts
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
