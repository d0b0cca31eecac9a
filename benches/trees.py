"""Real source trees from Debian, npm and PyPI, each committed to a fresh repository in the bench cache."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import BINARY, CACHE, StdioClient

APT = ("apt-get", "download", "-qq")


def linux() -> Path:
    """Linux 6.1: 78,000 files of C."""

    def unpack(package: Path, tree: Path) -> None:
        archive = package / "usr/src/linux-source-6.1.tar.xz"
        tree.mkdir()
        subprocess.run(["tar", "-xf", archive, "-C", tree, "--strip-components=1"], check=True)
        # Debian's last two rules ignore everything but its packaging.
        rules = tree / ".gitignore"
        rules.write_text("".join(rules.read_text().splitlines(keepends=True)[:-2]))

    return prepared("linux", "linux-source-6.1", unpack)


def rust() -> Path:
    """The Rust compiler, its library, tools and tests."""

    def unpack(package: Path, tree: Path) -> None:
        next((package / "usr/src").glob("rustc-*")).rename(tree)

    return prepared("rust", "rust-web-src", unpack)


def jdk() -> Path:
    """The class library of OpenJDK 17."""

    def unpack(package: Path, tree: Path) -> None:
        shutil.unpack_archive(package / "usr/lib/jvm/openjdk-17/lib/src.zip", tree)

    return prepared("jdk", "openjdk-17-source", unpack)


def from_debian(package: str) -> Path:
    return prepared(package, package, lambda download, tree: (download / "usr").rename(tree))


def from_npm(package: str) -> Path:
    return prepared(package, package, unpack_tarball, ["npm", "pack", "--silent"])


def from_pypi(package: str) -> Path:
    return prepared(package, package, unpack_tarball, ["pip", "download", "-q", "--no-deps", "--no-binary", package])


def unpack_tarball(download: Path, tree: Path) -> None:
    tree.mkdir()
    subprocess.run(["tar", "-xf", next(download.glob("*gz")), "-C", tree, "--strip-components=1"], check=True)


def prepared(name: str, package: str, unpack: Callable[[Path, Path], object], fetch: Sequence[str] = APT) -> Path:
    tree, ready = CACHE / name, CACHE / f"{name}.ready"
    if not ready.exists():
        shutil.rmtree(tree, ignore_errors=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as download:
            subprocess.run([*fetch, package], cwd=download, stdout=subprocess.DEVNULL, check=True)
            for archive in Path(download).glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", archive, download], check=True)
            unpack(Path(download), tree)
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", package]):
            subprocess.run([*git, *arguments], cwd=tree, check=True)
        ready.touch()
    return tree.resolve()


@contextmanager
def unwatched_server(tree: Path) -> Iterator[StdioClient]:
    """A server that has its index and no watcher, as on macOS. An empty folder's path is made too long to watch."""
    name = "x" * 200
    subprocess.run(["mkdir", "-p", "/".join([name] * 25)], cwd=tree, check=True)
    try:
        with tempfile.NamedTemporaryFile() as log, StdioClient([BINARY, "run"], tree, log=log) as client:
            client.wait_for_index()
            if "is surveyed for each call" not in Path(log.name).read_text():
                raise RuntimeError("the server still has its watcher")
            yield client
    finally:
        subprocess.run(["rm", "-r", name], cwd=tree, check=True)


@contextmanager
def editing(path: Path) -> Iterator[Callable[[str], None]]:
    """Gives a function that puts a line at the end of the file, and restores the file afterwards."""
    original = path.read_bytes()

    def edit(line: str) -> None:
        path.write_bytes(original + line.encode() + b"\n")

    try:
        yield edit
    finally:
        path.write_bytes(original)
