"""Carry the change from SEARCH to REPLACE over to file lines that are not quite SEARCH.

Lines that the model left alone keep the file's bytes, and so do the lines that it never quoted.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile

from ...text.lines import LOOKALIKES, indent_of, join, lines_down, lines_up, nonblank_lines, split
from .candidates import Candidate, Confidence, QuotedLines, Style, as_sent, candidates
from .nesting import TAB, nesting_errors, usual_step

_SAMPLE_LINES = 20


def reindent(
    text: str, start: int, end: int, search: str, replace: str, quoted: Sequence[int] | None = None
) -> str | None:
    """What `text[start:end]` becomes, or None if the new lines' indentation is uncertain.

    `quoted` says which lines of that span the non-blank SEARCH lines are; by default, all.
    """
    found, old, new = split(text[start:end]), split(search), split(replace)
    if quoted is None:
        quoted = [index for index, line in enumerate(found) if line.strip()]
    places = _places(old, found, quoted)
    pairs = {i: found[place] for i, place in places.items() if old[i].strip()}
    quote = QuotedLines(old, _undamaged(new, old, pairs), pairs)
    if not quote.filled or all(sent == actual for sent, actual in quote.levels):
        return join(_weave(found, places, as_sent(quote)))
    above = nonblank_lines(text[lines_up(text, start, _SAMPLE_LINES) : start])
    below = nonblank_lines(text[end : lines_down(text, end, _SAMPLE_LINES)])
    sample = [*above, *pairs.values(), *below]
    style = Style(above, usual_step(sample) or TAB, "\t" in "".join(map(indent_of, sample)))
    results: dict[str, Confidence] = {}
    for candidate in candidates(quote, style):
        result = join(_weave(found, places, candidate))
        results[result] = min(candidate.confidence, results.get(result, candidate.confidence))

    def odd(span: str) -> int:
        return nesting_errors([*above, *nonblank_lines(span), *below[:1]], style.step)

    return _best(results, text[start:end], odd)


def _best(results: dict[str, Confidence], original: str, odd: Callable[[str], int]) -> str | None:
    """The result that nests best. If it had a rival, it must nest no worse than `original`."""
    if list(results.values()) in ([], [Confidence.PLAIN]):
        return min(results, default=None)
    lines = set(nonblank_lines(original))
    doubts = {r: (odd(r), results[r], len(lines.difference(nonblank_lines(r)))) for r in results}
    least = min(doubts.values())
    best, *tied = (result for result, doubt in doubts.items() if doubt == least)
    if tied or results[best] is Confidence.OBJECTION or least[0] > odd(original):
        return None
    return best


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
    """REPLACE without the curly quotes and trailing blanks that SEARCH shows to be accidents."""
    sent, actual = "".join(old), "".join(pairs.values())
    mangled = {plain for odd, plain in LOOKALIKES.items() if odd in sent and odd not in actual}
    table = {ord(o): p for o, p in LOOKALIKES.items() if p in mangled and o not in actual}
    invented = {_trailing(old[i]) for i, line in pairs.items() if not _trailing(line)}
    return [
        (line.rstrip(" \t") if _trailing(line) in invented else line).translate(table)
        for line in new
    ]


def _trailing(line: str) -> str:
    return line[len(line.rstrip(" \t")) :]


def _weave(found: list[str], places: dict[int, int], candidate: Candidate) -> list[str]:
    """The kept lines, the new lines, and between them the file's lines that SEARCH left out."""
    new, runs, _ = candidate
    out: list[str] = []
    taken = 0

    def left_out_before(i: int) -> list[str]:
        nonlocal taken
        lines, taken = found[taken : places.get(i, taken)], places.get(i, taken)
        return lines

    for run in runs:
        if len(run.old) == len(run.new):
            for i, j in zip(run.old, run.new, strict=True):
                out += left_out_before(i)
                if i in places:
                    out.append(found[taken] if run.same else new[j])
                    taken += 1
                elif not run.same:
                    out.append(new[j])
            continue
        lines = new[run.new.start : run.new.stop]
        gap = left_out_before(run.old.start)
        if not any(map(str.strip, gap)):
            gap = gap[_blank_edge(lines) :]
        if not run.old and gap and out and not _introduces(lines, out[-1], found[taken]):
            out += lines + gap
        else:
            out += gap + lines
        taken = max((places[i] + 1 for i in run.old if i in places), default=taken)
    return out + found[taken:]


def _blank_edge(lines: list[str]) -> int:
    """How many blank lines the new text brings along, which then stand in for the file's."""
    return max(len(list(takewhile(lambda x: not x.strip(), side))) for side in (lines, lines[::-1]))


def _introduces(lines: list[str], above: str, below: str) -> bool:
    """Whether lines put at an unquoted blank line belong with what follows it."""
    if lines[-1].lstrip().startswith(("@", "#[", "# ", "//", "/*", "*/")):
        return True
    return indent_of(lines[0]) == indent_of(below) != indent_of(above)
