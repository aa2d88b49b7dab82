"""The server's tools: those of the core's toolbox, with `dry_run` and `undo` added."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from uuid import uuid4

from search_replace import Editor, SearchReplaceError, UsageError
from search_replace.agent import Tool, Toolbox, ToolSpec

from .fillers import without_fillers

_DRY_RUN = {"type": "boolean", "description": "Only show the diff, and write nothing."}
_MOST_DIFF_CHARACTERS = 10_000
_DETAILS = ("status", "paths")
_UNDO = ToolSpec(
    "undo",
    "Take back your latest write. Call it again to go further back. "
    "If a file has changed since, nothing is touched.",
    {"type": "object", "properties": {}},
)


class Answer(NamedTuple):
    message: str
    is_error: bool = False
    details: Mapping[str, Any] = {}


class Project:
    """The files under one root, as one connection sees them. Its methods block."""

    def __init__(self, editor: Editor, *, read_only: bool, can_undo: bool) -> None:
        self._editor = editor
        self._toolbox = Toolbox(editor, explore=True, repo_map="tool")
        # The history is shared with the command line and with other servers.
        self._label = f"mcp-{uuid4().hex[:8]}"
        tools = [tool for tool in self._toolbox.tools if not (read_only and tool.writes)]
        self.instructions = None if read_only else self._toolbox.instructions
        self.specs = [*map(_spec, tools), *[_UNDO] * can_undo]
        self.writers = {_UNDO.name, *(tool.name for tool in tools if tool.writes)}

    def call(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        """A host hides the text of an exception from the model, so every failure is an answer."""
        specs = {spec.name: spec for spec in self.specs}
        try:
            if name not in specs:
                raise UsageError(f"There is no tool {name!r}. The tools are {', '.join(specs)}.")
            arguments = without_fillers(arguments, specs[name].schema)
            if name == _UNDO.name:
                return self._undo(arguments)
            return self._call_toolbox(name, dict(arguments))
        except SearchReplaceError as error:
            return Answer(str(error), is_error=True)

    def _call_toolbox(self, name: str, arguments: dict[str, Any]) -> Answer:
        dry_run = arguments.pop("dry_run", None)
        if not isinstance(dry_run, bool | None):
            raise UsageError("`dry_run` must be true or false. Nothing was written.")
        report = self._toolbox.call(name, arguments, dry_run=bool(dry_run), label=self._label)
        message = report.message
        if report.account and report.is_proposal:
            diff, notes = report.account["diff"] or "Nothing would change.", report.account["notes"]
            message = "\n".join(["This was a dry run, so nothing was written.", *notes, _cut(diff)])
        # Some hosts show the model these details too, and it needs no copy of what it has sent.
        details = {key: value for key, value in (report.account or {}).items() if key in _DETAILS}
        return Answer(message, report.is_error, details)

    def _undo(self, arguments: Mapping[str, Any]) -> Answer:
        if arguments:
            raise UsageError("`undo` takes no arguments. Nothing was taken back.")
        paths = list(self._editor.rewind_last(self._label).paths)
        return Answer(
            f"Restored: {', '.join(paths)}.", details={"status": "undone", "paths": paths}
        )


def _cut(diff: str) -> str:
    if len(diff) <= _MOST_DIFF_CHARACTERS:
        return diff
    return (
        f"{diff[:_MOST_DIFF_CHARACTERS]}\n[The diff is cut after {_MOST_DIFF_CHARACTERS:,} of "
        f"{len(diff):,} characters. To see other parts, dry-run fewer edits at a time.]"
    )


def _spec(tool: Tool) -> ToolSpec:
    properties = tool.schema["properties"] | ({"dry_run": _DRY_RUN} if tool.writes else {})
    return ToolSpec(tool.name, tool.description, tool.schema | {"properties": properties})
