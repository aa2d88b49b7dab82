"""What a service needs: a root for each run, an agent from a spec, and a trace."""

import asyncio

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, AgentSpec, DeferredToolRequests, InstrumentationSettings
from pydantic_ai.capabilities import Instrumentation

from helpers import write_tree
from pydantic_runs import AFTER, BAD, BEFORE, KINDS, A, B, call_of, scripted, text
from search_replace import Editor, UsageError
from search_replace_pydantic_ai import SearchReplace, run_outcome
from search_replace_pydantic_ai.testing import scripted_model


def from_deps(context):
    return context.deps


@pytest.mark.parametrize("kind", KINDS)
def test_runs_on_different_roots_share_nothing(tmp_path, editing, kind):
    agent = Agent(**editing(kind, root=from_deps))
    roots = [write_tree(tmp_path / f"p{n}", {"a.py": BEFORE}) for n in range(12)]

    async def run(n):
        held = ("a.py", "a = 1\n", f"a = {n}00\n")
        model = scripted_model(scripted(kind, held, BAD), scripted(kind, B))
        return run_outcome(await agent.run("Go.", model=model, deps=roots[n]))

    async def main():
        return await asyncio.gather(*map(run, range(12)))

    outcomes = asyncio.run(main())
    assert [text(root) for root in roots] == [f"a = {n}00\nb = 2\n" for n in range(12)]
    for root, outcome in zip(roots, outcomes, strict=True):
        assert [entry.label for entry in Editor(root, history=True).history()] == [outcome.label]


def test_the_model_reads_its_own_runs_root_which_is_asked_for_once(tmp_path, editing):
    roots = iter(write_tree(tmp_path / n, {"a.py": f"{n}_a", "b.py": f"{n}_b"}) for n in "xy")
    agent = Agent(**editing("tool", root=lambda _: next(roots), explore=True, files=["a.py"]))
    for own, other in ("xy", "yx"):
        model = scripted_model(("view_file", {"path": "b.py"}))
        shown = str([m.parts for m in agent.run_sync("Go.", model=model).all_messages()])
        assert f"{own}_a" in shown and f"{own}_b" in shown and f"{other}_a" not in shown


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("empty", [None, ""])
def test_an_empty_root_is_not_the_working_folder(root, editing, monkeypatch, kind, empty):
    monkeypatch.chdir(root)
    agent = Agent(scripted_model(scripted(kind, A)), **editing(kind, root=from_deps))
    with pytest.raises(UsageError):
        agent.run_sync("Go.", deps=empty)
    assert text(root) == BEFORE


def test_an_approval_is_refused_under_another_runs_root(root, tmp_path, editing):
    other = write_tree(tmp_path / "other", {"a.py": BEFORE})
    edits = editing("tool", root=from_deps, approve="pause")
    agent = Agent(scripted_model(call_of(A, B)), output_type=[str, DeferredToolRequests], **edits)
    paused = agent.run_sync("Go.", deps=root)
    answers = paused.output.build_results(approve_all=True)
    resume = {"message_history": paused.all_messages(), "deferred_tool_results": answers}
    with pytest.raises(UsageError, match="proposed for"):
        agent.run_sync(deps=other, **resume)
    agent.run_sync(deps=root, **resume)
    assert (text(root), text(other)) == (AFTER, BEFORE)


def from_yaml(folder, options):
    spec = folder / "agent.yaml"
    spec.write_text(f"model: test\ncapabilities:\n  - SearchReplace: {options}\n")
    return Agent.from_file(spec, custom_capability_types=[SearchReplace])


def test_an_agent_loads_from_yaml(root, tmp_path):
    options = f"{{root: '{root}', mode: tool, protect: [n.py], checks: [check_syntax]}}"
    refused = call_of(("n.py", "", "n = 1\n")), call_of(("a.py", "a = 1", "a = ("))
    model = scripted_model(*refused, call_of(A, B))
    outcome = run_outcome(from_yaml(tmp_path, options).run_sync("Go.", model=model))
    assert (text(root), outcome.paths, len(outcome.failures)) == (AFTER, ("a.py",), 2)
    assert "SearchReplace" in str(AgentSpec.model_json_schema_with_capabilities([SearchReplace]))


@pytest.mark.parametrize("option", ["explor: true", "checks: [lint]", "approve: yes", "mode: x"])
def test_a_mistake_in_a_spec_is_named(root, tmp_path, option):
    with pytest.raises(ValueError, match=option.partition(":")[0]):
        from_yaml(tmp_path, f"{{root: '{root}', {option}}}")


@pytest.mark.parametrize("kind", KINDS)
def test_writes_and_refusals_are_in_the_runs_trace(editing, monkeypatch, kind):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    tracing = Instrumentation(settings=InstrumentationSettings(tracer_provider=provider))
    agent = Agent(scripted_model(scripted(kind, BAD), scripted(kind, B)), **editing(kind))
    agent.run_sync("Go.", capabilities=[tracing])
    spans = exporter.get_finished_spans()
    refusal, write = (span for span in spans if span.name.startswith("search_replace."))
    assert (refusal.name, write.name) == ("search_replace.refusal", "search_replace.write")
    assert write.attributes["search_replace.paths"] == ("a.py",)
    for span in (refusal, write):
        assert span.parent.span_id in {each.context.span_id for each in spans}
        assert "b = " not in span.to_json()
    assert len({span.context.trace_id for span in spans}) == 1


@pytest.mark.parametrize("where", ["system_prompt", "instructions"])
def test_a_file_in_the_system_prompt_counts_as_seen(root, editing, where):
    rewrite = {"edits": [{"path": "a.py", "content": AFTER}]}
    for prompt, expected in (("Be brief.", BEFORE), (f"a.py:\n{BEFORE}", AFTER)):
        edits = editing("tool", on_unresolved="report")
        Agent(scripted_model(rewrite), **{where: prompt}, **edits).run_sync("Go.")
        assert text(root) == expected
