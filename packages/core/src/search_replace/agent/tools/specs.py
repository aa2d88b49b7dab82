"""What the model is given: its rules, its examples and its tools."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ...formats import feedback
from ...formats.registry import Format
from ...prompts import templates
from ...types import EditBlock, Parsed, as_block


class Call(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]
    result: str


class Exchange(NamedTuple):
    """A user's turn and the model's, which may call a tool before it replies."""

    request: str
    reply: str
    call: Call | None = None


class ToolSpec(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


def _object(*required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required)}


def _field(kind: str, description: str) -> dict[str, Any]:
    return {"type": kind, "description": description}


_PATH = _field("string", "The file's path from the project's root.")
_EDIT = _object(
    *("path", "search", "replace"),
    path=_PATH,
    search=_field("string", "Text that stands once in the file. Empty to create or append."),
    replace=_field("string", "The text to put in its place."),
    replace_all=_field("boolean", "Replace every occurrence of `search`."),
)
APPLY_EDITS = ToolSpec(
    "apply_edits",
    "Change or create files. The edits apply in order, and all of them or none.",
    _object("edits", edits={"type": "array", "items": _EDIT}),
)
APPLY_TEXT = APPLY_EDITS._replace(
    schema=_object("text", text=_field("string", "The edits, in the format that you were taught."))
)
REQUEST_EDITS = ToolSpec(
    "request_edits",
    "Have the editor make a change.",
    _object("text", text=_field("string", "A complete description of the change.")),
)
VIEW_FILE = ToolSpec(
    "view_file",
    "Read a file, a page at a time.",
    _object("path", path=_PATH, start_line=_field("integer", "Where the page starts, from 1.")),
)
MAP_REPO = ToolSpec(
    "map_repo",
    "List the project's files and definitions that matter most for a task.",
    _object(
        "request",
        request=_field("string", "The task, or words and names to look for."),
        focus={"type": "array", "items": _PATH, "description": "Files known to be involved."},
    ),
)


def instructions(chat_mode: str, tool: ToolSpec | None, format: Format) -> str:
    if chat_mode == "ask":
        return templates.ASK
    if chat_mode == "architect":
        return templates.ARCHITECT_TOOL if tool else templates.ARCHITECT
    if tool is APPLY_EDITS:
        return templates.TOOL
    return f"{format.instructions}\n{templates.TEXT_IN_TOOL}" if tool else format.instructions


def exchanges(
    examples: Iterable[tuple[str, str]], tool: ToolSpec | None, format: Format
) -> list[Exchange]:
    """The examples, with their edits turned into tool calls where there is a tool."""
    found = []
    for number, (request, reply) in enumerate(examples, 1):
        # Nine letters and digits: the one form of id that every provider takes.
        call = tool and _call(f"example{number:02}", reply, tool, format)
        found.append(Exchange(request, "Done." if call else reply, call))
    return found


def _call(id: str, reply: str, tool: ToolSpec, format: Format) -> Call | None:
    parsed = format.parse(reply)
    edits = parsed.edits if isinstance(parsed, Parsed) else parsed
    result = feedback.changed(list(dict.fromkeys(edit.path for edit in edits)))
    if tool is APPLY_EDITS:
        blocks = [edit if isinstance(edit, EditBlock) else as_block(edit) for edit in edits]
        items = [{"path": b.path, "search": b.original, "replace": b.updated} for b in blocks]
        return Call(id, tool.name, {"edits": items}, result) if edits else None
    return Call(id, tool.name, {"text": reply}, result) if edits else None
