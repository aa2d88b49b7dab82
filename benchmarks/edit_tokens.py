"""Count the characters that a change costs, with quoting alone and with pointing.

A script writes each change as the shortest call of `apply_edits` in whole lines, once in each way.
No model takes part. Both calls are applied, and the bytes are compared with those that were meant.
A call that is refused for what it loses is sent again with `rewrite`, and that one is counted.
"""

import argparse
import json
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from refactorings import refactorings
from replay_commits import Change, recent_commits
from search_replace import Editor, MemoryFiles, SearchReplaceError
from search_replace.parser import edits_from_tool
from shortest_call import Edit, pointing, quoting, shortest_edits, size

STYLES = {"quoting": quoting, "pointing": pointing}
OUTCOMES = ("right", "right with consent", "wrong", "refused")


class Task(NamedTuple):
    name: str
    changes: list[Change]
    calls: dict[str, list[Edit]]


class Trial(NamedTuple):
    outcome: str
    edits: list[Edit]
    said: str


def commit_tasks(repository: Path, count: int) -> Iterator[Task]:
    for id, changes in recent_commits(repository, count):
        calls = {
            name: [edit for change in changes for edit in shortest_edits(change, style)]
            for name, style in STYLES.items()
        }
        yield Task(id, changes, calls)


def refactoring_tasks(repository: Path) -> Iterator[Task]:
    for name, symbol, change, moved in refactorings(repository):
        move = {"path": change.path, "symbol": symbol, "move_to": change.path}
        rest = shortest_edits(Change(change.path, moved, change.after), pointing)
        yield Task(
            name, [change], {"quoting": shortest_edits(change, quoting), "pointing": [move, *rest]}
        )


def run(changes: list[Change], edits: list[Edit], if_right: str = "right") -> Trial:
    store = MemoryFiles({change.path: change.before for change in changes if change.before})
    try:
        result = Editor(store).apply(edits_from_tool({"edits": edits}))
    except SearchReplaceError as error:
        losing = {f.number for f in error.failures if f.rule.startswith("loses_")}
        if not losing or if_right != "right":
            return Trial("refused", edits, str(error))
        edits = [e | {"rewrite": True} if n in losing else e for n, e in enumerate(edits, 1)]
        return run(changes, edits, "right with consent")
    written = {path: store.read_bytes(path) for path in store}
    is_right = written == {change.path: change.after.encode() for change in changes}
    return Trial(if_right if is_right else "wrong", edits, result.diff)


def measure(tasks: Iterable[Task], saved: list[str]) -> list[dict[str, Trial]]:
    measured = []
    for task in tasks:
        trials = {style: run(task.changes, edits) for style, edits in task.calls.items()}
        measured.append(trials)
        files = {change.path: [change.before, change.after] for change in task.changes}
        saved += [
            json.dumps({"id": task.name, "style": style, "files": files} | trial._asdict()) + "\n"
            for style, trial in trials.items()
            if trial.outcome != "right"
        ]
    return measured


def print_row(name: str, measured: list[dict[str, Trial]]) -> None:
    sizes = [[size(trials[style].edits) for trials in measured] for style in STYLES]
    totals, medians = list(map(sum, sizes)), [round(statistics.median(each)) for each in sizes]
    counts = [Counter(trials[style].outcome for trials in measured) for style in STYLES]
    outcomes = [" / ".join(str(count[outcome]) for outcome in OUTCOMES) for count in counts]
    saving = f"{1 - totals[1] / totals[0]:.1%}"
    cells = [name, len(measured), *totals, saving, *medians, *outcomes]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    command = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.add_argument("repositories", nargs="*", type=Path)
    command.add_argument("--commits", type=int, default=100, help="the newest of each repository")
    command.add_argument("--refactorings", type=Path, help="a clone of refactor-benchmark")
    command.add_argument("--save", type=Path, help="write each call that was not right at once")
    options = command.parse_args()

    print(f"Outcomes are {' / '.join(OUTCOMES)}.\n")
    print("| Changes | Calls | Quoting | Pointing | Saved |", end=" ")
    print("Median, quoting | Median, pointing | Outcomes, quoting | Outcomes, pointing |")
    print("|---" * 9 + "|")
    saved: list[str] = []
    commits = []
    for repository in options.repositories:
        commits += (measured := measure(commit_tasks(repository, options.commits), saved))
        print_row(str(repository), measured)
    if commits:
        print_row("All commits", commits)
    if options.refactorings:
        print_row("Refactorings", measure(refactoring_tasks(options.refactorings), saved))
    if options.save:
        options.save.write_text("".join(saved))


if __name__ == "__main__":
    main()
