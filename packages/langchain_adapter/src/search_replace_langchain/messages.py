"""The core's exchanges as LangChain messages, and a model's name."""

from collections.abc import Iterable
from typing import Any, Literal

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable

from search_replace import Format, MemoryFiles
from search_replace.agent import Exchange, Flow

Model = Runnable[LanguageModelInput, BaseMessage | str] | Runnable[LanguageModelInput, AIMessage]

EXAMPLE_CALL = "search_replace_example_call"
"""In its `response_metadata`, this says that a message is part of an example with a call."""


def few_shot_messages(
    *,
    mode: Literal["text", "tool"] = "text",
    format: str | Format | None = None,
    examples: Iterable[tuple[str, str]] | None = None,
) -> list[AnyMessage]:
    """The example exchanges, to put between your system message and the conversation.

    They are message objects, so no template reads their braces. `examples` are your own pairs of a
    request and a reply. The middleware and `with_edit_retries` add the examples by themselves.
    """
    return to_messages(Flow(MemoryFiles(), mode=mode, format=format, examples=examples).examples)


def to_messages(exchanges: Iterable[Exchange]) -> list[AnyMessage]:
    messages: list[AnyMessage] = []
    for request, reply, call in exchanges:
        tag: dict[str, Any] = {"response_metadata": {EXAMPLE_CALL: True}} if call else {}
        messages.append(HumanMessage(request, **tag))
        if call:
            sent = {"name": call.name, "args": call.arguments, "id": call.id}
            messages.append(AIMessage("", tool_calls=[sent], **tag))
            messages.append(ToolMessage(call.result, name=call.name, tool_call_id=call.id, **tag))
        messages.append(AIMessage(reply, **tag))
    return messages


def model_name(model: object) -> str | None:
    """Providers keep it under different names, and a model with bound options wraps it."""
    model = getattr(model, "bound", model)
    names = (getattr(model, key, None) for key in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), None)
