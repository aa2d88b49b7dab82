"""What a run has done, read from its messages."""

from typing import Any

from pydantic_ai import AgentRunResult
from pydantic_ai.result import StreamedRunResult, StreamedRunResultSync

from search_replace import Outcome, UsageError
from search_replace.agent import RunState

from .messages import last_response
from .metadata import states_on
from .output import COMMITTING


def run_outcome(
    result: AgentRunResult[Any] | StreamedRunResult[Any, Any] | StreamedRunResultSync[Any, Any],
    editor: str | None = None,
) -> Outcome:
    """What the run wrote and how it stands, with all that it did before a pause or a limit.

    If the agent has several editors, name one: a capability by its `id`, or a toolset by the name
    of its edit tool.
    """
    response, states = last_response(result.all_messages()), dict[str, str]()
    for message in (*result.new_messages(), response):
        states |= states_on(message)
    if len(states) > 1:  # Beside a capability, `edit_output` only plans.
        states.pop(COMMITTING, None)
    chosen = [state for owner, state in states.items() if editor in (None, owner)]
    if not states:
        raise UsageError("This run has no record of edits. Its agent needs SearchReplace.")
    if len(chosen) != 1:
        raise UsageError(f"Name the editor that is meant, as one of {sorted(states)}.")
    return RunState.from_json(chosen[0]).outcome((response and response.text) or "")
