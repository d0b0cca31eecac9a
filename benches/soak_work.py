"""What the agents and the person of the soak do, until a deadline."""

from __future__ import annotations

import json
import os
import random
import time
from collections import Counter
from pathlib import Path

from harness import BINARY, StdioClient
from monorepo import generate
from scripted_agent import Agent, save

PACKAGES = 16
FILES = 20
# These are a part of the work: agents get in each other's way, undo what they have not changed, and write
# to those who have left.
REFUSALS = (
    "lease of agent",
    "since you saw it",
    "have not read",
    "cannot be undone",
    "You have no change",
    "your own name",
    "There is no agent",
    "too many messages wait",
)

# How often each step was done (true) and refused.
Tally = Counter[tuple[str, bool]]
Call = tuple[str, dict[str, object]]


def make_project(project: Path) -> None:
    commands = {"hello": "seq 200", "stamp": "date +%N > stamp.txt"}
    save(project / "better-mcp.json", json.dumps({"tools": {"fs": {}, "shell": {"commands": commands}}}))
    save(project / ".gitignore", "node_modules\n")
    save(project / "node_modules/library/index.js", "exports.answer = 42;\n")
    generate(project, PACKAGES, FILES)


def everyday_calls(pick: random.Random, note: str, task: str) -> list[Call]:
    path, number = f"src/f{pick.randrange(FILES)}.js", pick.randrange(100)
    return [
        ("fs_read", {"path": path}),
        ("fs_write", {"path": path, "content": f"function draw{number}() {{ return {pick.random()}; }}\n" * 50}),
        ("fs_undo", {"path": path}),
        ("fs_replace", {"pattern": r"draw\d+", "replacement": f"draw{number}", "path": "src"}),
        ("fs_search", {"pattern": f"account{number} "}),
        ("fs_find", {"pattern": "f1"}),
        ("code_outline", {"path": path}),
        ("code_find", {"name": f"draw{number}", "references": number % 2 == 0}),
        ("git_status", {}),
        ("git_diff", {"stat": True}),
        ("shell_run", {"command": pick.choice(["hello", "stamp"])}),
        ("workspace_lease", {"paths": [path], "ttl": 1}),
        ("workspace_changes", {}),
        ("workspace_message", {"to": f"agent{pick.randrange(32, 64)}", "text": "Hello"}),
        # Caches may grow with the data, so the data stays the same size.
        ("entry-update", {"id": note, "title": f"Note {number}"}),
        ("entry-search", {"query": "note", "limit": 5}),
        ("task-claim", {"task_id": task}),
    ]


def errands(pick: random.Random, name: str) -> list[list[Call]]:
    """Rarer work, of several calls each."""

    def append(path: str) -> Call:
        return "fs_write", {"path": path, "content": f"// {pick.random()}\n", "append": True}

    return [
        [append(f"{name}.js"), ("shell_run", {"command": "hello", "mine": True})],
        [append(f"{name}.js"), ("git_commit", {"message": "Work", "paths": [f"{name}.js"], "verify": "hello"})],
        [
            ("git_worktree", {"branch": name}),
            append(f"{name}-branch.js"),
            ("git_commit", {"message": "Work on a branch"}),
            ("git_merge", {}),
            ("git_worktree", {"branch": name, "remove": True}),
        ],
    ]


def succeeds(agent: StdioClient, call: Call) -> bool:
    result = json.loads(agent.send(*call).line)["result"]
    if not result.get("isError"):
        return True
    refusal = result["content"][0]["text"]
    if "repeat the call" in refusal:
        return succeeds(agent, call)
    if not any(cause in refusal for cause in REFUSALS):
        raise RuntimeError(f"{call[0]}: {refusal}")
    return False


def work_with_our_tools(project: Path, number: int, deadline: float) -> Tally:
    pick, tally, name, note, task = random.Random(number), Tally(), f"agent{number}", "", ""
    memory = {"BETTER_MCP_MEMORY_URL": os.environ["TEST_MEMORY_URL"]} if number % 2 else {}
    folder = project / f"packages/p{number % PACKAGES}"
    while time.monotonic() < deadline:
        with StdioClient([BINARY, "run", "--workspace"], folder, {"BETTER_MCP_AGENT": name, **memory}) as agent:
            note = note or json.loads(agent.call("entry-create", section="general", title="Note"))["id"]
            task = task or json.loads(agent.call("task-create", title="Task"))["id"]
            for _ in range(pick.randrange(20, 200)):
                if time.monotonic() > deadline:
                    break
                is_errand = pick.random() < 0.01
                calls = (
                    pick.choice(errands(pick, name)) if is_errand else [pick.choice(everyday_calls(pick, note, task))]
                )
                for call in calls:
                    tally[call[0] + (" with `mine`" if "mine" in call[1] else ""), succeeds(agent, call)] += 1
                time.sleep(pick.random() * 0.4)
    return tally


def work_with_hooks(project: Path, number: int, deadline: float) -> Tally:
    pick, tally = random.Random(number), Tally()
    hooks = dict.fromkeys(("PreToolUse", "PostToolUse", "PostToolUseFailure"), (BINARY, "hook", "claude-code"))
    agent = Agent(f"agent{number}", project, hooks)
    with agent.client:
        while time.monotonic() < deadline:
            path = f"packages/p{number}/src/f{pick.randrange(FILES)}.js"
            agent.read(path)
            tally["a hooked write", agent.write(path, f"// {pick.random()}\n" * 50)] += 1
            tally["a hooked command", agent.run(pick.choice([f"git restore {path}", f"cat {path}"]))] += 1
            time.sleep(pick.random())
    return tally


def work_as_person(project: Path, number: int, deadline: float) -> Tally:
    """Saves a source file, and data that does not compress, which soon fills the journal."""
    pick, tally = random.Random(number), Tally()
    while time.monotonic() < deadline:
        save(project / f"packages/p{pick.randrange(PACKAGES)}/src/f0.js", f"// {pick.random()}\n" * 50)
        (project / "data.bin").write_bytes(pick.randbytes(500_000))
        tally["a person's save", True] += 1
        time.sleep(0.5)
    return tally
