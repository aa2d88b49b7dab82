"""What a run hands on to the one that continues it, and what it does not."""

import pytest
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    UsageLimitExceeded,
    UsageLimits,
    capture_run_messages,
)
from pydantic_ai.capabilities import Hooks

from helpers import write_tree
from loopback import Reply, call
from pydantic_runs import (
    AFTER,
    BAD,
    BEFORE,
    KINDS,
    MODEL,
    A,
    B,
    account,
    closing,
    edits,
    stored,
    text,
)
from search_replace import Editor, UsageError
from search_replace.agent import RunState
from search_replace_pydantic_ai import SearchReplace


def stopped_by_a_limit(agent, history=None):
    with capture_run_messages() as messages, pytest.raises(UsageLimitExceeded):
        agent.run_sync("Go.", message_history=history, usage_limits=UsageLimits(request_limit=1))
    return messages


def pausing(root, **options):
    edits = SearchReplace(root, mode="tool", approve="pause", **options)
    return Agent(MODEL, output_type=[str, DeferredToolRequests], capabilities=[edits])


def approve(agent, paused):
    results = paused.output.build_results(approve_all=True, metadata=paused.output.metadata)
    return agent.run_sync(message_history=stored(paused), deferred_tool_results=results)


def test_a_write_is_verified_however_often_a_limit_stops_the_run(server, editing):
    agent = Agent(MODEL, **editing("tool", explore=True, verify=lambda _: "No.", verify_rounds=0))
    server.script(call(A), Reply(calls=[("list_files", {})]), "Done.")
    messages = stopped_by_a_limit(agent, stopped_by_a_limit(agent))
    assert account(agent.run_sync("Go on.", message_history=messages))["verified"] is False


@pytest.mark.parametrize("kind", KINDS)
def test_held_edits_outlast_a_limit(server, root, editing, kind):
    agent = Agent(MODEL, **editing(kind))
    server.script(edits(kind, A, BAD), edits(kind, B), *closing(kind))
    agent.run_sync("Go on.", message_history=stopped_by_a_limit(agent))
    assert text(root) == AFTER


@pytest.mark.parametrize("kind", KINDS)
def test_a_finished_run_leaves_its_state_and_hands_nothing_on(server, root, editing, kind):
    agent = Agent(MODEL, **editing(kind, history=True))
    server.script(edits(kind, A), *closing(kind), edits(kind, B), *closing(kind))
    first = agent.run_sync("Go.")
    [own] = stored(first)[-1].metadata["search_replace"]["owners"].values()
    assert list(RunState.from_json(own["state"]).unverified) == ["a.py"]
    second = agent.run_sync("More.", message_history=stored(first))
    Editor(root, history=True).rewind(second.run_id)
    assert text(root) == "a = 2\nb = 1\n"


@pytest.mark.parametrize("kind", ["tool", "toolset"])
def test_half_of_a_replys_calls_is_not_written_by_the_next_run(server, root, editing, kind):
    def stop_b(ctx, *, call, tool_def, args):
        if "b = 1" in str(args):
            raise TimeoutError
        return args

    agent = Agent(MODEL, **editing(kind, on_unresolved="report"))
    server.script(call(A, B), "Done.")
    with capture_run_messages() as messages, pytest.raises(TimeoutError):
        agent.run_sync("Go.", capabilities=[Hooks(before_tool_execute=stop_b)])
    agent.run_sync("Go on.", message_history=messages)
    assert text(root) == BEFORE


def test_one_label_rewinds_a_run_with_two_pauses(server, root):
    agent = pausing(root, history=True)
    server.script(call(A), call(B), "Done.")
    result = approve(agent, approve(agent, agent.run_sync("Go.")))
    assert text(root) == AFTER
    Editor(root, history=True).rewind(account(result)["label"])
    assert text(root) == BEFORE


def test_an_approval_sent_twice_does_nothing_more(server, root):
    agent = pausing(root, on_unresolved="report")
    server.script(call(("a.py", "a = 1\n", "a = 1\nlog(a)\n")), "Done.", "Done.")
    paused = agent.run_sync("Go.")
    approve(agent, paused)
    approve(agent, paused)
    assert text(root) == "a = 1\nlog(a)\nb = 1\n"


def test_an_approval_holds_only_for_its_own_root(server, root, tmp_path):
    other = write_tree(tmp_path / "other", {"a.py": BEFORE})
    server.script(call(A))
    with pytest.raises(UsageError, match="proposed for"):
        approve(pausing(other), pausing(root).run_sync("Go."))
    assert (text(root), text(other)) == (BEFORE, BEFORE)
