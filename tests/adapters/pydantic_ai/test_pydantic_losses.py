"""An edit is written, or the model is told, or the run ends as unresolved."""

import pytest
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, ModelRetry, Tool
from pydantic_ai.capabilities import Hooks

from helpers import block
from loopback import Reply, call
from pydantic_runs import AFTER, BAD, BEFORE, MODEL, A, B, account, stored, text
from search_replace import EditsUnresolvedError

by_tool = pytest.mark.parametrize("kind", ["tool", "toolset"])


def raising(error, edit):
    def hook(ctx, *, call, tool_def, args):
        if args["edits"] == [item(edit)] and not ctx.tool_call_approved:
            raise error
        return args

    return [Hooks(before_tool_execute=hook)]


def item(edit):
    return call(edit).calls[0][1]["edits"][0]


class TestValidator:
    @pytest.fixture
    def agent(self, editing):
        agent = Agent(MODEL, **editing("text"))

        @agent.output_validator
        def summed_up(output: str) -> str:
            if "Summary" not in output:
                raise ModelRetry("End with a summary.")
            return output

        return agent

    def test_edits_that_are_not_sent_again_are_unresolved(self, server, agent):
        server.script(block(*A), "Summary: I changed a.")
        with pytest.raises(EditsUnresolvedError, match="sent back"):
            agent.run_sync("Go.")

    def test_edits_that_are_sent_again_land(self, server, root, agent):
        server.script(block(*A) + block(*B), block(*A) + block(*B) + "Summary: both.")
        agent.run_sync("Go.")
        assert ("End with a summary" in server.told(), text(root)) == (True, AFTER)
        server.assert_only_grew()

    def test_prose_is_only_the_validators_business(self, server, agent):
        server.script("It is fine.", "Summary: it is fine.")
        agent.run_sync("Go.")
        assert "edits" not in server.told()


@by_tool
def test_a_block_beside_an_edit_call_is_asked_for(server, root, editing, kind):
    server.script(call(B, text=block(*A)), call(A), "Done.")
    result = Agent(MODEL, **editing(kind)).run_sync("Go.")
    assert ("a = 1" in server.told(1), text(root)) == (True, AFTER)
    assert result.all_messages()[2].parts[0].outcome == "success"


@by_tool
def test_one_that_the_model_then_leaves_is_noted(server, editing, kind):
    server.script(call(B, text=block(*A)), "Done.")
    assert "a.py" in account(Agent(MODEL, **editing(kind)).run_sync("Go."))["notes"][0]


@by_tool
@pytest.mark.parametrize("stopped", [A, B])
def test_a_call_that_a_hook_stops_fails_its_reply(server, root, editing, kind, stopped):
    agent, hooks = Agent(MODEL, **editing(kind)), raising(ModelRetry("Not that."), stopped)
    server.script(call(A, B), "Done.")
    with pytest.raises(EditsUnresolvedError):
        agent.run_sync("Go.", capabilities=hooks)
    assert ("was stopped" in server.told(1), text(root)) == (True, BEFORE)
    server.script(call(A, B), Reply(calls=[("apply_edits", {"edits": [item(A), item(B)]})]), "Ok.")
    agent.run_sync("Go.", capabilities=hooks)
    assert text(root) == AFTER


@by_tool
@pytest.mark.parametrize("late", [0, 1])
def test_a_call_that_a_hook_holds_keeps_its_place(server, root, editing, kind, late):
    chain = [A, ("a.py", "a = 2\n", "a = 3\n")]
    agent = Agent(MODEL, output_type=[str, DeferredToolRequests], **editing(kind))
    server.script(call(*chain), "Done.")
    paused = agent.run_sync("Go.", capabilities=raising(ApprovalRequired(), chain[late]))
    assert text(root) == BEFORE
    results = paused.output.build_results(approve_all=True)
    agent.run_sync(message_history=stored(paused), deferred_tool_results=results)
    assert text(root) == "a = 3\nb = 1\n"


def test_edits_that_a_withdrawal_frees_still_come_up_for_approval(server, root, editing):
    options = editing("tool", approve="pause")
    server.script(call(A, BAD), "WITHDRAW a.py 2", call(A))
    paused = Agent(MODEL, output_type=[str, DeferredToolRequests], **options).run_sync("Go.")
    assert (len(paused.output.approvals), text(root)) == (1, BEFORE)


@by_tool
@pytest.mark.parametrize("has_read", [True, False])
def test_a_file_that_the_agents_own_tool_showed_may_be_rewritten(
    server, root, editing, kind, has_read
):
    read = Tool(lambda: text(root) if has_read else "No such file.", name="read")
    rewrite = ("apply_edits", {"edits": [{"path": "a.py", "content": AFTER}]})
    server.script(Reply(calls=[("read", {})]), Reply(calls=[rewrite]), "Done.")
    Agent(MODEL, tools=[read], **editing(kind, on_unresolved="report")).run_sync("Go.")
    assert text(root) == (AFTER if has_read else BEFORE)
