"""Measuring, comparing and aligning lines.

Texts here end every line with LF. Whole files are walked
by offset and never split, because a list of short lines takes many times the file's size.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

LOOKALIKES = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
    **dict.fromkeys("\u2018\u2019\u201a\u201b", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
    "\u2026": "...",
    **dict.fromkeys("\u00a0\u202f\u205f\u3000", " "),
    **dict.fromkeys(map(chr, range(0x2000, 0x200B)), " "),
}
# An undecodable byte is shown to the model as U+FFFD, so that is how it comes back.
_FOLDED = {
    **LOOKALIKES,
    **dict.fromkeys(map(chr, range(0xDC80, 0xDD00)), "\ufffd"),
    **{chr(ord(mark) + 0xFEE0): mark for mark in "!(),:;?"},  # their full-width forms
}
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003ffff"
)
"""The scripts that put no spaces between words, as the inside of a character class."""
_ASCII_BLANKS = "\t\r\x0b\x0c\x1c\x1d\x1e\x1f"
_CHUNK = 2**13
_LONGEST_COMPARED = 4000
# The exact aligner keeps a bit for each pair of lines.
_EXACT_ALIGNMENT_BITS = 2**24
_STRETCH = 500

_Block = tuple[int, int, int]
"""Where equal lines start in the old list and in the new, and how many they are."""


def split(text: str) -> list[str]:
    """The lines of `text`, without their LF. Unlike `splitlines`, nothing else ends a line."""
    return text.removesuffix("\n").split("\n") if text else []


def join(lines: Sequence[str]) -> str:
    return "\n".join(lines) + "\n" if lines else ""


def terminated(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def with_lf(text: str) -> str:
    """`text` with LF endings. A lone CR ends a line only where nothing else does."""
    return text.replace("\r\n" if "\n" in text else "\r", "\n") if "\r" in text else text


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t\u00a0"))]


def nonblank_lines(text: str) -> list[str]:
    return re.findall(r"(?m)^[^\S\n]*\S.*", text)


def has_word(line: str) -> bool:
    return any(map(str.isalnum, line))


def common_length(left: str, right: str) -> int:
    """How many characters the two share at the start."""
    return int(_distances().Prefix.similarity(left, right))


def common_length_at_end(left: str, right: str) -> int:
    return int(_distances().Postfix.similarity(left, right))


def similarity(left: str, right: str) -> float:
    """From 0 to 1, with whitespace set aside. Only the start of a long text is compared."""
    sides = (squeeze(text[:_LONGEST_COMPARED]) for text in (left, right))
    return float(_distances().Indel.normalized_similarity(*sides))


@cache
def _optional_space() -> re.Pattern[str]:
    return re.compile(f" (?=[{UNSPACED}])|(?<=[{UNSPACED}]) ")


@cache
def _foldable() -> re.Pattern[str]:
    return re.compile(f"[{''.join(_FOLDED)}\x85\u1680\u2028\u2029]")


def squeeze(text: str) -> str:
    """The non-blank lines of `text`, trimmed, with single spaces and plain typography."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        text = _foldable().sub(lambda found: _FOLDED.get(found[0], " "), text)
    for blank in _ASCII_BLANKS:
        text = text.replace(blank, " ")
    while "  " in text:
        text = text.replace("    ", " ").replace("  ", " ")
    text = text.replace(" \n", "\n").replace("\n ", "\n")
    if not text.isascii():
        text = _optional_space().sub("", text)
    while "\n\n" in text:
        text = text.replace("\n\n", "\n")
    return terminated(text.strip(" \n"))


def normalized_lines(text: str) -> list[str]:
    """What is compared when whitespace is set aside: one key for each non-blank line."""
    return split(squeeze(text))


def added_lines(old: str, new: str) -> set[str]:
    return set(normalized_lines(new)).difference(normalized_lines(old))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """The offset just past the line that holds `offset`."""
    return text.find("\n", offset) + 1 or len(text)


def lines_up(text: str, offset: int, count: int, *, skip_blank: bool = True) -> int:
    """The start of the `count`th line above the line that starts at `offset`."""
    while count > 0 and offset > 0:
        end, offset = offset, text.rfind("\n", 0, offset - 1) + 1
        count -= not (skip_blank and text[offset:end].isspace())
    return offset


def lines_down(text: str, offset: int, count: int, *, skip_blank: bool = True) -> int:
    """The end of the `count`th line from `offset` on."""
    while count > 0 and offset < len(text):
        start, offset = offset, text.find("\n", offset) + 1 or len(text)
        count -= not (skip_blank and text[start:offset].isspace())
    return offset


