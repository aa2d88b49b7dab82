"""Facts become sentences here. A refusal or a note has an id, and `words.toml` has its words.

To find the rule behind a message, look its words up there, and search the source for the id.
Code may look at a fact's `id`, `path` and `edit`. It never reads the sentence.
"""

from functools import cache
from importlib import resources
from typing import Any, cast

from .types import Cause, printable


class Fact(str):
    """A refusal or a note: a sentence that also says which fact it states."""

    id: str
    path: str = ""
    edit: int = 0
    """The file and the number of the edit that a note is about, if it is about one."""


def say(id: str, *values: object) -> Fact:
    fact = Fact(printable(_sentences()[id][1].format(*values)))
    fact.id = id
    return fact


def note(path: str, edit: int, fact: Fact) -> Fact:
    """`fact` as a note on a file, or with a number on one of its edits."""
    noted = Fact(printable(f"{path}: edit {edit} {fact}." if edit else f"{path}: {fact}."))
    noted.id, noted.path, noted.edit = fact.id, path, edit
    return noted


def cause_of(id: str) -> Cause:
    return cast(Cause, _sentences()[id][0])


@cache
def _sentences() -> dict[str, tuple[str, str]]:
    import tomllib

    text = (resources.files(__package__) / "words.toml").read_text("utf-8")
    tables: dict[str, Any] = tomllib.loads(text)
    return {id: (table, words) for table, rows in tables.items() for id, words in rows.items()}
