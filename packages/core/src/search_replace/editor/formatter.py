"""Run the user's formatter on a plan, so that what is approved and written is formatted."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from .. import process
from ..checks.syntax import check_syntax
from ..errors import TargetError, UsageError
from ..files.paths import PathRules
from ..plan import formatting
from ..plan.plan import Plan
from ..plan.planner import PlanOptions
from ..text.diff import diff
from ..text.document import Document, Text
from ..text.lines import split, terminated, with_lf
from ..text.notebook import is_notebook
from ..threads import resolved
from ..types import FileChange
from ..words import note, say

Tool: TypeAlias = process.Command | Callable[[str, str], str | Awaitable[str]]
Formatter: TypeAlias = Tool | Mapping[str, Tool]

_SECONDS = 30.0
_MOST_BYTES = 2**26


class _NotFormattedError(Exception):
    pass


class Formatters(NamedTuple):
    tools: Sequence[tuple[PathRules, Tool]]
    """A file goes to the first that allows it."""
    root: str | None

    def formatted(self, plan: Plan, options: PlanOptions) -> Plan:
        before = {change.path: change.before for change in plan.changes}
        changes, notes = [], []
        for change in plan.changes:
            try:
                after = self._formatted(
                    change, before.get(change.moved_from or change.path), options
                )
            except (_NotFormattedError, TargetError) as error:
                after = change.after
                notes.append(note(change.path, 0, say("not_formatted", str(error).rstrip("."))))
            if after != change.after:
                notes.append(note(change.path, 0, say("formatted")))
            if after != change.before:
                changes.append(replace(change, after=after))
        is_same = tuple(changes) == plan.changes
        shown = plan.diff if is_same else diff(changes, options.encoding, {})
        return replace(plan, changes=tuple(changes), diff=shown, notes=(*plan.notes, *notes))

    def _formatted(
        self, change: FileChange, old: bytes | None, options: PlanOptions
    ) -> bytes | None:
        path = change.path
        tool = next((tool for rules, tool in self.tools if rules.permits(path)), None)
        if tool is None or change.after is None or change.after == old or is_notebook(path):
            return change.after
        before = Text.from_bytes(old or b"", options.encoding)
        document = Document(Text.from_bytes(change.after, options.encoding))
        edited = document.text.body
        whole = self._run(tool, path, edited)
        offsets = [0, *accumulate(len(line) + 1 for line in split(edited))]
        for start, stop, new in reversed(formatting.touching(before.body, edited, whole)):
            document.splice(offsets[start], offsets[stop], new, 0)
        partly, text = document.text.body, document.text.to_str()
        if partly == edited:
            return change.after
        # Half of a new indent can parse and mean something else. It would then format differently.
        changes_meaning = partly != whole and self._run(tool, path, partly) != whole
        if changes_meaning or check_syntax(path, edited, partly):
            raise _NotFormattedError("formatting only the edit would break the file")
        original = None if old is None else before.to_str()
        if any(check(path, original, text) is not None for check in options.checks):
            raise _NotFormattedError("a check objects to the formatted text")
        return document.text.codec.encode(text)

    def _run(self, tool: Tool, path: str, text: str) -> str:
        formatted = _called(tool, path, text) if callable(tool) else self._output(tool, path, text)
        if not formatting.is_same_code(text, formatted):
            raise _NotFormattedError("the formatter did not give back the file's text")
        return terminated(with_lf(formatted))

    def _output(self, command: process.Command, path: str, text: str) -> str:
        name = f"./{path}" if path.startswith(("-", "@")) else path  # Or it would be an option.
        words = [os.fspath(word).replace("{path}", name) for word in command]
        given = text.encode(errors="surrogateescape")
        try:
            done = process.run(
                words, self.root, timeout=_SECONDS, most_bytes=_MOST_BYTES, given=given
            )
        except OSError as error:
            message = f"The formatter `{words[0]}` cannot start: {error}. Nothing was written."
            raise UsageError(message) from error
        if done.code is None:
            raise _NotFormattedError(f"the formatter was stopped after {_SECONDS:g} seconds")
        if done.code or not done.is_whole:
            raise _NotFormattedError(f"the formatter exited with {done.code}")
        return done.output.decode(errors="surrogateescape")


def _called(function: Callable[[str, str], str | Awaitable[str]], path: str, text: str) -> str:
    try:
        formatted = resolved(function(path, text))
    except Exception as error:
        raise _NotFormattedError(f"the formatter raised {type(error).__name__}") from error
    if not isinstance(formatted, str):
        raise UsageError(f"A formatter returns the file's text, not {formatted!r}.")
    return formatted


def formatters_of(formatter: Formatter, root: str | None) -> Formatters:
    tools = formatter if isinstance(formatter, Mapping) else {"*": formatter}
    if not all(callable(tool) or process.is_command(tool) for tool in tools.values()):
        raise UsageError(
            'A formatter is a function of (path, text), a list such as ["gofmt"], '
            "or a mapping from globs to those."
        )
    return Formatters([(PathRules([glob]), tool) for glob, tool in tools.items()], root)
