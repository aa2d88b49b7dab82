"""Each adapter on each provider's real client, streamed and not, in both modes."""

import asyncio

import pytest
from langchain.agents import create_agent
from pydantic_ai import Agent

from helpers import block
from loopback import Reply, call
from loopback.clients import MODELS, langchain_model, pydantic_model
from search_replace_langchain import SearchReplaceMiddleware
from search_replace_pydantic_ai import SearchReplace

A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
BAD = ("a.py", "b = 0\n", "b = 2\n")
SYSTEM = "You are terse."


def run_pydantic(provider, server, root, *, streamed, **options):
    async def watch(ctx, events):
        async for _ in events:
            pass

    # With no limit, the clients for Claude stream whether they are asked to or not.
    settings = {"max_tokens": 4096}
    agent = Agent(
        pydantic_model(provider, server, settings=settings),
        system_prompt=SYSTEM,
        capabilities=[SearchReplace(root, **options)],
    )
    asyncio.run(agent.run("Go.", event_stream_handler=watch if streamed else None))


def run_langchain(provider, server, root, *, streamed, **options):
    agent = create_agent(
        langchain_model(provider, server),
        system_prompt=SYSTEM,
        middleware=[SearchReplaceMiddleware(root, **options)],
    )
    given = {"messages": [("user", "Go.")]}
    list(agent.stream(given, stream_mode="messages" if streamed else "values"))


def reply(mode, *edits, **fields):
    fields["thinking"] = "Let me look at the file."
    if mode == "tool":
        return call(*edits, **fields)
    return Reply("".join(block(*edit) for edit in edits), **fields)


@pytest.mark.parametrize("mode", ["text", "tool"])
@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("provider", MODELS)
@pytest.mark.parametrize("run", [run_pydantic, run_langchain], ids=["pydantic", "langchain"])
def test_a_miss_is_fixed_and_all_is_written_once(server, root, run, provider, streamed, mode):
    results = []
    server.script(reply(mode, A, BAD), reply(mode, B), "Done.")
    run(provider, server, root, streamed=streamed, mode=mode, on_result=results.append)

    assert "b = 0" in server.told(1)
    assert ((root / "a.py").read_text(), len(results)) == ("a = 2\nb = 2\n", 1)
    assert len(server.requests) == (3 if mode == "tool" else 2)
    assert any(SYSTEM in text for role, text in server.sent(0) if role in ("system", "developer"))
    assert server.tools() == (["apply_edits"] if mode == "tool" else [])
    always_streams = (run, provider) == (run_langchain, "ollama")
    assert {bool(r.get("stream")) for r in server.requests} == {streamed or always_streams}
    server.assert_only_grew()
