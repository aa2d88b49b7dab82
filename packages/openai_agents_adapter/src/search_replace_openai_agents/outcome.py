"""Read what a run did from its result."""

from collections.abc import Iterator

from agents import RunErrorDetails
from agents.result import RunResultBase

from search_replace import Outcome, UsageError
from search_replace.agent import RunState

from .hooks import STATES, Hooks
from .saved import key_of


def run_outcome(result: RunResultBase | RunErrorDetails) -> Outcome:
    """What a run wrote with `edit_tools`, and how it stands.

    `result` may also be the `run_data` of an error such as `MaxTurnsExceeded`. If more than one
    list of `edit_tools` had edits, this raises `UsageError`: use `run_outcomes`.
    """
    outcome, *others = run_outcomes(result)
    if others:
        raise UsageError("More than one list of edit_tools had edits. Use run_outcomes.")
    return outcome


def run_outcomes(result: RunResultBase | RunErrorDetails) -> list[Outcome]:
    """The outcome of each list of `edit_tools` that had edits, or else one that is unchanged."""
    published = getattr(getattr(result, "context_wrapper", None), STATES, {})
    states = [*published.values()] or [*_still_waiting(result)]
    if not states:
        raise UsageError("Pass the result of an agent that has edit_tools().")
    answer = getattr(result, "final_output", None)
    outcomes = [each.outcome(answer if isinstance(answer, str) else "") for each in states]
    return [each for each in outcomes if each.status != "unchanged"] or outcomes[-1:]


def _still_waiting(result: object) -> Iterator[RunState]:
    """A stored run that is resumed without a decision pauses again, and no hook hears of it."""
    for item in getattr(result, "interruptions", ()):
        hooks = item.agent.hooks
        while isinstance(hooks, Hooks):
            if saved := hooks.runs.saves.get(key_of(item.call_id or "", item.arguments or "")):
                yield RunState.from_json(saved.state)
            hooks = hooks.own
