"""Two edits to one file that are each sound alone, and together write what neither means."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..matching.refusal import Refusal
from ..text.lines import has_word
from ..types import Hunk

_MOST_COMPARED = 50
# A function, or a value on one line that does not build on itself.
_DEFINES = re.compile(
    r"\s*+(?:(?:[a-z]+ ){0,4}(?:def|function|func|fn) \w+\("
    r"""|(?:\w+ )?["']?([\w.-]++)["']? ?[=:] (?!.*\1)(?=.*+\s*+\Z))"""
)


class _Pair(NamedTuple):
    hunk: Hunk
    other: Hunk
    other_is_earlier: bool
    before: Callable[[], str]
    """The file as it was."""


def refuse_clash(hunk: Hunk, hunks: Sequence[Hunk], before: Callable[[], str]) -> None:
    """`hunks` are all of the reply's for this file, in order."""
    old, is_earlier = hunk.search.strip(), True
    for other in hunks if old and len(hunks) <= _MOST_COMPARED else ():
        is_earlier = is_earlier and other is not hunk
        if other is not hunk and old in other.replace:
            for clashes, detail in _CLASHES:
                if clashes(_Pair(hunk, other, is_earlier, before)):
                    raise Refusal("unclear_fit", detail=detail)


def _is_extraction_sent_again(pair: _Pair) -> bool:
    """Code was moved into a helper. Sent again, the edit finds it there, and only there."""
    hunk, other, _, before = pair
    old = hunk.search.strip()
    around = other.replace.replace(old, "").replace(other.search.strip(), "")
    if old in other.search or not has_word(around):
        return False
    are_in = other.replace.strip() in before() and hunk.replace.strip() in before()
    return are_in and before().count(old) <= other.replace.count(old)


def _is_second_draft(pair: _Pair) -> bool:
    """Both add the same name at one place, so the second corrects the first."""
    hunk, other, is_earlier, _ = pair
    old = hunk.search.strip()
    same_place = (other.search.strip(), other.anchors, other.line) == (old, hunk.anchors, None)
    if not (is_earlier and same_place and old in hunk.replace) or hunk.replace == other.replace:
        return False
    first, second = (_DEFINES.match(each.replace.replace(old, "", 1)) for each in (other, hunk))
    return bool(first and second and first[0] == second[0])


def _rewrites_new_text(pair: _Pair) -> bool:
    """After `URL = "x"` is added, each `"x"` becomes `URL`. Or 2 becomes 3, and then 3 is 4."""
    hunk, other, is_earlier, before = pair
    if not is_earlier or hunk.match != "all":
        return False
    old, new = hunk.search.strip(), hunk.replace.strip()
    beside = (line.replace(old, " ") for line in other.replace.split("\n") if old in line)
    defines_it = new and any(_has_token(line, new) for line in beside)
    return bool(defines_it or other.replace.strip() == old) and _has_token(before(), old)


def _has_token(text: str, token: str) -> bool:
    start, end = (r"\b" if re.match(r"\w", edge) else "" for edge in (token[0], token[-1]))
    return token in text and re.search(start + re.escape(token) + end, text) is not None


_CLASHES = (
    (
        _is_extraction_sent_again,
        "Its old text stands only in lines that another edit of this reply adds, and which are "
        "there already. If both are applied, withdraw them.",
    ),
    (
        _is_second_draft,
        "An earlier edit of this reply adds the same name at the same place. Send only the one "
        "that you mean, or both in one edit.",
    ),
    (
        _rewrites_new_text,
        "It would also change text that an earlier edit of this reply writes. Put it before that "
        "edit, and give that edit's text as it is to end up.",
    ),
)
