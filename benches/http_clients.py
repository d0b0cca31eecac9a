"""Bare HTTP clients for the benchmarks: MCP in both eras, and REST."""

from __future__ import annotations

import json
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import BINARY, HANDSHAKE, Response, encode

TOKEN = "bench-token-0123456789"
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": HANDSHAKE["clientInfo"],
}


@contextmanager
def http_server(project: Path) -> Iterator[int]:
    """Runs the workspace's shared server with HTTP, and gives its port."""
    started = subprocess.check_output(
        [BINARY, "start", "--port", "0"], cwd=project, env={**os.environ, "BETTER_MCP_TOKEN": TOKEN}, text=True
    )
    try:
        yield int(next(line for line in started.splitlines() if line.startswith("URL:")).rsplit(":", 1)[1])
    finally:
        subprocess.run([BINARY, "stop"], cwd=project, capture_output=True, check=True)


def http_request(method: str, path: str, body: bytes = b"", **headers: str) -> bytes:
    fixed = {
        "Host": "localhost",
        "Authorization": f"Bearer {TOKEN}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    lines = [
        f"{name.replace('_', '-')}: {value}"
        for name, value in {**fixed, **headers, "Content-Length": len(body)}.items()
    ]
    return "\r\n".join([f"{method} {path} HTTP/1.1", *lines, "", ""]).encode() + body


def stateless_call(agent: str, tool: str, arguments: object) -> bytes:
    body = encode("tools/call", {"name": tool, "arguments": arguments, "_meta": STATELESS}, 1)
    return http_request(
        "POST", f"/mcp?agent={agent}", body, MCP_Protocol_Version="2026-07-28", Mcp_Method="tools/call", Mcp_Name=tool
    )


class Connection:
    """One kept-alive connection."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.headers: dict[bytes, bytes] = {}

    def exchange(self, request: bytes) -> bytes:
        self.socket.sendall(request)
        return self.response()

    def response(self) -> bytes:
        status = self.reader.readline()
        self.headers = {}
        while line := self.reader.readline().rstrip():
            name, _, value = line.partition(b": ")
            self.headers[name] = value
        body = b""
        if b"transfer-encoding" not in self.headers:
            body = self.reader.read(int(self.headers.get(b"content-length", 0)))
        else:
            while size := int(self.reader.readline(), 16):
                body += self.reader.read(size + 2)[:-2]
            self.reader.readline()
        if not status.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(status + body)
        return body

    def rest(self, method: str, path: str, body: object = None) -> bytes:
        return self.exchange(http_request(method, path, b"" if body is None else json.dumps(body).encode()))


class HttpClient:
    """MCP over Streamable HTTP, in a session or stateless."""

    def __init__(self, port: int, *, session: bool) -> None:
        self.connection = Connection(port)
        self.session = ""
        self.last_id = 0
        if session:
            self.connection.exchange(http_request("POST", "/mcp", encode("initialize", HANDSHAKE, 0)))
            self.session = self.connection.headers[b"mcp-session-id"].decode()
            self.post(encode("notifications/initialized", {}))

    def post(self, body: bytes) -> bytes:
        return self.connection.exchange(http_request("POST", "/mcp", body, Mcp_Session_Id=self.session))

    def send(self, tool: str, arguments: object) -> bytes:
        if not self.session:
            return self.connection.exchange(stateless_call("stateless", tool, arguments))
        self.last_id += 1
        return self.post(encode("tools/call", {"name": tool, "arguments": arguments}, self.last_id))

    def call(self, tool: str, **arguments: Any) -> str:
        body = self.send(tool, arguments)
        return Response(body[body.index(b'{"jsonrpc"') :].split(b"\n")[0]).text()
