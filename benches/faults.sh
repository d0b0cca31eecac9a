#!/usr/bin/env bash
# The long forms of the fault and bad-input tests: many kills and full disks of each kind, every odd value on every
# argument, and many more mangled inputs and random changes.
set -euo pipefail
cd "$(dirname "$0")/.."

TEST_ROUNDS=200 tests/run --test it -- a_kill_during --skip any_errand
TEST_ROUNDS=20 tests/run --test it -- during_any_errand
TEST_ROUNDS=0 tests/run --test it -- no_argument_panics
TEST_ROUNDS=5000 tests/run --test it -- mangled_
TEST_ROUNDS=500 tests/run --test it -- tree::differential
TEST_ROUNDS=5 tests/run --test it -- git::differential
TEST_ROUNDS=100 tests/run --test it -- files::model
TEST_ROUNDS=3000 tests/run --test it -- tree::patterns::regexes random_classes
TEST_ROUNDS=100 tests/run --test it -- owners::model
