"""`run_outcome` in each way to run an agent, and for each way that a run can end."""

import asyncio
import subprocess

import pytest
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    Tool,
    ToolDenied,
    UnexpectedModelBehavior,
    capture_run_messages,
)

from helpers import write_tree
from pydantic_runs import AFTER, BAD, BEFORE, KINDS, A, B, account, call_of, scripted, stored, text
from search_replace import Editor, EditsUnresolvedError, UsageError, git_commit
from search_replace_pydantic_ai import SearchReplaceToolset, run_outcome
from search_replace_pydantic_ai.testing import scripted_model

BREAK = ("a.py", "a = 1\n", "a = (\n")
TOOLS = ["tool", "toolset"]


def run(agent, **arguments):
    return agent.run_sync("Go.", **arguments)


def stream(agent, **arguments):
    async def main():
        async with agent.run_stream("Go.", **arguments) as result:
            await result.get_output()
        return result

    return asyncio.run(main())


def stream_sync(agent, **arguments):
    with agent.run_stream_sync("Go.", **arguments) as result:
        result.get_output()
    return result


def changed(diff):
    return [line for line in diff.splitlines() if line[:2] in ("-a", "+a", "-b", "+b")]


def pausing(editing, kind, *replies):
    return Agent(
        scripted_model(*replies),
        output_type=[str, DeferredToolRequests],
        **editing(kind, approve="pause"),
    )


def answer(agent, paused, verdict=True, history=None, **metadata):
    [call] = paused.output.approvals
    results = paused.output.build_results(
        approvals={call.tool_call_id: verdict}, metadata={call.tool_call_id: metadata}
    )
    return agent.run_sync(message_history=history or stored(paused), deferred_tool_results=results)


@pytest.mark.parametrize("go", [run, stream, stream_sync])
@pytest.mark.parametrize("kind", KINDS)
def test_each_turn_has_its_own_outcome(root, editing, kind, go):
    agent = Agent(**editing(kind))
    first = go(agent, model=scripted_model(scripted(kind, A)))
    second = go(agent, model=scripted_model("Nothing to do."), message_history=stored(first))
    third = go(
        agent, model=scripted_model(scripted(kind, B)), message_history=second.all_messages()
    )
    one, two, three = map(run_outcome, (first, second, third))
    assert (one.status, one.paths, changed(one.diff)) == (
        "applied",
        ("a.py",),
        ["-a = 1", "+a = 2"],
    )
    assert (two.status, two.paths, two.diff, two.reply) == ("unchanged", (), "", "Nothing to do.")
    assert changed(three.diff) == ["-b = 1", "+b = 2"]
    Editor(root, history=True).rewind(three.label)
    assert text(root) == "a = 2\nb = 1\n"


@pytest.mark.parametrize("go", [run, stream])
@pytest.mark.parametrize("kind", TOOLS)
def test_a_structured_answer_ends_its_turn_too(editing, kind, go):
    done = ("final_result", {"response": 1})
    agent = Agent(scripted_model(call_of(A), done, done), output_type=int, **editing(kind))
    first = go(agent)
    second = go(agent, message_history=stored(first))
    assert (run_outcome(first).paths, run_outcome(second).paths) == (("a.py",), ())


@pytest.mark.parametrize("go", [run, stream])
@pytest.mark.parametrize("kind", TOOLS)
def test_a_pause_has_an_outcome_and_resumes(editing, kind, go):
    agent = pausing(editing, kind, call_of(A))
    paused = go(agent)
    assert run_outcome(paused).status == "proposed"
    [call] = paused.response.tool_calls
    results = DeferredToolResults(approvals={call.tool_call_id: True})
    result = agent.run_sync(message_history=stored(paused), deferred_tool_results=results)
    assert run_outcome(result).status == "applied"


@pytest.mark.parametrize("kind", TOOLS)
def test_the_last_response_alone_has_the_state_and_the_net_diff(editing, kind):
    model = scripted_model(call_of(BAD), call_of(B), call_of(("a.py", "b = 2", "b = 3")))
    result = run(Agent(model, **editing(kind)))
    outcome = run_outcome(result)
    assert (changed(outcome.diff), len(outcome.failures)) == (["-b = 1", "+b = 3"], 1)
    assert (account(result)["diff"], account(result)["paths"]) == (outcome.diff, ["a.py"])
    earlier = [m.metadata for m in result.all_messages()[:-1] if m.kind == "response"]
    assert len(earlier) == 3 and "'state'" not in str(earlier)


