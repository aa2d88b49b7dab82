"""The keys of JSON's nested objects. What stands in an array has no name. Comments are allowed."""

import re
from itertools import pairwise

from ..text.lines import line_end, line_start
from .symbol import Symbol

_TOKEN = r'"(?:[^"\\\n]++|\\.)*+"?|//.*|(?s:/\*.*?(?:\*/|\Z))|[{}\[\]:,]|[^\s{}\[\]:,"/]+'
_REST_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(?://.*)?$", re.MULTILINE)


def symbols(text: str) -> list[Symbol]:
    tokens = (token for token in re.finditer(_TOKEN, text) if token[0][0] != "/")
    found: list[Symbol] = []
    members: list[int | None] = []  # for each open bracket, the index of its current key
    arrays = 0
    for before, token in pairwise(tokens):
        if before[0] in ("{", "["):
            members.append(None)
            arrays += before[0] == "["
        if not members:
            continue
        if token[0] == ":" and not arrays:
            above = (
                found[holder].path if members[1:] and (holder := members[-2]) is not None else ()
            )
            members[-1] = len(found)
            found.append(Symbol((*above, before[0][1:-1]), "key", before.start(), before.end()))
        elif token[0] in (",", "}", "]"):
            if (index := members[-1]) is not None:
                found[index] = _in_whole_lines(text, found[index]._replace(end=before.end()))
            members[-1] = None
            if token[0] != ",":
                members.pop()
                arrays -= token[0] == "]"
    return found


def _in_whole_lines(text: str, key: Symbol) -> Symbol:
    """A key that shares a line keeps its exact span, which is then all that it can offer."""
    above = text[max(0, key.start - 200) : key.start].rpartition("\n")[2]
    if above.strip() or not _REST_OF_LINE.match(text, key.end):
        return key._replace(has_own_lines=False)
    return key._replace(start=line_start(text, key.start), end=line_end(text, key.end))
