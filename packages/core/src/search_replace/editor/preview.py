"""The diff of a reply that is still arriving. It never writes, and never raises for the reply.

The diff is planned afresh whenever an edit has become complete, from the edits that fit. To keep
the total cost linear, that work is paid for by the text that arrives, so the diff of a very long
reply can lag behind while it is polled. It catches up when it is read again with nothing new fed.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress

from ..errors import SearchReplaceError
from ..parser.tools import edits_from_tool
from ..types import Edit, Parsed
from .engine import Engine, fitting

_FREE_CHARACTERS = 500_000
_CHARACTERS_PER_CHARACTER = 20
_LEAST_COST = 200
_BYTES_PER_CHARACTER = 20
"""Planning costs as much for so many bytes of a file as reading does for one character."""
_MAY_END_AN_EDIT = re.compile(r"REPLACE|```|\*\*\* |@@|think|final")
_MAY_END_AN_ITEM = re.compile(_MAY_END_AN_EDIT.pattern + r"|\}")
_CALL = re.compile(r'\s*\{\s*(?:"|$)')

ReadCall = Callable[[object], list[Edit]]


class Preview:
    """Get one from `Editor.preview()`, and `feed` it each chunk of the reply.

    Read `diff` when you like, and call `finish` when the reply has ended.
    """

    def __init__(self, engine: Engine, read_call: ReadCall = edits_from_tool) -> None:
        self._engine, self._read_call = engine._replace(formatters=None), read_call
        self._chunks: dict[Hashable, list[str]] = {}
        self._diff, self._tail, self._size, self._credit = "", "", 0, _FREE_CHARACTERS
        self._file_cost = 0
        self._starts: dict[Hashable, str] = {}
        self._line_by_line = engine.format.name.startswith(("udiff", "auto"))
        self._edit_may_have_ended = self._behind = self._fed_since_read = False

    def feed(self, chunk: str, call: Hashable = None) -> bool:
        """Add more of the reply's text, or of a tool call's JSON arguments.

        If the reply has several calls, give each its own `call`, such as its index. Returns
        whether `diff` may now be different.
        """
        self._chunks.setdefault(call, []).append(chunk)
        self._size += len(chunk)
        self._credit += _CHARACTERS_PER_CHARACTER * len(chunk)
        recent = self._tail + chunk
        start = self._starts[call] = (self._starts.get(call, "") + chunk)[:40]
        may_end = _MAY_END_AN_ITEM if _CALL.match(start) else _MAY_END_AN_EDIT
        marks = [found.end() for found in may_end.finditer(recent)]
        ends_line = "\n" in chunk and (self._line_by_line or marks)
        self._edit_may_have_ended |= bool(ends_line or (marks and marks[-1] > len(self._tail)))
        self._edit_may_have_ended |= recent.endswith("End Patch")
        self._tail, self._behind, self._fed_since_read = recent[-10:], True, True
        return self._edit_may_have_ended and self._credit >= self._size + self._file_cost

    @property
    def diff(self) -> str:
        """The unified diff of the edits that are complete so far, and fit."""
        due = self._edit_may_have_ended and self._credit >= self._size + self._file_cost
        if due or not self._fed_since_read:
            self.finish()
        self._fed_since_read = False
        return self._diff

    def finish(self) -> str:
        """The diff of all that was fed, whatever that costs. Call it when the reply has ended."""
        if self._behind:
            self._behind = self._edit_may_have_ended = False
            self._credit = max(0, self._credit - max(_LEAST_COST, self._size))
            texts = ["".join(chunks) for chunks in self._chunks.values()]
            self._chunks = {call: [text] for call, text in zip(self._chunks, texts, strict=True)}
            read = [edits for text in texts if (edits := self._complete_edits(text)) is not None]
            if read:
                self._diff = self._planned([edit for edits in read for edit in edits])
        return self._diff

    def _planned(self, edits: list[Edit]) -> str:
        try:
            plan = fitting(self._engine, Parsed(edits))[0]
        except SearchReplaceError:
            return ""
        self._file_cost = (
            sum(len(change.before or b"") for change in plan.changes) // _BYTES_PER_CHARACTER
        )
        self._credit = max(0, self._credit - self._file_cost)
        return plan.diff

    def _complete_edits(self, text: str) -> list[Edit] | None:
        """None if no reading of it is valid yet."""
        is_call = _CALL.match(text)
        for candidate in _closed_calls(text) if is_call else _closed_replies(text):
            with suppress(ValueError, RecursionError):  # The kit's errors are ValueErrors.
                if not is_call:
                    return self._engine.parse(candidate).edits
                arguments = json.loads(candidate, strict=False)
                inner = arguments.get("text") or arguments.get("input")
                if isinstance(inner, str) and not inner.lstrip().startswith("{"):
                    return self._complete_edits(inner)
                return self._engine.parse(self._read_call(arguments)).edits
        return None


def _closed_replies(text: str) -> Iterator[str]:
    """The reply, and then the reply up to where its last unfinished edit may have begun."""
    yield text
    if (block := text.rfind(" REPLACE")) >= 0:
        yield text[: block + len(" REPLACE")]
    if (hunk := max(text.rfind("\n@@"), text.rfind("\n*** "))) >= 0:
        head = text[: hunk + 1]
        yield head + ("*** End Patch\n" if "*** Begin Patch" in head else "```\n")
    if (listing := text.rfind("\n```\n")) >= 0:
        yield text[: listing + len("\n```\n")]


def _closed_calls(text: str) -> Iterator[str]:
    """The arguments, and then those up to their last whole item or their last whole line."""
    yield text
    yield text[: text.rfind("}") + 1] + "]}"
    if re.match(r'\s*\{\s*"(?:text|input)"', text):
        yield text[: text.rfind("\\n") + 2] + '"}'
