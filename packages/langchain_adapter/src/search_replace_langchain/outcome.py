"""Read what a run did from the agent's result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from search_replace import Outcome, UsageError
from search_replace.agent import RunState


def run_outcome(result: Any) -> Outcome:
    """What the latest turn of an agent with `SearchReplaceMiddleware` wrote, and how it stands.

    `result` is what `invoke` or `get_state` gave. If more than one middleware or subagent had
    edits, this raises `UsageError`: use `run_outcomes`.
    """
    outcome, *others = run_outcomes(result)
    if others:
        raise UsageError("More than one middleware or subagent had edits. Use run_outcomes.")
    return outcome


def run_outcomes(result: Any) -> list[Outcome]:
    """The outcome of each middleware and subagent that had edits, or else one that is unchanged."""
    if isinstance(result, Outcome):
        return [result]
    if isinstance(result, Mapping):
        state, pauses = result, result.get("__interrupt__", ())
    else:
        state = getattr(result, "value", None) or getattr(result, "values", None) or {}
        pauses = getattr(result, "interrupts", ())
    if "search_replace_runs" not in state:
        raise UsageError("Pass the result of an agent that has SearchReplaceMiddleware.")
    messages = state["messages"]
    replies = (m for m in messages[::-1] if m.type == "ai")
    reply = next((str(message.text) for message in replies), "")
    runs = [RunState.from_json(run) for run in state["search_replace_runs"].values()]
    outcomes = [run.outcome(reply) for run in runs or [RunState()]]
    outcomes = [each for each in outcomes if each.status != "unchanged"] or outcomes[-1:]
    # A node that pauses stores nothing, so only the pause shows that edits are waiting.
    if any(isinstance(p.value, dict) and p.value.get("status") == "proposed" for p in pauses):
        return [replace(each, status="proposed", unresolved=None) for each in outcomes]
    return outcomes
