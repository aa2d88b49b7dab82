"""Aider's refactoring tasks, each of which turns a long method into a function of its module.

They are in https://github.com/Aider-AI/refactor-benchmark (Paul Gauthier, Apache-2.0). The right
result is built here with Python's own parser, and without the kit.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from replay_commits import Change, git, indent_of, lines_of
from shortest_call import blank_lines


class Refactoring(NamedTuple):
    name: str
    symbol: str
    change: Change
    moved: str
    """The file with the method at its end, before `self` is taken from its head and its calls."""


def refactorings(repository: Path) -> Iterator[Refactoring]:
    paths = git(repository, "ls-tree", "-r", "--name-only", "HEAD").decode().splitlines()
    for task in paths:
        if not task.endswith("/.docs/instructions.md"):
            continue
        folder = PurePosixPath(task).parents[1]
        symbol = git(repository, "show", f"HEAD:{task}").decode().split()[2]
        files = [path for path in paths if PurePosixPath(path).parent == folder]
        source = min(files, key=len)  # The other is its test.
        text = git(repository, "show", f"HEAD:{source}").decode()
        owner, name = symbol.split(".")
        rest, function = cut_out(text, owner, name)
        after = without_self(rest, name) + without_self(as_function(function, name), name)
        ast.parse(after)
        change = Change(PurePosixPath(source).name, text, after)
        yield Refactoring(folder.name, symbol, change, rest + function)


def cut_out(text: str, owner: str, name: str) -> tuple[str, str]:
    """The file less the method and the gap above it, and those two at the margin."""
    lines = lines_of(text)
    [method] = [
        member
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ClassDef) and node.name == owner
        for member in node.body
        if isinstance(member, ast.FunctionDef) and member.name == name
    ]
    start, end = min(n.lineno for n in [method, *method.decorator_list]) - 1, method.end_lineno or 0
    margin = indent_of(lines[start])
    while lines[start - 1].startswith(margin + "#"):
        start -= 1
    in_strings = {
        at
        for node in ast.walk(method)
        if isinstance(node, ast.Constant | ast.JoinedStr) and is_long_string(node, lines)
        for at in range(node.lineno, node.end_lineno or 0)
    }
    function = [
        line.removeprefix(margin) if line.strip() and at not in in_strings else line
        for at, line in enumerate(lines[start:end], start)
    ]
    above, below = len(blank_lines(lines[:start][::-1])), len(blank_lines(lines[end:]))
    is_first = len(indent_of(lines[start - above - 1])) < len(margin)
    rest = (
        lines[:start] + lines[end + below :] if is_first else lines[: start - above] + lines[end:]
    )
    return "".join(rest), "\n" * (above or below) + "".join(function)


def is_long_string(node: ast.expr, lines: list[str]) -> bool:
    return bool(re.match(r"\w*(\"\"\"|''')", lines[node.lineno - 1][node.col_offset :]))


def as_function(method: str, name: str) -> str:
    method = re.sub(r"(?m)^@(staticmethod|classmethod)\n", "", method)
    return re.sub(rf"(def {name}\(\s*)(self|cls)\b,?\s*", r"\1", method, count=1)


def without_self(text: str, name: str) -> str:
    return re.sub(rf"\bself\.{name}\b", name, text)
