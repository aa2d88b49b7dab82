"""From a run to a commit: the outcome, a part to approve, and a root for each run."""

import asyncio
from dataclasses import dataclass

import pytest

from helpers import block, git, read_tree, write_tree
from search_replace import (
    EditBlock,
    Editor,
    EditsUnresolvedError,
    UsageError,
    git_commit,
)
from search_replace_langchain import create_edit_tool, run_outcome, run_outcomes, with_edit_retries
from search_replace_langchain.testing import scripted_model

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.types import Command
from pydantic import BaseModel

from search_replace_langchain import SearchReplaceMiddleware

ASK, THREAD = {"messages": [("user", "Go.")]}, {"configurable": {"thread_id": "1"}}
OLD = "a = 1\nb = 1\n"
A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
NEW_FILE, MISS = ("new.py", "", "x = 1\n"), ("a.py", "nothing like this\n", "c = 3\n")


def call(*edits):
    return {"edits": [dict(zip(("path", "search", "replace"), e, strict=True)) for e in edits]}


def coder(root, *replies, agent=None, **options):
    middleware = [SearchReplaceMiddleware(root, **options)]
    model = scripted_model(*replies)
    return create_agent(model, middleware=middleware, checkpointer=InMemorySaver(), **agent or {})


def answering(paused, answer):
    [pause] = paused["__interrupt__"]
    return Command(resume={pause.id: answer})


class Answer(BaseModel):
    files: int


class TestScriptedModel:
    def test_it_calls_any_tool_and_then_is_done(self, root, invoke):
        agent = coder(root, ("view_file", {"path": "a.py"}), [call(A), call(B)], explore=True)
        messages = invoke(agent, ASK)["messages"]
        assert ("b = 1" in messages[2].text, messages[-1].text) == (True, "Done.")
        assert (root / "a.py").read_text() == "a = 2\nb = 2\n"

    @pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
    def test_a_structured_answer(self, root, strategy):
        agent = coder(root, call(A), Answer(files=1), agent={"response_format": strategy(Answer)})
        state = agent.invoke(ASK, THREAD)
        assert (state["structured_response"].files, run_outcome(state).paths) == (1, ("a.py",))

    @pytest.mark.parametrize(
        ("reply", "error"), [(TimeoutError(), TimeoutError), (3, UsageError), ({}, UsageError)]
    )
    def test_errors(self, reply, error):
        with pytest.raises(error):
            scripted_model(reply).invoke("Go.")

    @pytest.mark.parametrize(("mode", "reply"), [("tool", call(A)), ("text", block(*A))])
    def test_it_streams(self, root, invoke, mode, reply):
        previews = []
        state = invoke(coder(root, reply, mode=mode, on_preview=previews.append), ASK)
        assert previews and run_outcome(state).status == "applied"
        assert len(list(scripted_model("word " * 40).stream("Go."))) > 3


