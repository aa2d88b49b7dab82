"""How each provider's client tells a finished reply from one that was cut off."""

import json
from contextlib import suppress
from typing import NamedTuple

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain.chat_models import base
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from helpers import block
from loopback import Reply, call, openai_chat
from loopback.clients import langchain_model
from search_replace import EditsUnresolvedError, MemoryFiles
from search_replace_langchain import SearchReplaceMiddleware, with_edit_retries

A = ("a.py", "a = 1\n", "a = 2\n")


class Client(NamedTuple):
    """What a client puts into a stream, as read from the source of this package's chat model."""

    source: str
    ls_provider: str
    model_provider: str | None
    key: str = "finish_reason"
    finished: str = "stop"
    cut: str = "length"


CLAUDE = ("stop_reason", "end_turn", "max_tokens")
GEMINI = ("finish_reason", "STOP", "MAX_TOKENS")
AWS, VERTEX = "langchain-aws 1.10.6", "langchain-google-vertexai 3.3.0"
OPENAI = "langchain-openai 1.8.11"
CLIENTS = {
    "anthropic": Client("langchain-anthropic 1.9.3", "anthropic", "anthropic", *CLAUDE),
    "anthropic_bedrock": Client(AWS, "anthropic-bedrock", "anthropic", *CLAUDE),
    "azure_ai": Client("langchain-azure-ai 1.2.12", "openai", "openai"),
    "azure_openai": Client(OPENAI, "azure", "openai"),
    "baseten": Client("langchain-baseten 0.2.5", "baseten", "baseten"),
    "bedrock": Client(AWS, "amazon_bedrock", "bedrock", *CLAUDE),
    "bedrock_converse": Client(
        AWS, "amazon_bedrock", "bedrock_converse", "stopReason", *CLAUDE[1:]
    ),
    "bedrock_mantle_anthropic": Client(AWS, "anthropic-mantle", "anthropic", *CLAUDE),
    "bedrock_mantle_openai": Client(AWS, "openai-mantle", "openai"),
    "cohere": Client(
        "langchain-cohere 0.6.0", "cohere", None, "finish_reason", "COMPLETE", "MAX_TOKENS"
    ),
    "deepseek": Client("langchain-deepseek 1.2.1", "deepseek", "deepseek"),
    "fireworks": Client("langchain-fireworks 1.8.3", "fireworks", "fireworks"),
    "google_anthropic_vertex": Client(VERTEX, "anthropicvertex", None, *CLAUDE),
    "google_genai": Client("langchain-google-genai 4.6.0", "google_genai", "google_genai", *GEMINI),
    "google_vertexai": Client(VERTEX, "google_vertexai", "google_vertexai", *GEMINI),
    "groq": Client("langchain-groq 1.2.1", "groq", "groq"),
    "huggingface": Client("langchain-huggingface 1.3.0", "huggingface", None),
    "ibm": Client("langchain-ibm 1.1.2", "ibm", None),
    "langsmith": Client(OPENAI, "openai", "openai"),
    "litellm": Client("langchain-litellm 0.11.2", "litellm", "litellm"),
    "meta": Client("langchain-meta 0.5.0", "meta", "openai"),
    "mistralai": Client("langchain-mistralai 1.2.1", "mistral", "mistralai"),
    "nvidia": Client("langchain-nvidia-ai-endpoints 1.5.0", "NVIDIA", None),
    "ollama": Client("langchain-ollama 1.2.0", "ollama", None, "done_reason"),
    "openai": Client(OPENAI, "openai", "openai"),
    "openrouter": Client("langchain-openrouter 0.2.9", "openrouter", "openrouter"),
    "perplexity": Client("langchain-perplexity 1.4.2", "perplexity", None),
    "together": Client("langchain-together 0.4.0", "together", "openai"),
    "upstage": Client("langchain-upstage 0.7.7", "upstage", "openai"),
    "xai": Client("langchain-xai 1.4.1", "xai", "xai"),
}
# A stream with no reason says nothing here. A local pipeline never gives one. ChatBedrock keeps
# each model's own keys, and raises by itself if Claude's stream breaks off.
MAY_NOT_SAY = {"huggingface", "bedrock"}


