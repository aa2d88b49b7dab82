"""Find the marker lines of SEARCH/REPLACE blocks. Both readers of the format start here."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

Kind = Literal["open", "divider", "close"]

ANY_DIALECT = (
    r"(?P<open><{3,}|-{3,}) ?SEARCH>?|(?P<divider>={3,})"
    r"|(?P<close>>{3,}|\+{3,}) ?REPLACE>?(?: ?`{3,})?"
)
SHELLS = (
    *("bash", "sh", "shell", "zsh", "fish", "ksh", "csh", "tcsh"),
    *("cmd", "batch", "powershell", "ps1"),
)


class Marker(NamedTuple):
    line: int
    """The index of its line."""
    kind: Kind
    rule: str
    """Its row of repeated characters."""


def scan(lines: Sequence[str], dialect: str) -> list[Marker]:
    match = re.compile(dialect).fullmatch
    markers: list[Any] = [
        (index, found.lastgroup, found[found.lastindex or 0])
        for index, line in enumerate(lines)
        if ("===" in line or "SEARCH" in line or "REPLACE" in line)
        and (found := match(line.strip()))
    ]
    return list(map(Marker._make, markers))
