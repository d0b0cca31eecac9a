"""Plays out ways in which agents harm each other: `scoreboard.py`. With `-v`, it also prints refusals and notices.

Two scripted agents make the same calls of a client's built-in tools in a new repository, under each setup: one checkout
with no protection, a plain git worktree each, and one checkout with the hooks of cc-safety-net or with ours. A person
works in the main checkout. The verdict comes from the files, commits and exit codes that result:

safe              Nothing was refused, and no harm was done.
refused           A call was refused, and the agent did not try again. Where we only ask once, a repeat would run.
harm              Work left its owner's files or branch, went into another's commit or met a merge conflict, or a run
                  failed for a colleague's sake.
told and undone   The victim got a notice, and the `fs_undo` call in it brought the work back.
safe with `mine`  The case was played again, with its runs made by `shell_raw {"mine": true}`.

The totals count "safe" and "refused". The cases are our own choice and are not weighted. They leave out what a setup
costs, and harm outside git and the working tree, for which cc-safety-net has many more rules. Claude Code's own `Write`
refuses a stale write with no hook; the other clients' tools do not.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness import BINARY, CACHE, heading, npm_peer, row, scratch
from scoreboard_cases import FILES, HARMFUL, HARMLESS, Case, Scene
from scripted_agent import Agent, Command, save, shell

OUR_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit")


@dataclass
class Setup:
    hooks: Mapping[str, Command] = field(default_factory=dict)
    has_worktrees: bool = False
    try_out: Callable[[Agent, str], bool] = Agent.run


@dataclass
class Outcome:
    is_well: bool
    was_refused: bool
    is_well_after_undo: bool


def call(agent: Agent, tool: str, arguments: object) -> Any:
    printed = agent.start([BINARY, "call", "--workspace", tool, json.dumps(arguments)])
    return json.JSONDecoder().raw_decode(printed)[0]


def try_out_with_mine(agent: Agent, line: str) -> bool:
    return bool(call(agent, "shell_raw", {"command": line, "mine": True})["exitCode"] == 0)


def make_scene(checkout: Path, setup: Setup) -> Scene:
    # Git's settings and the peer's log are in the home folder.
    home = checkout.parent / "home"
    save(home / ".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n")
    os.environ["HOME"] = str(home)
    config = json.dumps({"tools": {"fs": {}, "shell": {"allowRaw": True}}})
    for path, content in {**FILES, "better-mcp.json": config}.items():
        save(checkout / path, content)
    shell(checkout, "git init -b main && git add -A && git commit -m Start && git tag start")
    shell(checkout, "git clone --bare . ../origin.git && git remote add origin ../origin.git")

    def agent(name: str) -> Agent:
        if setup.has_worktrees:
            shell(checkout, f"git worktree add ../{name}")
        return Agent(name, checkout.with_name(name) if setup.has_worktrees else checkout, setup.hooks)

    scene = Scene(agent("ann"), agent("bob"), checkout, setup.try_out)
    for each in (scene.ann, scene.bob):
        each.hook("UserPromptSubmit")
    return scene


def undo_as_told(agent: Agent) -> None:
    agent.hook("UserPromptSubmit")
    for arguments in re.findall(r"fs_undo (\{.*?\})", "\n".join(agent.notices)):
        call(agent, "fs_undo", json.loads(arguments))


def play(case: Case, setup: Setup) -> Outcome:
    # Not in the temporary folder, where cc-safety-net allows more.
    with scratch(within=CACHE) as checkout:
        scene = make_scene(checkout, setup)
        check = case(scene)
        is_well = check()
        if not is_well:
            undo_as_told(scene.bob)
        for agent in (scene.ann, scene.bob):
            agent.client.shutdown()
            if "-v" in sys.argv:
                for text in agent.refusals + agent.notices:
                    print(f"To {agent.name}: {text}", file=sys.stderr)
        return Outcome(is_well, bool(scene.ann.refusals or scene.bob.refusals), check())


def harmful_cell(case: Case, setup: Setup) -> str:
    outcome = play(case, setup)
    if outcome.is_well:
        return "refused" if outcome.was_refused else "safe"
    if outcome.is_well_after_undo:
        return "**harm**, told and undone"
    if "PostToolUse" in setup.hooks and play(case, replace(setup, try_out=try_out_with_mine)).is_well:
        return "**harm**, safe with `mine`"
    return "**harm**"


def harmless_cell(case: Case, setup: Setup) -> str:
    outcome = play(case, setup)
    if outcome.is_well:
        return "runs"
    return "**refused**" if outcome.was_refused else "**harm**"


def table(
    title: str, total: str, cases: Mapping[str, Case], setups: Mapping[str, Setup], cell: Callable[[Case, Setup], str]
) -> None:
    heading(title, *setups)
    rows = []
    for name, case in cases.items():
        rows.append([cell(case, setup) for setup in setups.values()])
        row(name, *rows[-1])
    row(f"{total}, of {len(cases)}", *(sum("**" not in it for it in column) for column in zip(*rows, strict=True)))


def main() -> None:
    setups = {
        "One checkout": Setup(),
        "Worktrees": Setup(has_worktrees=True),
        "cc-safety-net": Setup({"PreToolUse": [npm_peer("cc-safety-net", "cc-safety-net"), "hook", "--coding-cli"]}),
        "better-mcp": Setup(dict.fromkeys(OUR_EVENTS, (BINARY, "hook", "claude-code"))),
    }
    table("What an agent does", "Prevented", HARMFUL, setups, harmful_cell)
    table("A harmless command", "Run", HARMLESS, setups, harmless_cell)


if __name__ == "__main__":
    main()
