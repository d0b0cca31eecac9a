"""Times memory beside a 300-line read of npm's server-filesystem and a bare synced write, and on PostgreSQL.

Usage: benches/memory.py [fill | tools [WORD...] | add | hard | postgres]. With no argument it runs `tools` and `add`.
Words choose rows. The first run fills the SQLite databases, which it keeps.
For `postgres`, source tests/services/start.sh, or set TEST_POSTGRES_URL to a superuser of a spare server.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlencode

from files import synced_write
from harness import BINARY, CACHE, Response, StdioClient, encode, filesystem_peer, heading, race, row, scratch
from http_clients import Connection, http_request, http_server

SIZES = (5_000, 100_000)
ROUNDS, CALLS = 5, 40
SERVERS, AGENTS, TASKS = 4, 64, 10_000
SECTIONS = ("plan", "design", "tasks", "general")

Arguments = dict[str, Any]


def vocabulary() -> list[str]:
    chance = random.Random(1)
    return ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(3, 10))) for _ in range(20_000)]


WORDS = vocabulary()
# As in real text, a word's frequency falls with its rank.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def entry(chance: random.Random, number: int) -> Arguments:
    """An entry of 60 words, one of which no other entry has."""
    words = chance.choices(WORDS, cum_weights=WEIGHTS, k=63)
    content = " ".join([*words[4:], f"ticket{number}x"])
    return {"section": chance.choice(SECTIONS), "title": " ".join(words[:4]), "content": content}


def stdio(database: Path) -> StdioClient:
    return StdioClient(
        [BINARY, "run", "--tools", "memory"], database.parent, {"DB_PATH": str(database), "HTTP_PORT": "0"}
    )


def at_once(client: StdioClient, tool: str, calls: list[Arguments], width: int = 16) -> None:
    """Makes the calls, `width` at a time."""
    for start in range(0, len(calls), width):
        batch = calls[start : start + width]
        for arguments in batch:
            client.last_id += 1
            client.stdin.write(encode("tools/call", {"name": tool, "arguments": arguments}, client.last_id))
        client.stdin.flush()
        for _ in batch:
            Response(client.stdout.readline()).result()


def filled(size: int) -> Path:
    """A database with one project, filled through the tools so that its index is as use leaves it."""
    database = CACHE / "memory" / f"{size}.db"
    if not database.exists():
        database.parent.mkdir(parents=True, exist_ok=True)
        partial, chance = database.with_suffix(f".{os.getpid()}"), random.Random(size)
        with stdio(partial) as client:
            project = json.loads(client.call("project-create", name="bench"))["id"]
            at_once(client, "entry-create", [{"project_id": project, **entry(chance, n)} for n in range(size)])
            at_once(client, "task-create", [{"project_id": project, "title": f"Task {n}"} for n in range(0, size, 10)])
        partial.rename(database)
    return database


def rest_request(route: str, arguments: Arguments) -> bytes:
    method, path = route.split()
    rest = {"q" if name == "query" else name: value for name, value in arguments.items() if f"{{{name}}}" not in path}
    if "entry_ids" in rest:
        rest["ids"] = ",".join(rest.pop("entry_ids"))
    query, body = (f"?{urlencode(rest)}", "") if method == "GET" else ("", json.dumps(rest))
    return http_request(method, path.format(**arguments) + query, body.encode())


@dataclass
class Data:
    """What the calls on one database draw their arguments from."""

    project: str
    entries: list[str]
    tasks: list[str]
    chance: random.Random

    @staticmethod
    def of(database: Path) -> Data:
        with closing(sqlite3.connect(database)) as connection:
            tables = ("projects", "sdd_entries", "tasks")
            ids = [[id for (id,) in connection.execute(f"SELECT id FROM {table} ORDER BY id")] for table in tables]
        return Data(ids[0][0], ids[1], ids[2], random.Random(2))

    def entry(self) -> str:
        return self.chance.choice(self.entries)

    def number(self) -> int:
        return self.chance.randrange(len(self.entries))

    def scoped(self, **arguments: Any) -> Arguments:
        return {"project_id": self.project, **arguments}


PROJECT = "/api/projects/{project_id}"
SEARCH = f"GET {PROJECT}/entries/search"
# The row's name, which starts with its tool; the route; the arguments. Reads come first, on the data as it was filled.
CASES: list[tuple[str, str | None, Callable[[Data], Arguments]]] = [
    ("entry-search 1 hit", SEARCH, lambda data: data.scoped(query=f"ticket{data.number()}x")),
    ("entry-search 1 hit, compact", SEARCH, lambda data: data.scoped(query=f"ticket{data.number()}x", view="compact")),
    ("entry-search rare and common word", SEARCH, lambda data: data.scoped(query=f"ticket{data.number()}x {WORDS[0]}")),
    ("entry-search 10 of 1%", SEARCH, lambda data: data.scoped(query=WORDS[600], limit=10)),
    ("entry-search-global", "GET /api/entries/search", lambda data: {"query": f"ticket{data.number()}x"}),
    ("project-list", "GET /api/projects", lambda data: {}),
    (
        "project-get 20 + 20",
        "GET /api/projects/{id}/compact",
        lambda data: {"id": data.project, "view": "compact", "entry_limit": 20, "task_limit": 20},
    ),
    ("entry-get 20, no total", None, lambda data: data.scoped(view="compact", max_items=20)),
    ("entry-get 20 from a cursor", None, lambda data: data.scoped(view="compact", max_items=20, cursor=data.entry())),
    ("entry-get 20, with total", f"GET {PROJECT}/entries", lambda data: data.scoped(limit=20)),
    ("entry-batch-get 20", "GET /api/entries/batch", lambda data: {"entry_ids": [data.entry() for _ in range(20)]}),
    ("entry-get-summary", "GET /api/entries/{entry_id}/summary", lambda data: {"entry_id": data.entry()}),
    ("entry-get-context", "GET /api/entries/{entry_id}/context", lambda data: {"entry_id": data.entry()}),
    ("task-list 20, with total", f"GET {PROJECT}/tasks", lambda data: data.scoped(limit=20)),
    ("memory-facts-get 20, no total", "GET /api/facts", lambda data: data.scoped(max_items=20)),
    ("audit-get 20, with total", "GET /api/audit", lambda data: data.scoped(limit=20)),
    ("entry-create", f"POST {PROJECT}/entries", lambda data: data.scoped(**entry(data.chance, data.number()))),
    (
        "entry-update",
        "PUT /api/projects/PROJECT/entries/{id}",
        lambda data: {"id": data.entry(), **entry(data.chance, 0)},
    ),
    (
        "entry-add-decision",
        "POST /api/entries/{entry_id}/decisions",
        lambda data: {"entry_id": data.entry(), "decision": "Keep it", "rationale": "It works"},
    ),
    (
        "entry-add-relationship",
        "POST /api/entries/{source_entry_id}/relationships",
        lambda data: {
            "source_entry_id": data.entry(),
            "target_entry_id": data.entry(),
            "relationship_type": "related_to",
        },
    ),
    ("entry-delete", "DELETE /api/projects/PROJECT/entries/{id}", lambda data: {"id": data.entries.pop()}),
    ("project-create", "POST /api/projects", lambda data: {"name": "another"}),
    ("task-create", f"POST {PROJECT}/tasks", lambda data: data.scoped(title="Another")),
    ("task-claim", None, lambda data: data.scoped()),
    (
        "task-update",
        "PUT /api/projects/PROJECT/tasks/{id}",
        lambda data: {"id": data.chance.choice(data.tasks), "status": "completed"},
    ),
]


def over_stdio(client: StdioClient, tool: str, calls: list[Arguments]) -> Callable[[], object]:
    pending = iter(calls)
    return lambda: client.send(tool, next(pending))


def over_rest(client: Connection, route: str, calls: list[Arguments]) -> Callable[[], object]:
    pending = iter([rest_request(route, arguments) for arguments in calls])
    return lambda: client.exchange(next(pending))


@contextmanager
def served(original: Path, home: Path) -> Iterator[tuple[Data, StdioClient, Connection]]:
    """A private server and a shared one, on one copy of a filled database."""
    (home / "data").mkdir(parents=True)
    database = Path(shutil.copy(original, home / "data/memory.db"))
    os.sync()
    with patch.dict(os.environ, MCP_MEMORY_HOME=str(home)), stdio(database) as client, http_server(home) as port:
        yield Data.of(database), client, Connection(port)


def tools(words: list[str]) -> None:
    """Each tool at both sizes, over stdio and REST."""
    originals = [filled(size) for size in SIZES]
    with scratch() as project, ExitStack() as stack:
        text = project / "lines.txt"
        text.write_text("".join(f"{' '.join(WORDS[line : line + 7])}\n" for line in range(300)))
        read = stack.enter_context(filesystem_peer(project)).timed("read_text_file", path=str(text))
        # Node compiles hot code only after a while.
        race({"peer": read}, rounds=1, calls=1000)
        servers = [stack.enter_context(served(original, project / original.stem)) for original in originals]

        columns = [f"{way} {size:,}" for way in ("stdio", "REST") for size in SIZES]
        heading("Median ms", *columns, "peer's read", f"{columns[1]} / read", "large / small")
        for name, route, draw in CASES:
            if words and not any(word in name for word in words):
                continue
            contenders = {"read": read}
            for size, (data, stdio_client, rest_client) in zip(SIZES, servers, strict=True):
                first, second = ([draw(data) for _ in range((ROUNDS + 1) * CALLS)] for _ in range(2))
                contenders[f"stdio {size:,}"] = over_stdio(stdio_client, name.split()[0], first)
                if route:
                    contenders[f"REST {size:,}"] = over_rest(
                        rest_client, route.replace("PROJECT", data.project), second
                    )
            times = race(contenders, ROUNDS, CALLS)
            small, large = times[columns[0]], times[columns[1]]
            row(
                name,
                *(times.get(column, "") for column in columns),
                times["read"],
                large / times["read"],
                large / small,
            )


def add() -> None:
    """One synced add beside a bare synced write of its text, and adds that can share a sync."""
    heading("Entries", "Add, ms", "Bare synced write, ms", "Ratio", "Each of 16 adds at once, ms")
    for size in SIZES:
        original = filled(size)
        with scratch() as project, stdio(database := Path(shutil.copy(original, project))) as client:
            os.sync()
            data = Data.of(database)
            calls = [data.scoped(**entry(data.chance, number)) for number in range(11 * 100)]
            floor = synced_write(project / "floor", json.dumps(calls[0]).encode())
            times = race({"add": over_stdio(client, "entry-create", calls), "floor": floor})
            started = time.perf_counter()
            at_once(client, "entry-create", calls)
            together = (time.perf_counter() - started) * 1000 / len(calls)
            row(f"{size:,}", times["add"], times["floor"], times["add"] / times["floor"], together)


def hard() -> None:
    """Questions and common words in the large memory, and claims of a task that stands behind many that wait."""
    with scratch() as folder, stdio(database := Path(shutil.copy(filled(SIZES[1]), folder))) as client:
        project = Data.of(database).project
        queries = {
            "A question": f"how do I {WORDS[300]} the {WORDS[900]} {WORDS[5000]}",
            "A question of the commonest words": f"how do I {WORDS[0]} the {WORDS[3]} {WORDS[30]} {WORDS[400]}",
            "The commonest word": WORDS[0],
        }
        contenders = {
            name: client.timed("entry-search", project_id=project, query=query, limit=10)
            for name, query in queries.items()
        }

        def create(tool: str, **arguments: Any) -> str:
            return str(json.loads(client.call(tool, **arguments))["id"])

        for way in ("blocked_by", "sdd_entry_id"):
            scope = {"project_id": create("project-create", name=way)}
            later, first = (create("entry-create", **scope, section="plan", title="Step") for _ in range(2))
            link = {"source_entry_id": later, "target_entry_id": first, "relationship_type": "depends_on"}
            create("entry-add-relationship", **link)
            blocker = create("task-create", **scope, title="First", sdd_entry_id=first)
            waiting = {**scope, "title": "Waits", way: [blocker] if way == "blocked_by" else later}
            at_once(client, "task-create", [waiting] * TASKS + [{**scope, "title": "Free"}] * 100)
            contenders[f"A claim behind {TASKS:,} that wait by {way}"] = client.timed("task-claim", **scope)
        heading("Call", "Median ms")
        for name, took in race(contenders, rounds=3, calls=10).items():
            row(name, took)


@contextmanager
def team_database() -> Iterator[str]:
    """The URL of a new schema, on a server that syncs its commits meanwhile."""
    admin, schema = os.environ["TEST_POSTGRES_URL"], f"bench_{os.getpid()}"

    def psql(*statements: str) -> None:
        commands = [f"--command={statement}" for statement in (*statements, "SELECT pg_reload_conf()")]
        subprocess.run(["psql", admin, "-Xq", *commands], check=True, stdout=subprocess.DEVNULL)

    psql("ALTER SYSTEM SET fsync = on")
    try:
        yield f"{admin}?schema={schema}"
    finally:
        psql("SET client_min_messages = warning", f"DROP SCHEMA IF EXISTS {schema} CASCADE", "ALTER SYSTEM RESET fsync")


def claim_all(agent: StdioClient, project: str) -> list[str]:
    claimed = []
    while task := json.loads(agent.call("task-claim", project_id=project))["task"]:
        claimed.append(task["id"])
    return claimed


def postgres() -> None:
    """Single calls, and then agents on several servers that drain one list of tasks."""
    with team_database() as url, scratch() as folder, ExitStack() as stack:
        agents = []
        for server in range(SERVERS):
            # A home and a folder of its own make it a machine of its own.
            (root := folder / f"machine{server}").mkdir()
            own = {"BETTER_MCP_HOME": f"{root}-home", "BETTER_MCP_MEMORY_URL": url}
            stack.callback(subprocess.run, [BINARY, "stop"], cwd=root, env={**os.environ, **own}, capture_output=True)
            for number in range(server, AGENTS, SERVERS):
                named = {**own, "BETTER_MCP_AGENT": f"agent{number}"}
                agents.append(stack.enter_context(StdioClient([BINARY, "run", "--workspace"], root, named)))
        first, chance = agents[0], random.Random(3)
        project = json.loads(first.call("project-create", name="bench"))["id"]
        at_once(first, "entry-create", [{"project_id": project, **entry(chance, n)} for n in range(SIZES[0])])
        at_once(first, "task-create", [{"project_id": project, "title": f"Task {n}"} for n in range(TASKS)])

        added = [{"project_id": project, **entry(chance, SIZES[0] + n)} for n in range((ROUNDS + 1) * CALLS)]
        contenders = {
            "Add an entry": over_stdio(first, "entry-create", added),
            "Search with one hit": first.timed("entry-search", project_id=project, query="ticket42x"),
            "First 20 entries": first.timed("entry-get", project_id=project, view="compact", max_items=20),
        }
        heading("On PostgreSQL", "Median ms")
        for name, took in race(contenders, ROUNDS, CALLS).items():
            row(name, took)

        started = time.perf_counter()
        with ThreadPoolExecutor(AGENTS) as pool:
            claims = list(pool.map(claim_all, agents, itertools.repeat(project)))
        seconds, claimed = time.perf_counter() - started, list(itertools.chain(*claims))
        heading("Agents", "Servers", "Claims", "Given twice", "Claims a second", "Fewest for one agent")
        twice = len(claimed) - len(set(claimed))
        row(AGENTS, SERVERS, len(claimed), twice, round(len(claimed) / seconds), min(map(len, claims)))
        assert (len(claimed), twice) == (TASKS, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="?", choices=["fill", "tools", "add", "hard", "postgres"])
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    if options.section == "fill":
        print(*map(filled, SIZES))
    if options.section in ("tools", None):
        tools(options.words)
    if options.section in ("add", None):
        add()
    if options.section == "hard":
        hard()
    if options.section == "postgres":
        postgres()


if __name__ == "__main__":
    main()