class TestOutcome:
    @pytest.mark.parametrize("mode", ["tool", "text"])
    def test_it_has_the_net_diff_and_can_be_committed_and_rewound(self, root, invoke, mode):
        git(root, "init", "-q")
        git(root, "add", ".")
        git(root, "commit", "-qm", "Start")
        again = ("a.py", "a = 2\n", "a = 3\n")
        replies = [call(A), "Done.", call(again)] if mode == "tool" else [block(*A), block(*again)]
        verdicts = iter(["Make it 3.", None])
        agent = coder(root, *replies, mode=mode, verify=lambda result: next(verdicts))
        outcome = run_outcome(invoke(agent, ASK))
        assert (outcome.status, outcome.verified) == ("applied", True)
        assert "-a = 1\n+a = 3\n" in outcome.diff
        git_commit(outcome, "Triple a")
        assert git(root, "show", "HEAD:a.py") == "a = 3\nb = 1\n"
        Editor(root, history=True).rewind(outcome.label)
        assert (root / "a.py").read_text() == OLD

    def test_it_is_of_the_latest_turn(self, root):
        agent = coder(root, call(A), "Done.", "Hello.")
        first = run_outcome(agent.invoke(ASK, THREAD))
        second = run_outcome(agent.invoke(ASK, THREAD, version="v2"))
        assert (second.status, second.paths, second.reply) == ("unchanged", (), "Hello.")
        assert first.label != second.label == run_outcome(agent.get_state(THREAD)).label

    def test_a_turn_that_a_limit_stopped_is_verified_by_the_next(self, root):
        agent = coder(root, call(A), TimeoutError(), verify=lambda result: None)
        with pytest.raises(TimeoutError):
            agent.invoke(ASK, THREAD)
        outcome = run_outcome(agent.invoke(ASK, THREAD))
        assert (outcome.paths, outcome.verified) == (("a.py",), True)
        agent = coder(root, call(B), call(NEW_FILE), verify=lambda result: None)
        with pytest.raises(GraphRecursionError):
            agent.invoke(ASK, THREAD | {"recursion_limit": 7})
        outcome = run_outcome(agent.invoke(None, THREAD))
        assert (outcome.paths, outcome.verified) == (("a.py", "new.py"), True)

    def test_a_bad_ending_has_one(self, root):
        with pytest.raises(EditsUnresolvedError) as raised:
            coder(root, call(A), call(MISS)).invoke(ASK, THREAD)
        assert (raised.value.outcome.status, raised.value.outcome.paths) == ("failed", ("a.py",))

    def test_two_middlewares_have_one_each(self, root, tmp_path):
        other = write_tree(tmp_path / "other", {"a.py": OLD})
        both = [SearchReplaceMiddleware(r, mode="text", name=r.name) for r in (root, other)]
        state = create_agent(scripted_model(block(*A)), middleware=both).invoke(ASK)
        assert {each.root for each in run_outcomes(state)} == {str(root), str(other)}
        with pytest.raises(UsageError, match="run_outcomes"):
            run_outcome(state)

    def test_an_agent_without_the_middleware_has_none(self):
        with pytest.raises(UsageError):
            run_outcome(create_agent(scripted_model()).invoke(ASK))

    def test_a_file_in_the_system_prompt_was_seen(self, root):
        overwrite = {"edits": [{"path": "a.py", "content": "a = 2\nb = 2\n"}]}
        with pytest.raises(EditsUnresolvedError):
            coder(root, overwrite).invoke(ASK, THREAD)
        agent = coder(root, overwrite, agent={"system_prompt": f"a.py is:\n{OLD}"})
        assert run_outcome(agent.invoke(ASK, THREAD)).status == "applied"


class TestApproval:
    def test_a_rejection_has_its_diff_and_reason(self, root, invoke):
        agent = coder(root, call(A), approve="pause")
        paused = invoke(agent, ASK)
        assert run_outcome(paused).status == run_outcome(agent.get_state(THREAD)).status
        assert run_outcome(paused).status == "proposed"
        state = invoke(agent, answering(paused, "Not today."))
        outcome, account = run_outcome(state), state["edits"][-1]
        assert (outcome.status, outcome.reason) == (account["status"], account["reason"])
        assert (outcome.status, outcome.reason) == ("rejected", "Not today.")
        assert "+a = 2" in outcome.rejected_diff

    @pytest.mark.parametrize("mode", ["tool", "text"])
    @pytest.mark.parametrize("by", ["path", "index", "plan"])
    def test_a_part(self, root, invoke, mode, by):
        plan = Editor(root).plan([EditBlock(*A), EditBlock(*NEW_FILE)]).only(["a.py"])
        part = {"path": {"only": ["a.py"]}, "index": {"only": [0]}, "plan": plan}[by]
        reply = call(A, NEW_FILE) if mode == "tool" else block(*A) + block(*NEW_FILE)
        agent = coder(root, reply, mode=mode, approve="pause")
        state = invoke(agent, answering(invoke(agent, ASK), part))
        assert (run_outcome(state).paths, (root / "new.py").exists()) == (("a.py",), False)
        assert "new.py" in state["messages"][-2].text

    @pytest.mark.parametrize("bad", [{"only": ["typo.py"]}, {"only": None}, {}, 1])
    def test_the_pause_outlives_a_bad_answer(self, root, invoke, bad):
        agent = coder(root, call(A), approve="pause")
        paused = invoke(agent, ASK)
        with pytest.raises(UsageError):
            invoke(agent, answering(paused, bad))
        assert run_outcome(invoke(agent, answering(paused, True))).paths == ("a.py",)

    @pytest.mark.parametrize("answer", [True, {"only": [0]}, "No."])
    def test_an_answer_sent_twice_does_nothing_more(self, root, invoke, answer):
        agent = coder(root, call(A), call(NEW_FILE), approve="pause")
        first = answering(invoke(agent, ASK), answer)
        second, once = invoke(agent, first), read_tree(root)
        assert invoke(agent, first)["__interrupt__"] == second["__interrupt__"]
        assert read_tree(root) == once
        assert "new.py" in run_outcome(invoke(agent, answering(second, True))).paths


