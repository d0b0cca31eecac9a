"""A read and a search through the Python SDK, beside the official Python client on the official filesystem server.

Usage: PYTHONPATH=packaging/python python benches/python_sdk.py
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from harness import BINARY, StdioClient, heading, npm_peer, race, row, scratch
from http_clients import TOKEN, http_server
from mcp import Client, StdioServerParameters

from better_mcp import TypedBetterMcpClient

Call = Callable[[], Awaitable[object]]
# The event loop is entered once for this many calls, so that entering it is not what is timed.
BATCH = 5


def fill(project: Path, files: int, lines: int) -> None:
    for number in range(files):
        path = project / f"src/part{number % 50}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"value_{number}_{line} = compute({line})\n" for line in range(40)))
    (project / "page.py").write_text(
        "".join(f'line_{line} = describe("a usual line", {line})\n' for line in range(lines))
    )


def timed(loop: asyncio.AbstractEventLoop, calls: Mapping[str, Call], expected: str, batches: int) -> list[float]:
    """Milliseconds a call, once each is seen to give the expected text."""

    def batched(call: Call) -> Callable[[], object]:
        async def batch() -> None:
            for _ in range(BATCH):
                # Our SDK raises at a failure, and the official client only marks it.
                assert not getattr(await call(), "is_error", False)

        assert expected in str(loop.run_until_complete(call()))
        return lambda: loop.run_until_complete(batch())

    medians = race({name: batched(call) for name, call in calls.items()}, rounds=5, calls=batches)
    return [median / BATCH for median in medians.values()]


def compare(project: Path, url: str, files: int, lines: int) -> None:
    program = npm_peer("@modelcontextprotocol/server-filesystem", "mcp-server-filesystem")
    peer = Client(StdioServerParameters(command=str(program), args=[str(project)]))
    stdio, http = TypedBetterMcpClient(root=project), TypedBetterMcpClient(url, token=TOKEN)
    loop, opened, done = asyncio.new_event_loop(), asyncio.Event(), asyncio.Event()

    async def hold() -> None:
        async with peer, stdio, http:
            opened.set()
            await done.wait()

    holder = loop.create_task(hold())
    loop.run_until_complete(opened.wait())
    reads: dict[str, Call] = {
        "stdio": lambda: stdio.read_file("page.py", limit=lines),
        "http": lambda: http.read_file("page.py", limit=lines),
        "peer": lambda: peer.call_tool("read_text_file", {"path": str(project / "page.py")}),
    }
    finds: dict[str, Call] = {
        "stdio": lambda: stdio.fs_find("**/module77.py"),
        "http": lambda: http.fs_find("**/module77.py"),
        "peer": lambda: peer.call_tool("search_files", {"path": str(project), "pattern": "**/module77.py"}),
    }
    # The peer cannot search contents.
    searches: dict[str, Call] = {
        "stdio": lambda: stdio.search_files("value_77_39"),
        "http": lambda: http.search_files("value_77_39"),
    }
    with StdioClient([BINARY, "run"], project) as bare:
        floor = race({"bare": bare.timed("fs_read", path="page.py", limit=lines)})["bare"]
    row(f"read {lines} lines", *timed(loop, reads, f"line_{lines - 1} ", 20), floor)
    row(f"find a name among {files} files", *timed(loop, finds, "module77.py", 1), "")
    row(f"search {files} files", *timed(loop, searches, "module77.py", 20), "", "")
    done.set()
    loop.run_until_complete(holder)
    loop.close()


if __name__ == "__main__":
    os.environ["BETTER_MCP_BINARY"] = BINARY
    heading("ms", "SDK, stdio", "SDK, HTTP", "mcp client, server-filesystem", "bare JSON-RPC, stdio")
    for files, lines in ((500, 200), (5000, 2000)):
        with scratch() as project:
            fill(project, files, lines)
            with http_server(project) as port:
                compare(project, f"http://127.0.0.1:{port}", files, lines)
