"""Turns the server's tool table, as JSON on stdin, into `better_mcp/catalog.py` on stdout.

`UPDATE_GENERATED=1 tests/run sdk` runs it.
"""

import json
import keyword
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

PACKAGE = Path(__file__).parent / "better_mcp"
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
# A field of such a name would hide a type in its class, or a method of every model.
RESERVED_FIELDS = {*SCALARS.values(), "list", "dict", *dir(BaseModel)}
# Optional arguments that callers may pass by position, as they did while these were required.
OPTIONAL_POSITIONAL = {("task-update", "status")}
HEADER = '''"""A method for each further built-in tool, and the models of its arguments and reply.

Generated from the server's tool table by `packaging/python/generate.py`. Do not edit.
"""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from pydantic import Field

from ._connection import Connection
from ._parsing import Model, parse
'''
IMPORTED = {"Mapping", "Any", "Literal", "TypedDict", "Field", "Connection", "Model"}
WRITTEN_METHODS = set(re.findall(r"async def (\w+)", (PACKAGE / "client.py").read_text()))


def snake_case(name: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", name).lower()
    return f"{name}_" if keyword.iskeyword(name) else name


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[^A-Za-z0-9]+", name))


def union(members: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(members))
    return "Any" if "Any" in distinct else " | ".join(sorted(distinct, key=lambda member: member == "None"))


def optional(annotation: str) -> str:
    return annotation if annotation.endswith("None") else union([annotation, "None"])


def docstring(paragraphs: Iterable[str], indent: int) -> list[str]:
    margin = " " * indent
    escaped = (" ".join(text.split()).replace("\\", "\\\\").replace('"', "'") for text in paragraphs if text)
    text = "\n\n".join(textwrap.fill(text, 112, initial_indent=margin, subsequent_indent=margin) for text in escaped)
    closing = f"\n{margin}" if "\n" in text else ""
    return [f'{margin}"""{text.lstrip()}{closing}"""'] if text else []


def branches_of(schema: Schema) -> list[Schema]:
    return [*schema.get("anyOf", []), *schema.get("oneOf", [])]


class Types:
    """Writes annotations, and collects the classes that they name."""

    def __init__(self) -> None:
        self.classes: dict[str, str] = {}
        self.tool = ""
        self.definitions: dict[str, Schema] = {}

    def define(self, name: str, base: str, body: list[str]) -> str:
        """Two Rust modules may each have a type of one name; the later then takes its tool's as a prefix."""
        source = f"({base}):\n" + "\n".join(body)
        for candidate in (name, pascal_case(self.tool) + name):
            if candidate not in IMPORTED and self.classes.setdefault(candidate, source) == source:
                return candidate
        raise ValueError(f"{self.tool} has two types named {name}")

    def annotation(self, schema: Schema | bool, name: str, *, argument: bool = False) -> str:
        if isinstance(schema, bool):
            return "Any"
        if "$ref" in schema:
            name = schema["$ref"].rsplit("/", 1)[-1]
            return self.annotation(self.definitions[name], pascal_case(name))
        if schema.get("properties"):
            record = self.typed_dict(schema, name) if argument else self.model(schema, name)
            return optional(record) if "null" in schema["type"] else record
        if (values := constants(schema)) is not None:
            literal = f"Literal[{', '.join(repr(value) for value in values if value is not None)}]"
            return optional(literal) if None in values else literal
        if branches := branches_of(schema):
            return union(self.annotation(branch, name) for branch in branches)
        kinds = schema.get("type", "any")
        kinds = [kinds] if isinstance(kinds, str) else kinds
        return union(self.of_kind(kind, schema, name, argument) for kind in kinds)

    def of_kind(self, kind: str, schema: Schema, name: str, argument: bool) -> str:
        if kind == "array":
            return f"list[{self.annotation(schema.get('items', True), f'{name}Item', argument=argument)}]"
        if kind == "object":
            values = self.annotation(schema.get("additionalProperties", True), f"{name}Value")
            return f"{'Mapping' if argument else 'dict'}[str, {values}]"
        return SCALARS.get(kind, "Any")

    def typed_dict(self, schema: Schema, name: str) -> str:
        """Python 3.10 has no `NotRequired`, so the required keys go in a base class."""
        required: list[str] = []
        others: list[str] = []
        for key, value in schema["properties"].items():
            line = f"    {key}: {self.annotation(value, name + pascal_case(key), argument=True)}"
            (required if key in schema.get("required", []) else others).append(line)
        if not others:
            return self.define(name, "TypedDict", required)
        base = self.define(f"_{name}", "TypedDict", required) if required else "TypedDict"
        return self.define(name, f"{base}, total=False", others)

    def model(self, schema: Schema, name: str) -> str:
        # An image's bytes come in a block of their own, which `call_tool` adds to the reply.
        body = ["    base64: str"] if name == "Image" else []
        for key, value in self.fields(schema).items():
            body.append(self.field(key, value, name, required=key in schema.get("required", [])))
            if isinstance(value, dict):
                body += docstring([value.get("description", "")], 4)
        return self.define(name, "Model", body)

    def fields(self, schema: Schema) -> dict[str, Schema]:
        """A flattened enum comes as branches beside the fields of its struct, and adds optional ones."""
        if "$ref" in schema:
            return self.fields(self.definitions[schema["$ref"].rsplit("/", 1)[-1]])
        variants: dict[str, list[Schema]] = {}
        for branch in branches_of(schema):
            for key, value in self.fields(branch).items():
                variants.setdefault(key, []).append(value)
        return {key: {"anyOf": values} for key, values in variants.items()} | dict(schema.get("properties", {}))

    def field(self, key: str, schema: Schema, owner: str, *, required: bool) -> str:
        annotation, default = self.annotation(schema, owner + pascal_case(key)), ""
        # The server leaves out a flag that is false and a list that is empty.
        if not required and annotation == "bool":
            default = "default=False"
        elif not required and annotation.startswith("list[") and annotation.endswith("]"):
            default = "default_factory=list"
        elif not required:
            annotation, default = optional(annotation), "default=None"
        if keyword.iskeyword(key) or key in RESERVED_FIELDS:
            return f"    {key}_: {annotation} = Field(alias={key!r}, {default})".replace(", )", ")")
        if default.startswith("default_factory"):
            return f"    {key}: {annotation} = Field({default})"
        return f"    {key}: {annotation}{default.removeprefix('default')}"


def constants(schema: Schema) -> list[object] | None:
    """The values of an enum, which comes as a union of constants when its variants have doc comments."""
    if "const" in schema:
        return [schema["const"]]
    if "enum" in schema:
        return list(schema["enum"])
    parts = [constants(branch) if isinstance(branch, dict) else None for branch in branches_of(schema)]
    return [value for part in parts if part for value in part] if parts and all(parts) else None


@dataclass
class Method:
    """Required arguments are positional; the others are keywords, so that a tool may gain more."""

    name: str
    signature: str
    documentation: list[str]
    call: str
    reply: str

    @classmethod
    def of(cls, tool: dict[str, Any], types: Types) -> "Method":
        types.tool, types.definitions = tool["name"], tool["reply"].get("$defs", {})
        common = ["project", *(["confirmationToken"] if tool["gated"] else [])]
        properties = tool["arguments"]["properties"] | {key: {"type": "string"} for key in common}
        positional, keywords, notes = ["self"], ["*"], [tool["description"]]
        for key, schema in properties.items():
            annotation = types.annotation(schema, pascal_case(f"{tool['name']}_{key}"), argument=True)
            if key in tool["arguments"].get("required", []):
                positional.append(f"{snake_case(key)}: {annotation}")
            else:
                group = positional if (tool["name"], key) in OPTIONAL_POSITIONAL else keywords
                group.append(f"{snake_case(key)}: {optional(annotation)} = None")
            if "description" in schema:
                notes.append(f"{snake_case(key)}: {schema['description']}")
        sent = [
            f"**{{{key!r}: {snake_case(key)}}}" if keyword.iskeyword(key) else f"{key}={snake_case(key)}"
            for key in properties
        ]
        return cls(
            name=snake_case(tool["name"]),
            signature=", ".join(positional + keywords),
            documentation=docstring(notes, 8),
            call=f"await self._call({tool['name']!r}, {', '.join(sent)})",
            reply=types.annotation(tool["reply"], pascal_case(tool["reply"].get("title", tool["name"]))),
        )

    def plain(self) -> list[str]:
        header = f"    async def {self.name}({self.signature}) -> Any:"
        return [header, *self.documentation, f"        return {self.call}"]

    def typed(self) -> list[str]:
        header = f"    async def {self.name}({self.signature}) -> {self.reply}:"
        return [header, f"        reply = {self.call}", f"        return parse({self.reply}, reply)"]


def module(tools: list[dict[str, Any]]) -> str:
    types = Types()
    methods = [Method.of(tool, types) for tool in tools if snake_case(tool["name"]) not in WRITTEN_METHODS]
    lines = [HEADER, *(f"class {name}{source}" for name, source in types.classes.items())]
    lines += ["class CatalogMethods(Connection):", *(line for method in methods for line in method.plain())]
    lines += ["class TypedCatalogMethods(CatalogMethods):", *(line for method in methods for line in method.typed())]
    return "\n".join(lines) + "\n"


def tidied(source: str) -> str:
    """Without the imports that today's table leaves unused, and formatted."""
    for command in (["check", "--select=F401", "--fix-only"], ["format"]):
        ruff = ["ruff", *command, "--quiet", f"--stdin-filename={PACKAGE / 'catalog.py'}"]
        source = subprocess.run(ruff, input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return source


if __name__ == "__main__":
    sys.stdout.buffer.write(tidied(module(json.load(sys.stdin.buffer))).encode())
