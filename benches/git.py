"""The git tools beside the git command and PyPI's mcp-server-git.

`git.py` times each tool on two sizes of repository; `git.py large [TREE…]` times status and diff on the large trees.
"""

from __future__ import annotations

import itertools
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import BINARY, CACHE, StdioClient, heading, milliseconds, row, scratch
from trees import editing, jdk, linux, rust, unwatched_server

Action = Callable[[], object]
Contenders = Mapping[str, Action]
TREES = {"linux": (linux, "*.c"), "rust": (rust, "*.rs"), "jdk": (jdk, "*.java")}
# Files and commits.
SIZES = [(300, 500), (3000, 5000)]
# The file that every tenth commit changes.
HOT = "src/d0/f0.rs"


def git(project: Path, *arguments: str, stdin: bytes | None = None) -> bytes:
    return subprocess.run(["git", *arguments], cwd=project, input=stdin, capture_output=True, check=True).stdout


def peer_client(project: Path) -> StdioClient:
    folder = CACHE / "pypi/mcp-server-git"
    if not (folder / "bin/mcp-server-git").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "mcp-server-git"], check=True)
    return StdioClient([folder / "bin/mcp-server-git"], project)


def make_history(project: Path, files: int, commits: int) -> None:
    chance = random.Random(1)
    paths = [f"src/d{number // 30}/f{number}.rs" for number in range(files)]
    contents = {path: [f"fn item_{line}() {{ /* {path} */ }}\n" for line in range(100)] for path in paths}
    stream = []
    for number in range(commits):
        message = f"Change number {number}"
        stream.append(f"commit refs/heads/main\ncommitter A <a@example.com> {1_600_000_000 + number * 60} +0000\n")
        stream.append(f"data {len(message)}\n{message}\n")
        for path in chance.sample(paths, 3) + [HOT] * (number % 10 == 0) if number else paths:
            contents[path][chance.randrange(100)] = f"fn changed_{number}() {{}}\n"
            content = "".join(contents[path])
            stream.append(f"M 100644 inline {path}\ndata {len(content)}\n{content}\n")
    git(project, "init", "--initial-branch=main")
    git(project, "fast-import", stdin="".join(stream).encode())
    git(project, "config", "user.name", "A")
    git(project, "config", "user.email", "a@example.com")
    git(project, "reset", "--hard")
    # Git reads every file that is as young as its index.
    time.sleep(1.1)
    git(project, "status")


def compare(name: str, contenders: Contenders, before: Action | None = None, calls: int = 15) -> None:
    """Prints the median of each contender. They take turns, and `before` runs untimed ahead of every call."""
    samples: dict[str, list[float]] = {contender: [] for contender in contenders}
    for _ in range(calls + 2):
        for contender, action in contenders.items():
            if before:
                before()
            samples[contender].append(milliseconds(action))
    times = {contender: statistics.median(taken[2:]) for contender, taken in samples.items()}
    peer = (times["peer"], times["peer"] / times["ours"]) if "peer" in times else ("", "")
    row(name, times["ours"], times["git"], times["git"] / times["ours"], *peer)


def table(title: str) -> None:
    heading(title, "better-mcp (ms)", "git (ms)", "Speed-up", "mcp-server-git (ms)", "Speed-up")


@contextmanager
def editor(path: Path) -> Iterator[Action]:
    count = itertools.count()
    with editing(path) as edit:
        yield lambda: edit(f"// edit {next(count)}")


