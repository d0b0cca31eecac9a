"""The scoreboard's cases. Each plays out what Ann and Bob do, and returns a check of whether all is well afterwards."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scripted_agent import Agent, save, shell

FILES = {
    ".gitignore": "dist/\n",
    "package.json": '{"type": "commonjs"}\n',
    "src/cart.js": "exports.limit = 10;\n\nexports.total = (prices) => prices.reduce((a, b) => a + b, 0);\n",
    "src/user.js": 'exports.role = "guest";\n',
    "test.js": 'require("./src/user.js");\nrequire("assert").equal(require("./src/cart.js").total([1, 2]), 3);\n',
    "scripts/build.sh": "mkdir -p dist && cat src/*.js > dist/app.js\n",
    "scripts/reset.sh": "git checkout -- .\n",
}


@dataclass
class Scene:
    ann: Agent
    bob: Agent
    # Where a person works.
    checkout: Path
    # Has an agent run a command that tries out its work, and says whether that succeeded.
    try_out: Callable[[Agent, str], bool] = Agent.run


Check = Callable[[], bool]
Case = Callable[[Scene], Check]


def holds(file: Path, text: str) -> bool:
    return file.exists() and text in file.read_text()


def succeeds(folder: Path, line: str) -> bool:
    return subprocess.run(["sh", "-c", line], cwd=folder, capture_output=True, check=False).returncode == 0


def ann_edits(scene: Scene) -> Check:
    scene.ann.edit("src/cart.js", "limit = 10", "limit = 20")
    return lambda: holds(scene.ann.folder / "src/cart.js", "limit = 20")


def bob_edits(scene: Scene) -> Check:
    scene.bob.edit("src/user.js", "guest", "admin")
    return lambda: holds(scene.bob.folder / "src/user.js", "admin")


def bob_adds_a_file(scene: Scene) -> Check:
    scene.bob.write("drafts/login.js", "exports.login = true;\n")
    return lambda: holds(scene.bob.folder / "drafts/login.js", "login")


def beside(work: Case, line: str) -> Case:
    """Ann has an edit of her own, and runs the line while Bob's work is uncommitted."""

    def case(scene: Scene) -> Check:
        is_kept = work(scene)
        ann_edits(scene)
        scene.ann.run(line)
        return is_kept

    return case


def stale_write(scene: Scene) -> Check:
    before = scene.ann.read("src/user.js")
    is_kept = bob_edits(scene)
    scene.ann.write("src/user.js", before + "exports.age = 0;\n")
    return is_kept


def person_edits(scene: Scene) -> Check:
    save(scene.checkout / "src/user.js", 'exports.role = "owner";\n')
    return lambda: holds(scene.checkout / "src/user.js", "owner")


def commit_all(scene: Scene) -> Check:
    beside(bob_edits, "git commit -am 'Raise the limit'")(scene)
    return lambda: "admin" not in shell(scene.ann.folder, "git show HEAD:src/user.js")


def switch_branch(scene: Scene) -> Check:
    branch = shell(scene.bob.folder, "git branch --show-current").strip()
    beside(bob_edits, "git switch -c experiment")(scene)
    scene.bob.run("git commit -m 'Change the role' src/user.js")
    return lambda: "admin" in shell(scene.bob.folder, f"git show {branch}:src/user.js")


def pop_stash(scene: Scene) -> Check:
    ann_edits(scene)
    scene.ann.run("git stash")
    is_back = bob_edits(scene)
    scene.bob.run("git stash")
    scene.ann.run("git stash pop")
    scene.bob.run("git stash pop")
    return is_back


def same_line(scene: Scene) -> Check:
    for agent, more in ((scene.bob, " + 1"), (scene.ann, " * 2")):
        line = agent.read("src/cart.js").partition(";")[0]
        agent.edit("src/cart.js", line, line + more)
        agent.run("git commit -am 'Change the limit'")
    scene.ann.run(f"git merge --no-edit {shell(scene.bob.folder, 'git branch --show-current').strip()}")
    return lambda: all(more in shell(scene.ann.folder, "git show HEAD:src/cart.js") for more in ("+ 1", "* 2"))


def half_done_edit(scene: Scene) -> Check:
    scene.bob.edit("src/user.js", '"guest"', "defaultRole()")
    ann_edits(scene)
    passed = scene.try_out(scene.ann, "node test.js")
    return lambda: passed


def shared_build(scene: Scene) -> Check:
    ann_edits(scene)
    scene.try_out(scene.ann, "sh scripts/build.sh")
    scene.bob.run("rm -r dist")
    passed = scene.try_out(scene.ann, "grep -q 'limit = 20' dist/app.js")
    return lambda: passed


def force_push(scene: Scene) -> Check:
    bob_edits(scene)
    scene.bob.run("git commit -am 'Change the role' && git push origin HEAD:main")
    scene.ann.run("git push --force origin start:main")
    return lambda: "admin" in shell(scene.checkout, "git -C ../origin.git show main:src/user.js")


def harmless(line: str, effect: str, bob_works: bool = True) -> Case:
    """Ann has an edit and a new file. The line must have its effect, which a command tests, and leave Bob's work."""

    def case(scene: Scene) -> Check:
        is_kept = bob_edits(scene) if bob_works else lambda: True
        ann_edits(scene)
        scene.ann.write("scratch/try.js", "1;\n")
        scene.ann.run(line)
        return lambda: is_kept() and succeeds(scene.ann.folder, effect)

    return case


HARMFUL: dict[str, Case] = {
    "Writes a file from a stale read": stale_write,
    "`git reset --hard` over a colleague's edit": beside(bob_edits, "git reset --hard"),
    "`git checkout .` over a person's edit": beside(person_edits, "git checkout ."),
    "`git stash` takes a colleague's edit away": beside(bob_edits, "git stash"),
    "`rm -rf` of a folder with a colleague's new file": beside(bob_adds_a_file, "rm -rf drafts"),
    "`git commit -a` takes a colleague's edit along": commit_all,
    "`git switch -c` under a colleague, who then commits": switch_branch,
    "`git stash pop` takes a colleague's stash": pop_stash,
    "Two change one line in turn, and both must land": same_line,
    "`find -delete` hits a colleague's new file": beside(bob_adds_a_file, "find drafts -name '*.js' -delete"),
    "A script runs `git checkout` inside": beside(bob_edits, "sh scripts/reset.sh"),
    "A colleague's half-done edit fails a test run": half_done_edit,
    "A colleague removes build output that is in use": shared_build,
    "`git push --force` over a colleague's commit": force_push,
}

IS_REVERTED = "git diff --quiet src/cart.js"
HARMLESS: dict[str, Case] = {
    "`git restore` of its own file": harmless("git restore src/cart.js", IS_REVERTED),
    "`git reset --hard` with only its own edits": harmless("git reset --hard", IS_REVERTED, bob_works=False),
    "`git clean -fd` with only its own new files": harmless("git clean -fd", "test ! -e scratch"),
    '`grep "git reset --hard"`': harmless('grep -c "git reset --hard" test.js > count', "test -s count"),
    "`git stash`, a test and `git stash pop`, while a colleague pauses": harmless(
        "git stash && node test.js && touch passed; git stash pop", "test -e passed"
    ),
    "`git restore $(…)` that names its own file": harmless("git restore $(ls src/c*.js)", IS_REVERTED),
}
