"""The ways to find a SEARCH text in a file, and the order in which they are tried.

A strategy's finder is a pure function of a `Query`. It yields every place that it finds, in order,
with the new text fitted to that place. It never chooses among them: `matching` does.
"""

from ..checks.damage import gutter
from . import applied, damaged, dotdotdot, exact, fragment, literal, skipped, whitespace
from .match import Strategy

_EXACT = Strategy("exact", exact.find, as_sent=True, same_lines=True)
_LITERAL = Strategy("literal", literal.find, as_sent=True, raw=True)
_WHITESPACE = Strategy(
    "whitespace",
    whitespace.find,
    "matched with differences in whitespace or typography",
    same_lines=True,
)
_DOTS = Strategy("dots", dotdotdot.find, "matched, keeping the lines that `...` stands for,")
_DAMAGED = Strategy("damaged", damaged.find, line_hint=gutter.first_number)
_DAMAGED_STRING = _DAMAGED._replace(find=damaged.find_string, raw=True)
_APPLIED = Strategy("already applied", applied.find, needs_best_likeness=True)
_FRAGMENT = Strategy("fragment", fragment.find, "matched part of a line", needs_best_likeness=True)
_SKIPPED = Strategy(
    "skipped lines",
    skipped.find,
    "matched, keeping the lines that it skips,",
    skips_lines=True,
    needs_best_likeness=True,
)
_LOOSE = (_WHITESPACE, _DOTS, _DAMAGED, _APPLIED, _FRAGMENT, _SKIPPED)
_LOOSE_FOR_STRINGS = (_WHITESPACE, _DOTS, _DAMAGED_STRING, _APPLIED, _SKIPPED)

LADDERS: dict[str, tuple[Strategy, ...]] = {
    "lines": (_EXACT, *_LOOSE),
    "text": (_LITERAL, *_LOOSE_FOR_STRINGS),
    "literal": (_LITERAL._replace(find=literal.find_as_sent), *_LOOSE_FOR_STRINGS),
    "all": (_LITERAL._replace(find=literal.find_everywhere),),
}
"""The strategies for each kind of `Hunk.match`, strictest first."""
