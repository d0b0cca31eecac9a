"""Times each memory tool at two sizes, over stdio and REST, beside a 300-line read of npm's server-filesystem.

Usage: benches/memory.py [--fill] [WORD...]. Words choose the rows. The first run fills the databases, which it keeps.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import random
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlencode

from harness import BINARY, CACHE, StdioClient, filesystem_peer, heading, race, row, scratch
from http_clients import Connection, http_request, http_server

SIZES = (5_000, 100_000)
ROUNDS, CALLS = 5, 40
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


def filled(size: int) -> Path:
    """A database with one project, filled through the tools so that its index is as use leaves it."""
    database = CACHE / "memory" / f"{size}.db"
    if not database.exists():
        database.parent.mkdir(parents=True, exist_ok=True)
        partial, chance = database.with_suffix(f".{os.getpid()}"), random.Random(size)
        with stdio(partial) as client:
            project = json.loads(client.call("project-create", name="bench"))["id"]
            for number in range(size):
                client.call("entry-create", project_id=project, **entry(chance, number))
                if number % 10 == 0:
                    client.call("task-create", project_id=project, title=f"Task {number}")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fill", action="store_true", help="only fill the databases")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    originals = [filled(size) for size in SIZES]
    if options.fill:
        return

    with scratch() as project, ExitStack() as stack:
        text = project / "lines.txt"
        text.write_text("".join(f"{' '.join(WORDS[line : line + 7])}\n" for line in range(300)))
        read = stack.enter_context(filesystem_peer(project)).timed("read_text_file", path=str(text))
        # Node compiles hot code only after a while.
        race({"peer": read}, rounds=1, calls=1000)
        servers = [stack.enter_context(served(original, project / original.stem)) for original in originals]

        columns = [f"{way} {size:,}" for way in ("stdio", "REST") for size in SIZES]
        heading("Median ms", *columns, "peer's read", f"{columns[0]} / read", "large / small")
        for name, route, draw in CASES:
            if options.words and not any(word in name for word in options.words):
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
                small / times["read"],
                large / small,
            )


if __name__ == "__main__":
    main()
