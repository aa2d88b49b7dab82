"""The lines by which a model gives an order, as prose cannot.

WITHDRAW path, WITHDRAW ALL     take back edits that are held
REWRITE path                    a listing is meant, with all that it leaves out
"""

import re

from ..types import Consent, Edit, Hunk
from .reasoning import without_leading_reasoning

EVERYTHING = ("ALL", "*")


def withdrawal(path: str) -> Hunk:
    """An edit that changes nothing and quotes nothing, and so stands for its whole file."""
    return Hunk(path, "\n", "\n")


def is_withdrawal(edit: Edit) -> bool:
    return edit == withdrawal(edit.path)


def orders(prose: str) -> list[Edit]:
    return [*_withdrawals(prose), *consents(without_leading_reasoning(prose))]


def consents(prose: str) -> list[Consent]:
    lines = re.findall(r"(?m)^[ *`]*+REWRITE ([^\n]++)", prose)
    return [Consent(line.strip("`* \t\r").removeprefix("./")) for line in lines]


def _withdrawals(prose: str) -> list[Hunk]:
    """A sentence that only speaks of withdrawing gives one for no file, which is then unclear."""
    paths: list[str] = []
    if "WITHDRAW" not in prose.upper():
        return []
    for line in without_leading_reasoning(prose).split("\n"):
        if re.fullmatch(r"\W*WITHDRAW `?\*`?\s*", line):
            paths.append("*")
        elif order := re.match(r"[\W\d]*+(?:WITHDRAW|Withdraw(?=\S* \S+\.\w))\b[:*` ]*+(.*)", line):
            named = order[1].partition(" (")[0].split(",")
            paths += [path.lstrip("` ").rstrip("`*. \t\r") for path in named]
        elif re.search(r"(?:\bI|\bI'll|\bI will) (?i:withdraw) |WITHDRAW (?:ALL|\S+\.\w)", line):
            paths.append("")
    return list(map(withdrawal, paths))
