"""What every benchmark shares: a bare MCP client, the peers, and side-by-side timing."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("BETTER_MCP_BINARY", str(REPOSITORY / "target/release/better-mcp"))
# Peers and large inputs are kept here between runs.
CACHE = Path(os.environ.get("BENCH_CACHE", REPOSITORY / "target/bench"))
HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


def encode(method: str, params: object, request_id: int | None = None) -> bytes:
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(message if request_id is None else {**message, "id": request_id}).encode() + b"\n"


class Response(NamedTuple):
    """A JSON-RPC response that is not decoded yet, so that decoding can wait until the clock has stopped."""

    line: bytes

    def result(self) -> Any:
        """Raises if the request or the tool failed."""
        result = json.loads(self.line).get("result")
        if result is None or result.get("isError"):
            raise RuntimeError(self.line[:2000].decode(errors="replace"))
        return result

    def text(self) -> str:
        return str(self.result()["content"][0]["text"])


class StdioClient:
    """Speaks MCP to a child process with as little work of its own as it can."""

    def __init__(
        self,
        command: Sequence[str | Path],
        cwd: Path,
        env: Mapping[str, str] | None = None,
        log: IO[bytes] | None = None,
    ) -> None:
        pipe = subprocess.PIPE
        environment = {**os.environ, **(env or {})}
        self.process = subprocess.Popen(
            command, cwd=cwd, env=environment, stdin=pipe, stdout=pipe, stderr=log or subprocess.DEVNULL
        )
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout
        self.last_id = 0
        self.request("initialize", HANDSHAKE).result()
        self.stdin.write(encode("notifications/initialized", {}))

    def request(self, method: str, params: object) -> Response:
        self.last_id += 1
        self.stdin.write(encode(method, params, self.last_id))
        self.stdin.flush()
        while line := self.stdout.readline():
            if b'"method"' not in line[:40]:
                return Response(line)
        raise RuntimeError(f"{self.process.args!r} closed its output")

    def send(self, tool: str, arguments: object) -> Response:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def call(self, tool: str, **arguments: Any) -> str:
        return self.send(tool, arguments).text()

    def timed(self, tool: str, **arguments: Any) -> Callable[[], object]:
        """The call as work for `milliseconds` or `race`, made once here to warm it up."""
        self.call(tool, **arguments)
        return lambda: self.send(tool, arguments)

    def wait_for_index(self) -> str:
        """Returns the state that the index ends in, which is `off` for a small tree."""
        while (state := json.loads(self.call("project_info"))["index"]) == "building":
            time.sleep(0.02)
        return str(state)

    def close(self) -> None:
        self.stdin.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def __enter__(self) -> StdioClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def scratch(within: Path | None = None) -> Iterator[Path]:
    """An empty project folder, with a fresh BETTER_MCP_HOME for every process started meanwhile."""
    with tempfile.TemporaryDirectory(dir=within) as folder:
        project = Path(folder).resolve() / "project"
        project.mkdir()
        os.environ["BETTER_MCP_HOME"] = str(project.parent / "state")
        try:
            yield project
        finally:
            subprocess.run([BINARY, "stop"], cwd=project, capture_output=True, check=False)


def npm_peer(package: str, program: str) -> Path:
    """Installs an npm package into the cache once, and gives the path of its program."""
    prefix = CACHE / "npm" / program
    path = prefix / "node_modules/.bin" / program
    if not path.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", prefix, package], check=True)
    return path


def filesystem_peer(project: Path) -> StdioClient:
    return StdioClient([npm_peer("@modelcontextprotocol/server-filesystem", "mcp-server-filesystem"), project], project)


def milliseconds(work: Callable[[], object]) -> float:
    """How long the work takes. A response that it returns is checked afterwards, so that no failure gets a time."""
    started = time.perf_counter()
    outcome = work()
    took = (time.perf_counter() - started) * 1000
    if isinstance(outcome, Response):
        outcome.result()
    return took


def race(contenders: Mapping[str, Callable[[], object]], rounds: int = 10, calls: int = 100) -> dict[str, float]:
    """Median milliseconds of each contender. They take turns, after a round of warm-up, so noise hits all alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            samples[name] += [milliseconds(contender) for _ in range(calls)]
    return {name: statistics.median(times[calls:]) for name, times in samples.items()}


def row(*cells: object) -> None:
    """Prints a row of a Markdown table."""
    print(
        "| " + " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|-" * len(cells) + "|")
