"""Writes a change to a file as the shortest call of `apply_edits`, in whole lines.

It follows the tool's description, and never asks the kit whether an edit works, so a fault of the
kit cannot hide itself. It takes only the names and lines of symbols from the kit.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from replay_commits import Change, indent_of, lines_of
from search_replace.symbols import SymbolError, symbols_of

MAX_CONTEXT = 30  # Lines above or below a change.
MAX_GAP = 12  # Unchanged lines between two changes that one edit makes.

Edit = dict[str, Any]


class Symbol(NamedTuple):
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class File:
    """A file as an edit meets it. Places are counted in lines."""

    path: str
    lines: list[str]

    @cached_property
    def whole(self) -> str:
        return "".join(self.lines)

    def text(self, start: int, end: int) -> str:
        return "".join(self.lines[start:end])

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Those that have whole lines and a name of their own."""
        try:
            found = symbols_of(self.path, self.whole)
        except SymbolError:
            return []
        names = Counter(symbol.name for symbol in found)
        return [
            Symbol(s.name, self.whole.count("\n", 0, s.start), self.whole.count("\n", 0, s.end))
            for s in found
            if s.has_own_lines and names[s.name] == 1
        ]

    @cached_property
    def level(self) -> str:
        """The most common step of indentation."""
        indents = [indent_of(line) for line in self.lines if line.strip()[:1] not in "*"]
        steps = Counter(b[len(a) :] for a, b in pairwise(indents) if a != b and b.startswith(a))
        return max(steps, key=steps.__getitem__, default="")


class Step(NamedTuple):
    """The lines from `start` up to `end` become `new`."""

    file: File
    start: int
    end: int
    new: list[str]

    def result(self, start: int, end: int) -> str:
        """What becomes of some lines that include those."""
        above, below = self.file.text(start, self.start), self.file.text(self.end, end)
        return above + "".join(self.new) + below


Style = Callable[[Step], Iterator[Edit]]


def size(edits: list[Edit]) -> int:
    return len(json.dumps({"edits": edits}, ensure_ascii=False, separators=(",", ":")))


def stands_once(quote: str, text: str) -> bool:
    return bool(quote.strip()) and text.find(quote) == text.rfind(quote) >= 0


def unique_spans(step: Step, top: int, bottom: int) -> Iterator[tuple[int, int]]:
    """Each least context with which the step's lines stand once between `top` and `bottom`."""
    scope, most = step.file.text(top, bottom), min(bottom, step.end + MAX_CONTEXT)
    for start in range(step.start, max(top, step.start - MAX_CONTEXT) - 1, -1):
        if most < step.end:
            return
        if stands_once(step.file.text(start, most), scope):
            ends = range(step.end, most + 1)
            end = next(end for end in ends if stands_once(step.file.text(start, end), scope))
            yield start, end
            most = end - 1


def quoting(step: Step) -> Iterator[Edit]:
    file = step.file
    if step.start == len(file.lines):
        yield {"search": "", "replace": "".join(step.new)}
    for start, end in unique_spans(step, 0, len(file.lines)):
        yield {"search": file.text(start, end), "replace": step.result(start, end)}


def pointing(step: Step) -> Iterator[Edit]:
    yield from quoting(step)
    for symbol in step.file.symbols:
        if symbol.start <= step.start and step.end <= symbol.end:
            yield from within(step, symbol)
    if step.start == step.end:
        yield from insertions(step)
        return
    yield from symbol_deletions(step)
    for part in parts(step.file, step.start, step.end):
        yield from (part | action for action in shifts(step))
        if "through" in part:
            yield part | {"replace": "".join(step.new)}


def within(step: Step, symbol: Symbol) -> Iterator[Edit]:
    if new := step.result(symbol.start, symbol.end):
        yield {"symbol": symbol.name, "replace": new}
    for start, end in unique_spans(step, symbol.start, symbol.end):
        quote = step.file.text(start, end)
        yield {"symbol": symbol.name, "search": quote, "replace": step.result(start, end)}


def parts(file: File, start: int, end: int) -> Iterator[Edit]:
    """The ways to point at exactly these lines."""
    yield from ({"symbol": s.name} for s in file.symbols if (s.start, s.end) == (start, end))
    for first in range(start + 1, min(end, start + MAX_CONTEXT) + 1):
        if stands_once(search := file.text(start, first), file.whole):
            break
    else:
        return
    if stands_once(file.text(start, end), file.whole):
        yield {"search": file.text(start, end)}
    below = file.text(first, len(file.lines))
    for last in range(end - 1, max(first, end - MAX_CONTEXT) - 1, -1):
        if stands_once(through := file.text(last, end), below):
            yield {"search": search, "through": through}
            return


