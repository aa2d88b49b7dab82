"""From a run to a commit: the outcome, a part to approve, and a root for each run."""

import asyncio

import pytest
from agents import Agent, MaxTurnsExceeded, RunConfig, Runner, RunState, function_tool
from pydantic import BaseModel

from helpers import git, read_tree, write_tree
from search_replace import EditBlock, Editor, EditsUnresolvedError, UsageError, git_commit
from search_replace_openai_agents import edit_tools, few_shot_messages, run_outcome
from search_replace_openai_agents.testing import scripted_model

OLD = "a = 1\nb = 1\n"
A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
NEW_FILE, MISS = ("new.py", "", "x = 1\n"), ("a.py", "nothing like this\n", "c = 3\n")


def call(*edits):
    return {"edits": [dict(zip(("path", "search", "replace"), e, strict=True)) for e in edits]}


def coder(root, *replies, agent=None, **options):
    model, tools = scripted_model(*replies), edit_tools(root, **options)
    return Agent(name="coder", model=model, tools=tools, **agent or {})


def run(agent, input="Go.", **options):
    return asyncio.run(Runner.run(agent, input, **options))


def reloaded(agent, result):
    state = asyncio.run(RunState.from_string(agent, result.to_state().to_string()))
    return state, state.get_interruptions()[0]


class Answer(BaseModel):
    files: int


class TestScriptedModel:
    def test_it_calls_any_tool_and_streams(self, root):
        agent = coder(root, ("view_file", {"path": "a.py"}), [call(A), call(B)], explore=True)

        async def stream():
            request = {"role": "user", "content": "Go."}
            result = Runner.run_streamed(agent, [*few_shot_messages(), request])
            return result, [event async for event in result.stream_events()]

        result, events = asyncio.run(stream())
        assert any(event.type == "raw_response_event" for event in events)
        assert ("b = 1" in result.new_items[1].output, run_outcome(result).reply) == (True, "Done.")
        assert (root / "a.py").read_text() == "a = 2\nb = 2\n"

    def test_a_structured_answer(self, root):
        result = run(coder(root, call(A), Answer(files=1), agent={"output_type": Answer}))
        assert (result.final_output.files, run_outcome(result).paths) == (1, ("a.py",))

    @pytest.mark.parametrize(
        ("reply", "error"), [(TimeoutError(), TimeoutError), (3, UsageError), ({}, UsageError)]
    )
    def test_errors(self, reply, error):
        with pytest.raises(error):
            run(Agent(name="plain", model=scripted_model(reply)))


class TestOutcome:
    def test_it_has_the_net_diff_and_can_be_committed_and_rewound(self, root):
        git(root, "init", "-q")
        git(root, "add", ".")
        git(root, "commit", "-qm", "Start")
        outcome = run_outcome(run(coder(root, call(A), call(("a.py", "a = 2\n", "a = 3\n")))))
        assert "-a = 1\n+a = 3\n" in outcome.diff
        git_commit(outcome, "Triple a")
        assert git(root, "show", "HEAD:a.py") == "a = 3\nb = 1\n"
        Editor(root, history=True).rewind(outcome.label)
        assert (root / "a.py").read_text() == OLD

    def test_it_is_of_the_latest_turn(self, root):
        stored = {}
        agent = coder(root, call(A), proposals=stored)
        first = run(agent)
        second = run(agent, [*first.to_input_list(), {"role": "user", "content": "Thanks."}])
        assert [run_outcome(each).status for each in (first, second)] == ["applied", "unchanged"]
        assert stored == {}

    @pytest.mark.parametrize("more", [[], [{"role": "user", "content": "Go on."}]])
    def test_a_run_that_is_continued_after_its_limit(self, root, more):
        agent = coder(root, call(A), call(NEW_FILE))
        with pytest.raises(MaxTurnsExceeded) as raised:
            run(agent, max_turns=1)
        data = raised.value.run_data
        assert run_outcome(data).paths == ("a.py",)
        items = [{"role": "user", "content": "Go."}, *(i.to_input_item() for i in data.new_items)]
        outcome = run_outcome(run(agent, [*items, *more]))
        assert (outcome.paths, outcome.label) == (("a.py", "new.py"), run_outcome(data).label)

    @pytest.mark.parametrize("is_approved", [True, False])
    def test_it_spans_the_pause_of_another_tool(self, root, is_approved):
        @function_tool(needs_approval=True)
        def deploy() -> str:
            return "Deployed."

        agent = coder(root, call(A), ("deploy", {}), call(NEW_FILE))
        agent.tools.append(deploy)
        state, item = reloaded(agent, run(agent))
        with pytest.raises(UsageError, match="another tool"):
            edit_tools(root).approve(state, item, {"only": [0]})
        (state.approve if is_approved else state.reject)(item)
        assert run_outcome(run(agent, state)).paths == ("a.py", "new.py")

    @pytest.mark.parametrize(("next_reply", "status"), [(call(B), "applied"), ("No.", "failed")])
    def test_it_spans_a_handoff(self, root, next_reply, status):
        handoff = ("transfer_to_other", {})
        agent = coder(root, call(NEW_FILE), call(MISS), handoff, next_reply, on_unresolved="report")
        agent.handoffs = [Agent(name="other", model=agent.model, tools=agent.tools)]
        outcome = run_outcome(run(agent))
        assert (outcome.status, outcome.paths[0]) == (status, "new.py")

    def test_a_bad_ending_has_one(self, root):
        stored = {}
        with pytest.raises(EditsUnresolvedError) as raised:
            run(coder(root, call(A), call(MISS), proposals=stored))
        assert (raised.value.outcome.paths, stored) == (("a.py",), {})

    def test_a_file_left_broken_is_a_note_and_no_error(self, root):
        outcome = run_outcome(run(coder(root, call(("a.py", "a = 1\n", "a = (\n")))))
        assert outcome.status == "applied" and outcome.notes

    def test_an_agent_without_the_tools_has_none(self):
        with pytest.raises(UsageError):
            run_outcome(run(Agent(name="plain", model=scripted_model())))

    def test_a_file_in_the_instructions_was_seen(self, root):
        overwrite = {"edits": [{"path": "a.py", "content": "a = 2\nb = 2\n"}]}
        agent = coder(root, overwrite, agent={"instructions": f"a.py is:\n{OLD}"})
        assert run_outcome(run(agent)).status == "applied"


