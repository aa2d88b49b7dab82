"""What becomes of a part that an edit points at. The part's own lines are never retyped."""

import re
from collections import Counter
from itertools import pairwise

from ..strategies.match import Match
from ..text.document import Document
from ..text.lexing import long_strings, without_strings
from ..text.lines import indent_of, line_end, line_start, lines_up, nonblank_lines, terminated
from ..types import PartEdit
from ..words import Fact, say
from .parts import Part
from .refusal import Refusal

_USUAL_LEVEL = "    "
_DEEPEST_SHIFT = 16


def rewritten(document: Document, edit: PartEdit, part: Part) -> Match:
    """The lines that change, and what they become."""
    body = document.text.body
    if edit.delete or edit.move_to:
        start, end = part if edit.search else _with_one_gap(body, part)
        new = ""
    else:
        (start, end), own = part, terminated(edit.replace) or body[part.start : part.end]
        if edit.indent:
            own = _indented(body, part, edit)
        new = terminated(edit.insert_before) + own + terminated(edit.insert_after)
    if edit.symbol and not edit.search and edit.path.lower().endswith(".json"):
        return _with_commas(body, Part(start, end), new)
    return Match(start, end, new)


def moved(body: str, edit: PartEdit, part: Part, target: str) -> str:
    """What to add to the end of `target`: a gap like the one that the part had, and the part."""
    lines = nonblank_lines(body[part.start : part.end])
    margin = indent_of(lines[0]) if lines else ""
    text = _shifted(body, edit.path, part, remove=margin, add="")
    above, below = _gaps(body, part)
    wanted = body.count("\n", above, part.start) or body.count("\n", part.end, below)
    present = target.count("\n", _gaps(target, Part(len(target), len(target)))[0])
    return "\n" * (max(0, wanted - present) if target else 0) + text


def account(document: Document, edit: PartEdit, part: Part, dropped: str) -> Fact:
    if dropped:
        return say("replaced_part_losing", named(document, edit, part), dropped)
    if edit.delete or edit.replace:
        return say("deleted_part" if edit.delete else "replaced_part", named(document, edit, part))
    return say("indented_part" if edit.indent else "inserted_at_part", named(document, edit, part))


def named(document: Document, edit: PartEdit, part: Part) -> str:
    if not (edit.symbol or edit.search):
        edges = (("top", edit.insert_before), ("end", edit.insert_after))
        return " and ".join(f"the {edge}" for edge, text in edges if text)
    count = document.text.body.count("\n", part.start, part.end)
    lines = line_range(document.old_line_number(part.start), count)
    return f"`{edit.symbol}` ({lines})" if not edit.search else lines


def line_range(first: int, count: int) -> str:
    return f"line {first}" if count == 1 else f"lines {first}-{first + count - 1}"


def _gaps(body: str, part: Part) -> Part:
    """The part with the blank lines above and below it."""
    start, end = part
    while start and body[(above := line_start(body, start - 1)) : start].isspace():
        start = above
    while body[end : (below := line_end(body, end))].isspace():
        end = below
    return Part(start, end)


def _with_one_gap(body: str, part: Part) -> Part:
    """The smaller gap goes. The first or last of a file or a block leaves none at the edge."""
    above, below = _gaps(body, part)
    depth = len(indent_of(body[part.start : part.end]))
    is_first = above == 0 or len(indent_of(body[lines_up(body, above, 1) : above])) < depth
    is_last = below == len(body) or len(indent_of(body[below : line_end(body, below)])) < depth
    if is_last or (not is_first and part.start - above < below - part.end):
        return Part(above, part.end)
    return Part(part.start, below)


def _indented(body: str, part: Part, edit: PartEdit) -> str:
    shift = _level(body, part) * min(abs(edit.indent), _DEEPEST_SHIFT)
    lines = nonblank_lines(body[part.start : part.end])
    if abs(edit.indent) > _DEEPEST_SHIFT or (
        edit.indent < 0 and lines and not lines[0].startswith(shift)
    ):
        raise Refusal("cannot_shift")
    remove, add = (shift, "") if edit.indent < 0 else ("", shift)
    return _shifted(body, edit.path, part, remove=remove, add=add)


def _level(body: str, part: Part) -> str:
    """The file's usual step of indentation, of the kind that the part has."""
    indents = [indent_of(line) for line in nonblank_lines(body) if line.lstrip()[0] != "*"]
    steps = Counter(b[len(a) :] for a, b in pairwise(indents) if b != a and b.startswith(a))
    kind = indent_of(body[part.start : part.end])[:1]
    return next((step for step, _ in steps.most_common() if step.startswith(kind)), _USUAL_LEVEL)


def _shifted(body: str, path: str, part: Part, *, remove: str, add: str) -> str:
    """Blank lines stay, and so does the inside of a long string, whose value would change."""
    text = body[part.start : part.end]
    strings = long_strings(path, text)

    def shift(line: re.Match[str]) -> str:
        is_in_string = any(start < line.start() < end for start, end in strings)
        return line[0] if is_in_string else add + line[0].removeprefix(remove)

    return re.sub(r"(?m)^[^\S\n]*\S.*", shift, text)


def _with_commas(body: str, part: Part, new: str) -> Match:
    """In JSON, each member but the last ends in a comma, whichever member that now is."""
    start = lines_up(body, part.start, 1)
    lines = (body[start : part.start] + new).split("\n")
    margin = indent_of(nonblank_lines(body[part.start : part.end])[0])
    following = body[part.end : part.end + 1000].lstrip()[:1]
    for index in reversed(range(len(lines))):
        line = lines[index].rstrip().removesuffix(",")
        if (
            line
            and following in ('"', "}")
            and not line.endswith(("{", "[", ":"))
            and "/" not in without_strings(line)
        ):
            lines[index] = line + ("," if following == '"' else "")
        if line:
            starts_member = indent_of(line) == margin and line.lstrip()[0] == '"'
            following = '"' if starts_member else ""
    return Match(start, part.end, "\n".join(lines))
