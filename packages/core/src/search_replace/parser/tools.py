"""Tool arguments as edits: the kit's own tool, OpenAI's and Anthropic's."""

from collections.abc import Iterable

from ..errors import ParseError
from ..text.lines import split, terminated, with_lf
from ..types import DeleteFile, Edit, Hunk, MoveFile, WriteFile
from . import patch
from .arguments import Arguments

_EDIT_FIELDS = ("path", "search", "replace", "replace_all", "content", "delete", "move_to")
_LINES = ("start_line", "end_line")
"""Other tools take these. Beside a `search` they add nothing, and without one they are refused."""
_WORDS_FOR_NOTHING = ("null", "None", "none", "undefined", "false")
_OPENAI_FIELDS = ("type", "path", "diff", "move_to", "input")
_OPENAI_VERBS = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}
_ANTHROPIC_FIELDS = (
    *("command", "path", "old_str", "new_str", "file_text", "insert_line", "insert_text"),
    "replace_all",
)


class NotedEdits(list[Edit]):
    """Edits with notes on how their arguments were read, which an `Editor` adds to its result."""

    def __init__(self, edits: Iterable[Edit], notes: Iterable[str]) -> None:
        super().__init__(edits)
        self.notes = tuple(dict.fromkeys(notes))


def edits_from_tool(arguments: object) -> list[Edit]:
    """The edits in the arguments of the kit's own tool, `{"edits": [...]}`, for an `Editor`.

    Each item has a `path` and one of: `search` and `replace` (with `replace_all`), `content` for a
    new file, `delete`, or `move_to`. Raises `ParseError` if the arguments have no one meaning.
    """
    call = Arguments(arguments, ("edits", *_EDIT_FIELDS), notes := list[str]())
    items = call.decoded(call.get("edits"))
    is_edit = any(call.get(field) for field in _EDIT_FIELDS[1:])
    if is_edit and not items:
        notes.append("One edit was sent without the `edits` list around it.")
        return NotedEdits(_edits(call, call), notes)
    if items is None or isinstance(items, str) or is_edit:
        raise ParseError("`edits` must be a list of objects with `path`, `search` and `replace`.")
    if not isinstance(items, list | tuple):
        notes.append("`edits` was one object, and was read as a list of one.")
        items = [items]
    edits = [
        edit
        for item in items
        for edit in _edits(Arguments(item, (*_EDIT_FIELDS, *_LINES), notes), call)
    ]
    return NotedEdits(edits, notes)


def _edits(item: Arguments, call: Arguments) -> list[Edit]:
    """Under a strict schema a model fills the fields that it does not use with empty strings."""
    if not item.get("path") and call.get("path"):
        item.notes.append("The `path` beside `edits` was used for the edits that have none.")
    path = (item if item.get("path") or "path" not in call else call).path()
    replaces, deletes = bool(item.get("search") or item.get("replace")), item.flag("delete")
    has_target = item.get("move_to") and item.get("move_to") not in _WORDS_FOR_NOTHING
    moves: list[Edit] = [MoveFile(path, item.path("move_to"))] if has_target else []
    if replaces + bool(item.get("content")) + deletes > 1 or (deletes and moves):
        raise ParseError(
            f"The edit of {path} has more than one of `search`, `content` and `delete`. "
            "Send each as an edit of its own."
        )
    if not item.get("search") and any(map(item.get, _LINES)):
        raise ParseError("Line numbers cannot place an edit. Quote the lines in `search`.")
    if deletes:
        return [DeleteFile(path)]
    if moves and not (replaces or item.get("content")):
        return moves
    if item.get("content") or ("content" in item and not ("search" in item or "replace" in item)):
        return [WriteFile(path, item.string("content")), *moves]
    search, replace = item.string("search"), item.string("replace")
    every = item.flag("replace_all") and bool(search)
    return [Hunk(path, search, replace, match="all" if every else "text"), *moves]


def edits_from_openai(operation: object) -> list[Edit]:
    """The edits in the `operation` of an `apply_patch_call`, or in Codex's `{"input": patch}`.

    It takes a dictionary or the SDK's own object. Raises `ParseError` if it holds no patch.
    """
    call = Arguments(operation, _OPENAI_FIELDS, notes := list[str]())
    if call.get("input") or ("input" in call and "type" not in call):
        edits = patch.parse(call.string("input")).edits
        if not edits:
            raise ParseError(f"`input` holds no patch. It must start with `{patch.BEGIN}`.")
        return NotedEdits(edits, notes)
    kind = call.string("type")
    if kind not in _OPENAI_VERBS:
        raise ParseError(f"`type` must be one of {', '.join(_OPENAI_VERBS)}.")
    moves = kind == "update_file" and call.get("move_to")
    has_body = kind != "delete_file" and ("diff" in call or not moves)
    body = split(with_lf(call.string("diff"))) if has_body else []
    if body and body[-1].strip() == "*** End Patch":
        body.pop()
    if kind == "create_file" and body[-1:] == ["+"]:
        body.pop()  # The SDK joins the lines, so this is how a model ends the last one.
    if moves:
        body.insert(0, f"*** Move to: {call.path('move_to')}")
    return NotedEdits(patch.read_section(_OPENAI_VERBS[kind], call.path(), body), notes)


def edits_from_anthropic(arguments: object) -> list[Edit]:
    """The edits in a `create`, `str_replace` or `insert` call to Anthropic's text editor tool.

    `create` does not overwrite. Raises `ParseError` for any other command.
    """
    call = Arguments(arguments, _ANTHROPIC_FIELDS, notes := list[str]())
    command, path = call.string("command"), call.path()
    used = {"create": ["content"], "str_replace": ["search", "replace"], "insert": ["replace"]}
    if command not in used:
        raise ParseError(f"`{command[:40]}` is not a writing command: {', '.join(used)}.")
    if any(call.get(field) for field in {"content", "search", "replace"} - {*used[command]}):
        raise ParseError(f"This call has text in an argument that `{command}` does not take.")
    edit: Edit
    if command == "create":
        edit = WriteFile(path, call.string("content"))
    elif command == "insert":
        text, line = terminated(call.string("replace")), call.count("insert_line") + 1
        edit = Hunk(path, "", text, match="literal", line=line, in_order=True)
    elif old := call.string("search"):
        new = call.string("replace") if "replace" in call else ""
        edit = Hunk(path, old, new, match="all" if call.flag("replace_all") else "literal")
    else:
        raise ParseError("`old_str` must not be empty.")
    return NotedEdits([edit], notes)
