"""Judge one hunk on one document, which changes nothing, and then carry out that verdict."""

import codecs
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ..checks import placeholders
from ..checks.damage import worst_damage
from ..checks.damage.evidence import Evidence, NewText
from ..log import debug
from ..strategies import LADDERS
from ..strategies.match import Match, occurrences
from ..text.document import Document, Splice, crlf_flags
from ..text.lines import line_end, line_start, terminated
from ..types import Hunk
from . import diagnose, dividers, vetoes
from .insertion import insertion
from .locate import Located, locate
from .refusal import Refusal

_BOM = "\ufeff"
_MOST_LEFT_NAMED = 10
_UNDOES_A_HUNK = "It would only undo an earlier hunk. Each hunk quotes the file as it is now."


class Doubt(NamedTuple):
    """Why the file's grammar should have its say."""

    reason: str
    text: str = ""
    mended: str = ""
    """The new text that shows a sign of damage, and the same without that damage."""


_GUESS = Doubt("It does not quote whole lines exactly, with their indentation.")


class Verdict(NamedTuple):
    span: tuple[int, int]
    """What the hunk matches."""
    splice: Splice | None
    """None if the hunk is skipped."""
    note: str | None = None
    places: int = 1
    doubt: Doubt | None = None
    plain: bool = False
    """It has one place, whose lines are SEARCH's own. Nothing far from there has a say."""
    exact: bool = False
    enclosed: bool = False
    """It is inside its anchor's block, which ends before the document does."""
    line: int | None = None
    """Where it applies, if the hunk has a number to compare that with."""
    verbatim: bool = False
    final_newline: bool | None = None
    crlf: bytes | None = None
    bom: bytes | None = None
    """These three are None unless the hunk dictates them."""


def prepared(document: Document, hunk: Hunk) -> Hunk:
    """`hunk` in the terms of the document's body: LF endings, no BOM, a settled divider."""
    sides = [side.replace("\r\n", "\n") for side in (hunk.search, hunk.replace)]
    if document.text.codec.bom or sides[0].startswith(_BOM):
        sides = [side.removeprefix(_BOM) for side in sides]
    if hunk.match == "lines" or not hunk.search:
        sides = [terminated(side) for side in sides]
    if sides != [hunk.search, hunk.replace]:
        hunk = replace(hunk, search=sides[0], replace=sides[1])
    return dividers.settle(document.text.body, hunk, hunk.divider) if hunk.divider else hunk


def judge(
    document: Document, hunk: Hunk, number: int, *, copies: int, take_first: bool
) -> Verdict | None:
    """What a prepared hunk would do. None means that its SEARCH is not there."""
    if hunk.search:
        located = locate(document, hunk, copies=copies, take_first=take_first)
    else:
        located = Located(LADDERS["lines"][0], [insertion(document, hunk)], is_local=True)
    if located is None:
        return None
    body, strategy = document.text.body, located.strategy
    debug("%s: edit %d is found by the %s strategy", hunk.path, number, strategy.name)
    plain = located.is_local and (strategy.as_sent or strategy.same_lines)
    span = located.matches[0].start, located.matches[-1].end
    places = len(located.matches)
    pending = [match for match in located.matches if not match.done]
    if len(pending) < places:
        vetoes.refuse_doubtful_skip(document, hunk, next(m for m in located.matches if m.done))
    if not pending:
        note = f"was skipped: it is already applied at line {document.old_line_number(span[0])}"
        return Verdict(span, None, note, places, plain=plain, exact=strategy.as_sent)
    start, end, new = _spliced(document, pending)
    if hunk.in_order and document.is_undone_by(start, end, terminated(new)):
        raise Refusal("unclear_fit", detail=_UNDOES_A_HUNK)
    # Every place gets the same new text, so the first stands for all.
    low, high, sample = (start, end, new) if places == 1 else _spliced(document, pending[:1])
    doubt = vet(document, hunk.path, body[low:high], sample)
    plain = plain and doubt is None  # The rest of the file is evidence for a damage, too.
    if any(match.guess for match in pending):
        doubt = Doubt(doubt.reason) if doubt else _GUESS
    lines = terminated(new)
    return Verdict(
        span,
        Splice(start, end, lines, number),
        _note(document, hunk, located, pending),
        places,
        doubt,
        plain=plain,
        exact=strategy.as_sent,
        enclosed=located.is_enclosed,
        line=document.old_line_number(span[0]) if hunk.line else None,
        final_newline=(new == lines and hunk.final_newline) if end == len(body) else None,
    )


