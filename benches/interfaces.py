"""Every tool through every MCP interface, at a usual size and at ten times that. REST is in memory.py.

Run it with a Python that has the `mcp` package, which the SDK needs. `interfaces.py 10` runs one size only.
"""

from __future__ import annotations

import asyncio
import itertools
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from harness import BINARY, REPOSITORY, StdioClient, heading, row, scratch
from http_clients import TOKEN, HttpClient, http_server
from monorepo import generate, source

CALLS = 15
SOCKET_ONLY = {"workspace_lease", "workspace_changes"}
Arguments = dict[str, Any]
Call = Callable[..., Any]
fresh = (f"n{number}" for number in itertools.count())


def cases(scale: int, call: Call) -> dict[str, Callable[[], Arguments]]:
    """Each tool's arguments; making them may take calls of its own, which are not timed."""
    text = source(300 * scale)

    def written(content: str = text) -> str:
        path = f"scratch/{next(fresh)}.js"
        call("fs_write", path=path, content=content)
        return path

    def marked() -> str:
        """A new word, in as many files as the scale."""
        word = f"mark_{next(fresh)}"
        for _ in range(scale):
            written(f"{source(300)}{word}\n")
        return word

    def entry() -> Arguments:
        return {"section": "design", "title": f"Note {next(fresh)}", "content": source(8, 1)}

    def job() -> str:
        return str(call("shell_bg_start", command="sleep 5")["jobId"])

    def pending() -> Arguments:
        return {"confirmationId": call("db_query", sql="UPDATE t0 SET n = n + 1 WHERE id = 1")["confirmationId"]}

    def next_commit() -> str:
        return str(call("shell_raw", command="git commit-tree 'HEAD^{tree}' -p HEAD -m Next")["stdout"]).strip()

    def colleague() -> str:
        name = next(fresh)
        call("workspace_list_projects", filter="top", agent=name)
        return name

    def new_task() -> str:
        return str(call("task-create", title="Task")["id"])

    finished = call("shell_raw", command=f"seq {1000 * scale}")["jobId"]
    entries = [call("entry-create", **entry())["id"] for _ in range(20)]
    edit = [{"oldText": "MARK", "newText": "MARKED"}]
    fixed: dict[str, Arguments] = {
        "fs_read": {"path": "main.js", "limit": 2000},
        "fs_info": {"path": "main.js"},
        "fs_search": {"pattern": "revision"},
        "code_outline": {"path": "main.js"},
        "code_find": {"name": "revision", "references": True},
        "fs_find": {"pattern": "main"},
        "fs_list": {"path": "packages"},
        "fs_tree": {},
        "read_file": {"path": "main.js"},
        "get_file_info": {"path": "main.js"},
        "list_directory": {"path": "packages"},
        "directory_tree": {"path": "."},
        "search_files": {"path": ".", "pattern": "main"},
        "shell_run": {"command": "test"},
        "shell_raw": {"command": f"seq {1000 * scale}"},
        "shell_bg_start": {"command": "test"},
        "shell_bg_status": {"jobId": finished},
        "shell_bg_log": {"jobId": finished, "tail": 50},
        "shell_bg_list": {},
        "git_status": {},
        "git_log": {},
        "git_diff": {},
        "git_show": {"ref": "first"},
        "git_blame": {"path": "main.js"},
        "git_worktree": {},
        "db_query": {"sql": f"SELECT * FROM t0 LIMIT {40 * scale}"},
        "db_schema": {},
        "auth_status": {},
        "project_info": {},
        "read_resource": {"name": "main"},
        "workspace_list_projects": {},
        "workspace_set_project": {"name": "top"},
        "workspace_lease": {"paths": ["docs/**"], "agent": "holder"},
        "workspace_changes": {},
        "project-list": {"limit": 20},
        "project-get": {"view": "compact", "entry_limit": 20, "task_limit": 20},
        "entry-get": {"limit": 20},
        "entry-search": {"query": "seeded7", "limit": 20},
        "entry-search-global": {"query": "seeded7", "limit": 20},
        "entry-batch-get": {"entry_ids": entries},
        "entry-get-summary": {"entry_id": entries[0]},
        "entry-get-context": {"entry_id": entries[0]},
        "entry-add-decision": {"entry_id": entries[1], "decision": "Cache it", "rationale": "It is slow"},
        "task-list": {"limit": 20},
        "memory-facts-get": {"limit": 20},
        "audit-get": {"limit": 20},
    }
    return {tool: arguments.copy for tool, arguments in fixed.items()} | {
        "fs_write": lambda: {"path": f"scratch/{next(fresh)}.js", "content": text},
        "fs_edit": lambda: {"path": written(text + "MARK\n"), "edits": edit},
        "fs_replace": lambda: {"pattern": marked(), "replacement": "MARKED", "word": True},
        "fs_undo": lambda: {"path": written()},
        "fs_mkdir": lambda: {"path": f"scratch/{next(fresh)}"},
        "fs_move": lambda: {"from": written(), "to": f"scratch/{next(fresh)}"},
        "fs_delete": lambda: {"path": written()},
        "write_file": lambda: {"path": f"scratch/{next(fresh)}.js", "content": text},
        "create_directory": lambda: {"path": f"scratch/{next(fresh)}"},
        "shell_bg_stop": lambda: {"jobId": job()},
        "git_commit": lambda: {"message": "Add a file", "paths": [written()]},
        "git_merge": lambda: {"from": next_commit()},
        "workspace_message": lambda: {"to": colleague(), "text": "Please release docs/"},
        "auth_confirm": pending,
        "auth_reject": pending,
        "project-create": lambda: {"name": next(fresh)},
        "entry-create": entry,
        "entry-update": lambda: {"id": entries[2], "title": next(fresh)},
        "entry-delete": lambda: {"id": call("entry-create", **entry())["id"]},
        "entry-add-relationship": lambda: {
            "source_entry_id": call("entry-create", **entry())["id"],
            "target_entry_id": entries[3],
            "relationship_type": "related_to",
        },
        "task-create": lambda: {"title": "Task", "blocked_by": [new_task()]},
        "task-update": lambda: {"id": new_task(), "status": "completed", "note": "Done"},
        "task-claim": lambda: {"task_id": new_task()},
    }