class TestApproval:
    @pytest.mark.parametrize("on_server", [False, True])
    def test_a_rejection_after_an_approval(self, root, on_server):
        stored = {}
        agent = coder(root, call(A), call(NEW_FILE), approve="pause", proposals=stored)
        state, item = reloaded(agent, run(agent, auto_previous_response_id=on_server))
        state.approve(item)
        paused = run(agent, state)
        paused = run(agent, reloaded(agent, paused)[0])
        assert (run_outcome(paused).status, run_outcome(paused).paths) == ("proposed", ("a.py",))
        state, item = reloaded(agent, paused)
        state.reject(item, rejection_message="Not today.")
        outcome = run_outcome(run(agent, state))
        assert (outcome.status, outcome.reason, stored) == ("rejected", "Not today.", {})
        assert (outcome.paths, "+x = 1" in outcome.rejected_diff) == (("a.py",), True)

    def test_a_function_that_refuses_leaves_an_account(self, root):
        account = run(coder(root, call(A), approve=lambda plan: "No.")).new_items[1].custom_data
        assert (account["status"], account["reason"]) == ("rejected", "No.")

    @pytest.mark.parametrize("by", ["path", "index", "plan"])
    def test_a_part_also_after_a_wrong_one(self, root, by):
        plan = Editor(root).plan([EditBlock(*A), EditBlock(*NEW_FILE)]).only(["a.py"])
        part = {"path": {"only": ["a.py"]}, "index": {"only": [0]}, "plan": plan}[by]
        agent = coder(root, call(A, NEW_FILE), approve="pause")
        paused = run(agent)
        for wrong in ({}, {"only": None}, {"only": ["typo.py"]}):
            state, item = reloaded(agent, paused)
            with pytest.raises(UsageError):
                agent.tools.approve(state, item, wrong)
                run(agent, state)
        state, item = reloaded(agent, paused)
        agent.tools.approve(state, item, part)
        result = run(agent, state)
        assert (run_outcome(result).paths, (root / "new.py").exists()) == (("a.py",), False)
        assert "new.py" in result.new_items[-2].output

    @pytest.mark.parametrize("first", ["approve", "reject"])
    def test_a_second_answer_does_nothing_more(self, root, first):
        agent = coder(root, call(A), call(NEW_FILE), approve="pause")
        paused = run(agent)
        state, item = reloaded(agent, paused)
        getattr(state, first)(item)
        second, once = run(agent, state), read_tree(root)
        state, item = reloaded(agent, paused)
        state.approve(item)
        run(agent, state)
        assert read_tree(root) == once
        assert agent.tools.proposal(second.interruptions[0])["paths"] == ["new.py"]


class TestARootForEachRun:
    @pytest.fixture
    def roots(self, tmp_path):
        return [write_tree(tmp_path / f"p{n}", {"a.py": f"a = 1\nid = {n}\n"}) for n in range(12)]

    def test_many_runs_at_once_share_nothing(self, roots):
        agent = coder(lambda wrapper: wrapper.context, explore=True)

        async def go(root):
            own = (f"{root.name}.py", "", "x = 1\n")
            model = scripted_model(("view_file", {"path": "a.py"}), call(own, MISS), call(own, A))
            return await Runner.run(agent, "Go.", context=root, run_config=RunConfig(model=model))

        async def run_all():
            return await asyncio.gather(*map(go, roots))

        for n, (root, result) in enumerate(zip(roots, asyncio.run(run_all()), strict=True)):
            outcome = run_outcome(result)
            assert f"id = {n}\n" in result.new_items[1].output + "\n"
            assert set(outcome.paths) == set(read_tree(root)) == {"a.py", f"p{n}.py"}
            assert {e.label for e in Editor(root, history=True).history()} == {outcome.label}

    def test_an_approval_is_for_its_own_root(self, roots):
        agent = coder(lambda wrapper: wrapper.context, call(NEW_FILE), approve="pause")
        paused = run(agent, context=roots[0])

        def approve_in(root):
            state = paused.to_state()
            state.approve(paused.interruptions[0])
            return run(agent, state, context=root)

        with pytest.raises(UsageError, match="proposed for"):
            approve_in(roots[1])
        approve_in(roots[0])
        assert [(root / "new.py").exists() for root in roots[:2]] == [True, False]


def test_writes_and_refusals_are_in_the_runs_trace(root, monkeypatch):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    with provider.get_tracer("test").start_as_current_span("run"):
        run(coder(root, call(MISS), call(A)))
    *spans, parent = exporter.get_finished_spans()
    assert [span.name for span in spans] == ["search_replace.refusal", "search_replace.write"]
    assert all(span.parent.span_id == parent.context.span_id for span in spans)
    assert not any(text in span.to_json() for span in spans for text in ("a = ", "c = 3"))
