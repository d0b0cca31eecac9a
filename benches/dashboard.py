"""What the dashboard's Work view asks of the server, while 50 agents have changed 5,000 files."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from harness import BINARY, StdioClient, heading, milliseconds, race, row, scratch
from monorepo import source

AGENTS = 50
FILES_OF_AGENT = 100


def sign_in(link: str) -> Callable[..., Any]:
    """The person's calls, as a function."""
    address = urlsplit(link)
    connection, headers = HTTPConnection(address.netloc), {"Content-Type": "application/json"}

    def post(path: str, body: object) -> Any:
        connection.request("POST", f"/dashboard/{path}", json.dumps(body), headers)
        response = connection.getresponse()
        reply = json.load(response)
        if response.status != 200:
            raise RuntimeError(reply)
        return reply

    headers["Authorization"] = "Bearer " + post("sign-in", {"code": address.fragment.split("=")[1]})["credential"]
    return lambda operation, **arguments: post(f"call/{operation}", arguments)


def main() -> None:
    with scratch() as root, ExitStack() as stack:
        for agent in range(AGENTS):
            (root / f"p{agent}").mkdir()
            for file in range(FILES_OF_AGENT):
                (root / f"p{agent}/f{file}.js").write_text(f"{source(200)}const owner = null;\n")
        commit = "git init -q && git add -A && git -c user.name=bench -c user.email=bench@example.com commit -qm Start"
        subprocess.run(commit, shell=True, cwd=root, check=True)
        for agent in range(AGENTS):
            name = {"BETTER_MCP_AGENT": f"agent{agent}"}
            client = stack.enter_context(StdioClient([BINARY, "run", "--workspace"], root, name))
            client.call("fs_replace", pattern="owner = null", replacement=f"owner = {agent}", path=f"p{agent}")
        link = subprocess.check_output([BINARY, "dashboard", "--no-open", "--port", "0"], cwd=root, text=True)
        call = sign_in(link.strip())
        assert sum(holder["files"] for holder in call("work_list")["holders"]) == AGENTS * FILES_OF_AGENT

        polled = ("approvals_list", "agents_list", "worktrees_list", "work_list", "leases_list")
        contenders: dict[str, Callable[[], object]] = {
            "One refresh": lambda: [call(operation) for operation in polled],
            "A page of an agent's diff": lambda: call("work_diff", name="agent7", page=2),
            "The list of conflicts": lambda: call("git_worktree"),
        }
        heading("Work view", "ms")
        for case, took in race(contenders, rounds=3, calls=5).items():
            row(case, took)
        version = call("work_diff", name="agent7", page=1)["version"]
        row("Taking back 100 files", milliseconds(lambda: call("work_take_back", name="agent7", version=version)))


if __name__ == "__main__":
    main()