def carry_out(document: Document, verdict: Verdict) -> None:
    """Change the document that was judged."""
    if verdict.splice is None:
        return
    if verdict.bom is not None:
        document.text = document.text._replace(codec=document.text.codec._replace(bom=verdict.bom))
    document.splice(*verdict.splice, verdict.crlf)
    if verdict.final_newline is not None:
        document.end_with_newline(verdict.final_newline, verdict.splice.edit)


def _spliced(document: Document, matches: list[Match]) -> tuple[int, int, str]:
    """The whole lines that hold the matches, and what they become."""
    body = document.text.body
    start, end = line_start(body, matches[0].start), matches[-1].end
    pieces, offset = [], start
    for match in matches:
        if match.replacement is None:
            raise diagnose.unclear_fit(document, match)
        pieces += [body[offset : match.start], match.replacement]
        offset = match.end
    new = "".join(pieces)
    if end != line_start(body, end) or new != terminated(new):
        end = line_end(body, end)
    return start, end, new + body[offset:end]


def vet(document: Document, path: str, old: str, new: str) -> Doubt | None:
    """Refuse new text that cannot be meant. Returns the sign of damage in any that may be."""
    evidence, damage = worst_damage(NewText(path, document.text.body, old, new))
    if damage and evidence is Evidence.PLAIN:
        raise Refusal("unclear_fit", detail=damage.objection)
    # A line break stands for what an insertion replaces. A new file can hold no placeholder.
    if placeholder := placeholders.find(path, old or document.text.body[-1:], new):
        raise Refusal("placeholder", detail=placeholder)
    if not new.isascii():
        document.text.codec.encode(new)
    return damage and Doubt(damage.objection, new, damage.undone_by_line(new))


def verbatim(document: Document, hunk: Hunk, number: int) -> Verdict | None:
    """What a hunk would do that git computed from these very bytes. It is taken as it is."""
    plain = prepared(document, hunk)
    start = document.old_line_now_at(hunk.line or 1)
    text = document.text
    search = plain.search if text.body else ""  # To git, a lone BOM is a line.
    if start is None or not text.body.startswith(search, start):
        return None
    end, new, bom = start + len(search), plain.replace, None
    text.codec.encode(new)
    if (
        start == document.lines_above == 0
        and text.codec.name == "utf-8"
        and (hunk.search or not text.body)
    ):
        bom = codecs.BOM_UTF8 if hunk.replace.startswith(_BOM) else b""
        new = hunk.replace.replace("\r\n", "\n").removeprefix(_BOM)
    return Verdict(
        (start, end),
        Splice(start, end, new, number),
        plain=True,
        exact=True,
        verbatim=True,
        final_newline=hunk.final_newline if end == len(text.body) else None,
        crlf=crlf_flags(hunk.replace),
        bom=bom,
    )


def _note(document: Document, hunk: Hunk, located: Located, applied: list[Match]) -> str | None:
    if hunk.match == "all":
        count = len(applied)
        return f"replaced {count} occurrence{'s' * (count != 1)}{_left(document, hunk, applied)}"
    remarks = list(filter(None, [applied[0].note or located.strategy.note]))
    if located.chosen_first or len(located.matches) > 1:
        remarks = [remark.removesuffix(",") for remark in remarks]
    remarks += ["took the first of several matches"] if located.chosen_first else []
    if len(located.matches) > 1:
        remarks.append(f"and its copies went to the {len(located.matches)} matches, the first")
    if not remarks:
        return None
    return f"{', '.join(remarks)} at line {document.old_line_number(located.matches[0].start)}"


def _left(document: Document, hunk: Hunk, applied: list[Match]) -> str:
    body = document.text.body
    if body.count(hunk.search) == len(applied):
        return ""
    replaced = {match.start for match in applied}
    left = (at for at in occurrences(body, hunk.search) if at not in replaced)
    offsets = list(islice(left, _MOST_LEFT_NAMED + 1))
    lines = dict.fromkeys(map(document.old_line_number, offsets[:_MOST_LEFT_NAMED]))
    more = " and more" * (len(offsets) > _MOST_LEFT_NAMED)
    return (
        ", and left those that are part of a longer word or of the new text, "
        f"at line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}{more}"
    )
