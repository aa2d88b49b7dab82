"""The core's exchanges as Pydantic AI messages, and what the core needs to know of those."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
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


def few_shot_messages(
    *,
    mode: Literal["text", "tool"] = "text",
    format: str | Format | None = None,
    examples: Iterable[tuple[str, str]] | None = None,
) -> list[ModelMessage]:
    """The example exchanges.

    Passed as `message_history`, they replace the agent's `system_prompt` and are stored with the
    run. `SearchReplace` sends them without either effect.
    """
    return to_messages(Flow(MemoryFiles(), mode=mode, format=format, examples=examples).examples)


def to_messages(exchanges: Iterable[Exchange]) -> list[ModelMessage]:
    messages: list[ModelMessage] = []
    for request, reply, call in exchanges:
        messages.append(ModelRequest([UserPromptPart(request)]))
        if call:
            messages.append(ModelResponse([ToolCallPart(call.name, call.arguments, call.id)]))
            messages.append(ModelRequest([ToolReturnPart(call.name, call.result, call.id)]))
        messages.append(ModelResponse([TextPart(reply)]))
    return messages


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
    return [ModelRequest(system), *prefix, *rest, *messages[1:]]


def last_response(messages: Sequence[ModelMessage]) -> ModelResponse | None:
    return next((m for m in reversed(messages) if isinstance(m, ModelResponse)), None)


def is_cut_off(response: ModelResponse | None) -> bool:
    if response is None:
        return False
    stopped = response.state in ("interrupted", "incomplete")
    return stopped or response.finish_reason in ("length", "content_filter", "error")


def is_valid(call: ToolCallPart) -> bool:
    try:
        return (
            isinstance(json.loads(call.args or "{}"), dict) if isinstance(call.args, str) else True
        )
    except ValueError:
        return False


def unanswered_calls(messages: Sequence[ModelMessage]) -> list[ToolCallPart]:
    response = last_response(messages)
    later = takewhile(lambda message: message is not response, reversed(messages))
    answered = {getattr(part, "tool_call_id", None) for m in later for part in m.parts}
    return [c for c in response.tool_calls if c.tool_call_id not in answered] if response else []


def last_request_text(messages: Sequence[ModelMessage]) -> str:
    prompts = [p.content for m in messages for p in m.parts if isinstance(p, UserPromptPart)]
    content = prompts[-1] if prompts else ""
    return (
        content if isinstance(content, str) else " ".join(c for c in content if isinstance(c, str))
    )
