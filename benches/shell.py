"""Commands and plugin calls, beside a bare spawn and npm's mcp-server-commands. Needs `node` on PATH."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import BINARY, StdioClient, heading, npm_peer, race, row, scratch

# The peer keeps at most 1 MiB of output, and fails past that.
PEER_LIMIT = 1 << 20
# A name, the line, the bytes it prints, and the calls in a round.
COMMANDS = [
    ("one word", "echo hi", 3, 40),
    ("30 KB of output", "cat small.log", 30_000, 40),
    ("1 MB of output", "cat large.log", 1_000_000, 10),
    ("1 MB in colour", "cat colour.log", 1_000_000, 10),
    ("50 MB of output", "cat huge.log", 50_000_000, 1),
]
PLUGIN = """
const handler = ({ message }) => ({ content: [{ type: "text", text: message }] });
const echo = { name: "echo", description: "Echo.", inputSchema: { type: "object" }, handler };
export const plugin = { name: "bench", version: "1", tools: [echo] };
"""


def write_log(path: Path, size: int, verdict: str = "ok") -> None:
    lines = "".join(f"test parser::case_{number} ... {verdict}\n" for number in range(20_000))
    path.write_text((lines * (size // len(lines) + 1))[:size])


def prepare(project: Path) -> None:
    (project / "better-mcp.json").write_text(json.dumps({"tools": {"shell": {"allowRaw": True}, "plugins": {}}}))
    (project / ".env").write_text("API_KEY=sk-0123456789abcdef\nDATABASE_URL=postgres://app:s3cret-pw@localhost/app\n")
    (project / "plugins").mkdir()
    (project / "plugins/bench.mjs").write_text(PLUGIN)
    for _, line, size, _ in COMMANDS[1:]:
        write_log(
            project / line.split()[1],
            size,
            "\x1b[32mok\x1b[0m" if "colour" in line else "ok",
        )


def main() -> None:
    peer_program = npm_peer("mcp-server-commands@0.5.0", "mcp-server-commands")
    with scratch() as project:
        prepare(project)
        with (
            StdioClient([BINARY, "run", "--config", "better-mcp.json"], project) as ours,
            StdioClient([peer_program], project) as peer,
        ):
            heading(
                "Command",
                "better-mcp (ms)",
                "bare `sh -c` (ms)",
                "mcp-server-commands (ms)",
                "Speed-up",
            )
            for name, line, size, calls in COMMANDS:
                contenders: dict[str, Callable[[], object]] = {
                    "ours": ours.timed("shell_raw", command=line),
                    "bare": partial(
                        subprocess.run,
                        ["/bin/sh", "-c", line],
                        cwd=project,
                        capture_output=True,
                        check=True,
                    ),
                }
                if size < PEER_LIMIT:
                    contenders["peer"] = peer.timed("run_command", command=line)
                times = race(contenders, calls=calls)
                against = (times["peer"], times["peer"] / times["ours"]) if "peer" in times else ("fails", "")
                row(name, times["ours"], times["bare"], *against)

            heading("Call", "ms")
            contenders = {"a plugin's echo": ours.timed("plugin_bench_echo", message="hello")}
            contenders["ping"] = partial(ours.request, "ping", {})
            for name, time in race(contenders).items():
                row(name, time)


if __name__ == "__main__":
    main()
