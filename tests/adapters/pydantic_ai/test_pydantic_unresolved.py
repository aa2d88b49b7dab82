"""How a run ends when edits are not written. No agent here sets `retries`."""

import pytest
from pydantic_ai import Agent, UnexpectedModelBehavior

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
    run_stream,
    text,
)
from search_replace import EditsUnresolvedError

QUESTION = "Which b did you mean?"
FINAL = ("final_result", {"response": 1})


def ending(result):
    """The model's answer, and what is said to have failed."""
    if isinstance(result.output, str):
        return result.output, account(result)["unresolved"]
    return result.output.reply, result.output.unresolved


@pytest.mark.parametrize("kind", KINDS)
def test_a_question_after_misses_is_the_answer(server, root, editing, kind):
    server.script(edits(kind, A, BAD), edits(kind, BAD), edits(kind, BAD), QUESTION)
    answer, problem = ending(Agent(MODEL, **editing(kind, on_unresolved="report")).run_sync("Go."))
    assert (answer, "b = 0" in problem, text(root)) == (QUESTION, True, BEFORE)


@pytest.mark.parametrize("kind", KINDS)
def test_the_run_ends_well_when_the_retries_run_out(server, root, editing, kind):
    server.script(*[edits(kind, A, BAD)] * 4, *closing(kind))
    _, problem = ending(Agent(MODEL, **editing(kind, on_unresolved="report")).run_sync("Go."))
    assert ("b = 0" in problem, text(root), server.replies) == (True, BEFORE, [])


@pytest.mark.parametrize("max_retries", [0, 1, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_max_retries_is_the_only_budget(server, root, editing, kind, max_retries):
    agent, misses = Agent(MODEL, **editing(kind, max_retries=max_retries)), [edits(kind, BAD)]
    server.script(*misses * (max_retries + 1))
    with pytest.raises(EditsUnresolvedError, match="retries ran out"):
        agent.run_sync("Go.")
    server.script(*misses * max_retries, edits(kind, B), *closing(kind))
    agent.run_sync("Go.")
    assert (text(root), server.replies) == ("a = 1\nb = 2\n", [])


@pytest.mark.parametrize("kind", ["tool", "toolset"])
def test_each_write_renews_the_budget(server, root, editing, kind):
    steps = [("a.py", f"a = {n}\n", f"a = {n + 1}\n") for n in range(1, 5)]
    misses = [("a.py", "a = 0\n", new) for _, _, new in steps]
    server.script(*(call(e) for pair in zip(misses, steps, strict=True) for e in pair), "Done.")
    Agent(MODEL, **editing(kind, max_retries=1)).run_sync("Go.")
    assert text(root) == "a = 5\nb = 1\n"


@pytest.mark.parametrize("kind", ["tool", "toolset"])
def test_a_model_that_never_stops_is_stopped(server, root, editing, kind):
    server.respond = lambda request: call(BAD, text="Once more.")
    agent = Agent(MODEL, **editing(kind, on_unresolved="report", max_retries=1))
    result = agent.run_sync("Go.")
    assert (ending(result)[0], len(server.requests)) == ("Once more.", 3)
    server.respond = lambda request: "Sorry."
    assert agent.run_sync("Stop.", message_history=result.all_messages()).output == "Sorry."


def test_so_is_one_that_keeps_writing_edits_beside_its_calls(server, root, editing):
    reply = Reply(edits("text", A).text, [("list_files", {})])
    server.respond = lambda request: reply
    options = {"on_unresolved": "report", "max_retries": 1, "explore": True}
    result = Agent(MODEL, **editing("text", **options)).run_sync("Go.")
    assert (ending(result)[0], len(server.requests), text(root)) == (reply.text, 3, BEFORE)


def test_structured_output_is_never_made_up(server, editing):
    server.respond = lambda request: call(BAD)
    agent = Agent(MODEL, output_type=int, **editing("tool", on_unresolved="report"))
    with pytest.raises(EditsUnresolvedError, match="b = 0"):
        agent.run_sync("Go.")


def test_run_stream_ends_with_the_answer_after_a_failed_call(server, editing):
    server.script(call(BAD), QUESTION)
    assert run_stream(Agent(MODEL, **editing("tool", on_unresolved="report"))) == QUESTION


def test_run_stream_raises_where_it_can_neither_ask_nor_report(server, editing):
    server.script(edits("text", BAD))
    with pytest.raises(UnexpectedModelBehavior):
        run_stream(Agent(MODEL, **editing("text", on_unresolved="report")))


def test_run_stream_reports_in_the_outcome(server, editing):
    server.script(edits("output", BAD))
    outcome = run_stream(Agent(MODEL, **editing("output", on_unresolved="report")))
    assert "b = 0" in outcome.unresolved


@pytest.mark.parametrize("kind", ["text", "output"])
def test_run_stream_does_not_hide_a_failed_verify(server, editing, kind):
    server.script(edits(kind, A))
    with pytest.raises(UnexpectedModelBehavior):
        run_stream(Agent(MODEL, **editing(kind, verify=lambda result: "It fails.")))


@pytest.mark.parametrize("max_retries", [0, 1])
@pytest.mark.parametrize("kind", KINDS)
def test_the_error_has_the_reply_and_messages_to_go_on_from(
    server, root, editing, kind, max_retries
):
    agent = Agent(MODEL, **editing(kind, max_retries=max_retries))
    miss = edits(kind, BAD)
    server.script(miss, *[QUESTION] * max_retries)
    with pytest.raises(EditsUnresolvedError) as caught:
        agent.run_sync("Go.")
    assert caught.value.reply == (QUESTION if max_retries else miss.text or None)
    server.script(edits(kind, A), *closing(kind))
    agent.run_sync("Change a instead.", message_history=caught.value.messages)
    assert (text(root), ("user", "Go.") in server.sent()) == ("a = 2\nb = 1\n", True)


@pytest.mark.parametrize("kind", KINDS)
def test_refusals_spend_no_retries(server, root, editing, kind):
    verdicts = [*["Do it differently."] * 6, True]
    server.script(*[edits(kind, A)] * 6, edits(kind, A, B), *closing(kind))
    Agent(MODEL, **editing(kind, approve=lambda plan: verdicts.pop(0))).run_sync("Go.")
    assert "Do it differently." in server.told(6)
    assert text(root) == AFTER


def test_nor_do_refusals_beside_structured_output(server, root, editing):
    server.script(*[Reply(calls=[*call(A).calls, FINAL])] * 3, Reply(calls=[FINAL]))
    agent = Agent(MODEL, output_type=int, **editing("tool", approve=lambda plan: False))
    assert (agent.run_sync("Go.").output, text(root), server.replies) == (1, BEFORE, [])
