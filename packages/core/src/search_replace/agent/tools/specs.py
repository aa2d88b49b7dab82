"""The name, description and schema of each tool. Schemas are flat, so every provider takes them."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class ToolSpec(NamedTuple):
    """What a model is told of a tool. `schema` is the JSON Schema of its arguments."""

    name: str
    description: str
    schema: dict[str, Any]


def _object(*required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required)}


def _field(kind: str, description: str) -> dict[str, Any]:
    return {"type": kind, "description": description}


_PATH = _field("string", "The file's path from the project's root.")
_FOLDER = _field("string", "A folder or file to keep to.")
_EDIT = _object(
    "path",
    path=_PATH,
    search=_field("string", "Text that stands once in the file. Empty to create or append."),
    replace=_field("string", "The text to put in its place."),
    replace_all=_field("boolean", "Replace every occurrence that is not part of a longer word."),
    content=_field("string", "All the text of a new file, or of one that you have seen whole."),
    delete=_field("boolean", "Delete the file."),
    move_to=_field("string", "Move the file to this path."),
)
APPLY_EDITS = ToolSpec(
    "apply_edits",
    "Change, create, delete or move files. Each edit has a path and one of: search and replace, "
    "content, delete, move_to. The edits apply in order, and all of them or none.",
    _object("edits", edits={"type": "array", "items": _EDIT}),
)
APPLY_TEXT = ToolSpec(
    "apply_edits",
    "Change or create files. The edits apply in order, and all of them or none.",
    _object("text", text=_field("string", "The edits, in the format that you were taught.")),
)
REQUEST_EDITS = ToolSpec(
    "request_edits",
    "Have the editor make a change.",
    _object("text", text=_field("string", "A complete description of the change.")),
)
TEXT_EDITOR = ToolSpec(
    "str_replace_based_edit_tool",
    "View, create or change a file. The changes of one reply apply all together or not at all.",
    _object(
        *("command", "path"),
        command={"type": "string", "enum": ["view", "create", "str_replace", "insert"]},
        path=_PATH,
        view_range={
            **_field("array", "For view: the first and the last line, or -1 for the end."),
            "items": {"type": "integer"},
        },
        file_text=_field("string", "For create: the file's text."),
        old_str=_field("string", "For str_replace: text that stands once in the file."),
        new_str=_field("string", "For str_replace: the text to put in its place."),
        insert_line=_field("integer", "For insert: the line to insert after, or 0 for the top."),
        insert_text=_field("string", "For insert: the new lines."),
    ),
)
APPLY_PATCH = ToolSpec(
    "apply_patch",
    "Change, create, delete or move files with one patch, which applies whole or not at all.",
    _object("input", input=_field("string", "From `*** Begin Patch` to `*** End Patch`.")),
)
VIEW_FILE = ToolSpec(
    "view_file",
    "Read a file, a page at a time, or one function or class of it.",
    _object(
        "path",
        path=_PATH,
        start_line=_field("integer", "Where the page starts, from 1."),
        end_line=_field("integer", "The last line to show."),
        symbol=_field("string", "The definition to show, such as Cart.total."),
    ),
)
SEARCH_FILES = ToolSpec(
    "search_files",
    "Find the lines that hold a text, in all of the project's files.",
    _object(
        "pattern",
        pattern=_field("string", "The text to find. Letter case counts."),
        path=_FOLDER,
        regex=_field("boolean", "Read the pattern as a regular expression."),
    ),
)
LIST_FILES = ToolSpec(
    "list_files",
    "List the project's files.",
    _object(path=_FOLDER, glob=_field("string", "Only files that match, such as *.py.")),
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

# It holds a model to the envelope alone. The parser judges the rest, and can explain a mistake.
_PATCH_GRAMMAR = r"""
start: "*** Begin Patch\n" section+ "*** End Patch" /\n/?
section: /\*\*\* (Add|Update|Delete) File: [^\n]+\n/ line*
line: /([-+ @][^\n]*)?\n/ | /\*\*\* (Move to: [^\n]+|End of File)\n/
"""
NATIVE: Mapping[str, Mapping[str, dict[str, Any]]] = {
    TEXT_EDITOR.name: {"anthropic": {"type": "text_editor_20250728", "name": TEXT_EDITOR.name}},
    APPLY_PATCH.name: {
        "openai": {
            "type": "custom",
            "name": APPLY_PATCH.name,
            "description": APPLY_PATCH.description,
            "format": {"type": "grammar", "syntax": "lark", "definition": _PATCH_GRAMMAR},
        }
    },
}
"""The vendors' own declarations, by tool and provider."""
