"""Carry the change from SEARCH to REPLACE over to file lines that are not quite SEARCH.

Lines that the model left alone keep the file's bytes, and so do the lines that it never quoted.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from ...text.lexing import in_string_or_comment
from ...text.lines import LOOKALIKES, indent_of, join, lines_down, lines_up, nonblank_lines, split
from .candidates import (
    Candidate,
    Confidence,
    QuotedLines,
    Style,
    as_sent,
    candidates,
    plainly_shifted,
)
from .inline import with_file_characters
from .nesting import TAB, nesting_errors, usual_step, width

_SAMPLE_LINES = 20


class Reindented(NamedTuple):
    text: str | None
    """None if the new lines' indentation is uncertain."""
    guess: bool = False


def reindent(
    text: str, start: int, end: int, search: str, replace: str, quoted: Sequence[int] | None = None
) -> Reindented:
    """What `text[start:end]` becomes.

    `quoted` says which lines of that span the non-blank SEARCH lines are; by default, all.
    """
    found, old, new = split(text[start:end]), split(search), split(replace)
    if len(found) == len(old) == len(new) == 1 and new[0].strip():
        sent, actual = indent_of(old[0]), indent_of(found[0])
        if sent == indent_of(new[0]) and found[0] == actual + old[0].removeprefix(sent):
            return Reindented(f"{actual}{new[0].removeprefix(sent)}\n")  # The commonest slip.
    if quoted is None:
        quoted = [index for index, line in enumerate(found) if line.strip()]
    places = _places(old, found, quoted)
    pairs = {i: found[place] for i, place in places.items() if old[i].strip()}
    old, new = _undamaged(old, old, pairs), _undamaged(new, old, pairs)
    quote = QuotedLines(old, new, pairs)
    if not quote.filled or all(sent == actual for sent, actual in quote.levels):
        return Reindented(join(_weave(found, places, old, as_sent(quote))))
    if plain := plainly_shifted(quote):
        return Reindented(join(_weave(found, places, old, plain)), not _is_witnessed(quote))
    style = _style(text, start, end)
    results: dict[str, Confidence] = {}
    for candidate in candidates(quote, style):
        result = join(_weave(found, places, old, candidate))
        results[result] = min(candidate.confidence, results.get(result, candidate.confidence))
    is_level = len(set(map(indent_of, quote.filled))) == 1
    if len(results) > 1 and not is_level and in_string_or_comment(text, start, start):
        return Reindented(None)  # How code nests says nothing of prose.
    best = _best(results, text[start:end], nesting_errors_in(text, start, end))
    return Reindented(best, guess=len(results) > 1 or not _is_witnessed(quote))


def _is_witnessed(quote: QuotedLines) -> bool:
    """An even shift that several lines agree on is no guess, and nor is one line for one."""
    shifts = {width(actual) - width(sent) for sent, actual in quote.levels}
    one_for_one = [indent_of(line) for line in quote.filled] == [sent for sent, _ in quote.levels]
    # After a blank line, new code at the margin may have been meant for the margin.
    restarts = any(
        not above.strip() and line[:1].strip() and line not in quote.old
        for above, line in pairwise(quote.new)
    )
    return one_for_one or (len(shifts) == 1 and len(quote.levels) > 1 and not restarts)


def _style(text: str, start: int, end: int) -> Style:
    above = nonblank_lines(text[lines_up(text, start, _SAMPLE_LINES) : start])
    sample = above + nonblank_lines(text[start : lines_down(text, end, _SAMPLE_LINES)])
    return Style(above, usual_step(sample) or TAB, "\t" in "".join(map(indent_of, sample)))


def nesting_errors_in(text: str, start: int, end: int) -> Callable[[str], int]:
    """A count of the nesting errors that some lines have when they stand in this span."""
    style = cache(lambda: _style(text, start, end))
    above = text[lines_up(text, start, _SAMPLE_LINES) : start]
    below = text[end : lines_down(text, end, 1)]
    return cache(lambda lines: nesting_errors(split(above + lines + below), style().step))


def _best(
    results: dict[str, Confidence], original: str, errors: Callable[[str], int]
) -> str | None:
    """The one result that nests as well as `original` did. If two do, neither is certain."""
    if list(results.values()) in ([], [Confidence.PLAIN]):
        return min(results, default=None)
    best, *rivals = sorted(results, key=errors)
    allowed = errors(original)
    if errors(best) > allowed or results[best] is Confidence.OBJECTION:
        return None
    # A reading that takes REPLACE as it was sent survives any fault that the file had already.
    bars = {r: errors(best) if results[r] is Confidence.PLAIN else allowed for r in rivals}
    return None if any(errors(rival) <= bar for rival, bar in bars.items()) else best


