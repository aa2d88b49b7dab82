"""Edits as an agent's typed output."""

import weakref
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

from pydantic_ai import ModelResponse, RunContext, TextOutput, TextPart

from search_replace import Failure, Outcome, Plan
from search_replace.agent import End, Flow, Host, Options, Reply, Root, RunState, Step, Unapplied

from .run import EditRun
from .work import Work
from .workspace import WorkspaceFiles

COMMITTING = "commit_edits"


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
    runs: dict[str | None, _Outputs] = {}

    async def apply_edits(ctx: RunContext[Any], text: str) -> Outcome | Plan:
        if ctx.partial_output:
            return Outcome([], reply=text) if commit else Plan()
        if ctx.run_id not in runs:
            own = flow.for_context(ctx).for_model(ctx.model.model_name)
            runs[ctx.run_id] = _Outputs(ctx, own, commit, reports)
            weakref.finalize(ctx.usage, runs.pop, ctx.run_id, None)
        return await runs[ctx.run_id].of(ctx, text)

    apply_edits.__name__ = COMMITTING if commit else "plan_edits"
    return TextOutput(apply_edits)


class _Outputs:
    """Those of one run."""

    def __init__(self, ctx: RunContext[Any], flow: Flow, commit: bool, reports: bool) -> None:
        self._commit, self._reports, self._steps = commit, reports, list[Step]()
        work = Work(flow, on_step=self._steps.append)
        earlier = replace(ctx, messages=[m for m in ctx.messages if m.run_id != ctx.run_id])
        self._run = EditRun(earlier, flow, work.step, token=COMMITTING, id=COMMITTING)
        self._replies_seen = 0
        self._latest: dict[str | int, Outcome | Plan] = {}
        """By its text, or by its step if the model was asked again."""

    async def of(self, ctx: RunContext[Any], text: str) -> Outcome | Plan:
        # A stream's output can be read twice, and a validator can make the model repeat itself.
        for key in self._latest.keys() & {text, ctx.run_step}:
            return self._latest[key]
        # There is no `stored` response under `run_stream()`, which cannot ask again.
        run, last = self._run, ctx.messages[-1]
        stored = last if isinstance(last, ModelResponse) else None
        response = stored or ModelResponse([TextPart(text)])
        beside = Unapplied(self._beside_calls(ctx), "beside_tool_calls")
        report = await run.take(ctx, beside, response)
        if not report.is_error:
            reply = Reply(text, cut_off=run.was_cut_off(ctx, stored), can_ask=bool(stored))
            report = await run.take(ctx, reply, response, writes=self._commit)
        if report.is_outstanding and self._reports and not stored:
            report = await run.take(ctx, End(), response)
        if report.feedback:
            run.ask_again(ctx, report, can_ask=bool(stored))
        else:
            run.finish(ctx, response)
        if report.is_proposal:  # The plan is the caller's now.
            run.restore(RunState().to_json())
        output = self._outcome(text) if self._commit else self._steps[-1].plan
        self._latest = {ctx.run_step if report.feedback else text: output}
        return output

    def _beside_calls(self, ctx: RunContext[Any]) -> str:
        """Text beside a tool call is no output, so its edits would vanish unnoticed."""
        own = [m for m in ctx.messages if isinstance(m, ModelResponse) and m.run_id == ctx.run_id]
        new, self._replies_seen = own[self._replies_seen :], len(own)
        return "\n".join(reply.text or "" for reply in new if reply.tool_calls)

    def _outcome(self, text: str) -> Outcome:
        failures: list[Failure] = []
        for step in self._steps:
            failures += [each for each in step.failures if not (step.gave_up and each in failures)]
        results = [step.result for step in self._steps if step.result]
        return self._steps[-1].outcome(text, failures, results)
