"""Let an edit work on a notebook's cells as text, unless it quotes the notebook's JSON."""

from ..strategies import whitespace
from ..text import notebook
from ..text.document import Document, Text
from ..text.lines import terminated
from ..types import Hunk, WriteFile


class Cells:
    """The cell text of one notebook, for as long as its JSON is not edited directly."""

    def __init__(self, raw: Document, text: str) -> None:
        self._raw, self._base, self._written = raw, raw.text.body, raw.text.body
        self.document = Document(Text(text))

    @classmethod
    def of(cls, raw: Document, current: "Cells | None") -> "Cells | None":
        if current and current._written == raw.text.body:
            return current
        text = notebook.as_text(raw.text.body)
        return None if text is None else cls(raw, text)

    def are_meant_by(self, edit: Hunk | WriteFile) -> bool:
        if isinstance(edit, WriteFile):
            return notebook.starts_with_marker(edit.text)
        if edit.blob:
            return False  # Git compares the JSON.
        if not edit.search.strip():
            return not edit.replace.lstrip().startswith(("{", '"'))
        found = [_holds(text.body, edit.search) for text in (self.document.text, self._raw.text)]
        return found != [False, True]

    def write_back(self, edit: int) -> None:
        self._written = terminated(notebook.with_text(self._base, self.document.text.body))
        self._raw.splice(0, len(self._raw.text.body), self._written, edit)


def _holds(body: str, search: str) -> bool:
    return search.strip() in body or any(whitespace.spans(body, search))
