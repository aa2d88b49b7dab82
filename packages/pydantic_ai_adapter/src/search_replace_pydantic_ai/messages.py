"""The core's exchanges as Pydantic AI messages, and what the core needs to know of those."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any, Literal

from pydantic_ai import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from search_replace import Format, MemoryFiles
from search_replace.agent import Exchange, Flow

# Pydantic AI continues a conversation that a server keeps only if no timestamp in it has changed.
_ALWAYS = datetime(2000, 1, 1, tzinfo=UTC)


def few_shot_messages(
    *,
    mode: Literal["text", "tool"] = "text",
    format: str | Format | None = None,
    examples: Iterable[tuple[str, str]] | None = None,
) -> list[ModelMessage]:
    """The example exchanges that teach a model the `format`, or in tool mode the edit tool.

    Passed as `message_history`, they replace the agent's `system_prompt` and are stored with the
    run. `SearchReplace` sends them without either effect.
    """
    return to_messages(Flow(MemoryFiles(), mode=mode, format=format, examples=examples).examples)


def to_messages(exchanges: Iterable[Exchange]) -> list[ModelMessage]:
    messages: list[ModelMessage] = []
    for request, reply, call in exchanges:
        messages.append(_request(UserPromptPart(request, timestamp=_ALWAYS)))
        if call:
            result = ToolReturnPart(call.name, call.result, call.id, timestamp=_ALWAYS)
            messages += (
                _response(ToolCallPart(call.name, call.arguments, call.id)),
                _request(result),
            )
        messages.append(_response(TextPart(reply)))
    return messages


def _request(part: UserPromptPart | ToolReturnPart) -> ModelRequest:
    return ModelRequest([part], timestamp=_ALWAYS)


def _response(part: TextPart | ToolCallPart) -> ModelResponse:
    return ModelResponse([part], timestamp=_ALWAYS)


def from_dicts(messages: Sequence[dict[str, Any]]) -> list[ModelMessage]:
    parts = {"system": SystemPromptPart, "user": UserPromptPart}
    return [
        ModelRequest([parts[m["role"]](m["content"])])
        if m["role"] in parts
        else ModelResponse([TextPart(m["content"])])
        for m in messages
    ]


def prefixed(prefix: list[ModelMessage], messages: list[ModelMessage]) -> list[ModelMessage]:
    """`prefix` in front of `messages`, with the user's system prompt still first."""
    if not prefix or not messages or not isinstance(first := messages[0], ModelRequest):
        return prefix + messages
    system = [part for part in first.parts if isinstance(part, SystemPromptPart)]
    others = [part for part in first.parts if not isinstance(part, SystemPromptPart)]
    if not system:
        return prefix + messages
    rest = [replace(first, parts=others)] if others else []
    return [ModelRequest(system, timestamp=_ALWAYS), *prefix, *rest, *messages[1:]]


def last_response(messages: Sequence[ModelMessage]) -> ModelResponse | None:
    return next((m for m in reversed(messages) if isinstance(m, ModelResponse)), None)


def last_request(messages: Sequence[ModelMessage]) -> ModelRequest | None:
    return next((m for m in reversed(messages) if isinstance(m, ModelRequest)), None)


def unanswered_calls(messages: Sequence[ModelMessage]) -> list[ToolCallPart]:
    response = last_response(messages)
    later = takewhile(lambda message: message is not response, reversed(messages))
    answered = {getattr(part, "tool_call_id", None) for m in later for part in m.parts}
    return [c for c in response.tool_calls if c.tool_call_id not in answered] if response else []


def denial(messages: Sequence[ModelMessage], calls: Sequence[ToolCallPart]) -> str:
    """The reason with which a person has denied one of these calls, if any."""
    ids = {call.tool_call_id for call in calls}
    results = (p for m in reversed(messages) for p in m.parts if isinstance(p, ToolReturnPart))
    denied = (each for each in results if each.tool_call_id in ids and each.outcome == "denied")
    return next((str(each.content) for each in denied), "")


def resumable(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """The messages of a run that failed, in a form that takes a new prompt."""
    return [*messages, *[ModelRequest([], state="interrupted")] * bool(unanswered_calls(messages))]
