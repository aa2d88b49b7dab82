"""A Jupyter notebook as text with a marker above each cell, and that text back to JSON.

    # %% [markdown]
    # Tides
    # %% [code]
    print(high_tide())

Cells are recognised by their text, so they can be changed, added, moved and removed. A cell that
does not change keeps its very bytes. One that does keeps its id, its metadata and its outputs,
as in Jupyter. An attachment follows the text that shows it.
 A line of source that looks like a marker gains one `%`.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import TargetError
from .cell_identity import Cell, origins_of
from .lines import terminated

_MARKER = r"(?m)^# %%(?: \[(code|markdown|raw|md)\])? *\n"
# Misspelt, or that of PyCharm, Jupytext, nbconvert, Databricks or VS Code.
_NEARLY_A_MARKER = (
    r"(?m)^(?:#[ \t]*%%(?!%|\w{3}).*|# In\[[\d ]*\]:|# COMMAND -{5,}|</?VSCode\.Cell.*)$"
)
_LOOKS_LIKE_MARKER = r"(?m)^# %(?=%+(?: \[(?:code|markdown|raw|md)\]| *$))"
_EMPTY = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'
_HIDDEN = ("outputs", "attachments", "metadata")
"""What a cell holds that its text does not show."""
_SPACE = re.compile(r"[\s,:]*")


class _Value(NamedTuple):
    """One member of a JSON object or array, and where it stands in the text."""

    key: str
    value: Any
    start: int
    end: int


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def markers(text: str) -> set[str]:
    return {found[0] for found in re.finditer(_MARKER, text)}


def readable(path: str, body: str) -> str:
    """A file's text as a model is shown it: a notebook's cells, or else the text itself."""
    cells = as_text(body) if is_notebook(path) else None
    return body if cells is None else cells


def as_text(raw: str) -> str | None:
    """None if `raw` is no notebook. An empty file is one with no cells."""
    try:
        top = json.loads(raw or _EMPTY)
        cells = list(map(_cell, top["cells"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not (isinstance(top["cells"], list) and isinstance(top.get("nbformat_minor", 0), int)):
        return None
    return "".join(
        f"# %% [{kind}]\n" + re.sub(_LOOKS_LIKE_MARKER, "# %%", source) + "\n" * bool(source)
        for kind, source in cells
    )


def python_cells(raw: str) -> list[tuple[int, str]]:
    """The number and the source of each code cell, if the notebook's language is Python."""
    try:
        top = json.loads(raw)
        described = (top["metadata"].get(key, {}) for key in ("kernelspec", "language_info"))
        names = [each.get("language") or each.get("name", "") for each in described]
        cells = enumerate(map(_cell, top["cells"]), 1)
        is_python = any(name.lower().startswith("python") for name in names)
        return [(n, cell.source) for n, cell in cells if is_python and cell.kind == "code"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def count_unended_lines(raw: str) -> int:
    """The strings of a source that have no line break, although another string follows."""
    try:
        sources = [cell["source"] for cell in json.loads(raw)["cells"]]
        lists = (source[:-1] for source in sources if isinstance(source, list))
        return sum(not line.endswith("\n") for lines in lists for line in lines)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return 0


def loses_hidden_data(raw: str, other: str) -> bool:
    """Whether the notebook `other` lacks outputs, attachments or the kernel that `raw` has."""
    try:
        old, new = (json.loads(text) for text in (raw, other))
        hidden = [[c.get(key) for c in top["cells"] for key in _HIDDEN[:2]] for top in (old, new)]
        lacks_kernel = "kernelspec" in old["metadata"].keys() - new["metadata"].keys()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
    return lacks_kernel or any(each not in hidden[1] for each in hidden[0] if each)


def with_text(raw: str, text: str, span: tuple[int, int] | None, removed: list[str]) -> str:
    """The notebook `raw`, changed as little as it takes to have the cells of `text`.

    `span` is the part of its old text that was replaced. `removed` has the cells that earlier edits
    took out, which may come back, and gains those that go now.
    """
    raw = raw or _EMPTY
    top = {member.key: member for member in _members(raw, raw.index("{"))}
    array, stored = top["cells"], list(_members(raw, top["cells"].start))
    old, new = [_cell(each.value) for each in stored], _cells_of(text)
    _refuse_misspelt_markers(old, text)
    style = _Style.of(raw)
    version = top["nbformat_minor"].value if "nbformat_minor" in top else 0
    ids = {each.value.get("id") for each in stored} if version >= 5 else None
    pieces = []
    kept = [raw[each.start : each.end] for each in stored]
    has_hidden = [any(map(each.value.get, _HIDDEN)) for each in stored]
    origins = origins_of(
        [_trimmed(cell) for cell in old],
        [_trimmed(cell) for cell in new],
        has_hidden,
        _cells_in(as_text(raw) or "", span),
    )
    removed += (kept[index] for index in sorted({*range(len(kept))}.difference(origins)))
    for cell, index in zip(new, origins, strict=True):
        if index is None:
            piece = _returning(cell, removed) or style.dumped(_new_cell(cell, ids), depth=2)
        elif _trimmed(cell) == _trimmed(old[index]):
            piece = kept[index]
        else:
            piece = _rewritten(kept[index], cell, old[index], style)
        pieces.append(_with_attachments(piece, cell, [*kept, *removed], style))
    if stored and pieces:
        gap = raw[stored[0].end : stored[1].start] if stored[1:] else "," + style.newline(2)
        return raw[: stored[0].start] + gap.join(pieces) + raw[stored[-1].end :]
    inside = ",".join(style.newline(2) + piece for piece in pieces) + style.newline(1)
    return f"{raw[: array.start]}[{inside if pieces else ''}]{raw[array.end :]}"


def _cell(stored: dict[str, Any]) -> Cell:
    return Cell(stored["cell_type"], "".join(stored["source"]).replace("\r\n", "\n"))


def _refuse_misspelt_markers(old: list[Cell], text: str) -> None:
    """One would become source, and join its cell to the cell above."""
    for line in re.findall(_NEARLY_A_MARKER, re.sub(_MARKER, "", terminated(text))):
        if not any(line in cell.source for cell in old):
            raise TargetError(
                f"`{line[:60]}` is no marker. A cell starts with a line that is exactly "
                "`# %% [code]`, `# %% [markdown]` or `# %% [raw]`"
            )


def _trimmed(cell: Cell) -> Cell:
    """A blank line above the next marker is only layout."""
    return cell._replace(source=cell.source.rstrip("\n"))


def _cells_of(text: str) -> list[Cell]:
    above, *rest = re.split(_MARKER, terminated(text))
    if above.strip():
        raise TargetError("a notebook's text must start with `# %% [code]` or `# %% [markdown]`")
    return [
        Cell(
            {"md": "markdown", None: "code"}.get(kind, kind),
            re.sub(_LOOKS_LIKE_MARKER.replace("# %", "# %%", 1), "# %", source),
        )
        for kind, source in zip(rest[::2], rest[1::2], strict=True)
    ]


def _cells_in(text: str, span: tuple[int, int] | None) -> range | None:
    """The cells that a change to this span of their text can reach."""
    if span is None:
        return None
    starts = [found.start() for found in re.finditer(_MARKER, text)]
    return range(max(0, bisect_left(starts, span[0]) - 1), bisect_left(starts, span[1]))


def _returning(cell: Cell, removed: list[str]) -> str | None:
    """A cell that one edit removes and a later one adds has been moved."""
    same = (piece for piece in removed if _trimmed(_cell(json.loads(piece))) == _trimmed(cell))
    if piece := next(same, None):
        removed.remove(piece)
    return piece


def _with_attachments(piece: str, cell: Cell, others: list[str], style: "_Style") -> str:
    names = set(re.findall(r"attachment:([^\s)\"'>]+)", cell.source))
    if cell.kind == "code" or not names:
        return piece
    stored = json.loads(piece)
    own, found = stored.get("attachments", {}), dict[str, Any]()
    for other in (json.loads(each) for each in others if '"attachments"' in each):
        for name in (names - own.keys()).intersection(other.get("attachments", {})):
            if found.setdefault(name, other["attachments"][name]) != other["attachments"][name]:
                raise TargetError(
                    f"several cells have an attachment {name}. Edit one cell at a time"
                )
    return style.dumped({**stored, "attachments": own | found}, depth=2) if found else piece


class _Style(NamedTuple):
    indent: str | None
    ascii_only: bool

    @classmethod
    def of(cls, raw: str) -> "_Style":
        indent = re.match(r"\s*\{\n([ \t]*)", raw)
        return cls(indent[1] if indent else None, raw.isascii() and "\\u" in raw)

    def newline(self, depth: int) -> str:
        return "" if self.indent is None else "\n" + self.indent * depth

    def dumped(self, value: object, depth: int) -> str:
        text = json.dumps(value, indent=self.indent, ensure_ascii=self.ascii_only)
        return text.replace("\n", self.newline(depth))


def _fields(cell: Cell) -> dict[str, Any]:
    of_code: dict[str, Any] = {"execution_count": None, "outputs": []}
    lines = re.findall(r"[^\n]*\n|[^\n]+", cell.source)
    return {"cell_type": cell.kind, "source": lines} | (of_code if cell.kind == "code" else {})


def _new_cell(cell: Cell, ids: set[str] | None) -> dict[str, Any]:
    fields: dict[str, Any] = _fields(_trimmed(cell)) | {"metadata": {}}
    if ids is not None:
        from zlib import crc32

        # Not random, so that planning the same edit twice gives the same bytes.
        number = crc32(cell.source.encode(errors="replace"))
        while f"{number:08x}" in ids:
            number += 1
        ids.add(fields.setdefault("id", f"{number:08x}"))
    return dict(sorted(fields.items()))


def _rewritten(raw: str, cell: Cell, old: Cell, style: _Style) -> str:
    ending = old.source[len(old.source.rstrip("\n")) :]
    members, source = list(_members(raw, 0)), _trimmed(cell).source + ending
    if any(each.key == "source" and "\r\n" in "".join(each.value) for each in members):
        source = source.replace("\n", "\r\n")
    fields = _fields(cell._replace(source=source))
    if cell.kind == old.kind:
        fields = {"source": fields["source"]}
    else:
        dropped = ("outputs", "execution_count", *("attachments",) * (cell.kind == "code"))
        kept = {each.key: each.value for each in members if each.key not in dropped}
        return style.dumped(dict(sorted((kept | fields).items())), depth=2)
    for key, value, start, end in reversed(members):
        new = (
            "".join(fields[key]) if key == "source" and isinstance(value, str) else fields.get(key)
        )
        if key in fields and new != value:
            raw = raw[:start] + style.dumped(new, depth=3) + raw[end:]
    return raw


def _members(raw: str, opening: int) -> Iterator[_Value]:
    """The members of the object or array that opens at this offset of valid JSON."""
    decode, key, at = json.JSONDecoder().raw_decode, "", _skip(raw, opening + 1)
    while raw[at] not in "]}":
        if raw[opening] == "{":
            key, at = decode(raw, at)
            at = _skip(raw, at)
        value, end = decode(raw, at)
        yield _Value(key, value, at, end)
        at = _skip(raw, end)


def _skip(raw: str, at: int) -> int:
    found = _SPACE.match(raw, at)
    return found.end() if found else at
