"""The one route of every edit to a file's lines: find its place, judge its new text, and splice.

`place` changes nothing. It gives what the edit would do, or raises a `Refusal`.
"""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..checks import losses, placeholders
from ..checks.damage import worst_damage
from ..checks.damage.evidence import Evidence, NewText
from ..checks.structure import defined_again
from ..log import debug
from ..strategies.match import Match
from ..text.document import Document, Splice, crlf_flags
from ..text.lexing import is_prose
from ..text.lines import line_end, line_start, terminated
from ..types import Hunk, PartEdit
from ..words import Fact, say
from . import actions, diagnose, dividers, everywhere, fit, guards
from .insertion import insertion
from .locate import Copies, locate
from .parts import part_of
from .refusal import Refusal

_BOM = "\ufeff"
_DATA_FILES = (".json", ".toml", ".yaml", ".yml")
_FENCE = r"(?m)^[ \t]*```+"
_ALONE = Copies()
_TEXTS_OF_A_PART = ("search", "through", "replace", "insert_before", "insert_after")


class Doubt(NamedTuple):
    """Why an edit needs a syntax check. If the file no longer parses, `rule` refuses the edit."""

    rule: str
    values: tuple[str, ...] = ()
    text: str = ""
    mended: str = ""
    """The new text that shows a sign of damage, and the same without that damage."""


class Placed(NamedTuple):
    spans: Sequence[tuple[int, int]]
    """What the edit matches, or points at."""
    splice: Splice | None
    """None if the edit is skipped."""
    note: Fact | None = None
    doubt: Doubt | None = None
    final_newline: bool | None = None
    crlf: bytes | None = None
    bom: bytes | None = None
    """These three are None unless the edit dictates them."""


def place(
    document: Document,
    edit: Hunk | PartEdit,
    number: int,
    copies: Copies = _ALONE,
    *,
    take_first: bool = False,
    from_git: bool = False,
) -> Placed | None:
    """None means that a hunk's quote is not there. `from_git`: git made it from these bytes."""
    if isinstance(edit, PartEdit):
        return _at_part(document, _with_lf(edit), number)
    if from_git and (placed := _verbatim(document, edit, number)):
        return placed
    hunk = prepared(document, edit)
    if hunk.search == hunk.replace and _differ_invisibly(edit):
        raise Refusal("only_line_endings")
    matches, note = _matches(document, hunk, number, copies, take_first)
    if not matches:
        return None
    if document.text.codec.is_unknown and any(_may_split_a_letter(document, m) for m in matches):
        raise Refusal("second_byte")
    spans, pending = [m[:2] for m in matches], [m for m in matches if not m.done]
    if done := next((match for match in matches if match.done), None):
        guards.refuse_doubtful_skip(document, hunk, done)
    if not pending:
        return Placed(spans, None, say("already_applied", document.old_line_number(spans[0][0])))
    body, (start, end, new) = document.text.body, _spliced(document, pending)
    if hunk.in_order and document.is_undone_by(start, end, terminated(new)):
        raise Refusal("undoes_earlier_hunk")
    # Every place gets the same new text, so the first stands for all.
    low, high, sample = _spliced(document, pending[:1])
    doubt = vet(document, hunk.path, body[low:high], sample, low)
    if any(match.guess for match in pending):
        doubt = Doubt(doubt.rule, doubt.values) if doubt else Doubt("loose_match_breaks_syntax")
    final_newline = (new == terminated(new) and hunk.final_newline) if end == len(body) else None
    return Placed(spans, Splice(start, end, terminated(new), number), note, doubt, final_newline)


def carry_out(document: Document, placed: Placed) -> None:
    if placed.splice is None:
        return
    if placed.bom is not None:
        document.text = document.text._replace(codec=document.text.codec._replace(bom=placed.bom))
    document.splice(*placed.splice, placed.crlf)
    if placed.final_newline is not None:
        document.end_with_newline(placed.final_newline, placed.splice.edit)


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


def vet(document: Document, path: str, old: str, new: str, at: int = 0) -> Doubt | None:
    """Refuse new text that cannot be meant. Returns the sign of damage in any that may be."""
    evidence, damage = worst_damage(NewText(path, document.text.body, old, new))
    if damage and evidence is Evidence.PROOF:
        raise Refusal("damaged_text", damage.name)
    # A line break stands for what an insertion replaces. A new file can hold no placeholder.
    body = document.text.body
    in_sample = is_prose(path) and len(re.findall(_FENCE, body[:at])) % 2 == 1
    if placeholder := placeholders.find(path, old or body[-1:], new, in_sample=in_sample):
        raise Refusal("placeholder", placeholder)
    if not new.isascii():
        document.text.codec.encode(new)
    return damage and Doubt("damage_breaks_syntax", (damage.name,), new, damage.undone_by_line(new))


