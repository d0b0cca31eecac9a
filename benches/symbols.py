"""Definitions beside ripgrep and universal-ctags, and what the syntax check adds to an edit.

Needs `rg`, `ctags`, npm and apt. Arguments choose among the parts: definitions, cold, agreement, edits.
"""

from __future__ import annotations

import itertools
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import trees
from harness import BINARY, StdioClient, heading, milliseconds, race, row, scratch

NAMES_PER_GROUP = 30
COMMON_NAMES = ["kfree", "kmalloc", "mutex_lock", "list_head", "device", "memcpy", "printk", "u32", "EINVAL", "sk_buff"]
CALL = re.compile(r"^\t.*?\b(?!if|for|while|switch|return|sizeof)([a-z_]\w+)\(", re.MULTILINE)
FUNCTIONS = {"function", "func", "method", "singletonMethod", "methodSpec", "generator", "getter", "setter"}
TYPES = {"class", "struct", "union", "enum", "interface", "annotation", "typedef", "type", "talias", "alias"}
FIND_SAMPLE = 300
Json = dict[str, Any]


class Corpus(NamedTuple):
    name: str
    prepare: Callable[[], Path]
    files: list[str]


CORPORA = {
    "TypeScript": Corpus("RxJS", partial(trees.from_npm, "rxjs"), ["src/**/*.ts"]),
    "TSX": Corpus("react-admin", partial(trees.from_npm, "ra-ui-materialui"), ["src/**/*.tsx"]),
    "JavaScript": Corpus("ESLint", partial(trees.from_npm, "eslint"), ["lib/**/*.js"]),
    "Python": Corpus("Django", partial(trees.from_debian, "python3-django"), ["**/*.py"]),
    "Rust": Corpus("Tokio", partial(trees.from_debian, "librust-tokio-dev"), ["**/*.rs"]),
    "Go": Corpus("Go's `net`", partial(trees.from_debian, "golang-1.19-src"), ["**/src/net/**/*.go"]),
    "Java": Corpus("`java.util`", trees.jdk, ["java.base/java/util/**/*.java"]),
    "C": Corpus("Linux's `mm` and ext4", trees.linux, ["mm/**/*.[ch]", "fs/ext4/*.[ch]"]),
    "C++": Corpus("GoogleTest", partial(trees.from_debian, "googletest"), ["**/*.cc", "**/*.h"]),
    "C#": Corpus("Python.NET", partial(trees.from_pypi, "pythonnet"), ["**/*.cs"]),
    "Ruby": Corpus("Active Record", partial(trees.from_debian, "ruby-activerecord"), ["**/*.rb"]),
}