def chunks(text: str) -> Iterator[str]:
    """`text` in runs of whole lines, each small enough to split."""
    start = 0
    while start < len(text):
        end = line_end(text, start + _CHUNK)
        yield text[start:end]
        start = end


def offset_of_line(text: str, number: int) -> int | None:
    """Where line `number` starts. The line after the last starts at the end; others nowhere."""
    offset, remaining = 0, number - 1
    for chunk in chunks(text):
        count = chunk.count("\n")
        if count > remaining >= 0:
            return lines_down(text, offset, remaining, skip_blank=False)
        offset, remaining = offset + len(chunk), remaining - count
    return offset if remaining == 0 else None


@cache
def _distances() -> ModuleType:
    return import_module("rapidfuzz.distance")  # Slow to import, so only when first needed.


def common_edges(old: str, new: str) -> tuple[int, int]:
    """How many characters of whole lines the two share at the start, and then at the end."""
    distances, old_size, new_size = _distances(), len(old), len(new)
    head = old.rfind("\n", 0, distances.Prefix.similarity(old, new)) + 1
    tail = min(distances.Postfix.similarity(old, new), old_size - head, new_size - head)
    if (old_size - tail > head and old[-tail - 1] != "\n") or (
        new_size - tail > head and new[-tail - 1] != "\n"
    ):
        tail = old_size - line_end(old, old_size - tail)
    return head, tail


class Run(NamedTuple):
    """Stretches of two lists that are the same, or that stand in each other's place."""

    same: bool
    old: range
    new: range


def align(old: Sequence[str], new: Sequence[str]) -> list[Run]:
    if len(old) == len(new) == 1:
        return [Run(old[0] == new[0], range(1), range(1))]
    runs, i, j = list[Run](), 0, 0
    for a, a_end, b, b_end in differences(old, new):
        if a > i:
            runs.append(Run(True, range(i, a), range(j, b)))
        runs.append(Run(False, range(a, a_end), range(b, b_end)))
        i, j = a_end, b_end
    if i < len(old):
        runs.append(Run(True, range(i, len(old)), range(j, len(new))))
    return runs


def differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """The start and stop in `old`, and then in `new`, of each stretch where the two differ."""
    if len(old) * len(new) <= _EXACT_ALIGNMENT_BITS:
        same = _same_exactly(old, new, 0, 0)
    else:
        same = _same_in_stretches(old, new)
    found, i, j = [], 0, 0
    for a, b, size in (*same, (len(old), len(new), 0)):
        if a > i or b > j:
            found.append((i, a, j, b))
        i, j = a + size, b + size
    return found


def _same_exactly(old: Sequence[str], new: Sequence[str], i: int, j: int) -> list[_Block]:
    blocks = _distances().Indel.editops(old, new).as_matching_blocks()
    return [(i + block.a, j + block.b, block.size) for block in blocks if block.size]


def _same_in_stretches(old: Sequence[str], new: Sequence[str]) -> list[_Block]:
    """Long lists are aligned a stretch at a time, each from where the last one's matches end."""
    blocks, i, j = list[_Block](), 0, 0
    places: dict[str, int] = {}
    while i < len(old) and j < len(new):
        found = _same_exactly(old[i : i + _STRETCH], new[j : j + _STRETCH], i, j)
        if sum(size for _, _, size in found) > _STRETCH // 2:
            found = found[: max(1, len(found) * 3 // 4)]  # The last may be wrong for the cut.
        elif max(len(old) - i, len(new) - j) > _STRETCH:
            # Much came or went here, so go on from a line that stands once on each side.
            places = places or _unique_places(old, new)
            ahead = (
                k for k in range(i, min(i + _STRETCH, len(old))) if places.get(old[k], -1) >= j
            )
            if (k := next(ahead, None)) is None:
                i, j = i + _STRETCH, j + _STRETCH * (len(new) - j >= len(old) - i)
                continue
            if places[old[k]] >= j + _STRETCH or not found:
                found = [(k, places[old[k]], 1)]
        if not found:
            break
        blocks += found
        i, j = found[-1][0] + found[-1][2], found[-1][1] + found[-1][2]
    return blocks


def _unique_places(old: Sequence[str], new: Sequence[str]) -> dict[str, int]:
    in_old, in_new = Counter(old), Counter(new)
    once = {line: j for j, line in enumerate(new) if in_new[line] == 1 == in_old.get(line)}
    return once or {"": -1}
