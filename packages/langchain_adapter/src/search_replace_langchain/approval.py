"""Pause for the user's verdict on a proposal."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from langgraph.errors import GraphInterrupt
from langgraph.func import task
from langgraph.types import interrupt

from search_replace import Plan, UsageError
from search_replace.agent import Report, resolved


def kept(plan: Callable[[], Report]) -> Report:
    """The node starts again after a pause. A task's result is kept, and so is the plan."""

    @task
    def plan_edits() -> list[Any]:  # Stored pauses know the task by this name.
        return list(plan())

    future: Any = plan_edits()
    return Report(*(future.result() if isinstance(future, Future) else resolved(future)))


def ask_user(proposal: Report) -> Any:
    """The verdict for a `Decision`."""
    answer = interrupt(proposal.account)
    # LangGraph replays every answer, also one that raised an error. Only the latest counts.
    with suppress(GraphInterrupt):
        while True:
            answer = interrupt(proposal.account)
    return _verdict(answer)


def _verdict(answer: object) -> object:
    """The answer may also have a form that `HumanInTheLoopMiddleware` takes."""
    match answer:
        case bool() | str() | Plan() | {"only": [*_]}:
            return answer
        case {"decisions": [dict() as decision]}:
            return _verdict(decision)
        case {"type": "approve"}:
            return True
        case {"type": "reject", "message": str() as reason}:
            return reason
        case {"type": "reject"}:
            return False
    raise UsageError(
        f"{answer!r} is no answer to the pause, and nothing was written. Resume with True, False, "
        'a reason, {"only": [...]}, or {"decisions": [{"type": "approve"}]} or its "reject".'
    )
