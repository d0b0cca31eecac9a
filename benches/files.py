"""The file tools and the `directories` toolset, beside npm's server-filesystem. Arguments pick rows by a word."""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import BINARY, StdioClient, filesystem_peer, heading, race, row, scratch
from monorepo import source

Arguments = Callable[[int], dict[str, Any]]
Contenders = dict[str, Callable[[], object]]
# A name, the lines, and the calls in a round.
SIZES = [("300 lines", 300, 40), ("100,000 lines", 100_000, 1)]
ROUNDS = 6


def varying(client: StdioClient, tool: str, arguments: Arguments) -> Callable[[], object]:
    """A contender whose every call has arguments of its own."""
    numbers = itertools.count()
    return lambda: client.send(tool, arguments(next(numbers)))


def synced_write(path: Path, content: bytes) -> Callable[[], object]:
    """The floor under any atomic, synced write. The peer does not sync."""

    def write() -> None:
        temporary = path.with_suffix(".tmp")
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.rename(path)
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)

    return write


def rename_race(ours: StdioClient, folder: Path, files: int) -> Contenders:
    """Each contender renames a word to and fro in files of its own. `sed` neither syncs nor keeps a way back."""

    def renames(who: str, rename: Callable[[Path, str, str], object]) -> Callable[[], object]:
        (folder / who).mkdir(parents=True)
        for number in range(files):
            (folder / who / f"f{number}.js").write_text(f"{source(300, number)}name0();\n")
        numbers = itertools.count()
        return lambda: rename(folder / who, f"name{(number := next(numbers))}", f"name{number + 1}")

    def by_tool(path: Path, old: str, new: str) -> object:
        return ours.send("fs_replace", {"path": str(path), "pattern": old, "replacement": new, "word": True})

    def by_sed(path: Path, old: str, new: str) -> object:
        line = rf"rg -lw {old} . | xargs sed -i 's/\b{old}\b/{new}/g'"
        return subprocess.run(line, shell=True, cwd=path, check=True)

    return {"ours": renames("ours", by_tool), "peer": renames("peer", by_sed)}


def file_races(ours: StdioClient, peer: StdioClient, folder: Path, lines: int) -> Iterator[tuple[str, Contenders]]:
    text = source(lines)
    folder.mkdir()

    def made(name: str, content: str = text) -> str:
        (folder / name).write_text(content)
        return str(folder / name)

    def pair(tool: str, peer_tool: str, arguments: Callable[[str], Arguments]) -> Contenders:
        return {"ours": varying(ours, tool, arguments("ours")), "peer": varying(peer, peer_tool, arguments("peer"))}

    def writes(who: str) -> Arguments:
        return lambda number: {"path": str(folder / f"{who}-written"), "content": f"// {number}\n{text}"}

    def edits(who: str) -> Arguments:
        path = made(f"{who}-edited", f"{source(lines // 2)}// edit 0.\n{source(lines // 2, 1)}")
        return lambda number: {
            "path": path,
            "edits": [{"oldText": f"edit {number}.", "newText": f"edit {number + 1}."}],
        }

    def moves(who: str, old: str, new: str) -> Arguments:
        made(f"{who}-0")
        return lambda number: {old: str(folder / f"{who}-{number}"), new: str(folder / f"{who}-{number + 1}")}

    def delete_and_undo() -> None:
        ours.call("fs_undo", changeId=json.loads(ours.call("fs_delete", path=path))["changeId"])

    path, floor = made("read"), synced_write(folder / "floor", text.encode())
    head = {"head": 500} if lines > 500 else {}
    yield "fs_read", {"ours": ours.timed("fs_read", path=path), "peer": peer.timed("read_text_file", path=path, **head)}
    yield "read_file", pair("read_file", "read_text_file", lambda _: lambda _: {"path": path})
    yield "fs_info", pair("fs_info", "get_file_info", lambda _: lambda _: {"path": path})
    yield "get_file_info", pair("get_file_info", "get_file_info", lambda _: lambda _: {"path": path})
    yield "fs_write", {**pair("fs_write", "write_file", writes), "floor": floor}
    yield "fs_edit", {**pair("fs_edit", "edit_file", edits), "floor": floor}
    ours_move = varying(ours, "fs_move", moves("ours", "from", "to"))
    yield "fs_move", {"ours": ours_move, "peer": varying(peer, "move_file", moves("peer", "source", "destination"))}
    yield "fs_mkdir", pair("fs_mkdir", "create_directory", lambda who: lambda n: {"path": f"{folder}/{who}-folder-{n}"})
    yield "fs_delete and fs_undo", {"ours": delete_and_undo}


def folder_races(ours: StdioClient, peer: StdioClient, top: Path, files: int) -> Iterator[tuple[str, Contenders]]:
    for number in range(files):
        path = top / f"package-{number % (files // 20)}" / f"module-{number}.ts"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for tool, our_arguments, peer_arguments in [
        ("list_directory", {}, {}),
        ("directory_tree", {}, {}),
        ("search_files", {"pattern": "module-7"}, {"pattern": "**/*module-7*"}),
    ]:
        ours_call = ours.timed(tool, path=str(top), **our_arguments)
        yield tool, {"ours": ours_call, "peer": peer.timed(tool, path=str(top), **peer_arguments)}


def report(races: Iterator[tuple[str, Contenders]], size: str, calls: int) -> None:
    for tool, contenders in races:
        if all(word in f"{tool} {size}" for word in sys.argv[1:]):
            times = race(contenders, ROUNDS, calls)
            ratio = times["peer"] / times["ours"] if "peer" in times else "-"
            row(tool, size, times["ours"], times.get("peer", "-"), ratio, times.get("floor", "-"))


def main() -> None:
    with scratch() as project:
        # With the usual budget, large replies would be cut, and so cheaper than the peer's.
        config = {"tools": {"fs": {}}, "limits": {"replyChars": 10_000_000}}
        (project / "better-mcp.json").write_text(json.dumps(config))
        command = [BINARY, "run", "--tools", "fs,directories"]
        with StdioClient(command, project) as ours, filesystem_peer(project) as peer:
            heading("Tool", "Input", "better-mcp, ms", "server-filesystem, ms", "Speed-up", "Bare synced write, ms")
            for size, lines, calls in SIZES:
                report(file_races(ours, peer, project / f"lines-{lines}", lines), size, calls)
            for files, calls in [(200, 10), (5000, 1)]:
                report(folder_races(ours, peer, project / f"files-{files}", files), f"{files:,} files", calls)
            heading("Tool", "Input", "better-mcp, ms", "`rg -l` and `sed -i`, ms", "Speed-up", "")
            for files, calls in [(6, 10), (1000, 1)]:
                contenders = rename_race(ours, project / f"rename-{files}", files)
                report(iter([("fs_replace", contenders)]), f"{files:,} files", calls)


if __name__ == "__main__":
    main()
