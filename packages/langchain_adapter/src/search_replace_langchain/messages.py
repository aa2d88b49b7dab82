"""The core's exchanges as LangChain messages, and what the core needs to know of those."""

from collections.abc import Iterable
from typing import Any, Literal

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable

from search_replace import CutOff, Format, MemoryFiles
from search_replace.agent import Exchange, Flow

Model = Runnable[LanguageModelInput, BaseMessage | str] | Runnable[LanguageModelInput, AIMessage]

_REASON_KEYS = (
    "normalized_finish_reason",
    "finish_reason",
    "stop_reason",
    "done_reason",
    "stopReason",
)
_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded", "content_filter")


def few_shot_messages(
    *,
    mode: Literal["text", "tool"] = "text",
    format: str | Format | None = None,
    examples: Iterable[tuple[str, str]] | None = None,
) -> list[AnyMessage]:
    """The example exchanges, as message objects, so that no template reads their braces."""
    return to_messages(Flow(MemoryFiles(), mode=mode, format=format, examples=examples).examples)


def to_messages(exchanges: Iterable[Exchange]) -> list[AnyMessage]:
    messages: list[AnyMessage] = []
    for request, reply, call in exchanges:
        messages.append(HumanMessage(request))
        if call:
            sent = {"name": call.name, "args": call.arguments, "id": call.id}
            messages.append(AIMessage("", tool_calls=[sent]))
            messages.append(ToolMessage(call.result, name=call.name, tool_call_id=call.id))
        messages.append(AIMessage(reply))
    return messages


def is_cut_off(metadata: dict[str, Any]) -> bool:
    reasons = [str(metadata.get(key)).lower() for key in _REASON_KEYS]
    return bool(metadata.get("incomplete_details")) or any(r in _CUT_OFF for r in reasons)


def stopped_short(metadata: dict[str, Any]) -> bool:
    """These providers always say why a reply ended, unless its stream broke off."""
    said_why = any(metadata.get(key) for key in (*_REASON_KEYS, "status"))
    return metadata.get("model_provider") in ("openai", "anthropic") and not said_why


def reply_text(reply: BaseMessage | str) -> str:
    if isinstance(reply, str):
        return reply
    return CutOff(reply.text) if is_cut_off(reply.response_metadata) else str(reply.text)


def model_name(model: object) -> str | None:
    """Providers keep it under different names, and a model with bound options wraps it."""
    model = getattr(model, "bound", model)
    names = (getattr(model, key, None) for key in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), None)
