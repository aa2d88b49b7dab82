"""Only a finished reply is written, and only by the editor that it was meant for."""

import asyncio
import json
from contextlib import suppress

import pytest
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    ModelResponse,
    RequestUsage,
    TextPart,
    ToolCallPart,
)
from pydantic_ai.capabilities import Hooks
from pydantic_ai.models.function import FunctionModel

from helpers import block, write_tree
from loopback import BREAK, Reply, call
from loopback.clients import MODELS, endings
from pydantic_runs import (
    AFTER,
    BAD,
    BEFORE,
    KINDS,
    MODEL,
    A,
    B,
    arun,
    closing,
    edits,
    model,
    stored,
    text,
)
from search_replace import EditsUnresolvedError
from search_replace_pydantic_ai import SearchReplace, SearchReplaceToolset

HALF = '{"edits": [{"path": "a.py", "search": "a = 1", "replace": "a = comp'
# Pydantic AI asks again by itself after these, and joins the two replies.
CONTINUED = {"pause_turn", "in_progress", "queued", "CONTINUATION"}


def written(server, root, agent, kind, finishes, streamed):
    """The endings after which an edit is on disk."""

    async def is_written(finish):
        write_tree(root, {"a.py": BEFORE})
        server.replies[:] = [edits(kind, A, finish=finish), "Done."]
        with suppress(EditsUnresolvedError):
            await arun(agent, streamed=streamed)
        return text(root) != BEFORE

    async def main():
        return [finish for finish in finishes if await is_written(finish)]

    return asyncio.run(main())


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("provider", MODELS)
@pytest.mark.parametrize("kind", KINDS)
def test_only_a_good_ending_is_written(server, root, editing, kind, provider, streamed):
    known = endings("pydantic", provider)
    # One way to use the adapter tries every word, and the others share its table.
    good, bad = (known.good, known.bad) if kind == "tool" else ([known.stop], known.bad[:2])
    finishes = [*good, *(word for word in bad if word not in CONTINUED), *[BREAK] * streamed]
    agent = Agent(model(provider, server), **editing(kind))
    assert written(server, root, agent, kind, finishes, streamed) == list(good)


@pytest.mark.parametrize("kind", KINDS)
def test_an_unknown_server_may_give_its_own_reason_or_none(server, root, editing, kind):
    agent = Agent(MODEL, **editing(kind))
    assert written(server, root, agent, kind, ["eos", BREAK], False) == ["eos", BREAK]
    assert written(server, root, agent, kind, ["eos"], True) == ["eos"]


@pytest.mark.parametrize("finish", [None, "stop"])
def test_a_test_model_needs_no_reason(root, finish):
    scripted = FunctionModel(lambda *_: ModelResponse([TextPart(block(*A))], finish_reason=finish))
    Agent(scripted, capabilities=[SearchReplace(root)]).run_sync("Go.")
    assert text(root) == "a = 2\nb = 1\n"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("used", "lands"), [(499, True), (500, False), (700, True)])
def test_a_reply_that_stops_at_max_tokens_is_cut_off(root, editing, kind, used, lands):
    is_call = kind.startswith("tool")
    parts = [ToolCallPart(*call(A).calls[0]) if is_call else TextPart(block(*A))]
    replies = [ModelResponse(parts, usage=RequestUsage(output_tokens=used), finish_reason="stop")]
    scripted = FunctionModel(lambda *_: (replies or [ModelResponse([TextPart("Done.")])]).pop())
    agent = Agent(scripted, model_settings={"max_tokens": 500}, **editing(kind))
    with suppress(EditsUnresolvedError):
        agent.run_sync("Go.")
    assert (text(root) != BEFORE) == lands


def repair(ctx, *, call, tool_def, args):
    """Closes half a call in the history, as the harness's `RepairToolArguments` does."""
    if args == HALF:
        if call.provider_name:
            call.provider_details = {"original_args": args}
        call.args = HALF + '"}]}'
    return call.args


@pytest.mark.parametrize(("kind", "provider"), [("tool", "openai"), ("toolset", "responses")])
def test_half_a_call_that_was_mended_is_not_written(server, root, editing, kind, provider):
    server.script(Reply(calls=[("apply_edits", HALF)]), call(A, B), "Done.")
    agent = Agent(model(provider, server), **editing(kind))
    agent.run_sync("Go.", capabilities=[Hooks(before_tool_validate=repair)])
    assert "cut off" in server.told(1)
    assert text(root) == AFTER


@pytest.mark.parametrize("kind", ["tool", "toolset"])
class TestArguments:
    def test_a_raw_newline_is_read(self, server, root, editing, kind):
        raw = json.dumps(call(A).calls[0][1]).replace("\\n", "\n")
        server.script(Reply(calls=[("apply_edits", raw), *call(B).calls]), "Done.")
        Agent(MODEL, **editing(kind)).run_sync("Go.")
        assert text(root) == AFTER

    @pytest.mark.parametrize("raw", ["[1]", '"text"', HALF])
    def test_what_cannot_be_read_gets_feedback(self, server, root, editing, kind, raw):
        bad = Reply(calls=[("view_file", raw), ("apply_edits", raw)])
        server.script(bad, Reply(calls=bad.calls, finish="length"), call(A, B), "Done.")
        Agent(MODEL, **editing(kind, explore=True)).run_sync("Go.")
        assert text(root) == AFTER


def named(name, *given):
    return [(name, arguments) for _, arguments in call(*given).calls]


def test_two_toolsets_hold_and_pause_apart(server, root, tmp_path):
    back = write_tree(tmp_path / "back", {"a.py": BEFORE})

    def agent():
        toolsets = [
            SearchReplaceToolset(root).prefixed("front"),
            SearchReplaceToolset(back, approve="pause").renamed({"change": "apply_edits"}),
        ]
        return Agent(MODEL, output_type=[str, DeferredToolRequests], toolsets=toolsets)

    server.script(Reply(calls=[*named("front_apply_edits", A, BAD), *named("change", B)]))
    paused = agent().run_sync("Go.")
    server.script(Reply(calls=named("front_apply_edits", B)), "Done.")
    results = paused.output.build_results(approve_all=True)
    agent().run_sync(message_history=stored(paused), deferred_tool_results=results)
    assert (text(root), text(back)) == (AFTER, "a = 1\nb = 2\n")


def test_a_users_tool_with_a_like_name_is_not_ours(server, root):
    agent = Agent(MODEL, capabilities=[SearchReplace(root, mode="tool")])
    agent.tool_plain(name="log_apply_edits")(lambda: "Logged.")
    server.script(Reply(calls=[*call(A, B).calls, ("log_apply_edits", {})]), *closing("tool"))
    agent.run_sync("Go.")
    assert text(root) == AFTER
