"""Results that are wrong in any language: a file appended to itself, and half a merge conflict."""

import re

from ..text.document import Document
from ..text.lexing import is_prose
from ..text.lines import has_word, nonblank_lines, normalized_lines

_DEFINITION = r"(?:[a-z]+ )*(?:def|class|function|func|fn|interface|struct) "
_MARKERS = ("<{7} (?!SEARCH)", ">{7} (?!REPLACE)", "={7}$")
_MOST_OF_THE_FILE = 0.6


def repeats_file(file: str, appended: str) -> bool:
    """Whether `appended` is a new version of the file, and no addition to it."""
    if file.startswith("#!") and appended.startswith("#!/"):
        return True
    if len(appended) < len(file) / 4 or not file.strip():
        return False
    lines = {line.rstrip() for line in nonblank_lines(file) if has_word(line)}
    again = lines.intersection(map(str.rstrip, nonblank_lines(appended)))
    at_margin = [line for line in again if line[0] not in " \t@["]
    first = file.lstrip("\n").partition("\n")[0].rstrip()
    starts_alike = first in at_margin and appended.lstrip("\n").startswith(first + "\n")
    if starts_alike or any(re.match(_DEFINITION, line) for line in at_margin):
        return True
    new_document = appended.lstrip().startswith("---")
    opens_alike = file.lstrip()[:1] == appended.lstrip()[:1] == "{" and file.count("\n{") == 0
    enough = len(again) > 1 and len(again) >= _MOST_OF_THE_FILE * len(lines)
    return enough and bool(at_margin or opens_alike) and not new_document


def is_no_listing(path: str, file: str, text: str) -> bool:
    """Whether `text` is a piece from the middle of the file, or a remark in the place of it."""
    lines = nonblank_lines(text)
    if not lines or not file.strip() or is_prose(path):
        return False
    remark = r"\([\w ]+\)|[A-Z][a-z]*(?: [a-z]+)+\."
    indented = [line[0].isspace() for line in lines]
    starts_inside = all(indented) or (indented[0] and 2 * len(text) < len(file))
    return (starts_inside and not file.lstrip("\n")[0].isspace()) or (
        len(lines) == 1 and re.fullmatch(remark, lines[0]) is not None
    )


def shares_most_lines(file: str, text: str) -> bool:
    """Whether `text` could be a version of the file."""
    lines = set(filter(has_word, normalized_lines(file)))
    return bool(lines) and 2 * len(lines.intersection(normalized_lines(text))) >= len(lines)


def leaves_half_a_conflict(document: Document) -> bool:
    """Whether the edits took away, or put in, some of a conflict's markers and not the others."""
    before, after = document.original.body, document.text.body
    changed = "".join(
        before[r.old_start : r.old_end] + after[r.start : r.end] for r in document.regions
    )
    if "<<<<<<< " not in changed and ">>>>>>> " not in changed:
        return False
    old, new = _markers(before), _markers(after)
    opened, closed, divided = (now - was for was, now in zip(old, new, strict=True))
    was_whole = old[0] == old[1]
    return was_whole and bool(before) and (opened != closed or opened < min(0, divided))


def _markers(text: str) -> list[int]:
    return [len(re.findall(f"(?m)^{row}", text)) for row in _MARKERS]