@dataclass
class Project:
    root: object


class TestARootForEachRun:
    @pytest.fixture
    def roots(self, tmp_path):
        return [write_tree(tmp_path / f"p{n}", {"a.py": f"a = 1\nid = {n}\n"}) for n in range(12)]

    def test_many_runs_at_once_share_nothing(self, roots):
        edits = SearchReplaceMiddleware(lambda runtime: runtime.context.root, explore=True)

        async def run(root):
            own = (f"{root.name}.py", "", "x = 1\n")
            model = scripted_model(("view_file", {"path": "a.py"}), call(own, MISS), call(own, A))
            agent = create_agent(model, middleware=[edits], context_schema=Project)
            return await agent.ainvoke(ASK, context=Project(root))

        async def run_all():
            return await asyncio.gather(*map(run, roots))

        for n, (root, state) in enumerate(zip(roots, asyncio.run(run_all()), strict=True)):
            assert f"id = {n}\n" in state["messages"][2].text + "\n"
            assert set(run_outcome(state).paths) == set(read_tree(root)) == {"a.py", f"p{n}.py"}
            assert {e.label for e in Editor(root, history=True).history()} == {
                run_outcome(state).label
            }

    def test_an_approval_under_another_root_is_refused_and_forgotten(self, roots):
        agent = coder(lambda runtime: runtime.context.root, call(NEW_FILE), approve="pause")
        paused = agent.invoke(ASK, THREAD, context=Project(roots[0]))
        with pytest.raises(UsageError, match="proposed for"):
            agent.invoke(answering(paused, True), THREAD, context=Project(roots[1]))
        state = agent.invoke(answering(paused, False), THREAD, context=Project(roots[0]))
        assert run_outcome(state).status == "rejected"
        assert not any((root / "new.py").exists() for root in roots)

    def test_the_runnable_and_the_tool_take_it_from_the_config(self, roots):
        def root_of(config):
            return config["configurable"]["root"]

        configs = [{"configurable": {"root": root}} for root in roots]
        chain = with_edit_retries(scripted_model(*[block(*A)] * len(roots)), root_of)
        outcomes = chain.batch(["Go."] * len(roots), configs)
        assert [run_outcome(each).root for each in outcomes] == [*map(str, roots)]
        create_edit_tool(root_of).batch([call(NEW_FILE)] * len(roots), configs)
        assert all(set(read_tree(root)) == {"a.py", "new.py"} for root in roots)

    def test_what_the_tool_showed_of_one_root_does_not_count_in_another(self, tmp_path):
        one, two = (write_tree(tmp_path / name, {"a.py": OLD}) for name in "12")
        tool = create_edit_tool(lambda c: c["configurable"]["root"], edit_tool="str_replace")
        tool.invoke({"command": "view", "path": "a.py"}, {"configurable": {"root": one}})
        for root in (two, one):
            create = {"command": "create", "path": "a.py", "file_text": "a = 2\nb = 2\n"}
            tool.invoke(create, {"configurable": {"root": root}})
        assert (one / "a.py").read_text() != (two / "a.py").read_text() == OLD


def test_writes_and_refusals_are_in_the_runs_trace(root, invoke, monkeypatch):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    with provider.get_tracer("test").start_as_current_span("run"):
        invoke(coder(root, call(MISS), call(A)), ASK)
    *spans, parent = exporter.get_finished_spans()
    assert [span.name for span in spans] == ["search_replace.refusal", "search_replace.write"]
    assert all(span.parent.span_id == parent.context.span_id for span in spans)
    assert not any(text in span.to_json() for span in spans for text in ("a = ", "c = 3"))
