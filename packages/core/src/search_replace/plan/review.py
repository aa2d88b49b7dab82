"""Judge a file once all of a reply's edits are in it.

Only the final text is judged, because a file may be broken between two edits that belong together.
Parsing is slow, so a file is parsed only if an edit was a guess, showed a sign of damage, or the
caller asked for it.
"""

from typing import NamedTuple

from ..checks.structure import leaves_half_a_conflict
from ..checks.syntax import check_file, check_syntax, may_be_wrong
from ..errors import TargetError, UsageError
from ..matching.hunks import Doubt
from ..text.notebook import is_notebook
from ..types import Check
from .overlay import Content

_LARGEST_PARSED_UNASKED = 2**20
_HALF_A_CONFLICT = "It would keep some of a merge conflict's markers. Resolve the whole conflict."


class Review(NamedTuple):
    objection: str | None = None
    """Fails every edit to the file."""
    syntax_error: str | None = None
    """One that the edits added. It vetoes those that were in doubt."""


def review(path: str, content: Content, checks: tuple[Check, ...], *, parse: bool) -> Review:
    if not (content.is_edited or checks):
        return Review()
    try:
        before, after = content.document.original, content.document.text
    except TargetError:
        return Review()  # A binary file that was only moved.
    if leaves_half_a_conflict(content.document):
        return Review(_HALF_A_CONFLICT)
    if is_notebook(path):
        checks = (check_file, *checks)  # Nothing can open a broken one, not even to mend it.
    parse = parse and len(after.body) <= _LARGEST_PARSED_UNASKED and check_syntax not in checks
    if not (checks or parse):
        return Review()
    old, new = None if content.source is None else before.to_str(), after.to_str()
    objection = next(filter(None, (check(path, old, new) for check in checks)), None)
    if not isinstance(objection, str | None):
        raise UsageError(f"A check must return an objection or None, not {objection!r}.")
    return Review(objection, check_syntax(path, old, new) if parse else None)


def blamed_for_error(path: str, content: Content, doubts: dict[int, Doubt]) -> list[int]:
    """The doubted edits, unless the error stays when every sign of damage is undone.

    Tree-sitter rejects some valid code, and an honest `&amp;` nearby is not the cause of that.
    """
    text = mended = content.document.text.body
    for doubt in doubts.values():
        if doubt.mended == doubt.text or doubt.text not in mended or not may_be_wrong(path):
            return list(doubts)
        mended = mended.replace(doubt.text, doubt.mended)
    return list(doubts) if check_syntax(path, mended, text) else []