def prepare(project: Path, scale: int) -> None:
    """50 projects, 1,000 files, 20 commits, 10 tables and 500 entries, each times `scale`."""
    tools = {
        "fs": {},
        "shell": {"allowRaw": True, "commands": {"test": "true"}},
        "db": {"url": "sqlite:../app.db", "readOnly": False},
    }
    config = {"tools": tools, "resources": {"main": "main.js"}, "auth": {"mode": "confirm", "gate": ["sql"]}}
    (project / "better-mcp.json").write_text(json.dumps(config))
    os.environ["ALLOWED_DIRECTORIES"] = str(project)
    generate(project, packages=50 * scale, files=20, commits=20 * scale, lines=300 * scale)
    (project / ".git/refs/tags/first").write_text(
        (project / ".git" / (project / ".git/HEAD").read_text().split()[1]).read_text()
    )
    (project / "packages/p0/src/f0.js").write_text(source(100 * scale, 5))
    with closing(sqlite3.connect(project.parent / "app.db")) as database, database:
        for table in range(10 * scale):
            database.execute(f"CREATE TABLE t{table} (id INTEGER PRIMARY KEY, name TEXT, n INTEGER)")
        database.executemany("INSERT INTO t0 VALUES (?, 'a name', 0)", [(key,) for key in range(400)])
    # The database lies outside the project, and only a terminal may trust that.
    with open("/dev/ptmx", "rb") as terminal:
        subprocess.run([BINARY, "trust"], cwd=project, stdin=terminal, stdout=subprocess.DEVNULL, check=True)
    with StdioClient([BINARY, "run"], project) as client:
        for number in range(500 * scale):
            client.call("entry-create", section="plan", title=f"seeded{number}x", content=source(8, number))


@contextmanager
def python_sdk(project: Path) -> Iterator[Call]:
    sys.path.insert(0, str(REPOSITORY / "packaging/python"))
    from better_mcp import BetterMcpClient

    with http_server(project) as port, closing(asyncio.new_event_loop()) as loop:
        client = BetterMcpClient(f"http://127.0.0.1:{port}", token=TOKEN, agent="python")
        yield lambda tool, **arguments: loop.run_until_complete(client.call_tool(tool, arguments))
        loop.run_until_complete(client.close())


def measure(scale: int, interface: str) -> dict[str, float]:
    with scratch() as project, ExitStack() as running:
        prepare(project, scale)
        client: StdioClient | HttpClient
        if interface == "Python":
            call = running.enter_context(python_sdk(project))
        else:
            if interface.startswith("HTTP"):
                client = HttpClient(running.enter_context(http_server(project)), session=interface == "HTTP session")
            else:
                client = running.enter_context(
                    StdioClient([BINARY, "run", *(["--workspace"] if interface == "socket" else [])], project)
                )

            def call(tool: str, **arguments: Any) -> Any:
                return json.loads(client.call(tool, **arguments))

        makers, medians = cases(scale, call), {}
        if interface == "socket":
            assert isinstance(client, StdioClient)
            assert {tool["name"] for tool in client.request("tools/list", {}).result()["tools"]} == set(makers)
        while call("project_info")["index"] == "building":
            time.sleep(0.1)
        os.sync()
        for tool, make in makers.items():
            times = []
            for _ in range(0 if interface == "stdio" and tool in SOCKET_ONLY else CALLS):
                arguments = make()
                started = time.perf_counter()
                call(tool, **arguments)
                times.append((time.perf_counter() - started) * 1000)
            medians[tool] = statistics.median(times or [float("nan")])
        return medians


def main() -> None:
    interfaces = os.environ.get("INTERFACES", "stdio,socket,HTTP session,HTTP stateless,Python").split(",")
    scales = [int(scale) for scale in sys.argv[1:]] or [1, 10]
    figures = {interface: [measure(scale, interface) for scale in scales] for interface in interfaces}
    heading(f"Median ms at size {' / '.join(map(str, scales))}", *interfaces)
    for tool in figures[interfaces[0]][0]:
        row(tool, *(" / ".join(f"{medians[tool]:.3g}" for medians in sizes) for sizes in figures.values()))


if __name__ == "__main__":
    main()
