"""Fit a request to the model that gets it, also when other middleware has it go to another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from langchain.agents.middleware.types import ModelRequest
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.tools import Tool as StringTool

from .messages import EXAMPLE_CALL, model_name
from .tools import CUSTOM_FORMAT, as_sent

_ORIGINAL = "search_replace_original"
"""A tool or a reply in the form for one model keeps its own here, for the next model."""


class FittedRequest(ModelRequest[Any]):
    """A request that fits itself to each model that it is given, as by a fallback or a router."""

    def override(self, **changes: Any) -> ModelRequest[Any]:
        request = super().override(**changes)
        return _fitted(request) if "model" in changes else request


def _fitted(request: ModelRequest[Any]) -> ModelRequest[Any]:
    custom = _takes_custom_tools(request.model)
    given = [message.response_metadata.get(_ORIGINAL, message) for message in request.messages]
    messages = _with_custom_results(given) if custom else [*map(_without_custom_blocks, given)]
    # By the model's name too, since it may be behind another provider's client.
    names = f"{type(request.model).__name__} {model_name(request.model)}".lower()
    if "deepseek" in names:  # It refuses a call with no `reasoning_content`, which no client sends.
        messages = [m for m in messages if EXAMPLE_CALL not in m.response_metadata]
    if "stral" in names:  # Mistral, Devstral, Codestral and so on.
        messages = list(_with_turns_kept(messages))
    tools = [t if isinstance(t, dict) else _declared(t, custom=custom) for t in request.tools]
    return replace(request, messages=messages, tools=tools)


def _with_turns_kept(messages: Sequence[AnyMessage]) -> Iterator[AnyMessage]:
    """A user's message may not follow a tool's result, so a word goes between."""
    for index, message in enumerate(messages):
        if index and (messages[index - 1].type, message.type) == ("tool", "human"):
            yield AIMessage("OK.")
        yield message


def _takes_custom_tools(model: object) -> bool:
    """Only GPT-5 and later do, through the Responses API."""
    uses_responses = getattr(model, "_use_responses_api", lambda payload: False)
    is_recent = re.match(r"gpt-[5-9]", model_name(model) or "")
    return bool(is_recent and uses_responses({"tools": [{"type": "function"}]}))


def _declared(tool: BaseTool, *, custom: bool) -> BaseTool:
    """One of our tools as OpenAI's custom tool, if it has such a form, or else as a function."""
    function: BaseTool = (tool.extras or {}).get(_ORIGINAL, tool)
    if not (custom and (format := (function.extras or {}).get(CUSTOM_FORMAT))):
        return function
    metadata, extras = {"type": "custom_tool", "format": format}, {_ORIGINAL: function}
    return StringTool(tool.name, None, tool.description, metadata=metadata, extras=extras)


def _with_custom_results(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Results are stored as text, but OpenAI wants that of a custom tool in a block of its own."""
    ids = {id for message in messages for id in _custom_calls(message)}
    return [
        m.model_copy(update={"content": [{"type": "custom_tool_call_output", "output": m.text}]})
        if isinstance(m, ToolMessage) and m.tool_call_id in ids and m.text
        else m
        for m in messages
    ]


def _without_custom_blocks(message: AnyMessage) -> AnyMessage:
    """No other client can read a custom call or its result."""
    match message:
        case ToolMessage(content=[{"type": "custom_tool_call_output", "output": output}]):
            return message.model_copy(update={"content": output})
        case AIMessage() if _custom_calls(message):
            calls = [{**call, "args": as_sent(call["args"])} for call in message.tool_calls]
            return AIMessage(
                str(message.text),
                id=message.id,
                tool_calls=calls,
                response_metadata={_ORIGINAL: message},
            )
    return message


def _custom_calls(message: AnyMessage) -> list[str]:
    blocks = () if isinstance(message.content, str) else message.content
    items = [block.get("value", block) for block in blocks if isinstance(block, dict)]
    return [item["call_id"] for item in items if item.get("type") == "custom_tool_call"]
