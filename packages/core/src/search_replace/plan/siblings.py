"""What only the reply as a whole can show about one of its hunks."""

from collections import defaultdict
from collections.abc import Sequence

from ..checks.placeholders import find_outright
from ..matching.insertion import ends_with
from ..matching.refusal import Refusal
from ..text.lines import added_lines, has_word, terminated, with_lf
from ..types import DeleteFile, Edit, Hunk, WriteFile

_UNPLACED = "It has no context lines, and another hunk shows that it is not meant for the end."
_UNDOES_A_SKIP = (
    "It deletes lines that an earlier edit of this reply adds, and which were there already. "
    "Send one edit that quotes all these lines."
)


def appends(hunk: Hunk) -> bool:
    return not (hunk.search or hunk.anchors or hunk.line or hunk.divider)


def _stand_ins(edits: Sequence[Edit]) -> dict[int, str]:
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


class Siblings:
    def __init__(self, edits: Sequence[Edit]) -> None:
        self._appended: defaultdict[str, list[str]] = defaultdict(list)
        self._has_appended: dict[str, bool] = {}
        self._last_in_order: dict[str, int] = {}
        self._found_there: defaultdict[str, set[str]] = defaultdict(set)
        self._pointed_at: set[int] = set()
        self.hunks: defaultdict[str, list[Hunk]] = defaultdict(list)
        self.stand_ins = _stand_ins(edits)
        """By an edit's number, its placeholder for code that another edit removes."""
        for number, edit in enumerate(edits, 1):
            if isinstance(edit, Hunk):
                self.hunks[edit.path].append(edit)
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
            raise Refusal("unclear_fit", detail=_UNPLACED)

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
            raise Refusal("unclear_fit", detail=_UNDOES_A_SKIP)
