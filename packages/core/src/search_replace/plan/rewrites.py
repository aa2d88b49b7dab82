"""A whole text for a file. Over one that exists, it needs the model's consent for what it loses."""

from collections import Counter
from collections.abc import Callable, Sequence

from ..checks import losses
from ..checks.structure import holds_two_files
from ..matching.place import Doubt, vet
from ..matching.refusal import Refusal
from ..text.document import Document
from ..text.lines import normalized_lines
from ..text.notebook import is_notebook, loses_hidden_data
from ..types import Edit, WriteFile, as_block


def judge(
    document: Document, edit: WriteFile, path: str, old: str, new: str, moved: Counter[str]
) -> Doubt | None:
    """Raises a `Refusal`, or gives the reason for a syntax check. `old` is what `new` replaces."""
    if edit.verbatim:
        return None
    if holds_two_files(path, old, new):
        raise Refusal("two_files_in_one")
    doubt = vet(document, path, old, new)
    if edit.rewrite or not document.text.body.strip():
        return doubt
    if document.text.codec.is_unknown:
        raise Refusal("loses_undecodable")
    if is_notebook(path) and loses_hidden_data(old, new):
        raise Refusal("loses_notebook_data")
    if loss := losses.of_rewrite(path, old, new, moved):
        raise Refusal(*loss)
    return doubt


def lines_added(edits: Sequence[Edit], text_of: Callable[[str], str]) -> list[Counter[str]]:
    """What each edit adds to its file. A rewrite that drops those lines has moved them."""
    added = []
    for edit in edits:
        block = as_block(edit)
        old = text_of(edit.path) if isinstance(edit, WriteFile) else block.original
        added.append(Counter(normalized_lines(block.updated)) - Counter(normalized_lines(old)))
    return added
