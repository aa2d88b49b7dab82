"""Test your own agent with no key: a chat model that follows a script."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, ToolCall
from langchain_core.messages.tool import tool_call, tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, PrivateAttr

from search_replace import UsageError
from search_replace.agent import edit_tool_among

__all__ = ["scripted_model"]

_Part: TypeAlias = str | Mapping[str, Any] | tuple[str, Mapping[str, Any]] | BaseModel
_Reply: TypeAlias = _Part | list[_Part] | Exception


def scripted_model(*replies: _Reply) -> BaseChatModel:
    """A model that gives these replies in order, and then "Done.". It can stream them.

    A string is a reply's text, a dictionary is a call of the edit tool, and a `(name, arguments)`
    pair is a call of any tool. A Pydantic object is a structured answer. A list is several of these
    in one reply. An exception is raised, as a provider's error is.
    """
    model = _Scripted()
    model._replies = iter(replies)
    return model


class _Scripted(BaseChatModel):
    model_name: str = "scripted"
    _replies: Iterator[_Reply] = PrivateAttr()

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **settings: Any) -> Any:
        declared = map(convert_to_openai_tool, tools)
        return self.bind(tool_names=[tool.get("function", tool).get("name") for tool in declared])

    def _generate(self, *request: Any, **settings: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._next(settings))])

    def _stream(self, *request: Any, **settings: Any) -> Iterator[ChatGenerationChunk]:
        reply = self._next(settings)
        chunks = [AIMessageChunk(content=piece) for piece in _pieces(reply.text)]
        for index, call in enumerate(reply.tool_calls):
            parts = [tool_call_chunk(name=call["name"], id=call["id"], index=index)]
            parts += [
                tool_call_chunk(args=p, index=index) for p in _pieces(json.dumps(call["args"]))
            ]
            chunks += [AIMessageChunk(content="", tool_call_chunks=[part]) for part in parts]
        chunks.append(AIMessageChunk(content="", response_metadata=reply.response_metadata))
        return (ChatGenerationChunk(message=chunk) for chunk in chunks)

    def _next(self, settings: Mapping[str, Any]) -> AIMessage:
        reply = next(self._replies, "Done.")
        if isinstance(reply, Exception):
            raise reply
        given = reply if isinstance(reply, list) else [reply]
        parts = [_text_or_call(part, settings.get("tool_names", ())) for part in given]
        return AIMessage(
            "".join(part for part in parts if isinstance(part, str)),
            tool_calls=[part for part in parts if not isinstance(part, str)],
            response_metadata={"finish_reason": "stop"},
        )


def _text_or_call(part: _Part, tools: Sequence[str]) -> str | ToolCall:
    match part:
        case str():
            return part
        case BaseModel() if type(part).__name__ not in tools:
            return part.model_dump_json(by_alias=True)
        case BaseModel():
            answer = part.model_dump(mode="json", by_alias=True)
            return _text_or_call((type(part).__name__, answer), tools)
        case Mapping():
            return _text_or_call((edit_tool_among(tools), part), tools)
        case (str() as name, Mapping() as arguments):
            return tool_call(name=name, args=dict(arguments), id=f"call_{uuid4().hex}")
    raise UsageError(f"{part!r} is no reply for a scripted model.")


def _pieces(text: str) -> list[str]:
    return re.findall(r"(?s).{1,40}", text)
