"""A diff in the format of git, built from the regions that are known to have changed."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from io import StringIO

from ..errors import TargetError
from ..types import FileChange, printable
from .document import Document, Region, Text
from .lines import differences, lines_down, lines_up

_CONTEXT = 3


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


def section_of(whole: str, path: str) -> str:
    """The part of a diff that changes this file in its place."""
    header = f"diff --git {_quoted('a/' + path)} {_quoted('b/' + path)}\n"
    return "".join(s for s in re.split(r"(?m)^(?=diff --git )", whole) if s.startswith(header))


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


def _windows(document: Document, margin: int) -> list[tuple[int, int, list[Region]]]:
    """The old lines around the changes, merged where they meet, and the changes in each."""
    before, windows = document.original.body, list[tuple[int, int, list[Region]]]()
    for region in document.regions:
        low, regions = lines_up(before, region.old_start, margin, skip_blank=False), [region]
        if windows and low <= windows[-1][1]:
            low, _, regions = windows.pop()
            regions.append(region)
        windows.append((low, lines_down(before, region.old_end, margin, skip_blank=False), regions))
    return windows


def _hunks(document: Document) -> Iterator[str]:
    before, after = document.original, document.text
    is_as_stored = before.is_as_stored and after.is_as_stored
    # Otherwise the line beside a change may differ too, by its final newline or the BOM.
    margin, growth = _CONTEXT + (not is_as_stored), 0
    for low, high, regions in _windows(document, margin):
        index, first, last = document.old_lines_before(low), regions[0], regions[-1]
        start, end = first.start - (first.old_start - low), last.end + (high - last.old_end)
        old, new = _lines(before, low, high, index), _lines(after, start, end, index + growth)
        yield "".join(_window_hunks(old, new, index, index + growth))
        growth += len(new) - len(old)


def _lines(text: Text, start: int, end: int, index: int) -> list[str]:
    """The lines as git sees them, each with its ending."""
    raw = text.restored(start, end, index, "\n" if text.newline == "\r" else text.newline)
    if start == 0 and text.codec.bom == codecs.BOM_UTF8:
        raw = "\ufeff" + raw
    lines = StringIO(raw, newline="\n").readlines()
    if lines and not raw.endswith("\n"):
        lines[-1] += "\n\\ No newline at end of file\n"
    return lines


def _window_hunks(old: list[str], new: list[str], old_index: int, new_index: int) -> Iterator[str]:
    changes, start = differences(old, new), 0
    for stop, (_, old_end, _, new_end) in enumerate(changes, 1):
        if stop < len(changes) and changes[stop][0] - old_end <= 2 * _CONTEXT:
            continue
        old_start, _, new_start, _ = changes[start]
        lead, trail = min(_CONTEXT, old_start), min(_CONTEXT, len(old) - old_end)
        old_range = _range(old_index + old_start - lead, old_index + old_end + trail)
        new_range = _range(new_index + new_start - lead, new_index + new_end + trail)
        yield f"@@ -{old_range} +{new_range} @@\n"
        at = old_start - lead
        for a, a_end, b, b_end in changes[start:stop]:
            kept, gone, come = " ".join(old[at:a]), "-".join(old[a:a_end]), "+".join(new[b:b_end])
            yield f"{kept and ' '}{kept}{gone and '-'}{gone}{come and '+'}{come}"
            at = a_end
        yield " ".join(["", *old[at : at + trail]])
        start = stop


def _range(start: int, stop: int) -> str:
    return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"
