"""What the tests of the Pydantic AI adapter share."""

import asyncio

from pydantic_ai import ModelMessagesTypeAdapter

from helpers import block
from loopback import Reply, call
from loopback.clients import pydantic_model

MODEL = "openai-chat:scripted"
A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
BAD = ("a.py", "b = 0\n", "b = 2\n")
BEFORE, AFTER = "a = 1\nb = 1\n", "a = 2\nb = 2\n"
KINDS = ["text", "tool", "toolset", "output"]


def text(root):
    return (root / "a.py").read_text()


def stored(result):
    return ModelMessagesTypeAdapter.validate_json(result.all_messages_json())


def account(result):
    return result.response.metadata["search_replace"]


def edits(kind, *given, **fields):
    """A reply with these edits, as this kind of agent takes them."""
    if kind.startswith("tool"):
        return call(*given, **fields)
    return Reply("".join(block(*edit) for edit in given), **fields)


def call_of(*given):
    """The arguments of a call with these edits, for `scripted_model`."""
    return {"edits": [dict(zip(("path", "search", "replace"), e, strict=True)) for e in given]}


def scripted(kind, *given):
    """The same as this kind of agent takes them."""
    return call_of(*given) if kind.startswith("tool") else "".join(block(*e) for e in given)


def closing(kind):
    """A model that edits by tool has a last word to say."""
    return ["Done."] if kind.startswith("tool") else []


def model(provider, server):
    # With no limit, the clients for Claude stream whether they are asked to or not.
    return pydantic_model(provider, server, settings={"max_tokens": 4096})


async def arun(agent, prompt="Go.", *, streamed=False, **arguments):
    async def watch(ctx, events):
        async for _ in events:
            pass

    return await agent.run(prompt, event_stream_handler=watch if streamed else None, **arguments)


def run_stream(agent, **arguments):
    async def main():
        async with agent.run_stream("Go.", **arguments) as stream:
            return await stream.get_output()

    return asyncio.run(main())
