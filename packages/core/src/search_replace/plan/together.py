"""Edits that are each sound alone, and together write what none of them means."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from ..checks.placeholders import find_outright
from ..matching.insertion import ends_with
from ..matching.refusal import Refusal
from ..text.lines import added_lines, has_word, terminated, with_lf
from ..types import DeleteFile, Edit, Hunk, WriteFile

# A function, or a value on one line that does not build on itself.
_DEFINES = re.compile(
    r"\s*+(?:(?:[a-z]+ ){0,4}(?:def|function|func|fn) \w+\("
    r"""|(?:\w+ )?["']?([\w.-]++)["']? ?[=:] (?!.*\1)(?=.*+\s*+\Z))"""
)


def appends(hunk: Hunk) -> bool:
    return not (hunk.search or hunk.anchors or hunk.line or hunk.divider)


def _placeholders(edits: Sequence[Edit]) -> dict[int, str]:
    found = {}
    for number, edit in enumerate(edits, 1):
        if isinstance(edit, Hunk) and "..." in edit.replace and "..." not in edit.search:
            found[number] = None if edit.blob else find_outright(edit.path, edit.replace)
        elif isinstance(edit, WriteFile) and not (edit.verbatim or edit.overwrite):
            found[number] = find_outright(edit.path, edit.text)
    lines = {number: line for number, line in found.items() if line}
    return lines if lines and any(map(_removes_code, edits)) else {}


def _removes_code(edit: Edit) -> bool:
    if isinstance(edit, Hunk):
        return edit.search.count("\n") > edit.replace.count("\n") + 2
    return isinstance(edit, DeleteFile)


class Together:
    def __init__(self, edits: Sequence[Edit]) -> None:
        self._appended: defaultdict[str, list[str]] = defaultdict(list)
        self._has_appended: dict[str, bool] = {}
        self._last_in_order: dict[str, int] = {}
        self._found_there: defaultdict[str, set[str]] = defaultdict(set)
        self._pointed_at: set[int] = set()
        self._hunks: defaultdict[str, list[Hunk]] = defaultdict(list)
        self._new_text: dict[str, str] = {}
        self.placeholders = _placeholders(edits)
        """By an edit's number, its placeholder for code that another edit removes."""
        for number, edit in enumerate(edits, 1):
            if isinstance(edit, Hunk):
                self._hunks[edit.path].append(edit)
            if isinstance(edit, Hunk) and appends(edit):
                self._appended[edit.path].append(terminated(with_lf(edit.replace)))
            elif isinstance(edit, Hunk) and edit.in_order and edit.match == "lines":
                self._last_in_order[edit.path] = number
                if edit.search == edit.replace:  # Context alone says where the next hunk goes.
                    self._pointed_at.add(number + 1)

    def are_appended(self, path: str, body: str) -> bool:
        """Only together can several additions be seen to be at the file's end already."""
        if path not in self._has_appended:
            appended = self._appended[path]
            self._has_appended[path] = len(appended) > 1 and ends_with(body, "".join(appended))
        return self._has_appended[path]

    def refuse_unplaced(self, hunk: Hunk, number: int) -> None:
        """A diff's hunks come in the file's order, so only the last can be for its end."""
        last = self._last_in_order.get(hunk.path, 0)
        if not hunk.at_end and (last > number or (last and number in self._pointed_at)):
            raise Refusal("no_place_given")

    def note_skip(self, hunk: Hunk) -> None:
        if not added_lines(hunk.replace, hunk.search):
            self._found_there[hunk.path].update(
                filter(has_word, added_lines(hunk.search, hunk.replace))
            )

    def refuse_lost_move(self, hunk: Hunk) -> None:
        """A line moves up by one: its addition looks done, and its deletion would then lose it."""
        found = self._found_there.get(hunk.path)
        deletes = found and not added_lines(hunk.search, hunk.replace)
        if found and deletes and not found.isdisjoint(added_lines(hunk.replace, hunk.search)):
            raise Refusal("loses_moved_line")

    def refuse_clash(self, hunk: Hunk, before: Callable[[], str]) -> None:
        """Compare a hunk with those whose new text holds its quote. `before` gives the old file."""
        hunks, old, is_earlier = self._hunks[hunk.path], hunk.search.strip(), True
        if hunk.path not in self._new_text:
            self._new_text[hunk.path] = "\0".join(each.replace for each in hunks)
        if not old or self._new_text[hunk.path].count(old) == hunk.replace.count(old):
            return
        for other in hunks:
            is_earlier = is_earlier and other is not hunk
            if other is hunk or old not in other.replace:
                continue
            if _is_extraction_sent_again(hunk, other, before):
                raise Refusal("extraction_resent")
            if is_earlier and _is_second_draft(hunk, other):
                raise Refusal("second_draft")
            if is_earlier and hunk.match == "all" and _rewrites_new_text(hunk, other, before):
                raise Refusal("rewrites_new_text")


def _is_extraction_sent_again(hunk: Hunk, other: Hunk, before: Callable[[], str]) -> bool:
    """Code was moved into a helper. Sent again, the edit finds it there, and only there."""
    old = hunk.search.strip()
    around = other.replace.replace(old, "").replace(other.search.strip(), "")
    if old in other.search or not has_word(around):
        return False
    are_in = other.replace.strip() in before() and hunk.replace.strip() in before()
    return are_in and before().count(old) <= other.replace.count(old)


def _is_second_draft(hunk: Hunk, other: Hunk) -> bool:
    """Both add the same name at one place, so the second corrects the first."""
    old = hunk.search.strip()
    same_place = (other.search.strip(), other.anchors, other.line) == (old, hunk.anchors, None)
    if not (same_place and old in hunk.replace) or hunk.replace == other.replace:
        return False
    first, second = (_DEFINES.match(each.replace.replace(old, "", 1)) for each in (other, hunk))
    return bool(first and second and first[0] == second[0])


def _rewrites_new_text(hunk: Hunk, other: Hunk, before: Callable[[], str]) -> bool:
    """After `URL = "x"` is added, each `"x"` becomes `URL`. Or 2 becomes 3, and then 3 is 4."""
    old, new = hunk.search.strip(), hunk.replace.strip()
    beside = (line.replace(old, " ") for line in other.replace.split("\n") if old in line)
    defines_it = new and any(_has_token(line, new) for line in beside)
    return bool(defines_it or other.replace.strip() == old) and _has_token(before(), old)


def _has_token(text: str, token: str) -> bool:
    start, end = (r"\b" if re.match(r"\w", edge) else "" for edge in (token[0], token[-1]))
    return token in text and re.search(start + re.escape(token) + end, text) is not None
