"""Reads the case files in this folder. A file holds one kind of case, and a table is one case.

why                 What the case shows.
format              A format's name, or "tool" if `reply` is a call's arguments as JSON.
reader              For "tool", a function of `search_replace.parser`; `edits_from_tool` if absent.
files               The tree before: each path's text, or `{ base64 = ... }`.
reply               What the model sent.
expect.files        The files that change, with `{ deleted = true }` for one that goes.
expect.error        Or the class of the error, where "any" is any `SearchReplaceError`.
expect.or_refuse    A refusal would be safe, but it costs a request.
expect.may_decline  A refusal is as good as the change.

A `.jsonl` file has a case on each line, with its `id`, and `null` for a file that goes.
Text between ''' marks is literal. Text with a character that cannot be seen is escaped instead.
"""

import base64
import json
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from search_replace import parser

Case = dict[str, Any]


def load_cases() -> list[Case]:
    """Every case, with its `kind` and `id`, a tool call decoded, and None for a deleted file."""
    lines = [
        line
        for path in sorted(Path(__file__).parent.glob("*.jsonl"))
        for line in path.read_bytes().splitlines()
    ]
    return [{"format": "tool", "kind": ""} | json.loads(line) for line in lines] + [
        _decoded(case) | {"id": f"{path.stem}/{name}", "kind": path.stem}
        for path in sorted(Path(__file__).parent.glob("*.toml"))
        for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
    ]


def _decoded(case: Case) -> Case:
    if case["format"] == "tool":
        case["reply"] = json.loads(case["reply"])
    changed = case["expect"].get("files", {})
    changed |= {path: None for path in changed if changed[path] == {"deleted": True}}
    return case


def reader_of(case: Case) -> Callable[[Any], Any]:
    """The function that turns the case's tool call into edits."""
    return getattr(parser, case.get("reader", "edits_from_tool"))


def as_bytes(files: Mapping[str, Any]) -> dict[str, bytes]:
    """The bytes of a case's files, without those that are deleted."""
    return {
        path: content.encode() if isinstance(content, str) else base64.b64decode(content["base64"])
        for path, content in files.items()
        if content is not None
    }
