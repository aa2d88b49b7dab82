"""The ways to find a SEARCH text in a file, strictest first.

A strategy is a pure function of (text, search, replace). It yields every place that it finds, in
order, with the replacement fitted to that place. It never chooses among them: `plan` does.
"""

from . import applied, dotdotdot, exact, fragment, gutter, skipped, whitespace
from .match import Strategy

_WHOLE_LINES: dict[str, Strategy] = {
    "exact": exact.find,
    "whitespace": whitespace.find,
    "dotdotdot": dotdotdot.find,
    "gutter": gutter.find,
    "already applied": applied.find,
}

LADDERS: dict[str, dict[str, Strategy]] = {
    "lines": {**_WHOLE_LINES, "fragment": fragment.find_in_block, "skipped lines": skipped.find},
    "text": {**_WHOLE_LINES, "fragment": fragment.find_in_string, "skipped lines": skipped.find},
    "literal": {"exact": fragment.find_substring},
    "all": {"exact": fragment.find_tokens},
}
"""The rungs for each kind of `Hunk.match`."""