class StandIn(BaseChatModel):
    """Streams one edit as a client does. Most of the clients are not installed."""

    client: Client
    ending: str | None
    _llm_type = "stand-in"

    def _get_ls_params(self, **options):
        return {"ls_provider": self.client.ls_provider}

    def _generate(self, *args, **options):
        raise AssertionError("A preview makes the model stream.")

    def _stream(self, *args, **options):
        fields = {"model_provider": self.client.model_provider, self.client.key: self.ending}
        metadata = {key: value for key, value in fields.items() if value}
        yield ChatGenerationChunk(message=AIMessageChunk(block(*A), response_metadata=metadata))


def is_written(model, *, streamed=False):
    files = MemoryFiles({"a.py": A[1]})
    options = {"on_preview": lambda diff: None} if streamed else {}
    with suppress(EditsUnresolvedError):
        with_edit_retries(model, files, max_retries=0, **options).invoke("Go.")
    return files["a.py"] == A[2]


@pytest.mark.parametrize("provider", base._BUILTIN_PROVIDERS)
def test_each_provider_of_init_chat_model(provider):
    assert provider in CLIENTS, "Read how this new client ends a stream, and add its row."
    client = CLIENTS[provider]
    written = [
        is_written(StandIn(client=client, ending=ending), streamed=True)
        for ending in (client.finished, client.cut, None)
    ]
    assert written == [True, False, provider in MAY_NOT_SAY]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("limit", "written"), [(None, True), (501, True), (500, False), (9, True)])
def test_a_reply_that_used_all_its_tokens_is_cut_off(server, monkeypatch, limit, written, streamed):
    monkeypatch.setitem(openai_chat.USAGE, "completion_tokens", 500)
    server.script(block(*A))
    model = langchain_model("openai", server, max_tokens=limit)
    assert is_written(model, streamed=streamed) == written


def test_the_limit_may_be_set_by_other_middleware(server, root):
    @wrap_model_call
    def limit(request, handler):
        return handler(request.override(model_settings={"max_tokens": 1}))

    server.script(call(A))
    middleware = [SearchReplaceMiddleware(root, max_retries=0), limit]
    agent = create_agent(langchain_model("openai", server), middleware=middleware)
    with pytest.raises(EditsUnresolvedError, match="cut off"):
        agent.invoke({"messages": [("user", "Go.")]})


def test_ollamas_limit_of_minus_one_is_none(server):
    server.script(Reply(block(*A)))
    assert is_written(langchain_model("ollama", server, num_predict=-1))


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("status", "written"),
    [
        ("completed", True),
        ("requires_action", True),
        ("incomplete", False),
        ("budget_exceeded", False),
    ],
)
def test_googles_interactions(server, status, written, streamed):
    text = {"type": "text", "text": block(*A)}
    head = {"id": "i1", "model": "gemini-3.8-flash", "status": status}
    events = [
        {"event_type": "interaction.created", "interaction": {**head, "status": "in_progress"}},
        {"event_type": "step.start", "index": 0, "step": {"type": "model_output"}},
        {"event_type": "step.delta", "index": 0, "delta": text},
        {"event_type": "step.stop", "index": 0},
        {"event_type": "interaction.completed", "interaction": head},
    ]

    def answer(path, body):
        assert "/interactions" in path
        if body.get("stream"):
            lines = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            return "text/event-stream", lines.encode()
        whole = {**head, "steps": [{"type": "model_output", "content": [text]}]}
        return "application/json", json.dumps(whole).encode()

    server.answer = answer
    model = langchain_model("gemini", server, use_interactions_api=True)
    assert is_written(model, streamed=streamed) == written
