"""A Jupyter notebook as text with a marker above each cell, and that text back to JSON.

    # %% [markdown]
    # Tides
    # %% [code]
    print(high_tide())

Cells are recognised by their text, so they can be changed, added, moved and removed. A cell that
does not change keeps its very bytes. One that does keeps its id and metadata, and loses its
outputs, which no longer belong to it. A line of source that looks like a marker gains one `%`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import TargetError
from .lines import align, similarity, terminated

_MARKER = r"(?m)^# %%(?: \[(code|markdown|raw|md)\])? *\n"
_NEARLY_A_MARKER = r"(?m)^#[ \t]*%%[ \t]*\[.*"
_LOOKS_LIKE_MARKER = r"(?m)^# %(?=%+(?: \[(?:code|markdown|raw|md)\]| *$))"
_EMPTY = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'
_MOST_PAIRS = 10_000
_SAME_CELL = 0.5
_SPACE = re.compile(r"[\s,:]*")


class _Cell(NamedTuple):
    kind: str
    source: str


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


def with_text(raw: str, text: str) -> str:
    """The notebook `raw`, changed as little as it takes to have the cells of `text`."""
    raw = raw or _EMPTY
    top = {member.key: member for member in _members(raw, raw.index("{"))}
    array, stored = top["cells"], list(_members(raw, top["cells"].start))
    old, new = [_cell(each.value) for each in stored], _cells_of(text)
    _refuse_misspelt_markers(old, text)
    style = _Style.of(raw)
    version = top["nbformat_minor"].value if "nbformat_minor" in top else 0
    ids = {each.value.get("id") for each in stored} if version >= 5 else None
    pieces = []
    for cell, index in zip(new, _origins(old, new), strict=True):
        if index is None:
            pieces.append(style.dumped(_new_cell(cell, ids), depth=2))
        else:
            kept = raw[stored[index].start : stored[index].end]
            same = _trimmed(cell) == _trimmed(old[index])
            pieces.append(kept if same else _rewritten(kept, cell, old[index], style))
    if stored and pieces:
        gap = raw[stored[0].end : stored[1].start] if stored[1:] else "," + style.newline(2)
        return raw[: stored[0].start] + gap.join(pieces) + raw[stored[-1].end :]
    inside = ",".join(style.newline(2) + piece for piece in pieces) + style.newline(1)
    return f"{raw[: array.start]}[{inside if pieces else ''}]{raw[array.end :]}"


def _cell(stored: dict[str, Any]) -> _Cell:
    return _Cell(stored["cell_type"], "".join(stored["source"]).replace("\r\n", "\n"))


def _refuse_misspelt_markers(old: list[_Cell], text: str) -> None:
    """One would become source, and join its cell to the cell above."""
    for line in re.findall(_NEARLY_A_MARKER, re.sub(_MARKER, "", terminated(text))):
        if not any(line in cell.source for cell in old):
            raise TargetError(
                f"`{line[:60]}` is no marker. A cell starts with a line that is exactly "
                "`# %% [code]`, `# %% [markdown]` or `# %% [raw]`"
            )


def _trimmed(cell: _Cell) -> _Cell:
    """A blank line above the next marker is only layout."""
    return cell._replace(source=cell.source.rstrip("\n"))


def _cells_of(text: str) -> list[_Cell]:
    above, *rest = re.split(_MARKER, terminated(text))
    if above.strip():
        raise TargetError("a notebook's text must start with `# %% [code]` or `# %% [markdown]`")
    return [
        _Cell(
            {"md": "markdown", None: "code"}.get(kind, kind),
            re.sub(_LOOKS_LIKE_MARKER.replace("# %", "# %%", 1), "# %", source),
        )
        for kind, source in zip(rest[::2], rest[1::2], strict=True)
    ]


def _origins(old: list[_Cell], new: list[_Cell]) -> list[int | None]:
    """For each new cell, the old one that it is: the same, moved, or changed where it stood."""
    before, after = ([repr(_trimmed(cell)) for cell in cells] for cells in (old, new))
    runs = align(before, after)
    origins = {j: i for run in runs if run.same for i, j in zip(run.old, run.new, strict=True)}
    free = {before[i]: i for run in runs if not run.same for i in run.old}
    for j in range(len(new)):
        if j not in origins and after[j] in free:
            origins[j] = free.pop(after[j])
    taken = set(origins.values())
    for run in runs:
        gone, come = (
            [i for i in run.old if i not in taken],
            [j for j in run.new if j not in origins],
        )
        if len(gone) == len(come):
            origins.update(zip(come, gone, strict=True))
        elif len(gone) * len(come) <= _MOST_PAIRS:
            pairs = [(similarity(old[i].source, new[j].source), i, j) for i in gone for j in come]
            for likeness, i, j in sorted(pairs, reverse=True):
                grown = old[i].source and old[i].source in new[j].source
                if (likeness >= _SAME_CELL or grown) and j not in origins and i not in taken:
                    origins[j] = i
                    taken.add(i)
    return [origins.get(j) for j in range(len(new))]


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


def _fields(cell: _Cell) -> dict[str, Any]:
    of_code: dict[str, Any] = {"execution_count": None, "outputs": []}
    lines = re.findall(r"[^\n]*\n|[^\n]+", cell.source)
    return {"cell_type": cell.kind, "source": lines} | (of_code if cell.kind == "code" else {})


def _new_cell(cell: _Cell, ids: set[str] | None) -> dict[str, Any]:
    fields: dict[str, Any] = _fields(_trimmed(cell)) | {"metadata": {}}
    if ids is not None:
        from zlib import crc32

        # Not random, so that planning the same edit twice gives the same bytes.
        number = crc32(cell.source.encode(errors="replace"))
        while f"{number:08x}" in ids:
            number += 1
        ids.add(fields.setdefault("id", f"{number:08x}"))
    return dict(sorted(fields.items()))


def _rewritten(raw: str, cell: _Cell, old: _Cell, style: _Style) -> str:
    ending = old.source[len(old.source.rstrip("\n")) :]
    members, source = list(_members(raw, 0)), _trimmed(cell).source + ending
    if any(each.key == "source" and "\r\n" in "".join(each.value) for each in members):
        source = source.replace("\n", "\r\n")
    fields = _fields(cell._replace(source=source))
    if cell.kind != old.kind:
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
