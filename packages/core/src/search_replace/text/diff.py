"""A diff in the format of git, built from the regions that are known to have changed."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence

from ..errors import TargetError
from ..types import FileChange, printable
from .document import Document, Text
from .lines import align, lines_down, lines_up

_CONTEXT = 3
# One line more than is shown: the line beside a change may gain a final newline, or the BOM.
_MARGIN = _CONTEXT + 1


def diff(
    changes: Sequence[FileChange],
    encoding: str | None,
    documents: Mapping[tuple[str | None, str | None], Document],
) -> str:
    """`documents`, by old and new path, save comparing the files that they lead between."""
    deleted = {change.path: change.before for change in changes if change.after is None}
    renames = {
        c.path: c.moved_from for c in changes if c.before is None and c.moved_from in deleted
    }
    renamed = set(renames.values())
    sections = []
    for change in (change for change in changes if change.path not in renamed):
        source = renames.get(change.path)
        before = deleted[source] if source else change.before
        old = source or (None if before is None else change.path)
        new = None if change.after is None else change.path
        document = documents.get((old, new)) or _compared(before, change.after, encoding)
        sections.append(_section(old, new, document))
    return "".join(sections)


def _compared(before: bytes | None, after: bytes | None, encoding: str | None) -> Document | None:
    if before == after:
        return Document(Text())
    try:
        document = Document(Text.from_bytes(before or b"", encoding))
        document.rewrite(Text.from_bytes(after or b"", encoding), 0)
    except TargetError:
        return None
    return document


def _section(old_path: str | None, new_path: str | None, document: Document | None) -> str:
    """One file's section. `document` is None for a binary file."""
    old, new = old_path or new_path or "", new_path or old_path or ""
    header = f"diff --git {_quoted('a/' + old)} {_quoted('b/' + new)}\n"
    if old_path is None or new_path is None:
        header += f"{'new' if new_path else 'deleted'} file mode 100644\n"
    elif old != new:
        header += f"rename from {_quoted(old)}\nrename to {_quoted(new)}\n"
    left = "/dev/null" if old_path is None else _quoted("a/" + old)
    right = "/dev/null" if new_path is None else _quoted("b/" + new)
    if document is None:
        return f"{header}Binary files {left} and {right} differ\n"
    hunks = printable("".join(_hunks(document)))
    if not hunks:
        return header
    left, right = (name + "\t" * (" " in name) for name in (left, right))
    return f"{header}--- {left}\n+++ {right}\n{hunks}"


def _quoted(path: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", path)
    escaped = re.sub(r"[\x00-\x1f\x7f]", lambda found: f"\\{ord(found[0]):03o}", escaped)
    return path if escaped == path else f'"{escaped}"'


def _windows(document: Document) -> list[list[int]]:
    """[old start, old end, new start, new end] around the changes, merged where they meet."""
    before, windows = document.original.body, list[list[int]]()
    for region in document.regions:
        low = lines_up(before, region.old_start, _MARGIN, skip_blank=False)
        high = lines_down(before, region.old_end, _MARGIN, skip_blank=False)
        if not windows or low > windows[-1][1]:
            windows.append([low, 0, region.start - (region.old_start - low), 0])
        windows[-1][1], windows[-1][3] = high, region.end + (high - region.old_end)
    return windows


def _hunks(document: Document) -> Iterator[str]:
    before, after = document.original, document.text
    offset = old_index = new_index = 0
    for old_start, old_end, new_start, new_end in _windows(document):
        skipped = before.body.count("\n", offset, old_start)
        old_index, new_index = old_index + skipped, new_index + skipped
        old = _lines(before, old_start, old_end, old_index)
        new = _lines(after, new_start, new_end, new_index)
        yield from _window_hunks(old, new, old_index, new_index)
        offset, old_index, new_index = old_end, old_index + len(old), new_index + len(new)


def _lines(text: Text, start: int, end: int, index: int) -> list[str]:
    """The lines as git sees them, each with its ending."""
    raw = text.restored(start, end, index, "\n" if text.newline == "\r" else text.newline)
    if start == 0 and text.codec.bom == codecs.BOM_UTF8:
        raw = "\ufeff" + raw
    *whole, rest = raw.split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, rest + "\n\\ No newline at end of file\n"] if rest else lines


def _window_hunks(old: list[str], new: list[str], old_index: int, new_index: int) -> Iterator[str]:
    changes = [run for run in align(old, new) if not run.same]
    start = 0
    for stop, last in enumerate(changes, 1):
        if stop < len(changes) and changes[stop].old.start - last.old.stop <= 2 * _CONTEXT:
            continue
        first = changes[start]
        lead, trail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
        old_range = _range(old_index + first.old.start - lead, old_index + last.old.stop + trail)
        new_range = _range(new_index + first.new.start - lead, new_index + last.new.stop + trail)
        yield f"@@ -{old_range} +{new_range} @@\n"
        at = first.old.start - lead
        for run in changes[start:stop]:
            yield _marked(" ", old[at : run.old.start])
            yield _marked("-", old[run.old.start : run.old.stop])
            yield _marked("+", new[run.new.start : run.new.stop])
            at = run.old.stop
        yield _marked(" ", old[at : at + trail])
        start = stop


def _marked(mark: str, lines: list[str]) -> str:
    return mark + mark.join(lines) if lines else ""


def _range(start: int, stop: int) -> str:
    return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"
