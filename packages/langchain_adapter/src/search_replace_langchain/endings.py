"""Where each of LangChain's clients says how a reply ended. The core judges the words."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage

from search_replace import CutOff
from search_replace.agent import is_cut_off

_REQUEST = "search_replace_request"
_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_OTHER_KEYS = ("normalized_finish_reason", "finish_state")
# By `ls_provider`, the clients whose broken stream has no `model_provider`. Not every name will do,
# since a test model has one too, and its stream never gives an ending.
_NAMELESS = ("anthropicvertex", "cohere", "ibm", "NVIDIA", "ollama", "perplexity")


def note_request(reply: BaseMessage, request: Mapping[str, Any], *, streamed: bool) -> None:
    """Keep with the reply what only its request says. That is the metadata of the model's run."""
    name = request.get("ls_provider")
    provider = name if streamed and name in _NAMELESS else None
    facts = {"provider": provider, "max_tokens": request.get("ls_max_tokens")}
    reply.response_metadata.setdefault(_REQUEST, facts)  # A cached reply has its own.


def was_cut_off(reply: BaseMessage) -> bool:
    """Whether this reply must not be written."""
    metadata, usage = reply.response_metadata, getattr(reply, "usage_metadata", None) or {}
    reasons = [_once(str(metadata[key])) for key in _REASON_KEYS if metadata.get(key)]
    signs = [_once(str(metadata[key])) for key in _OTHER_KEYS if metadata.get(key)]
    request, provider = metadata.get(_REQUEST, {}), metadata.get("model_provider")
    if provider in (None, "bedrock"):  # ChatBedrock has each model's own words.
        provider = request.get("provider")
    used, limit = usage.get("output_tokens", 0), request.get("max_tokens") or 0
    return bool(metadata.get("incomplete_details")) or is_cut_off(
        provider,
        next(iter(reasons), None),
        *reasons,
        *signs,
        streamed="token_usage" not in metadata,  # OpenAI's client adds it to a whole reply.
        output_tokens=used,
        # A limit that was passed is none: Ollama's can be -1, and ChatXAI counts reasoning on top.
        max_tokens=limit if used <= limit else None,
    )


def reply_text(reply: BaseMessage | str) -> str:
    if isinstance(reply, str):
        return reply
    return CutOff(reply.text) if was_cut_off(reply) else str(reply.text)


def _once(word: str) -> str:
    """A server may send its reason in two chunks, which LangChain joins: "lengthlength"."""
    return word[: (word + word).index(word, 1)]
