"""A coding agent's built-in tools, which call a hook before and after each use as Claude Code does."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Agent:
    name: str
    folder: Path
    # The command for each event that has one.
    hooks: Mapping[str, Command]
    refusals: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    calls: int = 0
    # Hooks that one process starts are one agent's.
    client: ProcessPoolExecutor = field(default_factory=lambda: ProcessPoolExecutor(1))

    @property
    def environment(self) -> dict[str, str]:
        # A hook that gives up on a busy machine would let the call through.
        return {**os.environ, "BETTER_MCP_AGENT": self.name, "BETTER_MCP_HOOK_MILLISECONDS": "60000"}

    def start(self, command: Command, given: str = "") -> str:
        """What a program prints that this agent's client starts."""
        run = partial(subprocess.check_output, command, cwd=self.folder, env=self.environment, input=given, text=True)
        return str(self.client.submit(run).result())

    def hook(self, event: str, **details: object) -> bool:
        """Whether the agent may go on."""
        if event not in self.hooks:
            return True
        payload = json.dumps({"hook_event_name": event, "session_id": self.name, "cwd": str(self.folder), **details})
        answer = json.loads(self.start(self.hooks[event], payload) or "{}").get("hookSpecificOutput", {})
        if notice := answer.get("additionalContext"):
            self.notices.append(notice)
        if is_refused := answer.get("permissionDecision") == "deny":
            self.refusals.append(answer["permissionDecisionReason"])
        return not is_refused

    def use(self, tool: str, arguments: object, work: Callable[[], object]) -> bool:
        """Whether the tool ran and succeeded. `work` gives its response."""
        self.calls += 1
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"{self.name}-{self.calls}"}
        if not self.hook("PreToolUse", **call):
            return False
        try:
            response = work()
        except subprocess.CalledProcessError as failure:
            self.hook("PostToolUseFailure", **call, error=failure.output)
            return False
        self.hook("PostToolUse", **call, tool_response=response)
        return True

    def read(self, path: str) -> str:
        file = self.folder / path
        content = file.read_text()
        self.use("Read", {"file_path": str(file)}, lambda: {"file": {"content": content}})
        return content

    def write(self, path: str, content: str) -> bool:
        file = self.folder / path
        return self.use("Write", {"file_path": str(file), "content": content}, lambda: save(file, content))

    def edit(self, path: str, old: str, new: str) -> None:
        file = self.folder / path
        arguments = {"file_path": str(file), "old_string": old, "new_string": new}
        if old not in file.read_text():
            raise RuntimeError(f"{file} has no {old!r}")
        self.use("Edit", arguments, lambda: save(file, file.read_text().replace(old, new, 1)))

    def run(self, line: str) -> bool:
        return self.use("Bash", {"command": line}, lambda: {"stdout": shell(self.folder, line)})


def save(file: Path, content: str) -> dict[str, str]:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content)
    return {"filePath": str(file)}


def shell(folder: Path, line: str) -> str:
    """All that the line prints. It raises if the line fails."""
    return subprocess.check_output(["sh", "-c", line], cwd=folder, stderr=subprocess.STDOUT, text=True)
