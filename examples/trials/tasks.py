"""A small project, and the changes that a model is asked to make to it."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

PROJECT = {
    "shop.py": """\
import math

from rates import TAX

LIMIT = 10


class Basket:
    def __init__(self):
        self.items = []

    def add(self, price):
        print("adding", price)
        self.items.append(price)

    def net(self):
        total = sum(self.items)
        return total

    def gross(self):
        total = sum(self.items) * (1 + TAX)
        return total


def boxes(count):
    return math.ceil(count / LIMIT)
""",
    "rates.py": 'TAX = 0.2\nCURRENCY = "EUR"\n',
}


class Task(NamedTuple):
    request: str
    changes: tuple[tuple[str, str, str], ...]
    """(path, old, new): every `old` becomes `new`."""

    def expected(self) -> dict[str, str]:
        files = dict(PROJECT)
        for path, old, new in self.changes:
            files[path] = files.get(path, "").replace(old, new)
        return files

    def is_done(self, files: Mapping[str, str]) -> bool:
        return _meaning(files) == _meaning(self.expected())


def _meaning(files: Mapping[str, str]) -> dict[str, str] | None:
    """Syntax trees, so that layout and comments do not count."""
    try:
        return {path: ast.dump(ast.parse(text)) for path, text in files.items()}
    except (SyntaxError, ValueError):
        return None


def task(request: str, old: str, new: str, *more: tuple[str, str, str]) -> Task:
    return Task(request, (("shop.py", old, new), *more))


APPEND = "        self.items.append(price)\n"
TASKS = (
    task("Set LIMIT to 12.", "LIMIT = 10", "LIMIT = 12"),
    task("Remove the print call.", '        print("adding", price)\n', ""),
    task("Rename the function boxes to crates.", "def boxes", "def crates"),
    task("Rename the attribute items to prices everywhere.", "self.items", "self.prices"),
    task("Rename TAX to VAT in both files.", "TAX", "VAT", ("rates.py", "TAX", "VAT")),
    task("Add `import os` right below `import math`.", "import math\n", "import math\nimport os\n"),
    task(
        "Make gross, and only gross, return `round(total, 2)`.",
        "TAX)\n        return total",
        "TAX)\n        return round(total, 2)",
    ),
    task(
        "In add, do the append only `if price > 0`.", APPEND, f"        if price > 0:\n    {APPEND}"
    ),
    task(
        "Right after add, put a method `clear(self)` that runs `self.items.clear()`.",
        APPEND,
        f"{APPEND}\n    def clear(self):\n        self.items.clear()\n",
    ),
    task(
        "Move LIMIT to the end of rates.py, and use `from rates import LIMIT, TAX`.",
        "TAX\n\nLIMIT = 10",
        "LIMIT, TAX",
        ("rates.py", '"EUR"\n', '"EUR"\nLIMIT = 10\n'),
    ),
    Task("Change the currency to GBP.", (("rates.py", "EUR", "GBP"),)),
    Task("Create version.py, holding only `VERSION = 1`.", (("version.py", "", "VERSION = 1\n"),)),
)
