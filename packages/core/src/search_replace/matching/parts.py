"""Find the whole lines that an edit points at: a symbol, a quote, or a range between two quotes."""

from itertools import islice
from typing import NamedTuple

from ..strategies import whitespace
from ..strategies.match import Match, occurrences
from ..symbols import Symbol, SymbolError, find_symbol
from ..text.document import Document
from ..text.lines import line_end, line_start
from ..types import Hunk, PartEdit
from . import diagnose
from .refusal import Refusal

_MOST_REPORTED = 10


class Part(NamedTuple):
    start: int
    end: int


def scope_of(document: Document, path: str, symbol: str) -> Part:
    """Where to look for a quote: in the symbol, or else in the whole text."""
    if not symbol:
        return Part(0, len(document.text.body))
    found = _symbol(document, path, symbol)
    return Part(found.start, found.end)


def part_of(document: Document, edit: PartEdit) -> Part:
    body = document.text.body
    if not edit.search:
        if not edit.symbol:
            return Part(line_end(body, 0) if body.startswith("#!") else 0, len(body))
        found = _symbol(document, edit.path, edit.symbol)
        if not found.has_own_lines:
            raise Refusal("symbol_shares_line", found.name)
        return Part(found.start, found.end)
    scope = scope_of(document, edit.path, edit.symbol)
    places = _quoted(body, edit.search, scope)
    if not places:
        raise diagnose.not_found(document, Hunk(edit.path, edit.search, "", symbol=edit.symbol))
    if len(places) > 1:
        raise diagnose.ambiguous(document, [Match(*place, None) for place in places])
    [first] = places
    last = _through(document, edit.through, first, scope) if edit.through else first
    return Part(line_start(body, first.start), line_end(body, last.end - 1))


def _through(document: Document, quote: str, first: Part, scope: Part) -> Part:
    found = _quoted(document.text.body, quote, Part(first.end, scope.end))
    if not found:
        raise Refusal("through_missing")
    if len(found) > 1:
        lines = ", ".join(str(document.old_line_number(each.start)) for each in found)
        raise Refusal("through_ambiguous", f"lines {lines}")
    return found[0]


def _quoted(body: str, quote: str, within: Part) -> list[Part]:
    """The places of a string as sent, or failing those, of its lines with other whitespace."""
    text = body[within.start : within.end]
    # A leading line break that ends the line above only says that the quote starts a line.
    leads = quote.startswith("\n") and bool(quote.strip("\n"))
    literal = (
        (at + (leads and at != line_start(text, at)), at + len(quote))
        for at in occurrences(text, quote)
    )
    found = list(islice(literal, _MOST_REPORTED))
    found = found or list(islice(whitespace.spans(text, quote), _MOST_REPORTED))
    return [Part(within.start + start, within.start + end) for start, end in found]


def _symbol(document: Document, path: str, name: str) -> Symbol:
    try:
        return find_symbol(path, document.text.body, name, document.old_line_number)
    except SymbolError as error:
        raise Refusal(error.rule, *error.values) from None
