# shellcheck shell=bash
# Source this to get a throw-away PostgreSQL (with TLS) and PgBouncer, which stop when the shell exits.
# Exports TEST_POSTGRES_URL, TEST_PGBOUNCER_URL, TEST_MEMORY_URL, TEST_POSTGRES_CA and TEST_POSTGRES_BIN.

find_services() {
    local initdb
    initdb=$({ command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb; } | sort -V | tail -n 1)
    [ -x "$initdb" ] && PATH=$PATH:/usr/sbin command -v pgbouncer >/dev/null && command -v openssl >/dev/null &&
        TEST_POSTGRES_BIN=$(dirname "$(readlink -f "$initdb")")
}

if ! find_services && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y postgresql pgbouncer openssl >/dev/null
fi
if ! find_services; then
    cat >&2 <<'MESSAGE'
The tests need PostgreSQL 14 or later, PgBouncer and OpenSSL. Install them with one of:
  sudo apt-get install postgresql pgbouncer openssl
  brew install postgresql@17 pgbouncer openssl && brew link postgresql@17
MESSAGE
    exit 1
fi
export TEST_POSTGRES_BIN

services_script=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/postgres.sh
services_folder=$(mktemp -d /tmp/better-mcp-postgres.XXXXXX)
trap '"$services_script" stop "$services_folder"; rm -rf "$services_folder"' EXIT

postgres_port=$("$services_script" create "$services_folder" max_connections=200) || exit 1
bouncer_port=$("$services_script" bouncer "$services_folder") || exit 1
export TEST_POSTGRES_URL=postgres://postgres:test-password@127.0.0.1:$postgres_port/postgres
export TEST_PGBOUNCER_URL=postgres://postgres:test-password@127.0.0.1:$bouncer_port/postgres
export TEST_POSTGRES_CA=$services_folder/ca.crt

# A plain role's database, which sorts text as English does where PostgreSQL can (15 and later).
as_superuser() { "$TEST_POSTGRES_BIN/psql" "$TEST_POSTGRES_URL" -Xq -c "$1"; }
as_superuser "CREATE ROLE team LOGIN PASSWORD 'test-password'"
as_superuser "CREATE DATABASE team OWNER team TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'" 2>/dev/null ||
    as_superuser "CREATE DATABASE team OWNER team"
export TEST_MEMORY_URL=postgres://team:test-password@127.0.0.1:$postgres_port/team
