"""Tool arguments as edits: the kit's own tool, OpenAI's and Anthropic's."""

from collections.abc import Mapping
from typing import Any

from ..errors import ParseError
from ..text.lines import split, terminated, with_lf
from ..types import Edit, Hunk, WriteFile
from . import patch
from .names import forward_slashes

_OPENAI_VERBS = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}


def edits_from_tool(arguments: Mapping[str, Any]) -> list[Edit]:
    """The arguments of the kit's tool: `{"edits": [{path, search, replace, replace_all?}]}`."""
    items = _object(arguments).get("edits")
    if not isinstance(items, list | tuple):
        raise ParseError("`edits` must be a list of objects with `path`, `search` and `replace`.")
    edits: list[Edit] = []
    for item in map(_object, items):
        every = item.get("replace_all") or False
        if not isinstance(every, bool):
            raise ParseError("`replace_all` must be true or false.")
        search, replace = _string(item, "search"), _string(item, "replace")
        edits.append(Hunk(_path(item), search, replace, match="all" if every else "text"))
    return edits


def edits_from_openai(operation: Mapping[str, Any]) -> list[Edit]:
    """The `operation` of an `apply_patch_call`, or the `{"input": patch}` of Codex's tool."""
    operation = _object(operation)
    if "input" in operation:
        return patch.parse(_string(operation, "input")).edits
    kind = _string(operation, "type")
    if kind not in _OPENAI_VERBS:
        raise ParseError(f"`type` must be one of {', '.join(_OPENAI_VERBS)}.")
    body = [] if kind == "delete_file" else split(with_lf(_string(operation, "diff")))
    if body and body[-1] == "*** End Patch":
        body.pop()
    if kind == "update_file" and operation.get("move_to"):
        body.insert(0, f"*** Move to: {_string(operation, 'move_to')}")
    return patch.read_section(_OPENAI_VERBS[kind], _path(operation), body)


def edits_from_anthropic(arguments: Mapping[str, Any]) -> list[Edit]:
    """The input of a `create`, `str_replace` or `insert` call to Anthropic's text editor tool."""
    arguments = _object(arguments)
    command, path = _string(arguments, "command"), _path(arguments)
    if command == "create":
        return [WriteFile(path, _string(arguments, "file_text"))]
    if command == "str_replace":
        if not (old := _string(arguments, "old_str")):
            raise ParseError("`old_str` must not be empty.")
        new = "" if arguments.get("new_str") is None else _string(arguments, "new_str")
        return [Hunk(path, old, new, match="literal")]
    if command == "insert":
        after = arguments.get("insert_line")
        if type(after) is not int or after < 0:
            raise ParseError("`insert_line` must be a line number, or 0 for the top.")
        text = _string(arguments, "new_str" if "new_str" in arguments else "insert_text")
        return [Hunk(path, "", terminated(text), match="literal", line=after + 1, in_order=True)]
    raise ParseError(f"`{command[:40]}` is not a writing command: create, str_replace or insert.")


def _object(value: object) -> Mapping[str, Any]:
    # The vendors' SDKs hand these over as Pydantic models.
    if dump := getattr(value, "model_dump", None):
        value = dump()
    if not isinstance(value, Mapping):
        raise ParseError(f"Expected an object of arguments, not {type(value).__name__}.")
    return value


def _string(arguments: Mapping[str, Any], name: str) -> str:
    value = arguments.get(name)
    if not isinstance(value, str):
        raise ParseError(f"`{name}` is required, and must be a string.")
    return value


def _path(arguments: Mapping[str, Any]) -> str:
    return forward_slashes(_string(arguments, "path"))
