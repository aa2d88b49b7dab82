"""The ways to give new lines the file's indentation, when the model's differs from it.

Each quoted line shows one level: the indent as sent, and as the file has it. Several accidents can
explain the same levels, and each is a reading. One that leaves a new line's place open is dropped.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from ...text.lines import Run, align, indent_of
from ..match import only_closes, shape
from .nesting import TAB, leaves_open, nesting_errors, opens_block, usual_step, width

Convert: TypeAlias = Callable[[str], str | None]


@dataclass
class QuotedLines:
    old: list[str]
    new: list[str]
    pairs: dict[int, str]
    """The file's line for each non-blank line of `old`."""

    def __post_init__(self) -> None:
        self.levels = [(indent_of(self.old[i]), indent_of(x)) for i, x in self.pairs.items()]
        self.filled = [line for line in self.new if line.strip()]

    def runs(self) -> list[Run]:
        old, new = ([line if line.strip() else "" for line in x] for x in (self.old, self.new))
        return align(old, new)


class Style(NamedTuple):
    """The file, near the match."""

    above: list[str]
    step: int
    tabs: bool


class Confidence(IntEnum):
    PLAIN = 0
    UNLIKELY = 1
    """Even with no rival, it is written only if the code then nests as well as it did."""
    OBJECTION = 2
    """It is never written, but stands in the way of any other unless it nests badly."""


class Candidate(NamedTuple):
    lines: list[str]
    """REPLACE, with its changed lines indented for the file."""
    runs: list[Run]
    confidence: Confidence = Confidence.PLAIN


def as_sent(quote: QuotedLines) -> Candidate:
    return Candidate(quote.new, quote.runs())


def plainly_shifted(quote: QuotedLines) -> Candidate | None:
    """The one reading, if every quoted line is off and REPLACE uses only their levels."""
    levels, filled = quote.levels, quote.filled
    known = dict(levels)
    is_even = all(sent != actual == known[sent] for sent, actual in levels)
    same_levels = indent_of(filled[0]) == levels[0][0] and known.keys() >= {*map(indent_of, filled)}
    has_file_line = not set(quote.pairs.values()).isdisjoint(filled)
    if is_even and same_levels and not has_file_line and (len(levels) > 1 or len(filled) == 1):
        return next(_converted(quote, known.get), None)
    return None


def candidates(quote: QuotedLines, style: Style) -> Iterator[Candidate]:
    (sent, actual), *others = quote.levels
    if _starts_inside_brackets(quote, style):
        return
    yield from _only_search_is_off(quote)
    if _is_replace_right(quote):
        return
    if _is_off_only_inside(quote):
        yield as_sent(quote)._replace(confidence=Confidence.UNLIKELY)
    # A line that kept some of its indentation was not quoted from its first word.
    has_sibling = sent and not others and [*map(indent_of, quote.filled[:2])] == [sent, sent]
    if width(sent) < width(actual) and all(a == b for a, b in others) and not has_sibling:
        yield from _lost_on_first_line(quote, style)
        if not sent and (others or _jumps_to_file_depth(quote)):
            return
    is_partly_right = any(left == right for left, right in quote.levels)
    confidence = Confidence.UNLIKELY if is_partly_right and _adds_block(quote) else Confidence.PLAIN
    if _would_wrap_in_nothing(quote) or _adds_after_another_closer(quote):
        confidence = Confidence.OBJECTION
    for convert in _converters(quote, style):
        yield from (each._replace(confidence=confidence) for each in _converted(quote, convert))


def _starts_inside_brackets(quote: QuotedLines, style: Style) -> bool:
    """A new first line with no indent that goes on from the line above may align with anything."""
    first = quote.filled[0]
    is_new = first not in quote.old and min(quote.pairs.items())[1] in quote.new
    return is_new and not indent_of(first) and any(map(leaves_open, style.above[-1:]))


def _is_replace_right(quote: QuotedLines) -> bool:
    """It has the quoted lines as the file has them, and no line at the depth that SEARCH had."""
    margin = min(width(sent) for sent, _ in quote.levels)
    deeper = all(width(line) > margin for line in quote.filled)
    off = [line for i, line in quote.pairs.items() if indent_of(quote.old[i]) != indent_of(line)]
    starts_right = quote.filled[0] == off[0] != quote.old[min(quote.pairs)] and len(off) > 1
    return ((not margin and deeper) or starts_right) and all(line in quote.new for line in off)


def _would_wrap_in_nothing(quote: QuotedLines) -> bool:
    """REPLACE has the quoted line as the file has it. A shift would put it deeper, in no block."""
    line = min(quote.pairs.items())[1]
    if (
        len(quote.pairs) > 1
        or line not in quote.filled[1:]
        or quote.old[min(quote.pairs)] in quote.new
    ):
        return False
    return not opens_block(quote.filled[0]) and not opens_block(quote.filled[1])


