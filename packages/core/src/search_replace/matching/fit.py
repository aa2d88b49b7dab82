"""Whether the text that an edit types for a symbol can stand there. The model quoted none of it."""

from collections.abc import Sequence
from contextlib import suppress

from ..symbols import Symbol, SymbolError, symbols_of
from ..text.lines import indent_of, lines_down, nonblank_lines, terminated
from ..types import PartEdit
from .parts import Part
from .refusal import Refusal

_MOST_NAMED = 10


def refuse_other_margin(body: str, edit: PartEdit, part: Part) -> None:
    """A method that is sent without its indentation would leave its class, and still parse."""
    margin = _margin(body[part.start : part.end])
    below = _margin(body[part.end : lines_down(body, part.end, 1)])
    is_wrong = {
        "replace": _margin(edit.replace) != margin,
        "insert_before": len(_margin(edit.insert_before)) < len(margin),
        "insert_after": len(_margin(edit.insert_after)) < len(below),
    }
    for field in is_wrong:
        if is_wrong[field] and getattr(edit, field).strip():
            raise Refusal("other_margin", field, edit.symbol, _in_words(margin))


def refuse_bare_content(body: str, edit: PartEdit, part: Part, had: Sequence[Symbol]) -> None:
    """A key's value or a section's text was sent without the key or the heading."""
    new = terminated(edit.replace)
    kinds = {symbol.kind for symbol in had} & {"key", "heading"}
    spliced, span = (
        body[: part.start] + new + body[part.end :],
        Part(part.start, part.start + len(new)),
    )
    if kinds and not symbols_in(edit.path, spliced, span):
        raise Refusal("loses_name", edit.symbol, min(kinds))


def dropped(body: str, edit: PartEdit, part: Part, had: Sequence[Symbol]) -> str:
    """The decorators and the inner definitions that the new text no longer has."""
    old, new = body[part.start : part.end], terminated(edit.replace)
    kept = {line.strip().partition("(")[0] for line in nonblank_lines(new)}
    marks = (line.strip().partition("(")[0] for line in nonblank_lines(old))
    names = [mark for mark in marks if mark.startswith(("@", "#[")) and mark not in kept]
    inner = [s for s in had[1:] if s.kind != "local"]
    names += [symbol.path[-1] for symbol in inner if symbol.path[-1] not in new]
    return ", ".join(f"`{name[:60]}`" for name in list(dict.fromkeys(names))[:_MOST_NAMED])


def symbols_in(path: str, text: str, part: Part) -> list[Symbol]:
    with suppress(SymbolError):
        return [s for s in symbols_of(path, text) if part.start <= s.start < part.end]
    return []


def _margin(text: str) -> str:
    return indent_of(next(iter(nonblank_lines(text)), ""))


def _in_words(margin: str) -> str:
    unit = "tab" if margin.startswith("\t") else "space"
    return f"{len(margin)} {unit}{'s' * (len(margin) != 1)}"
