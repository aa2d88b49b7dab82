"""The statements of Python or TOML: lines, joined where a bracket or a string goes on."""

import re
from collections.abc import Iterator

from ..text.lines import line_end, line_start


def string_pattern(quote: str, *, has_escapes: bool = True) -> str:
    """A string that is never closed still matches, so that no text is searched twice."""
    plain, escape = (r"\\", r"|\\.?") if has_escapes else ("", "")
    long = rf"QQQ(?:[^Q{plain}]++{escape}|Q(?!QQ))*+(?:QQQ)?"
    return rf"{long}|Q(?:[^Q\n{plain}]++{escape})*+Q?".replace("Q", quote)


def statements(text: str, strings: str) -> Iterator[tuple[int, int]]:
    """The span of each statement's whole lines. Blank lines and comments are no statements."""
    tokens = rf"(?s){strings}|#[^\n]*+|\\.|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])|(?P<ends>\n)"
    start = depth = 0
    for token in re.finditer(tokens, text):
        depth = max(0, depth + bool(token["opens"]) - bool(token["closes"]))
        if token["ends"] and not depth:
            if text[start : line_end(text, start)].lstrip()[:1] not in ("", "#"):
                yield start, token.end()
            start = token.end()
    if text[start:].strip():
        yield start, len(text)


def with_comments_above(text: str, start: int, limit: int) -> int:
    """Where the `#` lines start that stand right above `start` at its depth, and below `limit`."""
    margin = re.compile(r"[ \t]*").match(text, start)
    comment = re.compile(rf"{margin[0] if margin else ''}#(?!!| ?%%|.*coding[:=]| ?-\*-)")
    while start > limit and comment.match(text, above := line_start(text, start - 1)):
        start = above
    return start
