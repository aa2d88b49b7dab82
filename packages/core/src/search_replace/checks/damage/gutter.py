"""Line numbers that a file viewer put in front of each line, as in `12 | x = 1`."""

import re
from itertools import pairwise

from ...text.lines import indent_of, nonblank_lines, normalized_lines, split
from .evidence import Evidence, NewText

_MANY_LINES = 10
_SEPARATORS = (r"\t", "\u2192", r" *[|\u2502] ?", r" *[|\u2502]", r": ?", r":", r" ")


def forms(text: str) -> list[re.Pattern[str]]:
    """The forms of gutter that every line has, with numbers that count up by one."""
    if not re.match(r"\s*L?\d", text):
        return []
    lines = [(index, line) for index, line in enumerate(split(text)) if line.strip()]
    found = []
    for separator in _SEPARATORS:
        form = re.compile(rf" *L?(\d{{1,9}})(?:{separator}|$)")
        numbers = [(index, int(m[1])) for index, line in lines if (m := form.match(line))]
        counts_up = all(0 < b[1] - a[1] <= b[0] - a[0] for a, b in pairwise(numbers))
        # "3 retries" is far likelier to be a misquoted line than a numbered one.
        if len(numbers) == len(lines) and counts_up and (separator != " " or len(lines) > 1):
            found.append(form)
    return found


def evidence(text: NewText) -> Evidence:
    if not forms(text.new):
        return Evidence.NONE
    undone = undo(text.new, text.new) or ""
    bare = normalized_lines(undone)
    numbers_many = len(set(normalized_lines(text.old)).intersection(bare)) >= _MANY_LINES
    if not numbers_many and re.search(r"(?m)^ *\d+(?:[\t|:\u2192]| \S)", text.file):
        return Evidence.NONE
    keeps_old_lines = len(bare) > 1 and not set(normalized_lines(text.old)).isdisjoint(bare)
    of_a_viewer = re.match(r" *\d+ ?[\u2192\u2502]| {2,}\d+\t|0000\d\|", text.new)
    barred = re.match(r" *\d+ \|", text.new) and text.file and "|" not in text.file
    if indent_of(text.old) and re.match(rf"{indent_of(text.old)}\d+:", text.new):
        return Evidence.SIGN  # Numbers at the depth of the code are keys.
    nests = re.search(r"(?m)^\S.*[:{(\[>]\n(?:  |\t)\s*\S", undone)
    return Evidence.PROOF if keeps_old_lines or of_a_viewer or barred or nests else Evidence.SIGN


def first_number(text: str) -> int | None:
    return int(re.findall(r"\d+", text[:200])[0]) if forms(text[:200].partition("\n")[0]) else None


def undo(text: str, search: str) -> str | None:
    """`text` without the kind of gutter that `search` has. None if a number may be content."""
    found = forms(search)
    if not found:
        return text
    # `7|    x` has no space of its own after the bar, which a line such as `8|y` gives away.
    padded = not re.search(r"(?m)^ *\d+ *[|\u2502:]\S", search + "\n" + text)
    tight = re.match(r"\s*\d+[|\u2502:](?:  )*(?:\t|[^\s*])", search)
    form = found[0] if padded and not tight else found[min(1, len(found) - 1)]
    form = found[0] if form.pattern.endswith("(?: |$)") else form
    if _has_far_number(text, search, form) or _has_padded_line(text, search, form):
        return None
    return "\n".join(_bare(form, line) for line in text.split("\n"))


def _has_far_number(text: str, search: str, form: re.Pattern[str]) -> bool:
    """A number far from those of SEARCH is the line's own, as in `404: "gone"`."""
    first, reach = int(re.findall(r"\d+", search)[0]), (search + text).count("\n") + 2
    numbers = (int(found[1]) for found in map(form.match, nonblank_lines(text)) if found)
    return any(abs(number - first) > reach for number in numbers)


def _has_padded_line(text: str, search: str, form: re.Pattern[str]) -> bool:
    """Among numbered lines, one with no number may have been padded to line up with them."""
    lines = nonblank_lines(text)
    unnumbered = [line for line in lines if not form.match(line)]
    numbered = [_bare(form, line) for line in nonblank_lines(search) + lines if form.match(line)]
    return len(unnumbered) < len(lines) and (
        not set(map(indent_of, unnumbered)) <= set(map(indent_of, numbered))
        or any(re.match(r"[\s\d+]*[|\u2502\u2192]", line) for line in unnumbered)
    )


def _bare(form: re.Pattern[str], line: str) -> str:
    found = form.match(line)
    bare = line[found.end() :] if found else line
    return "" if bare == " " else bare
