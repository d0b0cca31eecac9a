# shellcheck shell=bash
# Source this from the repository's root. It puts the programs that tests and checks need on PATH,
# installing under target/tools what is missing, or says how to install it.

tools=$PWD/target/tools
export PATH=$tools/venv/bin:$tools/conda/bin:$tools/pnpm/bin:$PWD/node_modules/.bin:$PATH

give_up() {
    echo "$1" >&2
    exit 1
}

need_debian_package() {
    local program=$1 package=$2
    command -v "$program" >/dev/null && return
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        give_up "The tests need $program: sudo apt-get install $package, or brew install $package."
    fi
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$package" >/dev/null
}

need_conda_package() {
    local package=$1 advice=$2 verb=create
    command -v micromamba >/dev/null || give_up "$advice"
    [ -d "$tools/conda/conda-meta" ] && verb=install
    micromamba "$verb" -q -y -p "$tools/conda" -c conda-forge "$package"
    hash -r
}

need_debian_package git git
need_debian_package git-lfs git-lfs
need_debian_package rg ripgrep
need_debian_package sqlite3 sqlite3
need_debian_package curl curl
# A FUSE mount stands in for a Mac's disk.
[ "$(uname)" != Linux ] || need_debian_package fusermount3 fuse3
# These show the order of syncs and replies, and give a server a wrong clock.
[ "$(uname)" != Linux ] || need_debian_package strace strace
[ "$(uname)" != Linux ] || need_debian_package faketime faketime
[ -n "${CHROMIUM:-}" ] || need_debian_package chromium chromium
[ -n "${FIREFOX:-}" ] || command -v firefox >/dev/null || need_debian_package firefox-esr firefox-esr

# Reftable repositories need git 2.45.
git --version | awk '{ split($3, version, "."); exit version[1] * 100 + version[2] < 245 }' ||
    need_conda_package git "The tests need git 2.45 or later (https://git-scm.com), or micromamba to install it."

node -e 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' 2>/dev/null ||
    need_conda_package nodejs=26 "The tests need Node.js 26 or later (https://nodejs.org), or micromamba to install it."

command -v go >/dev/null ||
    need_conda_package go-nocgo "The tests need Go (https://go.dev/dl), or micromamba to install it."

[ -x "$tools/pnpm/bin/pnpm" ] || npm install --global --prefix "$tools/pnpm" --loglevel=error pnpm@12

if ! cmp -s package-lock.json node_modules/.installed; then
    npm ci --silent --no-audit --no-fund
    cp package-lock.json node_modules/.installed
fi

# The real coding agents. They stay off PATH, where other tests would take them for the developer's own.
if ! cmp -s tests/agents/package-lock.json "$tools/agents/.installed"; then
    mkdir -p "$tools/agents"
    cp tests/agents/package.json tests/agents/package-lock.json "$tools/agents"
    (cd "$tools/agents" && npm ci --loglevel=error --no-audit --no-fund)
    cp tests/agents/package-lock.json "$tools/agents/.installed"
fi

if ! cmp -s tests/requirements.txt "$tools/venv/.installed"; then
    python3 -m venv "$tools/venv" || give_up "The tests need Python 3.10 or later with venv: sudo apt-get install python3-venv."
    "$tools/venv/bin/pip" install -q --disable-pip-version-check -r tests/requirements.txt
    cp tests/requirements.txt "$tools/venv/.installed"
fi
