"""The lines by which a model takes back edits that are held: `WITHDRAW path`, or `WITHDRAW ALL`."""

import re

from ..types import Hunk

EVERYTHING = ("ALL", "*")


def withdrawal(path: str) -> Hunk:
    """An edit that changes nothing and quotes nothing, and so stands for its whole file."""
    return Hunk(path, "\n", "\n")


def withdrawals(prose: str) -> list[Hunk]:
    lines = re.findall(r"(?m)^[ \t]*`?WITHDRAW `?([^`\n]+?)`?[ \t\r]*$", prose)
    return [withdrawal(path) for path in lines]
