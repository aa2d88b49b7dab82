"""Which endings count as cut off, also held against the words that the installed clients know."""

import pkgutil
import re
from pathlib import Path
from typing import get_args

import pytest
from pytest import importorskip

from search_replace.agent import is_cut_off

OWN_PROTOCOL = {"anthropic", "bedrock", "claude-agent", "cohere", "google", "google-cloud"}
OWN_PROTOCOL |= {"groq", "mistral"}
ANY_SERVER = """alibaba azure bedrock-mantle cerebras cloudflare crusoe deepseek fireworks github
github-copilot heroku huggingface litellm meta moonshotai nebius ollama openai openrouter otari
ovhcloud sambanova stav together vercel vllm xai zai""".split()  # noqa: SIM905
NO_CHAT = {"deepgram", "elevenlabs", "fishaudio", "sentence-transformers", "voyageai"}
NO_CHAT |= {"openai-decisions", "system-one", "typesafe"}


@pytest.mark.parametrize(
    ("provider", "good", "bad"),
    [
        ("anthropic", ["end_turn", "tool_use"], ["max_tokens", "refusal", "new", None]),
        ("claude-agent", ["end_turn", "tool_use"], ["pause_turn", "new", None]),
        ("bedrock_converse", ["end_turn", "tool_use"], ["guardrail_intervened", "new", None]),
        ("google", ["STOP", "completed", "requires_action"], ["OTHER", "idle", None]),
        ("google_genai", ["STOP"], ["MAX_TOKENS", "SAFETY", "NEW", None]),
        ("mistralai", ["stop", "tool_calls"], ["model_length", "error", None]),
        ("cohere", ["COMPLETE", "TOOL_CALL"], ["MAX_TOKENS", "TIMEOUT", None]),
        ("ollama", ["stop", "tool_calls", None], ["length", "load", "unload"]),
        ("openai", ["stop", "completed", "eos", None], ["length", "content_filter: RECITATION"]),
        ("deepseek", ["stop"], ["aborted", "insufficient_system_resource"]),
        ("openrouter", ["end_turn", "STOP"], ["MAX_TOKENS", "sensitive", "network_error"]),
        ("google_anthropic_vertex", ["end_turn", "tool_use"], ["max_tokens"]),
        ("bedrock-mantle", ["stop", "completed", "end_turn"], ["length"]),
        (None, ["stop", "its_own_word", None], ["LENGTH", "abort"]),
    ],
)
def test_the_endings(provider, good, bad):
    assert [reason for reason in good + bad if is_cut_off(provider, reason)] == bad


@pytest.mark.parametrize("provider", ANY_SERVER)
def test_only_a_stream_needs_a_reason(provider):
    assert is_cut_off(provider, None, streamed=True)
    assert not is_cut_off(provider, "its_own_word", streamed=True)
    assert not is_cut_off(provider, None)


@pytest.mark.parametrize("provider", [None, "test", "function", "snowflake"])
def test_some_streams_finish_in_silence(provider):
    assert not is_cut_off(provider, None, streamed=True)
    assert is_cut_off(provider, "length", streamed=True)


def test_another_sign_can_show_a_cut_but_not_a_finish():
    assert is_cut_off("openai", "stop", None, "incomplete")
    assert is_cut_off("openai", None, "stop", streamed=True)
    assert is_cut_off("anthropic", None, "stop")
    assert not is_cut_off("openai", "its_own_word", "other")


def test_the_client_of_xai_keeps_only_the_normalised_reason():
    assert not is_cut_off("xai", None, "tool_call", "complete", streamed=True)
    assert is_cut_off("xai", None, None, "complete", streamed=True)


def test_a_reply_that_used_every_token():
    assert is_cut_off("vllm", "tool_calls", output_tokens=500, max_tokens=500)
    assert not is_cut_off("vllm", "tool_calls", output_tokens=499, max_tokens=500)
    assert not is_cut_off("vllm", "tool_calls", output_tokens=500)


def test_each_provider_of_pydantic_ai_has_been_looked_at():
    """For a new one, read how its model reports an ending, and add it to a list above."""
    folder = Path(importorskip("pydantic_ai.providers").__path__[0])
    names = {
        name
        for module in pkgutil.iter_modules([str(folder)])
        if not module.ispkg
        for name in re.findall(
            r"def name\(self\) -> str:\s+return '(.+?)'",
            (folder / f"{module.name}.py").read_text("utf-8"),
        )
    }
    assert "anthropic" in names
    assert names <= {*OWN_PROTOCOL, *ANY_SERVER, *NO_CHAT, "snowflake"}
    assert all(is_cut_off(name, "new") for name in OWN_PROTOCOL)


@pytest.mark.parametrize(
    ("provider", "module", "name", "good"),
    [
        ("anthropic", "anthropic.types.beta", "BetaStopReason", "end_turn stop_sequence tool_use"),
        ("openai", "openai.types.responses", "ResponseStatus", "completed"),
        ("google", "google.genai.types", "FinishReason", "STOP"),
    ],
)
def test_every_word_of_a_client_is_known_also_behind_a_gateway(provider, module, name, good):
    kind = getattr(importorskip(module), name)
    words = {*(get_args(kind) or kind.__members__)} - {"FINISH_REASON_UNSPECIFIED", "OTHER"}
    for server in (provider, "openrouter"):
        assert {word for word in words if not is_cut_off(server, word)} == set(good.split())
