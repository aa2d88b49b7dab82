"""The name, description and schema of each tool. Schemas are flat, so every provider takes them."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ...errors import UsageError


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
_GLOB = _field("string", "Only files that match, such as *.{ts,tsx}.")
_EDIT = _object(
    "path",
    path=_field("string", "From the project's root. With replace_all, it may be a glob."),
    symbol=_field(
        "string",
        "The part: a definition such as Cart.total, with its decorators and doc comment; a "
        "Markdown heading with its section; a YAML, JSON or TOML key such as jobs.test. "
        "With search, the only place to look.",
    ),
    search=_field("string", "The part: exact text that stands once. Empty to create or append."),
    through=_field(
        "string",
        "Text that stands once below search. The part is then the whole lines from one through "
        "the other.",
    ),
    replace=_field(
        "string",
        "The whole part's new text, with its indentation, key or heading. Whole lines get a "
        "last line break.",
    ),
    replace_all=_field("boolean", "Replace every occurrence of search."),
    whole_word=_field("boolean", "With replace_all: true spares longer words, false does not."),
    insert_before=_field(
        "string",
        "Whole lines to add above the part, or with no part at the file's top. They go in as "
        "sent, so include indentation and blank lines.",
    ),
    insert_after=_field("string", "The same below the part, or at the file's end."),
    indent=_field(
        "integer",
        "Shift the part's lines by so many levels, but not the inserted ones. With insertions, "
        "this wraps the part.",
    ),
    delete=_field("boolean", "Delete the part's lines (a symbol takes a gap along), or the file."),
    move_to=_field(
        "string",
        "Move the part's lines to the end of this file, which is created if need be, dedented and "
        "after blank lines. With no part, rename the file. Imports are not mended.",
    ),
    content=_field("string", "All the text of a new file, or of one that you have seen whole."),
    rewrite=_field("boolean", "You mean to drop what the new text leaves out."),
)
APPLY_EDITS = ToolSpec(
    "apply_edits",
    "Change, create, delete or move files and parts of them. Each edit has a path, may point at a "
    "part, and has one action: replace, insertions and indent, delete, move_to or content. Point "
    "rather than retype. The edits apply in order, and all of them or none.",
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
    "Read a file, a page at a time, or one symbol of it.",
    _object(
        "path",
        path=_PATH,
        start_line=_field("integer", "Where the page starts, from 1."),
        end_line=_field("integer", "The last line to show."),
        start_column=_field("integer", "Where to go on in a line that was cut."),
        symbol=_field("string", "The definition, heading or key to show, such as Cart.total."),
        outline=_field("boolean", "List only the symbols and their lines."),
    ),
)
SEARCH_FILES = ToolSpec(
    "search_files",
    "Find the lines that hold a text, in all of the project's files.",
    _object(
        "pattern",
        pattern=_field("string", "The text to find."),
        path=_FOLDER,
        regex=_field("boolean", "Read the pattern as a regular expression."),
        glob=_GLOB,
        ignore_case={"type": "boolean"},
        context=_field("integer", "How many lines to show around each match."),
        files_only=_field("boolean", "List only the files, with their counts."),
    ),
)
LIST_FILES = ToolSpec("list_files", "List the project's files.", _object(path=_FOLDER, glob=_GLOB))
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


def edit_tool_among(names: Collection[str]) -> str:
    """For a scripted model: the edit tool's name, among those that an agent offers."""
    for spec in (APPLY_EDITS, TEXT_EDITOR, APPLY_PATCH):
        if spec.name in names:
            return spec.name
    raise UsageError("The script calls the edit tool, but the agent offers none.")
