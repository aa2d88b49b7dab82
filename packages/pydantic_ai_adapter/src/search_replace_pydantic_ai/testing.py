"""A model that follows a script, for testing an agent without a key."""

import json
from collections import deque
from collections.abc import AsyncIterator
from typing import Any, TypeAlias

from pydantic import BaseModel
from pydantic_ai import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from search_replace import UsageError

from .metadata import KEY

__all__ = ["scripted_model"]

_Part: TypeAlias = str | dict[str, Any] | tuple[str, dict[str, Any]] | BaseModel
_Reply: TypeAlias = _Part | list[_Part] | BaseException

_CHUNK = 16


def scripted_model(*replies: _Reply) -> FunctionModel:
    """A model that answers each request with the next of `replies`, and after them with "Done.".

    A string is a reply in text, a dictionary is a call of the edit tool, and `(name, arguments)` is
    a call of any tool. An instance of a Pydantic model is a structured answer. A list puts several
    of these in one reply. An exception is raised, as a provider's error is. The model can stream.
    """
    script = deque(replies)

    async def respond(messages: list[ModelMessage], agent: AgentInfo) -> ModelResponse:
        return ModelResponse(next_parts(agent))

    async def stream(
        messages: list[ModelMessage], agent: AgentInfo
    ) -> AsyncIterator[str | DeltaToolCalls]:
        for index, part in enumerate(next_parts(agent)):
            if isinstance(part, TextPart):
                for chunk in _chunks(part.content):
                    yield chunk
            else:
                yield {index: DeltaToolCall(part.tool_name)}
                for chunk in _chunks(part.args_as_json_str()):
                    yield {index: DeltaToolCall(json_args=chunk)}

    def next_parts(agent: AgentInfo) -> list[TextPart | ToolCallPart]:
        reply = script.popleft() if script else "Done."
        if isinstance(reply, BaseException):
            raise reply
        return [_part(each, agent) for each in (reply if isinstance(reply, list) else [reply])]

    return FunctionModel(respond, stream_function=stream, model_name="scripted")


def _part(given: _Part, agent: AgentInfo) -> TextPart | ToolCallPart:
    match given:
        case str():
            return TextPart(given)
        case dict():
            return _part((_edit_tool(agent), given), agent)
        case (str(name), dict(arguments)):
            return ToolCallPart(name, json.dumps(arguments))
        case BaseModel():
            return _answer(given, agent)
    raise UsageError(f"A scripted model cannot reply with {given!r}.")


def _edit_tool(agent: AgentInfo) -> str:
    names = [tool.name for tool in agent.function_tools if KEY in (tool.metadata or {})]
    if len(names) != 1:
        raise UsageError(
            f"A dictionary calls the edit tool, but the agent has {len(names)} of those. "
            'Use mode="tool", or script (name, arguments).'
        )
    return names[0]


def _answer(answer: BaseModel, agent: AgentInfo) -> TextPart | ToolCallPart:
    """An agent with several output types has a tool for each, named after the type."""
    text, names = answer.model_dump_json(by_alias=True), [tool.name for tool in agent.output_tools]
    own = [name for name in names if name.endswith(f"_{type(answer).__name__}")]
    return ToolCallPart((own or names)[0], text) if names else TextPart(text)


def _chunks(text: str) -> list[str]:
    return [text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK)] or [""]
