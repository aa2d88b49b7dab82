"""Test your own agent with no key: a model that follows a script."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias
from uuid import uuid4

from agents import Model
from agents.items import TResponseOutputItem
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message, function_call
from pydantic import BaseModel

from search_replace import UsageError
from search_replace.agent import edit_tool_among

__all__ = ["scripted_model"]

_Part: TypeAlias = str | Mapping[str, Any] | tuple[str, Mapping[str, Any]] | BaseModel
_Reply: TypeAlias = _Part | list[_Part] | Exception


def scripted_model(*replies: _Reply) -> Model:
    """A model that gives these replies in order, and then "Done.". It can stream them.

    A string is a reply's text, a dictionary is a call of the edit tool, and a `(name, arguments)`
    pair is a call of any tool. A Pydantic object is a structured answer. A list is several of these
    in one reply. An exception is raised, as a provider's error is.
    """
    left = iter(replies)

    def respond(request: ModelCall) -> Exception | list[TResponseOutputItem]:
        model.enqueue(ModelStep.respond(respond))
        reply = next(left, "Done.")
        if isinstance(reply, Exception):
            return reply
        tools = [tool.name for tool in request.tools]
        return [_item(part, tools) for part in (reply if isinstance(reply, list) else [reply])]

    model = ScriptedModel([ModelStep.respond(respond)])
    return model


def _item(part: _Part, tools: Sequence[str]) -> TResponseOutputItem:
    match part:
        case str():
            return assistant_message(part, item_id=f"msg_{uuid4().hex}")
        case BaseModel():
            return _item(part.model_dump_json(by_alias=True), tools)
        case Mapping():
            return _item((edit_tool_among(tools), part), tools)
        case (str() as name, Mapping() as arguments):
            return function_call(name, dict(arguments), call_id=f"call_{uuid4().hex}")
    raise UsageError(f"{part!r} is no reply for a scripted model.")
