"""TOML's tables and keys. A table takes in the tables below it that follow it directly."""

import re

from .statements import statements, string_pattern, with_comments_above
from .symbol import Symbol

_STRINGS = string_pattern('"') + "|" + string_pattern("'", has_escapes=False)
_PART = r"""[\w-]++|"[^"\n]*+"|'[^'\n]*+'"""
_NAMED = re.compile(rf"[ \t]*+(?P<table>\[\[?)?(?P<name>(?:[ \t.]*+(?:{_PART}))++)")


def symbols(text: str) -> list[Symbol]:
    found: list[Symbol] = []
    tables: list[int] = []  # the index of each open table
    last_end = 0
    for start, end in statements(text, _STRINGS):
        if named := _NAMED.match(text, start, end):
            path = tuple(part.strip("\"'") for part in re.findall(_PART, named["name"]))
            if named["table"]:
                tables = [at for at in tables if _is_below(path, found[at].path)] + [len(found)]
            elif tables:
                path = (*found[tables[-1]].path, *path)
            found.append(Symbol(path, "key", with_comments_above(text, start, last_end), end))
        for at in tables:
            found[at] = found[at]._replace(end=end)
        last_end = end
    return found


def _is_below(path: tuple[str, ...], table: tuple[str, ...]) -> bool:
    return len(path) > len(table) and path[: len(table)] == table
