"""Let an edit work on a notebook's cells as text, unless it quotes the notebook's JSON."""

import re

from ..errors import TargetError
from ..strategies import whitespace
from ..text import notebook
from ..text.document import Document, Text
from ..text.lines import terminated
from ..types import Hunk, PartEdit, WriteFile

# A key, a line that is one whole string, or an escape. Plain words may stand in an output.
_SHAPE_OF_JSON = r'(?m)"\s?:|^[ \t]*".*",?$|\\["n]'


class Cells:
    """The cell text of one notebook, for as long as its JSON is not edited directly."""

    def __init__(self, raw: Document, text: str) -> None:
        self._raw, self._written, self._removed = raw, raw.text.body, list[str]()
        self.document = Document(Text(text))

    @classmethod
    def of(cls, raw: Document, current: "Cells | None") -> "Cells | None":
        if current and current._written == raw.text.body:
            return current
        text = notebook.as_text(raw.text.body)
        return None if text is None else cls(raw, text)

    def are_meant_by(self, edit: Hunk | PartEdit | WriteFile) -> bool:
        if isinstance(edit, PartEdit):
            return True
        if isinstance(edit, WriteFile):
            return not edit.text.lstrip("\ufeff \t\r\n").startswith("{")
        if edit.blob:
            return False  # Git compares the JSON.
        if not edit.search.strip():
            by_a_diff = edit.line and edit.match != "literal"
            is_json = edit.replace.lstrip().startswith(("{", '"'))
            return not (is_json and (by_a_diff or not self._written))
        found = [_holds(text.body, edit.search) for text in (self.document.text, self._raw.text)]
        if found == [True, True]:
            return not _is_json_text(edit.replace) or _is_json_text(edit.search)
        return found != [False, True] or not re.search(_SHAPE_OF_JSON, edit.search)

    def guard_markers(self, hunk: Hunk) -> None:
        """Renaming a variable called `code` must not rename the kind of every cell."""
        word = rf"(?<![a-z]){re.escape(hunk.search.strip())}(?![a-z])"
        renames = hunk.match == "all" and "# %%" not in hunk.search
        if renames and any(re.search(word, m) for m in notebook.markers(self.document.text.body)):
            raise TargetError("that would also change the cell markers. Quote more of each line")

    def write_back(self, edit: int, span: tuple[int, int] | None) -> None:
        text = self.document.text.body
        self._written = terminated(notebook.with_text(self._written, text, span, self._removed))
        self._raw.splice(0, len(self._raw.text.body), self._written, edit)


def _is_json_text(text: str) -> bool:
    """It ends one string of a source and starts the next, or it escapes every quote."""
    return bool(re.search(r'\\n",\n\s*"', text)) or text.count('"') == text.count('\\"') > 1


def _holds(body: str, search: str) -> bool:
    return search.strip() in body or any(whitespace.spans(body, search))