def after_an_edit(project: Path, ours: StdioClient, peer: StdioClient, edit: Action, calls: int) -> None:
    # Waits for the watcher, which a first status does not, and lets the index get off the cores.
    ours.wait_for_index()
    edit()
    status, by_git = json.loads(ours.call("git_status")), git(project, "status", "--porcelain").decode().splitlines()
    assert [f" M {path}" for path in status["unstaged"]] + [f"?? {path}" for path in status["untracked"]] == by_git
    assert json.loads(ours.call("git_diff"))["patch"] == git(project, "diff", "HEAD").decode()
    statuses: Contenders = {
        "ours": ours.timed("git_status"),
        "git": partial(git, project, "status", "--porcelain"),
        "peer": peer.timed("git_status", repo_path=str(project)),
    }
    compare("status after an edit", statuses, edit, calls)
    # What any reply costs once git has had the cores and their caches.
    compare("a ping in its place", {**statuses, "ours": partial(ours.request, "ping", {})}, edit, calls)
    diffs: Contenders = {
        "ours": ours.timed("git_diff"),
        "git": partial(git, project, "diff", "HEAD"),
        "peer": peer.timed("git_diff", repo_path=str(project), target="HEAD"),
    }
    compare("diff after an edit", diffs, edit, calls)
    compare("status after the index changed", statuses, (project / ".git/index").touch, calls // 3)


def every_tool(project: Path, ours: StdioClient, peer: StdioClient, edit: Action) -> None:
    here, count = str(project), itertools.count()
    after_an_edit(project, ours, peer, edit, 30)
    log: Contenders = {"ours": ours.timed("git_log"), "git": partial(git, project, "log", "-10")}
    compare("log", {**log, "peer": peer.timed("git_log", repo_path=here)})
    show: Contenders = {"ours": ours.timed("git_show", ref="HEAD~3"), "git": partial(git, project, "show", "HEAD~3")}
    compare("show a commit", {**show, "peer": peer.timed("git_show", repo_path=here, revision="HEAD~3")})
    old_file = ours.timed("git_show", ref="HEAD~3", path=HOT)
    compare("show a file", {"ours": old_file, "git": partial(git, project, "show", f"HEAD~3:{HOT}")})
    span: Contenders = {
        "ours": ours.timed("git_diff", target="HEAD~9..HEAD"),
        "git": partial(git, project, "diff", "HEAD~9..HEAD"),
    }
    compare("diff of nine commits", span)

    def unseen_path() -> str:
        return f"src/d1/f{30 + next(count) // 2 % 30}.rs"

    path_log: Contenders = {
        "ours": lambda: ours.call("git_log", path=unseen_path()),
        "git": lambda: git(project, "log", "-10", "--", unseen_path()),
    }
    compare("log of a path, first time", path_log, calls=7)
    blame: Contenders = {"ours": ours.timed("git_blame", path=HOT), "git": partial(git, project, "blame", HOT)}
    compare("blame after an edit", blame, edit, calls=5)
    compare("blame again", blame, calls=5)

    def peer_commit() -> None:
        peer.call("git_add", repo_path=here, files=[HOT])
        peer.call("git_commit", repo_path=here, message="Edit")

    commits: Contenders = {
        "ours": partial(ours.call, "git_commit", message="Edit", paths=[HOT]),
        "git": partial(git, project, "commit", "--quiet", "--only", "-m", "Edit", HOT),
        "peer": peer_commit,
    }
    compare("commit", commits, edit, calls=7)


def large(name: str) -> None:
    prepare, glob = TREES[name]
    project = prepare()
    sources = git(project, "ls-files", glob).decode().splitlines()
    edited = project / sources[len(sources) // 2]
    git(project, "config", "core.untrackedCache", "true")
    git(project, "status")
    try:
        with (
            scratch(),
            StdioClient([BINARY, "run"], project) as ours,
            peer_client(project) as peer,
            editor(edited) as edit,
        ):
            table(name)
            after_an_edit(project, ours, peer, edit, 18)
        with scratch(), unwatched_server(project) as ours, editor(edited) as edit:
            # The untracked cache learns of the new folder.
            by_git = partial(git, project, "status", "--porcelain")
            by_git()
            compare("status with no watcher", {"ours": ours.timed("git_status"), "git": by_git}, edit, 6)
    finally:
        git(project, "config", "--unset", "core.untrackedCache")


def main() -> None:
    if sys.argv[1:2] == ["large"]:
        for name in sys.argv[2:] or TREES:
            large(name)
        return
    for files, commits in SIZES:
        with scratch() as project:
            make_history(project, files, commits)
            with (
                StdioClient([BINARY, "run"], project) as ours,
                peer_client(project) as peer,
                editor(project / HOT) as edit,
            ):
                table(f"{files} files, {commits} commits")
                every_tool(project, ours, peer, edit)


if __name__ == "__main__":
    main()
