"""Edits as an agent's typed output."""

import weakref
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack, overload

from pydantic_ai import ModelResponse, ModelRetry, RunContext, TextOutput

from search_replace import ApplyResult, CutOff, EditsUnresolvedError, Failure, Outcome, Plan
from search_replace.agent import End, Flow, Host, Options, Root, RunState, Step, Unapplied

from .messages import was_cut_off
from .metadata import aside
from .run import with_conversation
from .workspace import WorkspaceFiles, in_run

COMMITTING = "commit_edits"


@dataclass
class _Run:
    state: RunState = field(default_factory=RunState)
    failures: list[Failure] = field(default_factory=list)
    results: list[ApplyResult] = field(default_factory=list)
    seen: int = 0
    settled: dict[str | int, Outcome | Plan] = field(default_factory=dict)
    """The latest output, by its text, or by its step if the model was asked again."""


@overload
def edit_output(
    root: Root | None = None, *, commit: Literal[True] = True, **options: Unpack[Options]
) -> TextOutput[Outcome]: ...
@overload
def edit_output(
    root: Root | None = None, *, commit: Literal[False], **options: Unpack[Options]
) -> TextOutput[Plan]: ...
def edit_output(
    root: Root | None = None, *, commit: bool = True, **options: Unpack[Options]
) -> TextOutput[Any]:
    """An `output_type` that applies the final text and gives an `Outcome`.

    With `commit=False` it writes nothing and gives the `Plan`. With no `root`, the files are those
    of the run's workspace. It adds no rules or examples to the prompt. Partial outputs of a stream
    are empty.
    """
    flow = Flow(WorkspaceFiles() if root is None else root, commit=commit, **options)
    flow.refuse_unsupported(Host(has_tools=False))
    reports = options.get("on_unresolved") == "report"
    runs: dict[str | None, _Run] = {}

    async def apply_edits(ctx: RunContext[Any], text: str) -> Outcome | Plan:
        if ctx.partial_output:
            return Outcome([], reply=text) if commit else Plan()
        if ctx.run_id not in runs:
            runs[ctx.run_id] = _Run()
            weakref.finalize(ctx.usage, runs.pop, ctx.run_id, None)
        run = runs[ctx.run_id]
        # A stream's output can be read twice, and a validator can make the model repeat itself.
        for key in run.settled.keys() & {text, ctx.run_step}:
            return run.settled[key]
        last = ctx.messages[-1] if isinstance(ctx.messages[-1], ModelResponse) else None
        own = flow.for_model(ctx.model.model_name).for_run(ctx.run_id or "")
        try:
            step = await _step(ctx, own, run, CutOff(text) if was_cut_off(last) else text)
        except EditsUnresolvedError as error:
            with_conversation(error, ctx.messages, last)
            raise
        failed = flow.unresolved(step.state)
        # There is no `last` under `run_stream()`, which cannot ask again.
        if failed and reports and not last:
            step = flow.handle(step.state, End())
        run.failures += [f for f in step.failures if not (step.gave_up and f in run.failures)]
        run.results += filter(None, [step.result])
        answered = commit and step.state.answered
        run.state = step.state if step.feedback else RunState(answered=answered)
        output = step.outcome(text, run.failures, run.results) if commit else step.plan
        if step.feedback and not reports and (failed or not last):
            cause = failed and with_conversation(failed, ctx.messages, last)
            raise ModelRetry(step.feedback) from cause
        if step.feedback and last:
            ctx.enqueue(aside(step.report().message))  # Unlike a retry, it spends no budget.
        run.settled = {ctx.run_step if step.feedback else text: output}
        return output

    apply_edits.__name__ = COMMITTING if commit else "plan_edits"
    return TextOutput(apply_edits)


async def _step(ctx: RunContext[Any], flow: Flow, run: _Run, reply: str) -> Step:
    # Text beside a tool call never comes here, so its edits would vanish unnoticed.
    earlier = [m for m in ctx.messages if isinstance(m, ModelResponse) and m.run_id == ctx.run_id]
    beside = "\n".join(m.text or "" for m in earlier[run.seen :] if m.tool_calls)
    run.seen = len(earlier)
    step = await in_run(ctx, lambda: flow.handle(run.state, Unapplied(beside, "beside_tool_calls")))
    if step.feedback or step.gave_up:
        return step
    return await in_run(ctx, lambda: flow.on_reply(run.state, reply))
