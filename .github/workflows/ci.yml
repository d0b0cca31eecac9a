name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      # Ubuntu's chromium is a snap; the runner has Chrome.
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Rust and the programs that the tests run
        run: |
          rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt
          rustup default 1.100
          sudo apt-get update
          sudo apt-get install --yes postgresql pgbouncer ripgrep sqlite3
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$HOME/go/bin" >>"$GITHUB_PATH"
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  macos-build:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - uses: Swatinem/rust-cache@v2
      - run: cargo check --locked --all-targets
