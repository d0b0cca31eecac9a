"""Search, find and the index on large trees, beside xgrep, fff-search and ripgrep. Needs `rg`, `cargo` and apt."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import trees
from harness import BINARY, CACHE, StdioClient, heading, milliseconds, race, row, scratch

XGREP = CACHE / "xgrep/bin/xg"
FFF = CACHE / "fff"
PAGE = 50
RIPGREP = ["rg", "--hidden", "-g", "!.git", "--no-heading", "--line-number", "--null"]


class Query(NamedTuple):
    pattern: str
    regex: bool = False
    ignore_case: bool = False

    def ours(self) -> dict[str, Any]:
        return {"pattern": self.pattern, "literal": not self.regex, "ignoreCase": self.ignore_case}

    def xgrep(self) -> dict[str, Any]:
        # Without `include_seen`, a repeated search leaves its lines out.
        options = {"regex": self.regex, "case_insensitive": self.ignore_case, "max_results": PAGE, "include_seen": True}
        return {"pattern": self.pattern, **options}

    def ripgrep(self, tree: Path) -> bytes:
        flags = ["-F"] * (not self.regex) + ["-i"] * self.ignore_case
        return subprocess.run([*RIPGREP, *flags, "-e", self.pattern, "."], cwd=tree, capture_output=True).stdout

    def label(self) -> str:
        return "`" + self.pattern.replace("|", "\\|") + "`" + " (any case)" * self.ignore_case


class Corpus(NamedTuple):
    prepare: Callable[[], Path]
    edited: str
    names: list[str]
    queries: list[Query]


CORPORA = {
    "linux": Corpus(
        trees.linux,
        "kernel/fork.c",
        ["tcp_input", "i915_gem_context", "*.rs", "no_such_file"],
        [
            Query("kmem_cache_alloc_lru"),
            Query("tcp_v4_connect"),
            Query("ext4_mb_new_blocks"),
            Query("struct sched_dl_entity"),
            Query("register_device_handler_ops"),
            Query("xyzzy"),
            Query("copy_process", ignore_case=True),
            Query("out of memory: kill", ignore_case=True),
            Query("BTRFS_IOC_snap_create", ignore_case=True),
            Query(r"static int \w+_fsync\(", regex=True),
            Query(r"SYSCALL_DEFINE\d\(open", regex=True),
            Query(r"futex_(wait|wake)_(setup|op)", regex=True),
        ],
    ),
    "rust": Corpus(
        trees.rust,
        "library/core/src/option.rs",
        ["borrow_set", "hash/map", "*.py", "no_such_file"],
        [
            Query("check_expr_with_expectation"),
            Query("fn spawn_unchecked"),
            Query("MirBorrowckCtxt::"),
            Query("struct RawVecInner"),
            Query("resolve_type_parameter_bounds"),
            Query("plugh"),
            Query("capacity overflow", ignore_case=True),
            Query("stackprotector", ignore_case=True),
            Query("E0599.md", ignore_case=True),
            Query(r"impl<.*> Drop for Arc", regex=True),
            Query(r"fn visit_\w+_binding\(", regex=True),
            Query(r"try_(lock|read)_(for|until)", regex=True),
        ],
    ),
    "jdk": Corpus(
        trees.jdk,
        "java.base/java/util/ArrayList.java",
        ["ForkJoinPool", "nio/channels/spi", "*Exception.java", "no_such_file"],
        [
            Query("compareAndExchangeReference"),
            Query("class ConcurrentSkipListMap"),
            Query("checkFromIndexSize("),
            Query("implements RandomAccess"),
            Query("register_native_callback"),
            Query("frobnicate"),
            Query("illegal capacity", ignore_case=True),
            Query("treeifybin", ignore_case=True),
            Query("TLS_AES_256_gcm", ignore_case=True),
            Query(r"public static \w+ parseUnsigned\w+\(", regex=True),
            Query(r"class \w+ extends AbstractQueuedSynchronizer", regex=True),
            Query(r"read(Object|Resolve)NoData", regex=True),
        ],
    ),
}
UNINDEXABLE = Query(r"\w{30}", regex=True)


def install_peers() -> None:
    if not XGREP.exists():
        subprocess.run(["cargo", "install", "--quiet", "--root", XGREP.parent.parent, "xgrep-search"], check=True)
    if not FFF.exists():
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", FFF, "fff-search"], check=True)


@contextmanager
def fff_finder(tree: Path) -> Iterator[Any]:
    """fff-search is a library, so its times hold no round trip."""
    sys.path.insert(0, str(FFF))
    with importlib.import_module("fff").FileFinder(tree) as finder:
        while not finder.scan_progress.is_warmup_complete:
            time.sleep(0.05)
        yield finder


def server(tree: Path) -> StdioClient:
    return StdioClient([BINARY, "run"], tree)


def xgrep_server(tree: Path) -> StdioClient:
    return StdioClient([XGREP, "serve"], tree)


def wait_for_index(client: StdioClient) -> None:
    if client.wait_for_index() != "ready":
        raise RuntimeError("no index was built")


def megabytes(folder: str) -> float:
    return sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file()) / 1e6


def check_hits(client: StdioClient, tree: Path, query: Query) -> tuple[int, float]:
    """Compares every hit with ripgrep's, and gives their number and ripgrep's milliseconds."""
    found: list[tuple[str, int]] = []
    while True:
        page = json.loads(client.call("fs_search", **query.ours(), limit=500, offset=len(found)))
        found += [(hit["file"], hit["line"]) for hit in page["matches"]]
        if "nextOffset" not in page:
            break
    started = time.perf_counter()
    output = query.ripgrep(tree)
    took = (time.perf_counter() - started) * 1000
    lines = (line.split(b"\0", 1) for line in output.split(b"\n") if b"\0" in line)
    expected = [(os.fsdecode(file).removeprefix("./"), int(rest.split(b":")[0])) for file, rest in lines]
    if sorted(found) != sorted(expected):
        raise RuntimeError(f"{query} differs from ripgrep in {sorted(set(found) ^ set(expected))[:10]}")
    return len(found), took


def build(corpus: Corpus, tree: Path) -> None:
    for folder in ("BETTER_MCP_HOME", "XDG_CACHE_HOME"):
        shutil.rmtree(os.environ[folder], ignore_errors=True)
    started = time.perf_counter()
    with server(tree) as client:
        wait_for_index(client)
        seconds = time.perf_counter() - started
        status = Path(f"/proc/{client.process.pid}/status").read_text()
    ours = seconds, megabytes(os.environ["BETTER_MCP_HOME"]), int(status.split("VmHWM:")[1].split()[0]) / 1000
    started = time.perf_counter()
    peer = subprocess.Popen([XGREP, "init"], cwd=tree, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, exit_status, usage = os.wait4(peer.pid, 0)
    if exit_status != 0:
        raise RuntimeError("xgrep built no index")
    peak = usage.ru_maxrss / 1000
    theirs = time.perf_counter() - started, megabytes(os.environ["XDG_CACHE_HOME"]), peak
    heading("Building the index", "better-mcp", "xgrep", "Ratio")
    for name, own, other in zip(("seconds", "MB on disk", "MB at peak"), ours, theirs, strict=True):
        row(name, own, other, other / own)


def time_fff(corpus: Corpus, tree: Path) -> dict[Query | str, float]:
    """Apart from the others: its watcher hears of every file that they open, which slows them down."""
    with fff_finder(tree) as finder:
        contenders: dict[Query | str, Callable[[], object]] = {
            name: partial(finder.glob if "*" in name else finder.search, name, page_size=PAGE) for name in corpus.names
        }
        for query in corpus.queries:
            pattern = query.pattern.lower() if query.ignore_case else query.pattern
            mode = "regex" if query.regex else "plain"
            contenders[query] = partial(finder.grep, pattern, mode=mode, smart_case=query.ignore_case, page_limit=PAGE)
        return {work: race({"fff": contender}, rounds=3, calls=3)["fff"] for work, contender in contenders.items()}


def after_edits(corpus: Corpus, tree: Path, client: StdioClient, query: Query) -> float:
    times, search = [], client.timed("fs_search", **query.ours())
    with trees.editing(tree / corpus.edited) as edit:
        for number in range(11):
            edit(f"// edit_number_{number}")
            times.append(milliseconds(search))
        edit("// the_last_edit")
        if corpus.edited not in client.call("fs_search", pattern="the_last_edit"):
            raise RuntimeError("a search missed an edit")
    return statistics.median(times)


def beside_xgrep(client: StdioClient, peer: StdioClient, query: Query) -> list[float]:
    """Ours and xgrep's on a pattern's first use, the same repeated, and xgrep's fresh mode."""
    first = [
        milliseconds(partial(client.call, "fs_search", **query.ours())),
        milliseconds(partial(peer.call, "search", **query.xgrep())),
    ]
    contenders = {"ours": client.timed("fs_search", **query.ours()), "xgrep": peer.timed("search", **query.xgrep())}
    times = race(contenders, rounds=3, calls=7)
    times |= race({"fresh": peer.timed("search", **query.xgrep(), fresh=True)}, rounds=3, calls=1)
    return [*first, *times.values()]


