"""256 agents at once over the socket and over HTTP, and a light agent beside one that floods the server."""

from __future__ import annotations

import selectors
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, Response, StdioClient, encode, heading, milliseconds, row, scratch
from http_clients import Connection, http_server, stateless_call
from monorepo import generate

AGENTS = 256
SECONDS = 5
READ = {"path": "main.js"}
# No index helps with it, and it matches nothing, so every file is searched.
FLOOD = {"pattern": r"\w{30}"}
FLOOD_DEPTH = 32


@dataclass
class Agent:
    descriptor: int
    send: Callable[[], object]
    receive: Callable[[], bytes]
    sent_at: float = 0


def percentiles(latencies: Sequence[float]) -> tuple[float, float]:
    cuts = statistics.quantiles(latencies, n=100)
    return cuts[49], cuts[98]


def load(interface: str, agents: Sequence[Agent]) -> None:
    """Each agent sends its next read as soon as it has the last."""
    selector = selectors.DefaultSelector()
    started = time.perf_counter()
    for agent in agents:
        selector.register(agent.descriptor, selectors.EVENT_READ, agent)
        agent.sent_at = time.perf_counter()
        agent.send()
    latencies = []
    while selector.get_map():
        for key, _ in selector.select():
            agent = key.data
            assert b'"isError":false' in agent.receive()[-60:]
            now = time.perf_counter()
            latencies.append((now - agent.sent_at) * 1000)
            if now - started < SECONDS:
                agent.sent_at = now
                agent.send()
            else:
                selector.unregister(agent.descriptor)
    row(interface, round(len(latencies) / (time.perf_counter() - started)), *percentiles(latencies))


def on_socket(client: StdioClient) -> Agent:
    def send() -> None:
        client.last_id += 1
        client.stdin.write(encode("tools/call", {"name": "fs_read", "arguments": READ}, client.last_id))
        client.stdin.flush()

    return Agent(client.stdout.fileno(), send, client.stdout.readline)


def on_http(port: int, name: str) -> Agent:
    connection, request = Connection(port), stateless_call(name, "fs_read", READ)
    return Agent(connection.socket.fileno(), lambda: connection.socket.sendall(request), connection.response)


def paced_reads(client: StdioClient) -> tuple[float, float]:
    read, latencies = client.timed("fs_read", **READ), []
    for _ in range(2000):
        time.sleep(0.002)
        latencies.append(milliseconds(read))
    return percentiles(latencies)


def flood() -> None:
    """Keeps many searches in flight until it is ended."""
    client = StdioClient([BINARY, "run", "--workspace"], Path.cwd())
    client.call("fs_search", **FLOOD)
    print("flooding", flush=True)
    for request_id in range(100, 10**6):
        client.stdin.write(encode("tools/call", {"name": "fs_search", "arguments": FLOOD}, request_id))
        client.stdin.flush()
        if request_id >= 100 + FLOOD_DEPTH:
            Response(client.stdout.readline()).result()


def main() -> None:
    with scratch() as project:
        generate(project, packages=20, files=100)
        with http_server(project) as port:
            heading(f"{AGENTS} agents", "Reads a second", "p50 (ms)", "p99 (ms)")
            with ExitStack() as running:
                clients = [
                    running.enter_context(StdioClient([BINARY, "run", "--workspace"], project)) for _ in range(AGENTS)
                ]
                load("Socket", [on_socket(client) for client in clients])
            load("HTTP", [on_http(port, f"agent-{number}") for number in range(AGENTS)])

            heading("A light agent's read", "p50 (ms)", "p99 (ms)", "p99 over idle")
            with StdioClient([BINARY, "run", "--workspace"], project) as light:
                idle = paced_reads(light)
                row("Idle server", *idle, 1)
                with subprocess.Popen(
                    [sys.executable, __file__, "flood"], cwd=project, stdout=subprocess.PIPE
                ) as flooder:
                    assert flooder.stdout and flooder.stdout.readline()
                    flooded = paced_reads(light)
                    assert flooder.poll() is None, "the flood ended early"
                    flooder.kill()
                row(f"Beside {FLOOD_DEPTH} full searches in flight", *flooded, flooded[1] / idle[1])


if __name__ == "__main__":
    flood() if sys.argv[1:] == ["flood"] else main()
