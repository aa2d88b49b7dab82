"""Edits as an agent's typed output."""

import weakref
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack, overload

from pydantic_ai import ModelResponse, ModelRetry, RunContext, TextOutput

from search_replace import CutOff, Failure, Outcome, Plan
from search_replace.agent import Flow, Options, Root, RunState

from .messages import is_cut_off
from .workspace import WorkspaceFiles, in_run

COMMITTING = "commit_edits"


@dataclass
class _Run:
    state: RunState = field(default_factory=RunState)
    failures: list[Failure] = field(default_factory=list)
    seen: int = 0
    settled: dict[str, Outcome | Plan] = field(default_factory=dict)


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
    """An `output_type` that applies the final text, or with `commit=False` only plans it.

    It adds no rules or examples to the prompt. Partial outputs of a stream are empty.
    """
    flow = Flow(WorkspaceFiles() if root is None else root, commit=commit, **options)
    flow.check()
    runs: dict[str | None, _Run] = {}

    async def apply_edits(ctx: RunContext[Any], text: str) -> Outcome | Plan:
        if ctx.partial_output:
            return Outcome([], reply=text) if commit else Plan()
        if ctx.run_id not in runs:
            runs[ctx.run_id] = _Run()
            weakref.finalize(ctx.usage, runs.pop, ctx.run_id, None)
        run = runs[ctx.run_id]
        # A stream's output can be read twice, and a validator can make the model repeat itself.
        if text in run.settled:
            return run.settled[text]
        last = ctx.messages[-1]
        reply = CutOff(text) if isinstance(last, ModelResponse) and is_cut_off(last) else text
        own = flow.for_model(ctx.model.model_name)
        # Text beside a tool call never comes here, so its edits would vanish unnoticed.
        earlier = [
            m for m in ctx.messages if isinstance(m, ModelResponse) and m.run_id == ctx.run_id
        ]
        beside = "\n".join(m.text or "" for m in earlier[run.seen :] if m.tool_calls)
        run.seen = len(earlier)
        step = await in_run(ctx, lambda: own.beside_tool_calls(run.state, beside))
        if step.feedback is None:
            step = await in_run(ctx, lambda: own.on_reply(run.state, reply))
        run.failures += step.failures
        if step.feedback:
            run.state = step.state
            raise ModelRetry(step.feedback) from flow.unresolved(step.state)
        run.state = RunState(answered=commit and step.state.answered)
        run.settled = {text: step.outcome(text, run.failures) if commit else step.plan}
        return run.settled[text]

    apply_edits.__name__ = COMMITTING if commit else "plan_edits"
    return TextOutput(apply_edits)