def ctags(tree: Path, files: list[str]) -> list[Json]:
    options = ["--map-TypeScript=+.tsx", "--output-format=json", "--fields=+nKl", "--extras=-{anonymous}", "--sort=no"]
    listed = "\n".join(files).encode()
    done = subprocess.run(["ctags", *options, "-f-", "-L-"], cwd=tree, input=listed, capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def all_symbols(client: StdioClient, tool: str, **arguments: Any) -> Iterator[Json]:
    offset: int | None = 0
    while offset is not None:
        page = json.loads(client.call(tool, offset=offset, **arguments))
        yield from page["symbols"]
        offset = page.get("nextOffset")


def sampled_names(tree: Path) -> dict[str, list[str]]:
    """Seeded draws. A name that is drawn by its calls is as likely to be a common one as it is in real code."""
    draw = random.Random(1)
    listed = subprocess.run(["git", "ls-files", "*.c"], cwd=tree, capture_output=True, text=True, check=True)
    files = draw.sample(listed.stdout.split(), 20 * NAMES_PER_GROUP)
    defined = [tag["name"] for tag in ctags(tree, files) if tag["kind"] in ("function", "struct")]
    called = [name for file in files for name in CALL.findall((tree / file).read_text(errors="replace"))]
    groups = {"Among the most used": COMMON_NAMES}
    for label, names in (("Drawn from calls", called), ("Drawn from definitions", defined)):
        draw.shuffle(names)
        taken = {name for group in groups.values() for name in group}
        groups[label] = [name for name in dict.fromkeys(names) if name not in taken][:NAMES_PER_GROUP]
    return groups


def definitions() -> None:
    """Each name is asked for once, of a server that has its index."""
    tree = trees.linux()
    groups = sampled_names(tree)
    with scratch(), StdioClient([BINARY, "run"], tree) as client:
        client.wait_for_index()
        heading("A definition, ms", "Median", "Slowest", "Again", "`rg -w`", "Ratio, geometric mean", "Found", "Cut")
        for label, names in reversed(groups.items()):
            first, again, theirs, pages = [], [], [], []
            for name in names:
                find = partial(client.send, "code_find", {"name": name})
                search = partial(subprocess.run, ["rg", "-nw", name, "."], cwd=tree, stdout=subprocess.PIPE)
                theirs.append(milliseconds(search))
                first.append(milliseconds(find))
                again.append(milliseconds(find))
                pages.append(json.loads(find().text()))
            ratio = statistics.geometric_mean(other / own for own, other in zip(first, theirs, strict=True))
            slowest = "{:.0f} (`{}`)".format(*max(zip(first, names, strict=True)))
            found = f"{sum(bool(page['symbols']) for page in pages)} of {len(names)}"
            cut = sum("truncated" in page for page in pages)
            median = statistics.median
            row(label, median(first), slowest, median(again), median(theirs), ratio, found, cut)


def cold() -> None:
    """From starting a server with no saved index to its first answer."""
    tree, times = trees.linux(), []
    for name in ("tcp_v4_connect", "copy_process", "ext4_mb_new_blocks"):
        with scratch():
            started = time.perf_counter()
            with StdioClient([BINARY, "run"], tree) as client:
                found = json.loads(client.call("code_find", name=name))["symbols"]
                times.append(time.perf_counter() - started)
        if not any(symbol["kind"] == "function" for symbol in found):
            raise RuntimeError(f"{name} was not found")
    with scratch() as folder:
        command = ["ctags", "-R", "--exclude=.git", "-f", str(folder / "tags")]
        theirs = milliseconds(partial(subprocess.run, command, cwd=tree, capture_output=True, check=True)) / 1000
    heading("From a cold start, seconds", "better-mcp", "`ctags -R`", "Ratio")
    row("The first definition", statistics.median(times), theirs, theirs / statistics.median(times))


def is_counted(tag: Json) -> bool:
    """Whether it is a function, method or type. Left out are two kinds of tag that define nothing."""
    line, kind, language = str(tag.get("pattern")), tag["kind"], tag["language"]
    is_object_literal = language == "JavaScript" and kind == "class" and not re.search(r"\bclass\b", line)
    is_imported_type = language == "TypeScript" and kind == "alias" and "=" not in line
    is_python_method = language == "Python" and kind == "member"
    return (kind in FUNCTIONS | TYPES or is_python_method) and not (is_object_literal or is_imported_type)


def own_name(name: str) -> str:
    """Without what the two spell differently: the class before it, `operator`, and signs such as `#`, `~` and `?`."""
    last = name.split(".")[-1].replace(" ", "").removeprefix("operator")
    return last.strip("#~?!") or last


def agreement() -> None:
    """A tag agrees if the outline has its name within two lines. `--misses` prints the others."""
    heading("Language", "Code", "Tags of ctags", "In the outline, %", "Of the outline, found by name, %")
    for language, corpus in CORPORA.items():
        tree = corpus.prepare()
        paths = {path for glob in corpus.files for path in tree.glob(glob) if path.is_file() and not path.is_symlink()}
        files = sorted(str(path.relative_to(tree)) for path in paths)
        tags = [tag for tag in ctags(tree, files) if is_counted(tag)]
        with scratch(), StdioClient([BINARY, "run"], tree) as client:
            outlines = (all_symbols(client, "code_outline", path=file, depth=99) for file in files)
            symbols = [symbol for outline in outlines for symbol in outline if symbol["kind"] != "impl"]
            unfound = [
                symbol
                for symbol in random.Random(1).sample(symbols, FIND_SAMPLE)
                if symbol
                not in all_symbols(client, "code_find", name=symbol["name"], path=f"{Path(symbol['file']).parent}")
            ]
        ours = {(it["file"], it["line"] + shift, own_name(it["name"])) for it in symbols for shift in range(-2, 3)}
        missed = [tag for tag in tags if (tag["path"], tag["line"], own_name(tag["name"])) not in ours]
        row(
            language,
            corpus.name,
            len(tags),
            100 - 100 * len(missed) / len(tags),
            100 - 100 * len(unfound) / FIND_SAMPLE,
        )
        if "--misses" in sys.argv:
            print(*missed, *unfound, sep="\n", file=sys.stderr)


def edits() -> None:
    """The same edit of the same text, in a file that is checked and in one that is not."""
    heading("An edit in the middle, ms", "KB", "As code", "As `.txt`")
    for language, pattern in [
        ("TypeScript", "**/Subject.ts"),
        ("Python", "**/db/models/query.py"),
        ("Rust", "**/src/sync/mutex.rs"),
        ("Java", "java.base/java/util/ArrayList.java"),
        ("C", "kernel/sched/fair.c"),
    ]:
        original = next(CORPORA[language].prepare().glob(pattern))
        with scratch() as project, StdioClient([BINARY, "run"], project) as client:
            files = [project / original.name, project / "same.txt"]
            times = race({file.name: editor(client, file, original.read_text()) for file in files}, 5, 20)
        row(f"`{original.name}`", original.stat().st_size // 1000, *times.values())


def editor(client: StdioClient, file: Path, text: str) -> Callable[[], object]:
    """Writes the file, and gives a function that renames a variable in a statement near its middle."""
    statement = re.compile(r"^\s+(?:return|let) \w+", re.MULTILINE).search(text, len(text) // 2)
    assert statement
    file.write_text(f"{text[: statement.end()]}_v0_{text[statement.end() :]}")
    changes = ([{"oldText": f"_v{number}_", "newText": f"_v{number + 1}_"}] for number in itertools.count())
    return lambda: client.send("fs_edit", {"path": file.name, "edits": next(changes)})


if __name__ == "__main__":
    chosen = [argument for argument in sys.argv[1:] if not argument.startswith("--")]
    for part in (definitions, cold, agreement, edits):
        if part.__name__ in chosen or not chosen:
            part()
