"""The core's exchanges as LangChain messages, and what the core needs to know of those."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable

from search_replace import CutOff, Format, MemoryFiles
from search_replace.agent import Exchange, Flow, is_cut_off

Model = Runnable[LanguageModelInput, BaseMessage | str] | Runnable[LanguageModelInput, AIMessage]

# Where each provider's client puts the provider's own word for why a reply ended.
_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_OTHER_KEYS = ("normalized_finish_reason", "finish_state")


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
        messages.append(HumanMessage(request))
        if call:
            sent = {"name": call.name, "args": call.arguments, "id": call.id}
            messages.append(AIMessage("", tool_calls=[sent]))
            messages.append(ToolMessage(call.result, name=call.name, tool_call_id=call.id))
        messages.append(AIMessage(reply))
    return messages


def with_turns_kept(messages: Sequence[AnyMessage], model: object) -> list[AnyMessage]:
    """Mistral's models refuse a user's message after a tool's result, so a word goes between."""
    # Mistral, Devstral, Codestral and so on, also behind another provider's client.
    is_strict = "stral" in f"{type(model).__name__} {model_name(model)}".lower()
    kept: list[AnyMessage] = []
    for message in messages:
        if is_strict and kept and (kept[-1].type, message.type) == ("tool", "human"):
            kept.append(AIMessage("OK."))
        kept.append(message)
    return kept


def was_cut_off(metadata: Mapping[str, Any]) -> bool:
    """Whether a reply with this `response_metadata` must not be written."""
    reasons = [_once(str(metadata[key])) for key in _REASON_KEYS if metadata.get(key)]
    signs = [_once(str(metadata[key])) for key in _OTHER_KEYS if metadata.get(key)]
    provider = metadata.get("model_provider")
    return bool(metadata.get("incomplete_details")) or is_cut_off(
        None if provider == "bedrock" else provider,  # ChatBedrock has each model's own words.
        next(iter(reasons), None),
        *reasons,
        *signs,
        streamed="token_usage" not in metadata,  # OpenAI's client adds it to a whole reply.
    )


def _once(word: str) -> str:
    """A server may send its reason in two chunks, which LangChain joins: "lengthlength"."""
    return word[: (word + word).index(word, 1)]


def reply_text(reply: BaseMessage | str) -> str:
    if isinstance(reply, str):
        return reply
    return CutOff(reply.text) if was_cut_off(reply.response_metadata) else str(reply.text)


def model_name(model: object) -> str | None:
    """Providers keep it under different names, and a model with bound options wraps it."""
    model = getattr(model, "bound", model)
    names = (getattr(model, key, None) for key in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), None)
