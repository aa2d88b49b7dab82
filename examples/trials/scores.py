"""Trials as a table, with the best format or tool first."""

from collections.abc import Sequence
from difflib import unified_diff
from typing import NamedTuple

from .recording import TOOLS, Trial
from .tasks import PROJECT


class Score(NamedTuple):
    method: str
    tasks: int
    correct: int
    wrong: int
    """Tasks that left the files changed, but not as was asked."""
    first_try: int
    """Tasks in which something was written with no retry."""
    retries: int
    characters: int

    @property
    def rank(self) -> tuple[float, ...]:
        """Lower is better. It goes by rates, as a run that was stopped has fewer of some tasks."""
        costs = (-self.correct, self.wrong, self.retries, self.characters)
        return tuple(cost / self.tasks for cost in costs)

    @property
    def options(self) -> str:
        is_tool = self.method in TOOLS
        return f'mode="tool", edit_tool="{self.method}"' if is_tool else f'format="{self.method}"'


def score(method: str, trials: Sequence[Trial]) -> Score:
    own = [trial for trial in trials if trial.method == method]
    written = [trial for trial in own if trial.files != PROJECT]
    return Score(
        method,
        tasks=len(own),
        correct=sum(trial.is_correct for trial in own),
        wrong=sum(not trial.is_correct for trial in written),
        first_try=sum(not trial.retries for trial in written),
        retries=sum(trial.retries for trial in own),
        characters=sum(exchange.characters for trial in own for exchange in trial.exchanges),
    )


def report(trials: Sequence[Trial]) -> str:
    """A table and a recommendation for each model."""
    models = dict.fromkeys(trial.model for trial in trials)
    return "\n\n".join(_table(m, [trial for trial in trials if trial.model == m]) for m in models)


def _table(model: str, trials: Sequence[Trial]) -> str:
    methods = dict.fromkeys(trial.method for trial in trials)
    scores = sorted((score(method, trials) for method in methods), key=lambda each: each.rank)
    heads = [name.replace("_", " ") for name in Score._fields]
    rows = [heads, *([each.method, *(f"{n:,}" for n in each[1:])] for each in scores)]
    lines = [row[0].ljust(12) + "".join(cell.rjust(11) for cell in row[1:]) for row in rows]
    advice = f"Recommended: {scores[0].options}" if scores[0].correct else "No format worked."
    return "\n".join([model, *lines, advice])


def change(then: Trial, now: Trial) -> str:
    """How the files at the end of a replay differ from those that were recorded."""
    return "".join(
        f"{line}\n"
        for path in sorted({*then.files, *now.files})
        if then.files.get(path) != now.files.get(path)
        for line in unified_diff(
            then.files.get(path, "").splitlines(),
            now.files.get(path, "").splitlines(),
            f"recorded/{path}",
            f"replayed/{path}",
            lineterm="",
        )
    )
