"""db_query and db_schema beside @modelcontextprotocol/server-postgres and @bytebase/dbhub.

Run it in a shell that has sourced tests/services/start.sh, or set TEST_POSTGRES_URL to a superuser of a spare server.
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from harness import BINARY, StdioClient, heading, npm_peer, race, row, scratch

ADMIN = os.environ["TEST_POSTGRES_URL"]
NAME = "better_mcp_bench"
SCHEMA_SIZES = (15, 150)
QUERIES = {
    "1 row": "SELECT * FROM users WHERE id = 4242",
    "400 rows": "SELECT * FROM users WHERE id > 1000 ORDER BY id LIMIT 400",
    "400 rows, never analysed": "SELECT * FROM fresh WHERE id <= 400",
}
USERS = """
    CREATE TABLE users (id int PRIMARY KEY, name text, email text, created_at timestamptz);
    INSERT INTO users SELECT n, 'User ' || n, 'user' || n || '@example.com', now() FROM generate_series(1, 100000) n;
    CREATE TABLE fresh (LIKE users INCLUDING ALL) WITH (autovacuum_enabled = off);
    INSERT INTO fresh TABLE users;
"""


def psql(url: str, sql: str) -> None:
    subprocess.run(["psql", url, "-Xq", "-v", "ON_ERROR_STOP=1"], input=sql, text=True, check=True)


def schema_sql(tables: int) -> str:
    columns = "id serial PRIMARY KEY, owner int REFERENCES public.users, title text NOT NULL, at timestamptz"
    made = "".join(f"CREATE TABLE s{tables}.t{n} ({columns});" for n in range(tables))
    return f"CREATE SCHEMA s{tables}; {made}"


@contextmanager
def database() -> Iterator[dict[str, str]]:
    """A filled database, and its URL for each kind of role. No contender uses TLS."""
    admin = urlsplit(ADMIN)
    superuser = admin._replace(path=NAME, query="sslmode=disable")
    plain = superuser._replace(netloc=f"{NAME}:bench@{admin.hostname}:{admin.port}")
    psql(ADMIN, f"CREATE ROLE {NAME} LOGIN PASSWORD 'bench'; CREATE DATABASE {NAME} OWNER {NAME};")
    try:
        psql(plain.geturl(), USERS + "".join(map(schema_sql, SCHEMA_SIZES)) + "ANALYZE users;")
        yield {"superuser": superuser.geturl(), "plain role": plain.geturl()}
    finally:
        psql(ADMIN, f"DROP DATABASE {NAME} WITH (FORCE); DROP ROLE {NAME};")


def report(case: str, role: str, contenders: dict[str, Callable[[], object]], calls: int) -> None:
    times = race(contenders, calls=calls)
    ours = times.pop("better-mcp")
    row(case, role, ours, times.get("server-postgres", "n/a"), times["dbhub"], f"{min(times.values()) / ours:.2f}x")


def compare(role: str, url: str) -> None:
    with scratch() as project, ExitStack() as stack:
        config = {"tools": {"db": {"url": url}}, "limits": {"replyChars": 1_000_000}}
        (project / "better-mcp.json").write_text(json.dumps(config))
        official_program = npm_peer("@modelcontextprotocol/server-postgres", "mcp-server-postgres")
        dbhub_program = npm_peer("@bytebase/dbhub", "dbhub")
        ours = stack.enter_context(StdioClient([BINARY, "run", "--config", "better-mcp.json"], project))
        official = stack.enter_context(StdioClient([official_program, url], project))
        dbhub = stack.enter_context(StdioClient([dbhub_program, "--transport", "stdio", "--dsn", url], project))
        for case, sql in QUERIES.items():
            assert not json.loads(ours.call("db_query", sql=sql))["truncated"]
            contenders = {
                "better-mcp": ours.timed("db_query", sql=sql),
                "server-postgres": official.timed("query", sql=sql),
                "dbhub": dbhub.timed("execute_sql", sql=sql),
            }
            report(case, role, contenders, calls=300 if case == "1 row" else 100)
        # server-postgres has no tool that describes a schema.
        for tables in SCHEMA_SIZES:
            schema = f"s{tables}"
            assert len(json.loads(ours.call("db_schema", schemas=[schema]))["tables"]) == tables
            search = {"object_type": "table", "schema": schema, "detail_level": "full", "limit": tables}
            contenders = {
                "better-mcp": ours.timed("db_schema", schemas=[schema]),
                "dbhub": dbhub.timed("search_objects", **search),
            }
            report(f"schema, {tables} tables", role, contenders, calls=1)


def main() -> None:
    heading("Call", "Role", "better-mcp (ms)", "server-postgres (ms)", "dbhub (ms)", "Lead")
    with database() as urls:
        for role, url in urls.items():
            compare(role, url)


if __name__ == "__main__":
    main()
