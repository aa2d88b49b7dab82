"""Does a correct retry land? A script misquotes a statement of real code, and then quotes it.

uv run benchmarks/retry_accuracy.py [--seed N] [--cases N]

The code is Python's standard library. Each case changes one name in one statement. It is run with
nothing held, beside a held edit of another file, and beside one of the same file. As a control,
the retry changes another statement instead, and the held edit must then not be written.
"""

import argparse
import ast
import random
import re
import sysconfig
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from search_replace import MemoryFiles
from search_replace.agent import Flow, RunState, Step

MISQUOTES = ("on one line", "another name", "an invented line")


class Change(NamedTuple):
    statement: str
    line: str
    name: str

    def made_in(self, text: str) -> str:
        return re.sub(rf"\b{self.name}\b", f"{self.name}_new", text)

    def edit(self, quote: str) -> dict[str, str]:
        return {"path": "a.py", "search": quote, "replace": self.made_in(quote)}


def changes_of(text: str, draw: random.Random) -> list[Change]:
    """Statements that stand once, each with a name that stands once in it, on a unique line."""
    lines, found = text.splitlines(keepends=True), []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Assign | ast.Return | ast.Raise | ast.Expr):
            own = lines[node.lineno - 1 : node.end_lineno]
            statement = "".join(own)
            names = [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]
            names = [name for name in names if len(re.findall(rf"\b{name}\b", statement)) == 1]
            if names and len(own) <= 12:
                name = draw.choice(names)
                [line] = [line for line in own if re.search(rf"\b{name}\b", line)]
                found += [Change(statement, line, name)] if text.count(line.strip()) == 1 else []
    return found


def misquoted(change: Change, how: str, draw: random.Random) -> str:
    if how == "on one line":
        return re.sub(r"\s*\n\s*", " ", change.statement).replace("( ", "(").rstrip() + "\n"
    if how == "another name":
        others = sorted(set(re.findall(r"[A-Za-z_]\w+", change.statement)) - {change.name})
        return re.sub(rf"\b{draw.choice(others or ['-'])}\b", "value_", change.statement, count=1)
    margin = change.statement[: -len(change.statement.lstrip())]
    return f"{change.statement}{margin}logger.debug('done')\n"


def cases(seed: int) -> Iterator[tuple[str, str, str, list[Change]]]:
    draw = random.Random(seed)
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    while True:
        text, how = draw.choice(paths).read_text(), draw.choice(MISQUOTES)
        changes = changes_of(text, draw) if len(text) < 60_000 else []
        fitting = [c for c in changes if how != "on one line" or c.statement != c.line]
        if len(changes) >= 3 and fitting:
            change = draw.choice(fitting)
            others = draw.sample([other for other in changes if other != change], 2)
            yield text, how, misquoted(change, how, draw), [change, *others]


def run(text: str, *replies: list[dict[str, str]]) -> tuple[list[Step], str]:
    """The steps up to the first write, and the file after it."""
    files = MemoryFiles({"a.py": text, "b.py": "x = 1\n"})
    flow, steps = Flow(files, mode="tool"), [Step(RunState())]
    for edits in replies:
        if not steps[-1].result:
            steps.append(flow.on_calls(steps[-1].state, [{"edits": edits}]))
    return steps[1:], files["a.py"]


def measure(seed: int, count: int) -> dict[str, Counter[str]]:
    draw, tally, done = random.Random(seed), dict[str, Counter[str]](), 0
    for text, how, quote, (change, near, other) in cases(seed):
        wrong, fix = change.edit(quote), change.edit(draw.choice([change.statement, change.line]))
        [first], _ = run(text, [wrong])
        if first.result:
            continue  # The misquote was read rightly, so there is no retry.
        is_shown = change.line.strip() in (first.feedback or "")
        tally.setdefault(f"feedback, {how}", Counter())[
            "shows the line" if is_shown else "not"
        ] += 1
        held_edits = {
            "nothing held": [],
            "held in another file": [{"path": "b.py", "search": "x = 1", "replace": "x = 2"}],
            "held in the same file": [near.edit(near.statement)],
        }
        for name, held in held_edits.items():
            steps, after = run(text, [*held, wrong], [fix], [*held, fix])
            wanted = text
            for edit in (edit for edit in (*held, fix) if edit["path"] == "a.py"):
                wanted = wanted.replace(edit["search"], edit["replace"])
            ending = "at once" if len(steps) == 2 else "with the next reply"
            ending += ", with a needless reminder" if steps[-1].feedback else ""
            tally.setdefault(name, Counter())[ending if after == wanted else "WRONG"] += 1
        held = held_edits["held in another file"]
        steps, _ = run(text, [*held, wrong], [other.edit(other.statement)])
        tally.setdefault("control", Counter())["WRITTEN" if steps[-1].result else "refused"] += 1
        if (done := done + 1) == count:
            break
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=600)
    given = parser.parse_args()
    for row, counts in sorted(measure(given.seed, given.cases).items()):
        print(f"{row:28}", ", ".join(f"{count} {name}" for name, count in counts.most_common()))
