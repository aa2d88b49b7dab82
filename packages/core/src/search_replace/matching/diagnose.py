"""Work out why a hunk did not fit, and which real lines would help its next try."""

import re
from itertools import islice

from ..strategies import whitespace
from ..strategies.match import Match, line_occurrences
from ..text.document import Document
from ..text.lines import (
    align,
    common_length,
    has_word,
    line_end,
    line_start,
    lines_down,
    lines_up,
    nonblank_lines,
    normalized_lines,
    terminated,
)
from ..types import Excerpt, Hunk
from .closest import closest
from .refusal import Findings, Refusal

_EXCERPT_CHARS = 1700
_PLACES_SHOWN = 3
_MOST_CONTEXT = 12
_MOST_DIFFERENCES = 8
_AROUND = 150


def not_found(document: Document, hunk: Hunk) -> Refusal:
    if refusal := _changed_earlier(document, hunk):
        return refusal
    body, search = document.text.body, terminated(hunk.search)
    standing = next(whitespace.spans(body, hunk.replace), None) if has_word(hunk.replace) else None
    kept = normalized_lines(hunk.replace)
    only_deletes = set(kept) <= set(normalized_lines(search))
    findings = Findings()
    if span := closest(body, search) or standing:
        findings = _compared(document, *span, search)
    if _is_too_long_to_show(body, span) and (excerpts := _inside_long_line(document, hunk.search)):
        findings = {"excerpts": excerpts, "lines": (excerpts[0].line,)}
    if standing and not (only_deletes and len(kept) < 2):
        findings["lines"] = _numbers(document, standing[0])
        return Refusal("new_lines_present", **findings)
    if hunk.anchors and any(whitespace.spans(body, search)):
        return Refusal("outside_anchor", hunk.anchors[-1].strip()[:120], **findings)
    if hunk.symbol:
        return Refusal("no_match_in_symbol", hunk.symbol[:120], **findings)
    if document.text.codec.is_unknown:
        return Refusal("not_utf8", **findings)
    skips = "..." in normalized_lines(search) and "..." not in kept
    return Refusal("dots_in_search" if skips else "no_match", **findings)


def outside_anchor(document: Document, anchor: str, start: int) -> Refusal:
    excerpts = _excerpt(document, start, lines_down(document.text.body, start, _MOST_CONTEXT))
    return Refusal("outside_anchor", anchor.strip()[:120], excerpts=excerpts)


def _is_too_long_to_show(body: str, span: tuple[int, int] | None) -> bool:
    return span is None or line_end(body, span[0]) - span[0] > _EXCERPT_CHARS


def _inside_long_line(document: Document, search: str) -> tuple[Excerpt, ...]:
    """In a minified file lines are no help, so show the text around the rarest word."""
    body = document.text.body
    words = dict.fromkeys(re.findall(r"\w+", search[:_EXCERPT_CHARS]))
    found = [(body.count(word), -len(word), word) for word in list(words)[:20] if word in body]
    if not found:
        return ()
    at = body.find(min(found)[2])
    is_long = line_end(body, at) - line_start(body, at) > _EXCERPT_CHARS
    return _part_of_line(document, at, at + min(len(search), _EXCERPT_CHARS)) if is_long else ()


def _part_of_line(document: Document, start: int, end: int) -> tuple[Excerpt, ...]:
    body = document.text.body
    low = max(line_start(body, start), start - _AROUND)
    high = min(line_end(body, start), end + _AROUND, low + _EXCERPT_CHARS)
    return (Excerpt(document.old_line_number(start), terminated(body[low:high])),)


def perhaps_applied(document: Document, standing: int, match: Match) -> Refusal:
    excerpts = _excerpt(document, match.start, match.end, context=1)
    return Refusal("new_lines_present", lines=_numbers(document, standing), excerpts=excerpts)


def unclear_fit(document: Document, match: Match) -> Refusal:
    excerpts = _excerpt(document, match.start, match.end)
    return Refusal("unclear_form", lines=_numbers(document, match.start), excerpts=excerpts)


def ambiguous(document: Document, matches: list[Match], rule: str = "several_matches") -> Refusal:
    shown = matches[:_PLACES_SHOWN]
    return Refusal(
        rule,
        lines=tuple(dict.fromkeys(_numbers(document, *(match.start for match in matches)))),
        excerpts=sum((_excerpt(document, m.start, m.end, context=1) for m in shown), ()),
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
                "changed_by_earlier_edit",
                earlier=touched[0].edit,
                lines=(original.count("\n", 0, start) + 1,),
                excerpts=_excerpt(document, low, high, context=int(low == high)),
            )
    return None


def _compared(document: Document, start: int, end: int, search: str) -> Findings:
    """The closest lines, the first one that differs, and any others that there is no space for."""
    body = document.text.body
    sent, actual = nonblank_lines(search), nonblank_lines(body[start:end])
    runs = align(normalized_lines(search), normalized_lines(body[start:end]))
    changes = [run for run in runs if not run.same]
    if not changes:
        return {"lines": _numbers(document, start), "excerpts": _excerpt(document, start, end)}
    first = changes[0]
    pair = (sent[first.old.start :][:1] or [""])[0], (actual[first.new.start :][:1] or [""])[0]
    offset = lines_down(body, start, first.new.start)
    if len(pair[1]) > _EXCERPT_CHARS:
        column = line_start(body, lines_down(body, offset, 1) - 1) + common_length(*pair)
        excerpts = _part_of_line(document, column, column)
    else:
        excerpts = _excerpt(document, start, end, around=offset)
    shown = "".join(excerpt.text for excerpt in excerpts)
    for run in changes[1:_MOST_DIFFERENCES]:
        lines = run.new or range(max(0, run.new.start - 1), min(len(actual), run.new.start + 1))
        if any(actual[index] not in shown for index in lines):
            low = lines_down(body, start, lines.start)
            excerpts += _excerpt(document, low, lines_down(body, low, len(lines)))
    difference = (pair[0].strip(), pair[1].strip()) if pair[0] else None
    return {"lines": _numbers(document, start), "excerpts": excerpts, "difference": difference}


def _excerpt(
    document: Document, start: int, end: int, *, around: int | None = None, context: int = 0
) -> tuple[Excerpt, ...]:
    """Whole lines to copy: widened until they stand only once, and cut to a readable length."""
    body = document.text.body
    if line_end(body, start) - line_start(body, start) > _EXCERPT_CHARS:
        return _part_of_line(document, start, end)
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