def test_an_outcome_can_be_committed(root, editing):
    def git(*words):
        return subprocess.check_output(["git", "-C", root, *words], text=True)

    git("init", "-q")
    git("config", "user.name", "A")
    git("config", "user.email", "a@example.com")
    git("add", "a.py")
    git("commit", "-qm", "Start")
    git_commit(run_outcome(run(Agent(scripted_model(call_of(A)), **editing("tool")))), "Raise a")
    assert changed(git("show")) == ["-a = 1", "+a = 2"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_that_fails_has_an_outcome(editing, kind):
    with pytest.raises(EditsUnresolvedError) as raised:
        run(Agent(scripted_model(scripted(kind, BAD)), **editing(kind)))
    model = scripted_model(scripted(kind, BAD))
    reported = run_outcome(run(Agent(model, **editing(kind, on_unresolved="report"))))
    assert raised.value.outcome.status == reported.status == "failed"
    assert "b = 0" in reported.unresolved


@pytest.mark.parametrize("kind", KINDS)
def test_a_refusal_has_its_reason_and_its_diff(editing, kind):
    agent = Agent(scripted_model(scripted(kind, A)), **editing(kind, approve=lambda _: "Not now."))
    outcome = run_outcome(run(agent))
    assert (outcome.status, outcome.reason, outcome.diff) == ("rejected", "Not now.", "")
    assert "+a = 2" in outcome.rejected_diff


@pytest.mark.parametrize("kind", TOOLS)
def test_an_outcome_spans_pauses_and_knows_a_denial(editing, kind):
    agent = pausing(editing, kind, call_of(A), call_of(B))
    paused = answer(agent, run(agent))
    assert run_outcome(paused).status == "proposed"
    outcome = run_outcome(answer(agent, paused, ToolDenied("Not b.")))
    assert (outcome.status, outcome.reason) == ("rejected", "Not b.")
    assert changed(outcome.diff + outcome.rejected_diff) == ["-a = 1", "+a = 2", "-b = 1", "+b = 2"]


@pytest.mark.parametrize("kind", TOOLS)
def test_an_outcome_spans_the_pauses_of_another_tool(editing, kind):
    agent = Agent(
        scripted_model(call_of(A), ("deploy", {}), ("deploy", {})),
        output_type=[str, DeferredToolRequests],
        tools=[Tool(lambda: "ok", name="deploy", requires_approval=True)],
        **editing(kind),
    )
    paused = answer(agent, run(agent))
    assert run_outcome(paused).paths == run_outcome(answer(agent, paused)).paths == ("a.py",)


@pytest.mark.parametrize("kind", TOOLS)
def test_an_outcome_spans_a_providers_error(root, editing, kind):
    agent = Agent(scripted_model(call_of(A), TimeoutError(), call_of(B)), **editing(kind))
    with capture_run_messages() as messages, pytest.raises(TimeoutError):
        run(agent)
    outcome = run_outcome(run(agent, message_history=messages))
    assert len(changed(outcome.diff)) == 4
    Editor(root, history=True).rewind(outcome.label)
    assert text(root) == BEFORE


@pytest.mark.parametrize("kind", TOOLS)
@pytest.mark.parametrize(("only", "written"), [(["n.py"], ("n.py",)), ([0], ("a.py",)), ([], ())])
def test_a_pause_resumes_with_a_part(root, editing, kind, only, written):
    agent = pausing(editing, kind, call_of(A, ("n.py", "", "n = 1\n")))
    paused = run(agent)
    [proposal] = paused.output.metadata.values()
    assert [hunk["paths"] for hunk in proposal["hunks"]] == [["a.py"], ["n.py"]]
    outcome = run_outcome(answer(agent, paused, only=only))
    assert outcome.paths == written and outcome.rejected_diff
    assert (text(root) != BEFORE, (root / "n.py").exists()) == (only == [0], only == ["n.py"])


def test_a_part_that_the_proposal_lacks_leaves_the_pause_open(root, editing):
    agent = pausing(editing, "tool", call_of(A, B))
    paused = run(agent)
    with pytest.raises(UsageError, match="no file or hunk"):
        answer(agent, paused, history=paused.all_messages(), only=[7])
    answer(agent, paused, history=paused.all_messages())
    assert text(root) == AFTER


@pytest.mark.parametrize("kind", TOOLS)
def test_an_answer_that_is_repeated_on_the_same_messages_does_nothing_more(root, editing, kind):
    agent = Agent(
        scripted_model({"edits": [{"path": "a.py", "insert_after": "log(a)\n"}]}),
        output_type=[str, DeferredToolRequests],
        **editing(kind, approve="pause", on_unresolved="report"),
    )
    paused = run(agent)
    for _ in range(4):
        assert answer(agent, paused, history=paused.all_messages()).output == "Done."
    assert text(root) == BEFORE + "log(a)\n"


@pytest.mark.parametrize("kind", ["text", "tool", "output"])
def test_a_broken_file_is_sent_back_but_fails_no_stream(root, editing, kind):
    mend = scripted(kind, ("a.py", "a = (\n", "a = 1\n"))
    replies = [scripted(kind, BREAK), *["Done."] * (kind == "tool"), mend]
    run(Agent(scripted_model(*replies), **editing(kind)))
    assert text(root) == BEFORE
    result = stream(Agent(scripted_model(*replies), **editing(kind, verify=lambda _: None)))
    assert (run_outcome(result).status, run_outcome(result).verified) == ("applied", True)


def test_a_broken_file_does_not_hide_that_verify_failed_in_a_stream(editing):
    agent = Agent(scripted_model(call_of(BREAK)), **editing("tool", verify=lambda _: "No."))
    with pytest.raises(UnexpectedModelBehavior):
        stream(agent)


def test_one_of_several_editors_must_be_named(root, tmp_path):
    other = write_tree(tmp_path / "other", {"a.py": BEFORE})
    toolsets = [SearchReplaceToolset(r).prefixed(n) for n, r in (("web", root), ("api", other))]
    result = run(Agent(scripted_model(("web_apply_edits", call_of(A))), toolsets=toolsets))
    assert run_outcome(result, "web_apply_edits").diff == account(result)["diff"] != ""
    assert run_outcome(result, "api_apply_edits").status == "unchanged"
    with pytest.raises(UsageError, match="web_apply_edits"):
        run_outcome(result)


def test_a_run_without_the_kit_has_no_outcome():
    with pytest.raises(UsageError, match="needs SearchReplace"):
        run_outcome(run(Agent(scripted_model())))