def search(corpus: Corpus, tree: Path) -> None:
    fff = time_fff(corpus, tree)
    with server(tree) as client:
        wait_for_index(client)
        with xgrep_server(tree) as peer:
            client.call("fs_search", pattern="warming_up")
            peer.call("search", pattern="warming_up")
            table = [beside_xgrep(client, peer, query) for query in corpus.queries]
            find(corpus, client, peer, fff)
        # Edits come last, or xgrep would be indexing them while the two are timed.
        columns = ["First use", "xgrep", "Repeated", "xgrep", "xgrep fresh", "After an edit", "fff-search", "ripgrep"]
        heading("Search, ms", "Hits", *columns)
        for query, times in zip(corpus.queries, table, strict=True):
            hits, ripgrep = check_hits(client, tree, query)
            times += [after_edits(corpus, tree, client, query), fff[query], ripgrep]
            row(query.label(), hits, *times)
    means = [statistics.geometric_mean(column) for column in zip(*table, strict=True)]
    row("geometric mean", "", *means)
    row("xgrep's time over it", "", means[1] / means[0], "", means[3] / means[2], "", "", means[3] / means[5])


def find(corpus: Corpus, client: StdioClient, peer: StdioClient, fff: dict[Query | str, float]) -> None:
    heading("Find, ms", "better-mcp", "xgrep", "fff-search", "Ratio to the faster")
    for name in corpus.names:
        contenders = {
            "ours": client.timed("fs_find", pattern=name, limit=PAGE),
            "xgrep": peer.timed("find_files", pattern=name, max_results=PAGE),
        }
        times = race(contenders, rounds=3, calls=7)
        row(f"`{name}`", *times.values(), fff[name], min(times["xgrep"], fff[name]) / times["ours"])


