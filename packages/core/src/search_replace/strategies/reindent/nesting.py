"""How code is indented in most languages. It picks between readings of an edit, and no more."""

import re
from collections import Counter
from itertools import pairwise

from ...text.lines import indent_of

TAB = 4
_COMMENT = re.compile(r"(^|\s+)(#|//)(\s.*|$)")
_HEADER = re.compile(r"(if|else|for|while|def|class|function|case|begin)\b[^;]*$")
_CLOSER = re.compile(r"</|[)\]}]|(end|endif|fi|done|esac)\b")
_NEXT_BRANCH = re.compile(r"(else|elif|except|finally)\b")
_AT_THE_MARGIN = r"[\w-]+:|(?!# |// )\W"
_METHOD = re.compile(r"(async )?def \w+\((self|cls)\b")
_EXIT = re.compile(r"(return|raise|throw|break|continue)\b")


def width(line: str) -> int:
    return len(indent_of(line).expandtabs(TAB))


def usual_step(lines: list[str]) -> int | None:
    """The commonest increase in indentation. More than a tab's worth is alignment."""
    pairs = pairwise(map(width, lines))
    steps = Counter(after - before for before, after in pairs if 1 < after - before <= TAB)
    return max(steps, key=lambda step: (steps[step], -step), default=None)


def nesting_errors(lines: list[str], step: int) -> int:
    """How many of these lines stand at a depth that those above them do not lead to."""
    count = 0
    enclosing: list[int] = []
    filled = [(index, line) for index, line in enumerate(lines) if line.strip()]
    for (index, above), (next_index, line) in pairwise(filled):
        before, depth = width(above), width(line)
        left = 0
        if depth > before:
            enclosing.append(before)
        while enclosing and enclosing[-1] >= depth:
            left += enclosing.pop() > depth
        off_grid = depth != before and depth % step > 0 and not leaves_open(above)
        abrupt = next_index == index + 1 and depth == 0 < before and _starts_statement(line)
        count += _METHOD.match(line) is not None  # At the margin, it is in no class.
        count += off_grid + abrupt + _odd(_code(above), _code(line), depth - before, step, left)
    return count


def _starts_statement(line: str) -> bool:
    """Code seldom returns to the margin with no blank line, unless it closes what it was in."""
    return not (_CLOSER.match(line) or _NEXT_BRANCH.match(line) or re.match(_AT_THE_MARGIN, line))


def leaves_open(line: str) -> bool:
    """Whether a bracket is left open in mid-line, so that the next line may align with it."""
    code = _code(line)
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}")) and code[-1] not in "([{"


def opens_block(line: str) -> bool:
    code = _code(line)
    return code.endswith((":", "{", "(", "[", ">", " do", " then")) or bool(_HEADER.match(code))


def _code(line: str) -> str:
    return _COMMENT.sub("", line.strip()[:500])


def _odd(above: str, line: str, change: int, step: int, blocks_left: int) -> bool:
    opens = above.endswith((":", "{", "(", "["))
    if _CLOSER.match(line):
        return change > 0 or blocks_left > 0 or (change == 0) != opens
    if _NEXT_BRANCH.match(line):
        return change >= 0 and not above.endswith("}")
    if opens:
        return change != step and not (change == 2 * step and above.endswith("("))
    if change > 0:
        return not _goes_on(above, line)
    if change < 0:
        return leaves_open(above)
    return bool(_EXIT.match(above)) and not _goes_on(above, line)


def _goes_on(above: str, line: str) -> bool:
    """Whether `line` may be the rest, or the body, of the line above it."""
    return (
        leaves_open(above)
        or above.endswith((">", "\\", "=", "|", "&", "+", " do", " then"))
        or above.startswith(("- ", "* "))
        or bool(_HEADER.match(above))
        or (line.startswith(tuple(".+-*|&?:,")) and not re.match(r"[\w-]+: \S", above))
    )
