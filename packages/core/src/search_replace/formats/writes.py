"""Tell the model what a write has changed."""

import re
from collections.abc import Iterator, Sequence

from ..files.paths import is_secret
from ..text.notebook import is_notebook
from ..types import ApplyResult, Excerpt, FileChange, printable
from ..words import Fact
from .quoting import DETAIL_CHARS, quoted, short


def changed(paths: Sequence[str]) -> str:
    return f"Applied. Changed: {', '.join(paths)}." if paths else "Nothing changed."


def applied(result: ApplyResult) -> str:
    """What the model needs to know of a write. Notes on how a match was found come last."""
    notes = sorted(result.notes, key=_is_about_a_loose_match)
    summary = "\n".join([short(_what_changed(result.changes), DETAIL_CHARS), *notes])
    return printable("\n".join([short(summary, 2 * DETAIL_CHARS), *_adjusted(result)]))


def _what_changed(changes: Sequence[FileChange]) -> str:
    sources = {change.moved_from for change in changes}
    kinds = {
        "Changed": [c.path for c in changes if c.after is not None and not c.moved_from],
        "Moved": [f"{c.moved_from} to {c.path}" for c in changes if c.moved_from],
        "Deleted": [c.path for c in changes if c.after is None and c.path not in sources],
    }
    listed = [f"{kind}: {', '.join(paths)}." for kind, paths in kinds.items() if paths]
    return " ".join(["Applied.", *listed]) if changes else changed(())


def _is_about_a_loose_match(note: str) -> bool:
    return isinstance(note, Fact) and note.id.startswith("matched_")


def _changes_lines(note: Fact) -> bool:
    return note.id == "formatted" or _is_about_a_loose_match(note)


def _adjusted(result: ApplyResult) -> Iterator[str]:
    """The lines that were not written as they were sent, so that the model can quote them."""
    noted = {n.path for n in result.notes if isinstance(n, Fact) and _changes_lines(n)}
    sent = {line for block in result.updated_edits for line in block.updated.split("\n")}
    space = DETAIL_CHARS
    for section in re.split(r"(?m)^diff --git .*\n(?:(?!\+\+\+ ).*\n){1,4}\+\+\+ b/", result.diff)[
        1:
    ]:
        path = section.partition("\n")[0].rstrip("\t")
        hunks = re.findall(r"(?m)^@@ \S+ \+(\d+).*\n((?:[-+ \\].*\n)*)", section)
        is_shown = path in noted and not (is_secret(path) or is_notebook(path))
        for start, body in hunks if is_shown else ():
            lines = [line.rstrip("\r") for line in body.split("\n") if line[:1] in ("+", " ")]
            marked = [i for i, line in enumerate(lines) if line[0] == "+"]
            if any(lines[i][1:] not in sent for i in marked):
                text = "".join(line[1:] + "\n" for line in lines[marked[0] : marked[-1] + 1])
                if (space := space - len(text)) >= 0:
                    yield f"{path} now has:\n{quoted(Excerpt(int(start) + marked[0], text))}"
