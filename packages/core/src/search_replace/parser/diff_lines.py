"""The marked lines that unified diffs and patches share: ` ` stays, `-` goes, `+` comes."""

import re
from collections.abc import Iterable
from itertools import pairwise

from ..errors import ParseError
from ..text.lines import join
from ..words import say

MARKS = (" ", "-", "+")


def sides(body: Iterable[str], number: int) -> tuple[str, str]:
    """The old and the new text. A line with no mark is context that lost its space."""
    old, new = [], []
    for line in body:
        text = line[1:] if line.startswith(MARKS) else line
        if not line.startswith("+"):
            old.append(text)
        if not line.startswith("-"):
            new.append(text)
    if old == new and any(re.match(r"\s*(?:\+|-(?![- ]))", line) for line in old):
        raise ParseError(say("marks_indented"), line=number)
    return join(old), join(new)


def lack_final_newline(body: Iterable[str]) -> tuple[bool, bool]:
    """Whether a `\\ No newline` line says so of the old text, and of the new."""
    marks = [above[:1] for above, line in pairwise(body) if line.startswith("\\ ")]
    return any(mark != "+" for mark in marks), any(mark != "-" for mark in marks)


def without_trailing_empties(body: list[str]) -> list[str]:
    end = len(body)
    while end and body[end - 1] in ("", "\r"):
        end -= 1
    return body[:end]


def marked_lines(lines: list[str]) -> set[int]:
    return {index for index, line in enumerate(lines) if line.startswith(MARKS)}


def without_margin(lines: list[str], opens: str, closes: str) -> list[str]:
    """Take off the indentation of a section that stands inside a list item."""
    out, margin, inside = [], "", False
    for line in lines:
        if not inside and line.lstrip().startswith(opens):
            margin, inside = line[: len(line) - len(line.lstrip())], True
            out.append(line.lstrip())
            continue
        out.append(line.removeprefix(margin))
        if inside and out[-1].startswith(closes):
            margin, inside = "", False
    return out
