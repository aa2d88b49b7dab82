"""Tool arguments as edits: the kit's own tool, OpenAI's and Anthropic's."""

from collections.abc import Iterable
from dataclasses import replace

from ..errors import LimitError, ParseError
from ..text.lines import split, terminated, with_lf
from ..types import Consent, DeleteFile, Edit, Hunk, Limits, MoveFile, PartEdit, WriteFile
from ..words import say
from . import patch
from .arguments import Arguments

_EDIT_FIELDS = (
    *("path", "symbol", "search", "through", "replace", "replace_all", "whole_word"),
    *("insert_before", "insert_after", "indent", "content", "rewrite", "delete", "move_to"),
)
_LINES = ("start_line", "end_line")
"""Other tools take these. Beside a `search` they add nothing, and without one they are refused."""
_WORDS_FOR_NOTHING = (None, "", False, "null", "None", "none", "undefined", "false")
_OPENAI_FIELDS = ("type", "path", "diff", "move_to", "input")
_OPENAI_VERBS = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}
_ANTHROPIC_FIELDS = (
    *("command", "path", "old_str", "new_str", "file_text", "insert_line", "insert_text"),
    *("replace_all", "whole_word", "rewrite"),
)


class NotedEdits(list[Edit]):
    """Edits with notes on how their arguments were read, which an `Editor` adds to its result."""

    def __init__(self, edits: Iterable[Edit], notes: Iterable[str]) -> None:
        super().__init__(edits)
        self.notes = tuple(dict.fromkeys(notes))


def edits_from_tool(arguments: object) -> list[Edit]:
    """The edits in the arguments of the kit's own tool, `{"edits": [...]}`, for an `Editor`.

    Each item has a `path`, may point at a part of the file, and has one action.
    Raises `ParseError` if the arguments have no one meaning.
    """
    call = Arguments(arguments, ("edits", *_EDIT_FIELDS), notes := list[str]())
    items = call.decoded(call.get("edits"))
    is_edit = any(call.get(field) for field in _EDIT_FIELDS[1:])
    if is_edit and not items:
        notes.append(say("edit_without_list"))
        return NotedEdits(_edits(call, call), notes)
    if items is None or isinstance(items, str) or is_edit:
        raise ParseError(say("edits_expected"))
    if not isinstance(items, list | tuple):
        notes.append(say("object_as_list"))
        items = [items]
    if len(items) > (most := Limits().edits):
        raise LimitError(say("over_limit", len(items), "edits", most))
    edits = [
        edit
        for item in items
        for edit in _edits(Arguments(item, (*_EDIT_FIELDS, *_LINES), notes), call)
    ]
    return NotedEdits(edits, notes)


def _edits(item: Arguments, call: Arguments) -> list[Edit]:
    """Under a strict schema a model fills the fields that it does not use with empty strings."""
    if not item.get("path") and call.get("path"):
        item.notes.append(say("shared_path"))
    path = (item if item.get("path") or "path" not in call else call).path()
    target = item.path("move_to") if item.get("move_to") not in _WORDS_FOR_NOTHING else ""
    if not item.get("search") and any(map(item.get, _LINES)):
        raise ParseError(say("line_numbers_alone"))
    if item.flag("whole_word") and not item.flag("replace_all"):
        raise ParseError(say("only_with_replace_all", "whole_word"))
    surrounds = any(map(item.get, ("insert_before", "insert_after"))) or item.number("indent")
    takes_part = item.get("search") and not item.get("replace") and (target or item.flag("delete"))
    is_whole_symbol = item.get("symbol") and not item.get("search")
    if surrounds or takes_part or is_whole_symbol or item.get("through"):
        return [_pointing(item, path, target)]
    moves: list[Edit] = [MoveFile(path, target)] if target else []
    replaces, deletes = bool(item.get("search") or item.get("replace")), item.flag("delete")
    if replaces + bool(item.get("content")) + deletes > 1 or (
        moves and (deletes or item.get("symbol"))
    ):
        raise ParseError(say("several_actions", path))
    if deletes:
        return [DeleteFile(path)]
    if not (replaces or item.get("content")) and (moves or item.flag("rewrite")):
        return moves or [Consent(path)]
    if item.get("content") or ("content" in item and not ("search" in item or "replace" in item)):
        return [WriteFile(path, item.string("content"), rewrite=item.flag("rewrite")), *moves]
    hunk = Hunk(
        path,
        item.string("search"),
        item.string("replace"),
        match="text",
        symbol=item.text("symbol"),
    )
    if item.flag("replace_all") and hunk.search:
        hunk = replace(hunk, match="all", whole_word=item.choice("whole_word"))
    return [hunk, *moves]


def _pointing(item: Arguments, path: str, target: str) -> PartEdit:
    edit = PartEdit(
        path,
        symbol=item.text("symbol"),
        search=item.text("search"),
        through=item.text("through"),
        replace=item.text("replace"),
        insert_before=item.text("insert_before"),
        insert_after=item.text("insert_after"),
        indent=item.number("indent"),
        delete=item.flag("delete"),
        move_to=target,
        rewrite=item.flag("rewrite"),
    )
    surrounds = edit.insert_before or edit.insert_after or edit.indent
    actions = sum(map(bool, (edit.replace, surrounds, edit.delete, target, item.get("content"))))
    if item.flag("replace_all"):
        raise ParseError(say("not_with_replace_all"))
    if actions > 1 or item.get("content"):
        raise ParseError(say("several_actions", path))
    if edit.through and not edit.search:
        raise ParseError(say("through_without_search"))
    if edit.indent and not (edit.search or edit.symbol):
        raise ParseError(say("part_expected", "indent"))
    if not actions and not (edit.through and item.get("replace") == ""):
        raise ParseError(say("action_expected", path))
    return edit if actions else replace(edit, delete=True)


def edits_from_openai(operation: object) -> list[Edit]:
    """The edits in the `operation` of an `apply_patch_call`, or in Codex's `{"input": patch}`.

    It takes a dictionary or the SDK's own object. Raises `ParseError` if it holds no patch.
    """
    call = Arguments(operation, _OPENAI_FIELDS, notes := list[str]())
    if call.get("input") or ("input" in call and "type" not in call):
        edits = patch.parse(call.string("input")).edits
        if not edits:
            raise ParseError(say("patch_expected"))
        return NotedEdits(edits, notes)
    kind = call.string("type")
    if kind not in _OPENAI_VERBS:
        raise ParseError(say("unknown_operation", ", ".join(_OPENAI_VERBS)))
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
        raise ParseError(say("unknown_command", command[:40], ", ".join(used)))
    if any(call.get(field) for field in {"content", "search", "replace"} - {*used[command]}):
        raise ParseError(say("text_in_unused_argument", command))
    edit: Edit
    if command == "create":
        edit = WriteFile(path, call.string("content"), rewrite=call.flag("rewrite"))
    elif command == "insert":
        text, line = terminated(call.string("replace")), call.count("insert_line") + 1
        edit = Hunk(path, "", text, match="literal", line=line, in_order=True)
    elif old := call.string("search"):
        new = call.string("replace") if "replace" in call else ""
        edit = Hunk(path, old, new, match="literal")
        if call.flag("replace_all"):
            edit = replace(edit, match="all", whole_word=call.choice("whole_word"))
    else:
        raise ParseError(say("old_str_empty"))
    return NotedEdits([edit], notes)
