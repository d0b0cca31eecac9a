"""What a model pays in tokens with `--compact`: the tool list, reads, searches and two whole tasks.

Each task is scripted on click's source release: get one's bearings, find a function, rename it, test and commit.
`--baseline BINARY` plays the old way on another build, which has neither the code tools nor `fs_replace`.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness import BINARY, CACHE, HANDSHAKE, StdioClient, heading, row, scratch
from monorepo import generate, git

RELEASE = "click-8.3.0"
PATTERNS = ["echo", "def get_", "Context", "raise ", "import os", r"\bprompt\(", "isinstance", "resolve_color_default"]
COUNT = """const {countTokens} = require('gpt-tokenizer/encoding/o200k_base');
console.log(JSON.parse(require('fs').readFileSync(0)).reduce((sum, text) => sum + countTokens(text), 0))"""


class Task(NamedTuple):
    outlined: str
    old_name: str
    new_name: str
    defined_in: str


TASKS = [
    Task("src/click/termui.py", "resolve_color_default", "color_or_default", "src/click/globals.py"),
    Task("src/click/core.py", "term_len", "visible_width", "src/click/_compat.py"),
]
Way = Callable[[Callable[..., str], Task], None]


def tokens(texts: list[str]) -> int:
    prefix = CACHE / "npm/gpt-tokenizer"
    if not prefix.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", prefix, "gpt-tokenizer"], check=True)
    return int(subprocess.check_output(["node", "-e", COUNT], cwd=prefix, input=json.dumps(texts), text=True))


def check_out(project: Path) -> None:
    """Commits click's sources there, with a command for its tests."""
    cache = CACHE.resolve() / "pypi/click"
    if not cache.exists():
        subprocess.run([sys.executable, "-m", "venv", cache], check=True)
        pip, release = [str(cache / "bin/pip"), "-q"], RELEASE.replace("-", "==")
        subprocess.run([*pip, "install", "pytest<9", release], check=True)
        subprocess.run([*pip, "download", "--no-binary", "click", "--no-deps", "-d", cache, release], check=True)
        subprocess.run(["tar", "-xf", f"{RELEASE}.tar.gz"], cwd=cache, check=True)
    shutil.copytree(cache / RELEASE, project, dirs_exist_ok=True)
    # Tests of the pager need `less`.
    test = f"PYTHONPATH=src {cache}/bin/pytest -q -k 'not pager'"
    tools = {"fs": {}, "git": {}, "memory": {}, "shell": {"commands": {"test": test}}}
    (project / "better-mcp.json").write_text(json.dumps({"tools": tools}))
    (project / ".gitignore").write_text("__pycache__\n.pytest_cache\n")
    git(project, "init", "-q")
    git(project, "config", "user.name", "Bench")
    git(project, "config", "user.email", "bench@example.com")
    git(project, "add", "-A")
    git(project, "commit", "-qm", RELEASE)


