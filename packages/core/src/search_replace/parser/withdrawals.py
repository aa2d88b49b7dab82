"""The lines by which a model takes back edits that are held: `WITHDRAW path`, or `WITHDRAW ALL`."""

import re

from ..types import Edit, Hunk
from .reasoning import without_leading_reasoning

EVERYTHING = ("ALL", "*")


def withdrawal(path: str) -> Hunk:
    """An edit that changes nothing and quotes nothing, and so stands for its whole file."""
    return Hunk(path, "\n", "\n")


def is_withdrawal(edit: Edit) -> bool:
    return edit == withdrawal(edit.path)


def withdrawals(prose: str) -> list[Hunk]:
    """A sentence that only speaks of withdrawing gives one for no file, which is then unclear."""
    paths = []
    for line in without_leading_reasoning(prose).split("\n"):
        if re.fullmatch(r"\W*WITHDRAW `?\*`?\s*", line):
            paths.append("*")
        elif order := re.match(r"[\W\d]*+(?:WITHDRAW|Withdraw(?=\S* \S+\.\w))\b[:*` ]*+(.*)", line):
            named = order[1].partition(" (")[0].split(",")
            paths += [path.lstrip("` ").rstrip("`*. \t\r") for path in named]
        elif re.search(r"(?:\bI|\bI'll|\bI will) (?i:withdraw) |WITHDRAW (?:ALL|\S+\.\w)", line):
            paths.append("")
    return list(map(withdrawal, paths))
