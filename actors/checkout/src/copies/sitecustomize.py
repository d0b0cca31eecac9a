"""Makes Python import a copy's sources where an editable install outside the checkout names the checkout's."""

import importlib
import os
import sys


def relocated(path: str) -> str:
    original, copy = os.environ["BETTER_MCP_ORIGINAL"], os.environ["BETTER_MCP_COPY"]
    if not (path + os.sep).startswith(original + os.sep):
        return path
    moved = copy + path[len(original) :]
    return moved if os.path.exists(moved) or "site-packages" not in path else path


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