def insertions(step: Step) -> Iterator[Edit]:
    file, at, new = step.file, step.start, "".join(step.new)
    if at == len(file.lines):
        yield {"insert_after": new}
    if at == file.whole.startswith("#!"):
        yield {"insert_before": new}
    for symbol in file.symbols:
        if at in (symbol.start, symbol.end):
            yield {
                "symbol": symbol.name,
                "insert_after" if at == symbol.end else "insert_before": new,
            }
    for start, end in unique_spans(step, 0, len(file.lines)):
        if at in (start, end):
            side = "insert_after" if at == end else "insert_before"
            yield {"search": file.text(start, end), side: new}


def symbol_deletions(step: Step) -> Iterator[Edit]:
    """A symbol takes a gap along. Which one does not matter if its two gaps are alike."""
    file = step.file
    for name, start, end in file.symbols:
        if start == step.start and end <= step.end and not step.new:
            gap = file.text(end, step.end)
            above, below = blank_lines(file.lines[:start][::-1]), blank_lines(file.lines[end:])
            if gap == "".join(above) == "".join(below):
                yield {"symbol": name, "delete": True}


def blank_lines(lines: list[str]) -> list[str]:
    return lines[: next((at for at, line in enumerate(lines) if line.strip()), len(lines))]


def shifts(step: Step) -> Iterator[Edit]:
    """The old lines stay as they are or move by one level, perhaps with new lines around them."""
    old, level = step.file.lines[step.start : step.end], step.file.level
    forms = {0: old}
    has_long_string = any(mark in line for line in old for mark in ('"""', "'''", "`", "<<"))
    if level and not has_long_string and not indent_of(old[0]).strip(level[0]):
        forms[1] = [level + line if line.strip() else line for line in old]
        if all(line.startswith(level) for line in old if line.strip()):
            forms[-1] = [line.removeprefix(level) if line.strip() else line for line in old]
    for indent, lines in forms.items():
        for at in range(len(step.new) - len(old) + 1):
            if step.new[at : at + len(old)] == lines:
                above, below = "".join(step.new[:at]), "".join(step.new[at + len(old) :])
                fields = {"insert_before": above, "indent": indent, "insert_after": below}
                yield {name: value for name, value in fields.items() if value}


def slid(step: Step) -> Iterator[Step]:
    """Lines that are only added, or only removed, can often be cut at another place."""
    yield step
    file, start, end, new = step
    lines = file.lines
    if new and start < end:
        return
    while start and lines[start - 1] == (new[-1] if new else lines[end - 1]):
        start, end, new = start - 1, end - 1, new[-1:] + new[:-1]
        yield Step(file, start, end, new)
    _, start, end, new = step
    while end < len(lines) and lines[end] == (new[0] if new else lines[start]):
        start, end, new = start + 1, end + 1, new[1:] + new[:1]
        yield Step(file, start, end, new)


class Difference(NamedTuple):
    start: int
    end: int
    new_start: int
    new_end: int


def differences(old: list[str], new: list[str]) -> list[Difference]:
    kept = Indel.opcodes(old, new).as_matching_blocks()
    ends = [(0, 0), *((run.a + run.size, run.b + run.size) for run in kept)]
    gaps = [Difference(a, run.a, b, run.b) for (a, b), run in zip(ends, kept, strict=False)]
    return [gap for gap in gaps if gap.start < gap.end or gap.new_start < gap.new_end]


def shortest_edits(change: Change, style: Style) -> list[Edit]:
    """The cheapest way to share the file's differences among edits, from the top down."""
    path, old, new = change.path, lines_of(change.before), lines_of(change.after)
    if not old:
        return [{"path": path, "content": change.after}]
    whole = [{"path": path, "content": change.after, "rewrite": True}]
    found = differences(old, new)
    best: dict[int, list[Edit]] = {0: []}  # The edits that make the first so many differences.
    for done, first in enumerate(found):
        if done not in best:
            continue
        file = File(path, new[: first.new_start] + old[first.start :])
        for index in range(done, len(found)):
            last = found[index]
            if index > done and last.start - found[index - 1].end > MAX_GAP:
                break
            end = first.new_start + last.end - first.start
            step = Step(file, first.new_start, end, new[first.new_start : last.new_end])
            if step.new == file.lines[step.start : end]:
                continue
            edits = [{"path": path} | edit for each in slid(step) for edit in style(each)]
            ways = [[*best[done], min(edits, key=lambda edit: size([edit]))]] if edits else []
            if ways := ways + ([best[index + 1]] if index + 1 in best else []):
                best[index + 1] = min(ways, key=size)
    return min([best.get(len(found), whole), whole, *everywhere(change, found)], key=size)


def everywhere(change: Change, found: list[Difference]) -> Iterator[list[Edit]]:
    """One `replace_all`, if each difference is the same."""
    for start, end, new_start, new_end in found[:1]:
        search = "".join(lines_of(change.before)[start:end])
        replace = "".join(lines_of(change.after)[new_start:new_end])
        if search.strip() and change.before.replace(search, replace) == change.after:
            yield [{"path": change.path, "search": search, "replace": replace, "replace_all": True}]
