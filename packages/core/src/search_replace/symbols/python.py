"""Python's definitions, by indentation. That needs no grammar, and works in a broken file too."""

import re

from ..text.lines import indent_of, line_end
from .statements import statements, string_pattern, with_comments_above
from .symbol import Symbol

_STRINGS = "|".join(map(string_pattern, "\"'"))
_DEFINES = re.compile(
    r"[ \t\f]*+(?:class\s+(?P<type>\w+)|(?:async\s+)?def\s+(?P<function>\w+)"
    r"|(?:type )?(?!(?:else|try|finally|except)\b)(?P<value>\w+)(?:\[.*\])?[ \t]*(?:=(?!=)|: ?\S))"
)


def symbols(text: str) -> list[Symbol]:
    found: list[Symbol] = []
    holders: list[tuple[int, int]] = []  # the depth and the index of each open definition
    decorated, last_end = None, 0

    def close(depth: int) -> None:
        while holders and holders[-1][0] >= depth:
            own_depth, index = holders.pop()
            found[index] = found[index]._replace(
                end=_with_comments_below(text, last_end, own_depth)
            )

    for start, end in statements(text, _STRINGS):
        margin = indent_of(text[start : line_end(text, start)])
        close(len(margin))
        if text.startswith("@", start + len(margin)):
            decorated = (
                with_comments_above(text, start, last_end) if decorated is None else decorated
            )
        else:
            holder = found[holders[-1][1]] if holders else None
            is_local = holder is not None and holder.kind != "type"
            named = _DEFINES.match(text, start, end)
            if named and named.lastgroup and not (is_local and named["value"]):
                top = with_comments_above(text, start, last_end) if decorated is None else decorated
                path = (*(holder.path if holder else ()), named[named.lastgroup])
                shares_line = named["value"] and ";" in re.sub(
                    f"(?s){_STRINGS}|#[^\n]*", "", text[start:end]
                )
                holders.append((len(margin), len(found)))
                found.append(
                    Symbol(
                        path, "local" if is_local else named.lastgroup, top, end, not shares_line
                    )
                )
            decorated = None
        last_end = end
    close(0)
    return found


def _with_comments_below(text: str, end: int, depth: int) -> int:
    """Comments at the end of a body belong to it."""
    comments = re.compile(rf"(?:(?:[ \t]*+\n)*+[ \t]{{{depth + 1},}}#.*\n)*+").match(text, end)
    return comments.end() if comments else end
