"""Work out why a hunk did not fit, and which real lines would help its next try.

This is the only place that measures similarity, and what it finds is only ever shown.
"""

from collections import Counter
from itertools import compress, count, islice

from ..strategies import whitespace
from ..strategies.match import Match, line_occurrences
from ..text.document import Document
from ..text.lines import (
    align,
    chunks,
    has_word,
    line_end,
    line_start,
    lines_down,
    lines_up,
    nonblank_lines,
    normalized_lines,
    offset_of_line,
    split,
)
from ..types import Excerpt, Hunk
from .refusal import Refusal

_EXCERPT_CHARS = 1700
_PLACES_SHOWN = 3
_MOST_CONTEXT = 12
_VOTES_PER_LINE = 50
_SIMILAR_ENOUGH = 55
_LONGEST_COMPARED = 1000


def not_found(document: Document, hunk: Hunk) -> Refusal:
    if refusal := _changed_earlier(document, hunk):
        return refusal
    body = document.text.body
    standing = next(whitespace.spans(body, hunk.replace), None) if has_word(hunk.replace) else None
    only_deletes = set(normalized_lines(hunk.replace)) <= set(normalized_lines(hunk.search))
    applied = standing is not None and not (
        only_deletes and len(normalized_lines(hunk.replace)) < 2
    )
    fields: dict[str, object] = {}
    if span := closest(body, hunk.search) or standing:
        offset, difference = _first_difference(body, *span, hunk.search)
        excerpt = _excerpt(document, *span, around=offset)
        fields = {"excerpts": excerpt, "difference": difference}
        fields["lines"] = (document.old_line_number(span[0]),)
    if standing and applied:
        return Refusal("perhaps_applied", **fields | {"lines": _numbers(document, standing[0])})
    return Refusal("not_found", **fields)


def perhaps_applied(document: Document, standing: int, match: Match) -> Refusal:
    excerpts = _excerpt(document, match.start, match.end, context=1)
    return Refusal("perhaps_applied", lines=_numbers(document, standing), excerpts=excerpts)


def unclear_fit(document: Document, match: Match) -> Refusal:
    excerpts = _excerpt(document, match.start, match.end)
    return Refusal("unclear_fit", lines=_numbers(document, match.start), excerpts=excerpts)


def ambiguous(document: Document, matches: list[Match], more: bool) -> Refusal:
    shown = matches[:_PLACES_SHOWN]
    return Refusal(
        "ambiguous",
        lines=_numbers(document, *(match.start for match in matches)),
        excerpts=sum((_excerpt(document, m.start, m.end, context=1) for m in shown), ()),
        detail="There are more matches than these." if more else "",
    )


def _numbers(document: Document, *offsets: int) -> tuple[int, ...]:
    return tuple(map(document.old_line_number, offsets))


def _changed_earlier(document: Document, hunk: Hunk) -> Refusal | None:
    if not document.regions:
        return None
    original = document.original.body
    literal = original.find(hunk.search.strip())
    spans = list(islice(whitespace.spans(original, hunk.search), _PLACES_SHOWN))
    if literal >= 0 and not spans:
        spans = [(literal, literal + len(hunk.search.strip()))]
    for start, end in spans:
        touched = [r for r in document.regions if r.old_start < end and start < r.old_end]
        if touched:
            low = min(document.now_at(start), touched[0].start)
            high = max(document.now_at(end), touched[-1].end)
            return Refusal(
                "changed_earlier",
                earlier=touched[0].edit,
                lines=(original.count("\n", 0, start) + 1,),
                excerpts=_excerpt(document, low, high, context=int(low == high)),
            )
    return None