def _matches(
    document: Document, hunk: Hunk, number: int, copies: Copies, take_first: bool
) -> tuple[list[Match], Fact | None]:
    if not hunk.search:
        return [insertion(document, hunk)], None
    if hunk.match == "all":
        found = everywhere.occurrences(document, hunk)
        everywhere.refuse_mixed(hunk, {hunk.path: found})
        matches = everywhere.chosen(hunk, found)
        return matches, everywhere.account(hunk, found, [m for m in matches if not m.done])
    located = locate(document, hunk, copies, take_first=take_first)
    if located is None:
        return [], None
    strategy, match, took_first = located
    debug("%s: edit %d is found by the %s strategy", hunk.path, number, strategy.name)
    note = "took_first" if took_first else strategy.note
    return [match], say(note, document.old_line_number(match.start), match.damage) if note else None


def _at_part(document: Document, edit: PartEdit, number: int) -> Placed:
    """Only the text that the model has typed is judged. The part's own lines are the file's."""
    body, part = document.text.body, part_of(document, edit)
    old, new = body[part.start : part.end], terminated(edit.replace)
    start, end, lines, *_ = actions.rewritten(document, edit, part)
    if lines == body[start:end]:
        return Placed([part], None, say("changes_nothing"))
    is_symbol = bool(edit.symbol) and not edit.search
    if is_symbol and not edit.indent:
        fit.refuse_other_margin(body, edit, part)
    dropped = ""
    if is_symbol and new:
        had = fit.symbols_in(edit.path, body, part)
        if not edit.rewrite:
            fit.refuse_bare_content(body, edit, part, had)
        dropped = fit.dropped(body, edit, part, had)
    if not (edit.symbol or edit.search) and (
        name := defined_again(edit.path, body, edit.insert_after)
    ):
        raise Refusal("appends_second_definition", name)
    typed = ((old, new), ("", terminated(edit.insert_before)), ("", terminated(edit.insert_after)))
    doubts = [vet(document, edit.path, *sides, part.start) for sides in typed if sides[1]]
    if new and not edit.rewrite and (loss := losses.lines_under_a_remark(edit.path, old, new)):
        raise Refusal(*loss)
    if is_symbol and new and edit.path.endswith(_DATA_FILES):  # A bare value can look like a key.
        doubts.append(Doubt("part_breaks_syntax"))
    # New lines beside a part rest on nothing that it says.
    spans = [] if not (new or edit.delete or edit.indent or edit.move_to) else [part]
    splice = Splice(start, end, lines or "", number)
    note = actions.account(document, edit, part, dropped)
    return Placed(spans, splice, note, next(filter(None, doubts), None))


def _may_split_a_letter(document: Document, match: Match) -> bool:
    """In Shift JIS, GBK and Big5, the second byte of a letter can look like ASCII."""
    edge = document.text.body[max(0, match.start - 1) : match.start + 1]
    return re.fullmatch("[\udc80-\udcff][@-~]", edge) is not None


def _with_lf(edit: PartEdit) -> PartEdit:
    texts = {name: getattr(edit, name) for name in _TEXTS_OF_A_PART}
    return replace(edit, **{name: text.replace("\r\n", "\n") for name, text in texts.items()})


def _differ_invisibly(hunk: Hunk) -> bool:
    return any(hunk.search.count(mark) != hunk.replace.count(mark) for mark in "\r\ufeff")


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


def _verbatim(document: Document, hunk: Hunk, number: int) -> Placed | None:
    """What a hunk would do that git computed from these very bytes. It is taken as it is."""
    normal = prepared(document, hunk)
    start = document.old_line_now_at(hunk.line or 1)
    text = document.text
    search = normal.search if text.body else ""  # To git, a lone BOM is a line.
    if start is None or not text.body.startswith(search, start):
        return None
    end, new, bom = start + len(search), normal.replace, None
    text.codec.encode(new)
    if start == 0 and text.codec.name == "utf-8" and (hunk.search or not text.body):
        bom = codecs.BOM_UTF8 if hunk.replace.startswith(_BOM) else b""
        new = hunk.replace.replace("\r\n", "\n").removeprefix(_BOM)
    return Placed(
        [(start, end)],
        Splice(start, end, new, number),
        final_newline=hunk.final_newline if end == len(text.body) else None,
        crlf=crlf_flags(hunk.replace),
        bom=bom,
    )
