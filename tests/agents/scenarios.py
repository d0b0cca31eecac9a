"""`scenarios.py SCENARIO CLIENT`, in an empty project: a real coding agent beside the colleague `bob`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from drivers import CLIENTS, PATIENCE, PROMPT

BEFORE = "one\ntwo\n"


class Project:
    """A repository in the working folder, after one `better-mcp setup`."""

    def __init__(self, client, *files):
        self.root, self.home = Path.cwd(), Path.home()
        (self.home / "tmp").mkdir(exist_ok=True)
        # The test gives this process a throw-away home and none of the developer's variables.
        self.environment = {**os.environ, "TMPDIR": str(self.home / "tmp"), "SHELL": "/bin/bash", "PWD": str(self.root)}
        for name in files:
            (self.root / name).write_text(BEFORE)
        self.run("git", "init")
        self.run("better-mcp", "setup", client.name, "--trust")
        self.run("git", "add", "-A")
        self.run("git", "commit", "-m", "Start")

    def run(self, *command, **variables):
        return subprocess.check_output(command, env={**os.environ, **variables}, text=True)

    def bob(self, tool, **arguments):
        return json.loads(self.run("better-mcp", "call", "-w", tool, json.dumps(arguments), BETTER_MCP_AGENT="bob"))

    def text(self, name):
        return (self.root / name).read_text()

    def committed(self, revision="HEAD"):
        return self.run("git", "show", "--name-only", "--format=", revision).split()


def expect(text, part):
    assert part in text, f"expected {part!r} in:\n{text}"


def built_in_tools(client):
    project = Project(client, "leased", "unseen", "theirs", "undone", "mine", "lost")
    project.bob("workspace_lease", paths=["leased"])
    for name in ("unseen", "theirs"):
        project.bob("fs_edit", path=name, edits=[{"oldText": "one", "newText": "by bob"}])
    at = project.root.joinpath

    def person_discards():
        assert project.text("lost") == "one\nby the agent\n"
        project.run("git", "checkout", "lost")

    steps = [
        client.edit(at("leased"), "two", "2"),
        client.write(at("unseen"), "blind\n"),
        client.shell("git stash"),
        client.edit(at("undone"), "two", "2"),
        lambda: expect(project.text("undone"), "2"),
        client.mcp("fs_undo", path="undone"),
        client.edit(at("mine"), "two", "2"),
        client.mcp("git_commit", message="Mine"),
        client.read(at("unseen")),
        client.write(at("unseen"), "informed\n"),
        client.edit(at("lost"), "two", "by the agent"),
        person_discards,
        client.shell("true"),
    ]
    model = client.run(project, main=steps)
    results = model.results("main")
    print(*results, sep="\n---\n")
    expect(results[0], "lease of agent `bob`")
    expect(results[1], "you have not")
    expect(results[2], "`bob`")
    assert [project.text(name) for name in ("leased", "undone", "theirs")] == [BEFORE, BEFORE, "by bob\ntwo\n"]
    assert project.committed() == ["mine"]
    assert project.text("unseen") == "informed\n"
    assert model.was_told("better-mcp: Your uncommitted lines")
    expect(project.run("better-mcp", "check"), "the last arrived at")


def sub_agents(client):
    project = Project(client, "edited")
    at = project.root.joinpath
    first = [client.edit(at("edited"), "two", "2"), client.mcp("fs_write", path="written", content="first\n")]
    second = [client.mcp("fs_write", path="edited", content="second\n"), client.write(at("written"), "second\n")]
    main = [
        client.mcp("workspace_lease", paths=["edited", "written"]),
        *client.subagent("first"),
        *client.subagent("second"),
        client.mcp("git_commit", message="Ours"),
    ]
    model = client.run(project, main=main, first=first, second=second)
    print(*model.results("main"), *model.results("first"), sep="\n---\n")
    [refused_call, refused_write] = model.results("second")
    expect(refused_call, "you have not")
    expect(refused_write, "you have not")
    assert [project.text("edited"), project.text("written")] == ["one\n2\n", "first\n"]
    assert project.committed() == ["edited", "written"]


def worktrees(claude):
    project = Project(claude, "a")
    (project.root / ".git/info/exclude").write_text("node_modules\n.env\n")
    (project.root / "node_modules/left").mkdir(parents=True)
    (project.root / "node_modules/left/index.js").write_text("console.log('installed')")
    (project.root / ".env").write_text("PORT=1\n")
    run = claude.shell("test -f .env && node -e \"require('left')\"")
    feature = project.root.with_suffix(".worktrees") / "feature"

    def edit(text):
        return claude.mcp("fs_edit", path="a", edits=[{"oldText": "two", "newText": text}])

    def isolated(script):
        [(tool, task)] = claude.subagent(script)
        return tool, {**task, "isolation": "worktree"}

    main = [
        isolated("editing"),
        isolated("looking"),
        ("EnterWorktree", {"name": "entered"}),
        run,
        edit("entered"),
        ("ExitWorktree", {"action": "keep"}),
        claude.mcp("git_worktree", branch="feature"),
        claude.edit(project.root / "a", "two", "astray"),
        claude.read(feature / "a"),
        claude.edit(feature / "a", "two", "feature"),
        claude.mcp("git_commit", message="Feature"),
    ]
    model = claude.run(project, main=main, editing=[edit("sub-agent"), run], looking=[run])
    results = model.results("main")
    print(*results, *model.results("editing"), sep="\n---\n")
    for printed in (model.results("editing")[1], model.results("looking")[0], results[3]):
        expect(printed, "installed")
    # Claude Code has removed the worktree in which nothing was changed.
    kept = sorted(file.read_text() for file in project.root.glob(".claude/worktrees/*/a"))
    assert kept == ["one\nentered\n", "one\nsub-agent\n"]
    expect(results[7], f"Edit {feature / 'a'} instead")
    assert [project.text("a"), project.run("git", "show", "feature:a")] == [BEFORE, "one\nfeature\n"]

    scripts = {"main": [run, edit("started")]}
    command = ["claude", "-p", PROMPT, "--worktree", "started"]
    with claude.started(project, scripts, command, stdin=subprocess.DEVNULL) as (process, model):
        assert process.wait(PATIENCE) == 0
    expect(model.results("main")[0], "installed")
    assert [project.text("a"), project.text(".claude/worktrees/started/a")] == [BEFORE, "one\nstarted\n"]


def threads(codex):
    """Interactive terminals share one Codex process, which `app-server` is."""
    project = Project(codex, "a", "b")
    scripts = {
        "first": [codex.mcp("workspace_lease", paths=["a"]), codex.edit("a", "two", "first")],
        "second": [codex.edit("a", "one", "1"), codex.edit("b", "two", "2"), codex.mcp("git_commit", message="B")],
        "again": [codex.mcp("git_commit", message="A")],
    }
    with codex.app_server(project, scripts) as (app, model):
        app.trust_hooks(project)
        first, second = app.start_thread(), app.start_thread()
        for thread, script in ((first, "first"), (second, "second"), (first, "again")):
            app.take_turn(thread, script)
    print(*(result for script in scripts for result in model.results(script)), sep="\n---\n")
    expect(model.results("second")[0], "under the lease")
    assert [project.committed("HEAD~"), project.committed()] == [["b"], ["a"]]


if __name__ == "__main__":
    scenario, client = sys.argv[1:]
    scenarios = {"built-in-tools": built_in_tools, "sub-agents": sub_agents, "threads": threads, "worktrees": worktrees}
    scenarios[scenario](CLIENTS[client])