def closest(body: str, search: str) -> tuple[int, int] | None:
    """The lines of `body` that `search` was most likely meant to quote."""
    sent = [line.strip() for line in split(search)]
    vote = _vote(body, sent) or _most_similar_line(body, sent)
    offset = offset_of_line(body, vote[0] + 1) if vote else None
    if vote is None or offset is None:
        return None
    wanted = normalized_lines(search)
    above = sum(map(bool, sent[: vote[1]]))
    slack = 2 + len(wanted) // 4
    low, high = (
        lines_up(body, offset, above + slack),
        lines_down(body, offset, len(wanted) - above + slack),
    )
    found = normalized_lines(body[low:high])
    expected = len(normalized_lines(body[low:offset])) - above
    # A lone brace or a repeated line can align far from where it belongs.
    runs = [
        run
        for run in align(wanted, found)
        if run.same
        and (
            run.new.start - run.old.start == expected
            or any(has_word(wanted[i]) and found.count(wanted[i]) == 1 for i in run.old[:50])
        )
    ]
    first = runs[0].new.start - runs[0].old.start if runs else expected
    last = (runs[-1].new.stop - runs[-1].old.stop if runs else expected) + len(wanted)
    start = lines_up(body, lines_down(body, low, max(0, first) + 1), 1)
    return start, lines_down(body, start, last - max(0, first))


def _vote(body: str, sent: list[str]) -> tuple[int, int] | None:
    """Each file line that `sent` holds votes for where `sent` would start, rare lines the most.

    Returns one line that voted for the winner: its index in the file and in `sent`.
    """
    position = {line: i for i, line in reversed(list(enumerate(sent))) if has_word(line)}
    hits: dict[str, list[int]] = {line: [] for line in position}
    passed = 0
    for chunk in chunks(body):
        lines = list(map(str.strip, split(chunk)))
        for index in compress(count(), map(position.__contains__, lines)):
            if len(hits[lines[index]]) < _VOTES_PER_LINE:
                hits[lines[index]].append(passed + index)
        passed += len(lines)
    votes: Counter[int] = Counter()
    voter = {}
    for line, indexes in hits.items():
        for index in indexes:
            votes[index - position[line]] += 1 + _VOTES_PER_LINE // len(indexes)
            voter[index - position[line]] = index, position[line]
    return voter[votes.most_common(1)[0][0]] if votes else None


def _most_similar_line(body: str, sent: list[str]) -> tuple[int, int] | None:
    from rapidfuzz import fuzz, process

    if not any(sent):
        return None
    longest = max(sent, key=len)
    if (inside := body.find(longest)) >= 0:
        return body.count("\n", 0, inside), sent.index(longest)
    best, score, passed = None, float(_SIMILAR_ENOUGH), 0
    for chunk in chunks(body):
        lines = [line.strip()[:_LONGEST_COMPARED] for line in split(chunk)]
        found = process.extractOne(
            longest[:_LONGEST_COMPARED], lines, scorer=fuzz.ratio, score_cutoff=score
        )
        if found and found[1] > score:
            best, score = (passed + found[2], sent.index(longest)), found[1]
        passed += len(lines)
    return best


def _first_difference(
    body: str, start: int, end: int, search: str
) -> tuple[int, tuple[str, str] | None]:
    sent, actual = nonblank_lines(search), nonblank_lines(body[start:end])
    for index, pair in enumerate(
        zip(normalized_lines(search), normalized_lines(body[start:end]), strict=False)
    ):
        if pair[0] != pair[1]:
            return lines_down(body, start, index), (sent[index].strip(), actual[index].strip())
    return start, (sent[len(actual)].strip(), "") if len(sent) > len(actual) else None


def _excerpt(
    document: Document, start: int, end: int, *, around: int | None = None, context: int = 0
) -> tuple[Excerpt, ...]:
    """Whole lines to copy: widened until they stand only once, and cut to a readable length."""
    body = document.text.body
    start, end = line_start(body, start), line_end(body, end - 1) if end else 0
    start, end = lines_up(body, start, context), lines_down(body, end, context)
    if end - start > _EXCERPT_CHARS:
        focus = start if around is None else around
        earliest = max(start, min(focus - _EXCERPT_CHARS // 2, end - _EXCERPT_CHARS))
        start = min(focus, line_end(body, earliest - 1)) if earliest else 0
        end = line_start(body, min(end, start + _EXCERPT_CHARS))
    if start >= end:
        return ()
    for _ in range(_MOST_CONTEXT):
        wider = lines_up(body, start, 1), lines_down(body, end, 1)
        unique = len(list(islice(line_occurrences(body, body[start:end]), 2))) == 1
        if unique or wider[1] - wider[0] > _EXCERPT_CHARS:
            break
        start, end = wider
    return (Excerpt(document.old_line_number(start), body[start:end]),)