def _adds_block(quote: QuotedLines) -> bool:
    """A new line opens a block over a quoted one, which may have been sent at its depth to be."""
    return any(
        opens_block(line) and line not in quote.old and below in quote.old
        for line, below in pairwise(quote.filled)
    )


def _adds_after_another_closer(quote: QuotedLines) -> bool:
    """The last bracket alone is too shallow, so the one that was meant comes later in the file."""
    *others, (sent, actual) = quote.levels
    last = quote.old[max(quote.pairs)]
    are_right = any(left for left, _ in others) and all(left == right for left, right in others)
    is_outer = only_closes(last) and width(sent) < width(actual)
    return are_right and is_outer and last in quote.filled[:-1]


def _is_off_only_inside(quote: QuotedLines) -> bool:
    """One quoted line is off, between lines that are right, and the edit leaves it alone."""
    off = [i for i, line in quote.pairs.items() if indent_of(quote.old[i]) != indent_of(line)]
    inside = len(off) == 1 and min(quote.pairs) < off[0] < max(quote.pairs)
    return inside and quote.old[off[0]] in quote.new


def _only_search_is_off(quote: QuotedLines) -> Iterator[Candidate]:
    (sent, actual), first = quote.levels[0], indent_of(quote.filled[0])
    misquoted = {
        line for i, line in quote.pairs.items() if indent_of(quote.old[i]) != indent_of(line)
    }
    # A misquoted line that REPLACE repeats as it was misquoted shows that REPLACE is off too.
    repeats = any(quote.old[i] in quote.new for i, x in quote.pairs.items() if x in misquoted)
    as_in_file = not misquoted.difference(quote.old).isdisjoint(quote.new)
    if first == sent:  # A line may be wrapped in a new block, and so reach the file's depth.
        as_in_file = misquoted <= set(quote.new) and quote.filled[-1] == max(quote.pairs.items())[1]
    if (sent != first == actual and not repeats) or as_in_file:
        old = list(quote.old)
        for i, line in quote.pairs.items():
            old[i] = _at(indent_of(line), old[i])
        confidence = Confidence.OBJECTION if first == sent else Confidence.PLAIN
        yield Candidate(quote.new, QuotedLines(old, quote.new, quote.pairs).runs(), confidence)


def _lost_on_first_line(quote: QuotedLines, style: Style) -> Iterator[Candidate]:
    """The quote starts at its first word, and the lines after it are the file's as they stand."""
    (sent, actual), *others = quote.levels
    first, *rest = quote.filled
    # If the quoted line comes later with no more indent, the later lines lost theirs too.
    quoted = quote.old[min(quote.pairs)]
    if indent_of(first) != sent or (not others and first != quoted and quoted in rest):
        return
    runs = quote.runs()
    lines = list(quote.new)
    lines[lines.index(first)] = _at(actual, first)
    start = min(quote.pairs)
    inserted = quote.pairs[start] in rest
    moved_up = _at(actual, first) in list(quote.pairs.values())[1:]
    # A line put above the quoted ones has lost its own indent, which may have been any.
    known = not inserted or moved_up or _joins(style, _at(actual, first), rest[0])
    yield Candidate(lines, runs, Confidence.UNLIKELY if known else Confidence.OBJECTION)
    if others and not inserted:
        # The lines that follow it may have been given the same wrong depth.
        lines = list(lines)
        for j in (j for run in runs if run.old.start <= start + 1 for j in run.new):
            if j > quote.new.index(first) and (indent_of(lines[j]) != sent or not lines[j].strip()):
                break
            if lines[j].strip() and indent_of(lines[j]) == sent:
                lines[j] = _at(actual, lines[j])
        yield Candidate(lines, runs)


def _jumps_to_file_depth(quote: QuotedLines) -> bool:
    """Whether REPLACE starts at the margin and then, for no reason, is as deep as the file."""
    first, *rest = quote.filled
    if not rest or (jump := width(rest[0]) - width(first)) <= 0:
        return False
    if not set(quote.pairs.values()).isdisjoint(rest):
        return jump > TAB or nesting_errors([first, rest[0]], jump) > 0
    return not leaves_open(first) and nesting_errors([first, rest[0]], min(jump, TAB)) > 0


def _joins(style: Style, line: str, below: str) -> bool:
    above = style.above[-1:]
    level = all(width(each) <= width(line) for each in above) and width(below) >= width(line)
    aligned = width(line) > width(min(style.above[-3:] or [line], key=width)) + 2 * style.step
    return level and not aligned and not nesting_errors([*above, line, below], style.step)


