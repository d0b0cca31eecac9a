"""Makes Python import a copy's sources where an editable install outside the checkout names the checkout's."""

import importlib
import os
import sys


def relocated(path: str) -> str:
    copy = os.environ["BETTER_MCP_COPY"]
    # The innermost counts, since a worktree may lie in the main checkout.
    for top in sorted([copy, *os.environ["BETTER_MCP_ORIGINALS"].split(os.pathsep)], key=len, reverse=True):
        if (path + os.sep).startswith(top + os.sep):
            moved = copy + path[len(top) :]
            return moved if os.path.exists(moved) or not is_of_an_environment(path) else path
    return path


def is_of_an_environment(path: str) -> bool:
    return "site-packages" in path or path.startswith(sys.base_prefix + os.sep + "lib")


def relocate_imports() -> None:
    sys.path[:] = map(relocated, sys.path)
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(finder, "MAPPING", {})
            mapping.update({package: relocated(path) for package, path in mapping.items()})
            for paths in getattr(finder, "NAMESPACES", {}).values():
                paths[:] = map(relocated, paths)


def import_hidden_namesake() -> None:
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    this = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


if "BETTER_MCP_COPY" in os.environ:
    relocate_imports()
import_hidden_namesake()
