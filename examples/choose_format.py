"""Find the edit format that a model holds best: python choose_format.py openai:gpt-6.1-sol

Runs twelve small editing tasks in each format, in memory. That is sixty requests, and up to
three more for each reply that fails. The sample is small, so it shows large differences only.
"""

import ast
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import click
from pydantic_ai import ModelRequest, ModelResponse, SystemPromptPart, TextPart, UserPromptPart
from pydantic_ai.direct import model_request_sync
from pydantic_ai.exceptions import AgentRunError, UserError

from search_replace import CutOff, EditsUnresolvedError, MemoryFiles, edit_with_retries

FORMATS = ("diff", "diff-fenced", "udiff", "patch", "whole")
Ask = Callable[[list[dict[str, Any]]], str]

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


@dataclass
class Score:
    format: str
    well_formed: int = 0
    """Tasks whose first reply applied."""
    correct: int = 0
    retries: int = 0
    characters: int = 0


def meaning(files: dict[str, str]) -> dict[str, str] | None:
    """Syntax trees, so that layout and comments do not count."""
    try:
        return {path: ast.dump(ast.parse(text)) for path, text in files.items()}
    except SyntaxError:
        return None


def try_task(ask: Ask, task: Task, score: Score) -> None:
    files, replies = MemoryFiles(PROJECT), []

    def counted(messages: list[dict[str, Any]]) -> str:
        replies.append(ask(messages))
        score.characters += sum(len(m["content"]) for m in messages) + len(replies[-1])
        return replies[-1]

    request = [{"role": "user", "content": task.request}]
    try:
        edit_with_retries(
            counted, request, files, format=score.format, files=PROJECT, require_edits=True
        )
    except EditsUnresolvedError:
        pass
    else:
        score.well_formed += len(replies) == 1
    score.retries += len(replies) - 1
    score.correct += meaning(dict(files)) == meaning(task.expected())


def measure(ask: Ask, formats: tuple[str, ...]) -> list[Score]:
    """The scores, best first: most correct, then fewest retries, then fewest characters."""
    scores = [Score(format) for format in formats]
    for score in scores:
        for number, each in enumerate(TASKS, 1):
            click.echo(f"\r{score.format}: task {number} of {len(TASKS)}", nl=False, err=True)
            try_task(ask, each, score)
        click.echo(err=True)
    return sorted(scores, key=lambda score: (-score.correct, score.retries, score.characters))


def asker(model: str) -> Ask:
    def ask(messages: list[dict[str, Any]]) -> str:
        parts = {"system": SystemPromptPart, "user": UserPromptPart}
        history = [
            ModelRequest([parts[m["role"]](m["content"])])
            if m["role"] in parts
            else ModelResponse([TextPart(m["content"])])
            for m in messages
        ]
        response = model_request_sync(model, history)
        return (CutOff if response.finish_reason == "length" else str)(response.text or "")

    return ask


@click.command(help=__doc__)
@click.argument("model")
@click.option("--format", "formats", type=click.Choice(FORMATS), multiple=True, default=FORMATS)
def main(model: str, formats: tuple[str, ...]) -> None:
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    try:
        scores = measure(asker(model), formats)
    except (AgentRunError, UserError, ImportError) as error:
        sys.exit(f"\nCannot ask {model}: {error}")
    print(f"{'format':12} {'well formed':>11} {'correct':>8} {'retries':>8} {'characters':>11}")
    for s in scores:
        rates = f"{s.well_formed / len(TASKS):11.0%} {s.correct / len(TASKS):8.0%}"
        print(f"{s.format:12} {rates} {s.retries:8} {s.characters:11,}")
    best = scores[0]
    print(f'Recommended: format="{best.format}"' if best.correct else "No format worked.")


if __name__ == "__main__":
    main()