def unindexed(corpus: Corpus, tree: Path) -> None:
    heading("Where no index helps, ms", "better-mcp", "ripgrep", "Ratio")

    def compare(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
        own, other = milliseconds(ours), milliseconds(theirs)
        row(name, own, other, other / own)

    query = corpus.queries[0]
    with server(tree) as client:
        wait_for_index(client)
        page = partial(client.call, "fs_search", **UNINDEXABLE.ours())
        compare(f"{UNINDEXABLE.label()}, first page", page, partial(UNINDEXABLE.ripgrep, tree))
        count = partial(
            subprocess.run, [*RIPGREP, "-c", UNINDEXABLE.pattern, "."], cwd=tree, capture_output=True, check=True
        )
        compare(f"{UNINDEXABLE.label()}, every file counted", partial(page, output="count", offset=10**9), count)

    def restart() -> None:
        with server(tree) as client:
            found = client.call("fs_search", pattern="made_while_down")
            if corpus.edited not in found or json.loads(client.call("project_info"))["index"] != "ready":
                raise RuntimeError("the saved index was not used, or missed a change")

    with trees.editing(tree / corpus.edited) as edit:
        edit("// made_while_down")
        compare("restart with a saved index, search, exit", restart, partial(query.ripgrep, tree))

    def with_no_index() -> tuple[float, float, float]:
        shutil.rmtree(os.environ["BETTER_MCP_HOME"], ignore_errors=True)
        with server(tree) as client:
            ours = partial(client.call, "fs_search", **query.ours())
            first, second = milliseconds(ours), milliseconds(ours)
        return first, second, milliseconds(partial(query.ripgrep, tree))

    *times, ripgrep = map(statistics.median, zip(*(with_no_index() for _ in range(5)), strict=True))
    for name, own in zip(("the very first call", "while the index builds"), times, strict=True):
        row(name, own, ripgrep, ripgrep / own)


def unwatched(corpus: Corpus, tree: Path) -> None:
    heading("With no watcher, ms", "better-mcp", "ripgrep", "Ratio")
    with trees.unwatched_server(tree) as client, trees.editing(tree / corpus.edited) as edit:
        wait_for_index(client)
        table = []
        for number, query in enumerate(corpus.queries):
            ours, times = client.timed("fs_search", **query.ours()), []
            for repeat in range(3):
                edit(f"// edit_number_{number}_{repeat}")
                times.append(milliseconds(ours))
            table.append((statistics.median(times), check_hits(client, tree, query)[1]))
        own, other = (statistics.geometric_mean(column) for column in zip(*table, strict=True))
        row("a search after an edit, geometric mean", own, other, other / own)
        folder, query = Path(corpus.edited).parent, corpus.queries[0]
        contenders: dict[str, Callable[[], object]] = {
            "ours": client.timed("fs_search", **query.ours(), path=str(folder)),
            "ripgrep": partial(query.ripgrep, tree / folder),
        }
        own, other = race(contenders, rounds=3, calls=3).values()
        row(f"a search of `{folder}`", own, other, other / own)


PARTS = {"build": build, "search": search, "unindexed": unindexed, "unwatched": unwatched}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", choices=CORPORA, action="append")
    parser.add_argument("--part", choices=PARTS, action="append")
    chosen = parser.parse_args()
    if {"build", "search"} & set(chosen.part or PARTS):
        install_peers()
    for name in chosen.tree or CORPORA:
        corpus = CORPORA[name]
        tree = corpus.prepare()
        print(f"\n## {name}", flush=True)
        with scratch() as folder:
            os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
            corpus.queries[0].ripgrep(tree)  # Warms the page cache.
            for part in chosen.part or PARTS:
                # A child's peak memory starts from its parent's, so no part may leave this process larger.
                with ProcessPoolExecutor(1) as apart:
                    apart.submit(PARTS[part], corpus, tree).result()


if __name__ == "__main__":
    main()