def _converted(quote: QuotedLines, convert: Convert) -> Iterator[Candidate]:
    old, new, pairs = quote.old, quote.new, quote.pairs
    lines, runs = list(new), quote.runs()
    for run in runs:
        changed = [] if run.same else [j for j in run.new if new[j].strip()]
        replaced = [i for i in run.old if i in pairs]
        one_for_one = len(changed) == len(replaced)
        for position, j in enumerate(changed):
            sent = indent_of(new[j])
            if one_for_one and indent_of(old[replaced[position]]) == sent:
                indent: str | None = indent_of(pairs[replaced[position]])
            elif (indent := convert(sent)) is None:
                indent = _between_equals(sent, run, quote)
            if indent is None:
                return
            lines[j] = _at(indent, new[j])
        sides = ([side[j] for j in changed] for side in (new, lines))
        if not one_for_one and shape(next(sides)) != shape(next(sides)):
            return
    yield Candidate(lines, runs)


def _at(indent: str, line: str) -> str:
    return indent + line[len(indent_of(line)) :]


def _converters(quote: QuotedLines, style: Style) -> list[Convert]:
    """Functions from the model's indents to the file's."""
    seen: dict[str, set[str]] = {}
    for sent, actual in quote.levels:
        seen.setdefault(sent, set()).add(actual)
    known = {sent: min(actuals) for sent, actuals in seen.items() if len(actuals) == 1}
    if len(known) < len(seen):
        # Context lines with no mark lose a column, and new lines beside them do not.
        return [{sent: actual for sent, actual in known.items() if actual != sent + " "}.get]
    tabs = "\t" in "".join(known.values()) if any(known.values()) else style.tabs
    if not tabs and _a_column_off(known, style.step):
        shift = partial(_scaled, known, Fraction(1), tabs)
        return [lambda sent: shift(sent) if sent in known or width(sent) % style.step else sent]
    if all(actual == sent + " " for sent, actual in known.items()):
        # A diff's context lost its mark, or a doc comment its first column.
        return [lambda sent: known.get(sent, sent if sent in known.values() else None)]
    scales = _scales(known, quote.filled, style.step, tabs=tabs)
    return [partial(_scaled, known, scale, tabs) for scale in scales] or [known.get]


def _a_column_off(known: dict[str, str], step: int) -> bool:
    """As in a sloppy diff, whose new lines may well be right."""
    slips = {abs(width(sent) - width(actual)) for sent, actual in known.items()}
    return max(slips) == 1 and all(width(actual) % step == 0 for actual in known.values())


def _scales(known: dict[str, str], new: list[str], step: int, *, tabs: bool) -> set[Fraction]:
    """How many of the file's columns each of the model's may stand for."""
    widths = sorted((width(sent), width(actual)) for sent, actual in known.items())
    if len(widths) > 1:
        ratios = {Fraction(b[1] - a[1], b[0] - a[0] or -1) for a, b in pairwise(widths)}
        # A first line that lost its indent makes the others seem to shrink a lot.
        least = Fraction(1, 3) if widths[0][0] == 0 < widths[0][1] else 0
        return ratios if len(ratios) == 1 and min(ratios) > least else set()
    sent, actual = widths[0]
    model_tabs = "\t" in "".join([*known, *map(indent_of, new)])
    units = [TAB] if model_tabs else [2, 3, 4, 8]
    scales = {Fraction(step, unit) for unit in units if sent * step == actual * unit > 0}
    if sent and (actual in (sent, 2 * sent) or (model_tabs and 2 * actual == sent)):
        scales.add(Fraction(actual, sent))  # The step near the match may be a docstring's.
    if tabs == model_tabs:
        return scales | {Fraction(1)}
    if unit := TAB if model_tabs else usual_step(new):
        return scales | {Fraction(step, unit)}
    return scales or {Fraction(step, 2), Fraction(step, 4)}


def _scaled(known: dict[str, str], scale: Fraction, tabs: bool, indent: str) -> str | None:
    if indent in known:
        return known[indent]
    depth = width(indent)
    level = min(known, key=lambda sent: (width(sent) > depth, abs(width(sent) - depth)))
    if scale == 1 and tabs == ("\t" in indent) and indent.startswith(level):
        return known[level] + indent[len(level) :]
    target = width(known[level]) + (depth - width(level)) * scale
    if target < 0 or target.denominator != 1:
        return None
    whole, rest = divmod(int(target), TAB)
    if tabs and rest and "\t" in indent and " " not in indent:
        return None  # Whole tabs do not become half of one.
    return "\t" * whole + " " * rest if tabs else " " * int(target)


def _between_equals(sent: str, run: Run, quote: QuotedLines) -> str | None:
    """The indent of the quoted lines in and beside this change, if they all agree."""
    near = [i for i in range(run.old.start - 1, run.old.stop + 1) if i in quote.pairs]
    levels = {(indent_of(quote.old[i]), indent_of(quote.pairs[i])) for i in near}
    if len(near) > 1 and len(levels) == 1 and min(levels)[0] == sent:
        return min(levels)[1]
    return None
