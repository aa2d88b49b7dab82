"""Each model class and provider that Pydantic AI ships, so that a new one fails here first."""

import asyncio
import pkgutil
from contextlib import suppress
from typing import get_args

import pytest
from openai import AsyncOpenAI
from pydantic_ai import Agent, ModelAPIError, ModelResponse, RequestUsage, models
from pydantic_ai.providers import infer_provider_class

from loopback import BREAK
from pydantic_runs import BEFORE, A, arun, edits, text
from search_replace import EditsUnresolvedError
from search_replace_pydantic_ai.endings import was_cut_off

# The modules of `pydantic_ai.models`. Read how a new one ends a reply, and then add it to a row.
THROUGH_THEIR_CLIENTS = "anthropic bedrock google mistral ollama openai"  # In the endings' tests.
ON_OPENAIS_CLIENT = """bedrock_mantle cerebras cloudflare crusoe deepseek github_copilot
    openai_codex openrouter snowflake zai"""
WRITE_NO_TEXT = """cloudflare_decisions decision google_decisions openai_decisions
    openrouter_decisions system_one typesafe"""
WRAPPERS = "batch concurrency fallback instrumented wrapper"
FAKES = "function test"
# What each of the others keeps of a finished reply, and of a cut one: its details and its reason.
STORED = {
    "claude_agent": (
        "claude-agent",
        {"finish_reason": "end_turn"},
        {"finish_reason": "max_tokens"},
    ),
    "cohere": ("cohere", {"finish_reason": "COMPLETE"}, {"finish_reason": "MAX_TOKENS"}),
    "google_interactions": ("google", {"status": "completed"}, {"status": "incomplete"}),
    "groq": ("groq", {"finish_reason": "stop"}, {"finish_reason": "length"}),
    "huggingface": ("huggingface", {"finish_reason": "eos_token"}, {"finish_reason": "length"}),
    "xai": ("xai", None, None),
}
KEEPS_NO_ENDING = "mcp_sampling"


def test_no_model_is_unknown():
    rows = [THROUGH_THEIR_CLIENTS, ON_OPENAIS_CLIENT, WRITE_NO_TEXT, WRAPPERS, FAKES, *STORED]
    shipped = {each.name for each in pkgutil.iter_modules(models.__path__) if each.name[0] != "_"}
    assert shipped - set(" ".join([*rows, KEEPS_NO_ENDING]).split()) == set()


@pytest.mark.parametrize("module", STORED)
def test_what_a_model_keeps_of_an_ending_is_understood(module):
    name, finished, cut = STORED[module]

    def is_cut(details, reason):
        fields = {"provider_name": name, "provider_details": details, "finish_reason": reason}
        return was_cut_off(ModelResponse([], usage=RequestUsage(output_tokens=9), **fields), True)

    assert not is_cut(finished, "stop")
    assert is_cut(cut, None if cut else "length")
    assert is_cut(None, None)


@pytest.mark.parametrize("name", get_args(models.OpenAIChatCompatibleProvider.__value__))
def test_a_provider_on_openais_client_writes_only_a_finished_stream(server, root, editing, name):
    provider = infer_provider_class(name)(openai_client=AsyncOpenAI())
    model = pytest.importorskip("pydantic_ai.models.openai").OpenAIChatModel
    agent = Agent(model("vendor/scripted", provider=provider), **editing("text", max_retries=0))

    async def main():
        # Snowflake gives no reason for a finished stream of Claude either.
        for finish in ["length", *[BREAK] * (name != "snowflake")]:
            server.script(edits("text", A, finish=finish))
            with suppress(EditsUnresolvedError, ModelAPIError):
                await arun(agent, streamed=True)
            assert (text(root), server.replies) == (BEFORE, [])
        server.script(edits("text", A))
        await arun(agent, streamed=True)

    asyncio.run(main())
    assert text(root) == "a = 2\nb = 1\n"