def _places(old: list[str], found: list[str], quoted: Sequence[int]) -> dict[int, int]:
    """The file line for each SEARCH line. A blank line that the file lacks has none."""
    places = dict(zip((i for i, line in enumerate(old) if line.strip()), quoted, strict=True))
    first = min(places)
    for distance in range(1, min(first, places[first]) + 1):
        places[first - distance] = places[first] - distance
    for i in range(first + 1, len(old)):
        if i not in places and i - 1 in places:
            below = places[i - 1] + 1
            if below < len(found) and not found[below].strip():
                places[i] = below
    return places


def _undamaged(new: list[str], old: list[str], pairs: dict[int, str]) -> list[str]:
    """`new` without the curly quotes and trailing blanks that SEARCH shows to be accidents."""
    sent, actual = "".join(old), "".join(pairs.values())
    if sent.isascii() and not any(map(_trailing, old)):
        return new
    mangled = {plain for odd, plain in LOOKALIKES.items() if odd in sent and odd not in actual}
    table = {ord(o): p for o, p in LOOKALIKES.items() if p in mangled and o not in actual}
    invented = {_trailing(old[i]) for i, line in pairs.items() if not _trailing(line)}
    return [
        (line.rstrip(" \t") if _trailing(line) in invented else line).translate(table)
        for line in new
    ]


def _trailing(line: str) -> str:
    return line[len(line.rstrip(" \t")) :]


def _weave(
    found: list[str], places: dict[int, int], old: list[str], candidate: Candidate
) -> list[str]:
    """The kept lines, the new lines, and between them the file's lines that SEARCH left out."""
    new, runs, _ = candidate
    out: list[str] = []
    taken = 0

    def left_out_before(i: int) -> list[str]:
        nonlocal taken
        lines, taken = found[taken : places.get(i, taken)], places.get(i, taken)
        return lines

    filled = [j for j, line in enumerate(new) if line.strip()] or [0]
    added = {j for run in runs if not run.old for j in run.new}
    for run in runs:
        lines = new[run.new.start : run.new.stop]
        if not run.same:
            pairs = ((old[i].strip(), found[places[i]].strip()) for i in run.old if i in places)
            lines = with_file_characters(lines, {a: b for a, b in pairs if a != b})
        if len(run.old) == len(run.new):
            for i, j in zip(run.old, run.new, strict=True):
                out += left_out_before(i)
                if i in places:
                    out.append(found[taken] if run.same else lines[j - run.new.start])
                    taken += 1
                elif not run.same:
                    out.append(new[j])
                # A blank line at SEARCH's edge may be a slip, but one inside REPLACE is meant.
                # One after added lines is a diff's, and has lost its `+`.
                elif filled[0] < j < filled[-1] and (_at_edge(i, old) or j - 1 in added):
                    out.append(new[j])
                    added.add(j)
            continue
        gap = left_out_before(run.old.start)
        if not (run.old or "".join(gap).strip()) and bool(lines[0].strip()) != bool(
            lines[-1].strip()
        ):
            # The new lines bring a blank line for one side, and the file's is for the other.
            out += gap + lines if lines[0].strip() else lines + gap
            continue
        if not any(map(str.strip, gap)):
            gap = gap[_blank_edge(lines) :]
        follows_code = out and out[-1].strip()
        if not run.old and gap and follows_code and not _introduces(lines, out[-1], found[taken]):
            out += lines + gap
        else:
            out += gap + lines
        taken = max((places[i] + 1 for i in run.old if i in places), default=taken)
    return out + found[taken:]


def _at_edge(index: int, lines: list[str]) -> bool:
    return not (any(map(str.strip, lines[:index])) and any(map(str.strip, lines[index:])))


def _blank_edge(lines: list[str]) -> int:
    """How many blank lines the new text brings along, which then stand in for the file's."""
    return max(len(list(takewhile(lambda x: not x.strip(), side))) for side in (lines, lines[::-1]))


def _introduces(lines: list[str], above: str, below: str) -> bool:
    """Whether lines put at an unquoted blank line belong with what follows it."""
    if lines[-1].lstrip().startswith(("@", "#[", "# ", "//", "/*", "*/")):
        return True
    return indent_of(lines[0]) == indent_of(below) != indent_of(above)
