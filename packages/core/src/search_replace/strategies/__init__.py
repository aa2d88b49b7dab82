"""The ways to find a SEARCH text in a file, and the order in which they are tried.

A strategy's finder is a pure function of a `Query`. It yields every place that it finds, in order,
with the new text fitted to that place. It never chooses among them: `matching` does.
"""

from ..checks.damage import gutter
from ..types import Hunk
from . import applied, damaged, dotdotdot, exact, fragment, literal, skipped, whitespace
from .match import Strategy

_EXACT = Strategy("exact", exact.find, as_sent=True, same_lines=True)
_LITERAL = Strategy("literal", literal.find, as_sent=True, raw=True)
_WHITESPACE = Strategy("whitespace", whitespace.find, "matched_whitespace", same_lines=True)
_DOTS = Strategy("dots", dotdotdot.find, "matched_dots")
_DAMAGED = Strategy("damaged", damaged.find, "matched_damaged", line_hint=gutter.first_number)
_DAMAGED_STRING = _DAMAGED._replace(find=damaged.find_string, raw=True)
_APPLIED = Strategy("already applied", applied.find, needs_best_likeness=True)
_FRAGMENT = Strategy("fragment", fragment.find, "matched_fragment", needs_best_likeness=True)
_SKIPPED = Strategy(
    "skipped lines", skipped.find, "matched_skipping", skips_lines=True, needs_best_likeness=True
)

FOR_BLOCKS = (_EXACT, _WHITESPACE, _DOTS, _DAMAGED, _APPLIED, _FRAGMENT, _SKIPPED)
FOR_DIFFS = (_EXACT, _WHITESPACE, _DOTS, _DAMAGED, _APPLIED, _SKIPPED)
FOR_STRINGS = (_LITERAL, _WHITESPACE, _DOTS, _DAMAGED_STRING, _APPLIED, _SKIPPED)


def strategies_for(hunk: Hunk) -> tuple[Strategy, ...]:
    """Strictest first. A diff's lines are whole lines, so it has no strategy for part of one."""
    if hunk.match == "literal":
        return (_LITERAL._replace(find=literal.find_as_sent), *FOR_STRINGS[1:])
    if hunk.match != "lines":
        return FOR_STRINGS
    return FOR_DIFFS if hunk.in_order else FOR_BLOCKS