def minified(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def tool_list(client: StdioClient) -> str:
    return minified(client.request("tools/list", {}).result()["tools"])


class Transcript:
    """All that a model reads and writes, by the step that it belongs to."""

    def __init__(self, client: StdioClient) -> None:
        self.client, self.calls = client, 0
        instructions = client.request("initialize", HANDSHAKE).result()["instructions"]
        self.steps = {"The tool list and instructions": [tool_list(client), instructions]}

    def call(self, step: str, tool: str, **arguments: Any) -> str:
        texts = [block["text"] for block in self.client.send(tool, arguments).result()["content"]]
        self.steps.setdefault(step, []).extend([tool, minified(arguments), *texts])
        self.calls += 1
        return str(texts[0])


def the_old_way(call: Callable[..., str], task: Task) -> None:
    call("Orient", "project_info")
    call("Orient", "fs_list", path="src/click")
    call("Orient", "fs_search", pattern=r"^\s*(class|def) ", path=task.outlined, limit=500)
    hits = json.loads(call("Find", "fs_search", pattern=task.old_name))["matches"]
    line = next(hit["line"] for hit in hits if hit["content"].startswith("def "))
    call("Find", "fs_read", path=task.defined_in, offset=line, limit=30)
    for file in sorted({hit["file"] for hit in hits}):
        call("Rename", "fs_edit", path=file, edits=[{"oldText": task.old_name, "newText": task.new_name, "all": True}])


def the_new_way(call: Callable[..., str], task: Task) -> None:
    call("Orient", "project_info")
    call("Orient", "fs_list", path="src/click")
    call("Orient", "code_outline", path=task.outlined)
    call("Find", "code_find", name=task.old_name, references=True)
    call("Find", "fs_read", path=task.defined_in, symbol=task.old_name)
    call("Rename", "fs_replace", pattern=task.old_name, replacement=task.new_name, word=True)


def play(command: list[str], way: Way, task: Task) -> tuple[Transcript, str]:
    """Gives what was said, and the patch that was committed."""
    with scratch() as project:
        check_out(project)
        with StdioClient(command, project) as client:
            transcript = Transcript(client)
            way(transcript.call, task)
            outcome = transcript.call("Test", "shell_run", command="test")
            assert " passed" in outcome and " failed" not in outcome, outcome
            transcript.call("Commit", "git_status")
            transcript.call("Commit", "git_commit", message=f"Rename {task.old_name}")
        subprocess.run([command[0], "stop"], cwd=project, capture_output=True, check=False)
        return transcript, subprocess.check_output(["git", "diff", "HEAD~", "HEAD"], cwd=project, text=True)


def whole(task: Task, baseline: str) -> None:
    old, old_patch = play([baseline, "run", "--workspace"], the_old_way, task)
    new, new_patch = play([BINARY, "run", "--workspace", "--compact"], the_new_way, task)
    assert old_patch == new_patch != ""
    heading(f"Tokens of renaming {task.old_name}", "Now", "The old way", "Ratio")
    counts = {step: (tokens(new.steps[step]), tokens(old.steps[step])) for step in new.steps}
    counts[f"All, in {new.calls} and {old.calls} calls"] = (
        sum(now for now, _ in counts.values()),
        sum(before for _, before in counts.values()),
    )
    for step, (now, before) in counts.items():
        row(step, now, before, now / before)


def replies() -> None:
    with scratch() as project:
        check_out(project)
        with StdioClient([BINARY, "run", "--compact"], project) as client:

            def reply(tool: str, **arguments: Any) -> list[str]:
                return [block["text"] for block in client.send(tool, arguments).result()["content"]]

            def compare(work: str, ours: list[str], command: list[str], lines: int) -> None:
                printed = subprocess.check_output(command, cwd=project, stdin=subprocess.DEVNULL, text=True)
                counts = tokens(ours), tokens(["".join(printed.splitlines(keepends=True)[:lines])])
                row(work, *counts, counts[0] / counts[1])

            heading("Tokens of", "Ours", "`cat` or `rg -n`", "Ratio")
            for file in ["globals", "utils", "core"]:
                path = f"src/click/{file}.py"
                compare(f"A read of {path}", reply("fs_read", path=path), ["cat", path], 500)
            for pattern in PATTERNS:
                search = ["rg", "-n", "--sort=path", pattern]
                compare(f"A search for `{pattern}`", reply("fs_search", pattern=pattern), search, 50)


def lists() -> None:
    heading("The tool list", "Tools", "Bytes", "Tokens")
    for packages in (0, 3):
        with scratch() as project:
            generate(project, packages, files=1)
            for flags in ([], ["--compact"]):
                with StdioClient([BINARY, "run", "--workspace", *flags], project) as client:
                    text = tool_list(client)
                    what = " ".join(["Of a monorepo" if packages else "Of one project", *flags])
                    row(what, len(json.loads(text)), len(text.encode()), tokens([text]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", default=BINARY)
    options = parser.parse_args()
    lists()
    replies()
    for each in TASKS:
        whole(each, options.baseline)
