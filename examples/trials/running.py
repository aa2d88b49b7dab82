"""Run a trial in memory, with a model or with the replies that one gave before."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_ai import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelSettings,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolDefinition,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.direct import model_request_sync
from pydantic_ai.models import Model, ModelRequestParameters

from search_replace import CutOff, MemoryFiles
from search_replace.agent import Flow, RunState, Step, Tool

from .recording import TOOLS, Exchange, Trial
from .tasks import PROJECT

Ask = Callable[[list[ModelMessage], list[Tool]], ModelResponse | None]
# With a tool, a model may also view files, edit in several steps, and say that it has finished.
_SPARE_REQUESTS = 6


def measure(trial: Trial, model: Model, settings: ModelSettings) -> Trial:
    """Put the trial's task to `model`, and return the trial with what happened."""

    def ask(messages: list[ModelMessage], tools: list[Tool]) -> ModelResponse:
        offered = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema)
            for t in tools
        ]
        parameters = ModelRequestParameters(function_tools=offered)
        return model_request_sync(
            model, messages, model_settings=settings, model_request_parameters=parameters
        )

    return _run(trial, ask)


def replay(trial: Trial) -> Trial:
    """Give the recorded replies to the kit as it is now, for as long as it asks for them."""
    responses = (
        ModelResponse(
            [TextPart(each.text), *(ToolCallPart(*call) for call in each.calls)],
            finish_reason="length" if each.cut_off else "stop",
        )
        for each in trial.exchanges
    )
    return _run(trial, lambda *_: next(responses, None))


def _run(planned: Trial, ask: Ask) -> Trial:
    trial = planned.model_copy(update={"exchanges": [], "retries": 0})
    files, state, was_refused = MemoryFiles(PROJECT), RunState(), False
    flow = _flow(trial, files)
    messages, marks = _opening(flow, trial.request), [flow.context(trial.request).mark]
    for _ in range(1 + trial.max_retries + _SPARE_REQUESTS):
        if (response := ask(messages, flow.tools)) is None:
            break
        exchange, before = _exchange(messages, flow.tools, response), dict(files)
        step, answers = _settle(flow, state, marks, response, exchange.cut_off)
        changed = [path for path in {*before, *files} if before.get(path) != files.get(path)]
        exchange.wrote = {path: files.get(path) for path in sorted(changed)}
        trial.exchanges.append(exchange)
        trial.retries += was_refused
        if step.gave_up or not answers:
            break
        state, was_refused = step.state, step.feedback is not None
        messages = [*messages, response, ModelRequest(answers)]
    return trial


def _flow(trial: Trial, files: MemoryFiles) -> Flow:
    is_tool = trial.method in TOOLS
    method: dict[str, Any] = {"edit_tool" if is_tool else "format": trial.method}
    return Flow(
        files,
        mode="tool" if is_tool else "text",
        files=PROJECT,
        require_edits=True,
        max_retries=trial.max_retries,
        on_unresolved="report",
        **method,
    )


def _opening(flow: Flow, request: str) -> list[ModelMessage]:
    """Only the last message differs between tasks, so a server can cache all the others."""
    messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(flow.instructions)])]
    for each in [*flow.examples, *flow.code_exchanges(request)]:
        messages.append(ModelRequest([UserPromptPart(each.request)]))
        if call := each.call:
            messages.append(ModelResponse([ToolCallPart(call.name, call.arguments, call.id)]))
            messages.append(ModelRequest([ToolReturnPart(call.name, call.result, call.id)]))
        messages.append(ModelResponse([TextPart(each.reply)]))
    return [*messages, ModelRequest([UserPromptPart(request)])]


def _settle(
    flow: Flow, state: RunState, marks: list[str], response: ModelResponse, cut_off: bool
) -> tuple[Step, Sequence[UserPromptPart | ToolReturnPart]]:
    """What became of a reply, and the answers to it. There are none when the task is over."""
    if not (response.tool_calls and flow.tools):
        text = response.text or ""
        step = flow.on_reply(state, CutOff(text) if cut_off else text, marks=marks)
        marks.append(step.mark)
        return step, [UserPromptPart(step.feedback)] if step.feedback else []
    [tool], step, results, edits = flow.tools, Step(state), {}, []
    for call in response.tool_calls:
        if call.tool_name != tool.name:
            results[call.tool_call_id] = f"There is no such tool. Call `{tool.name}`."
        elif tool.is_edit(call.args_as_dict()):
            edits.append(call.args_as_json_str())
        else:
            results[call.tool_call_id] = tool.function(call.args_as_dict())
    if edits:
        step = flow.on_calls(state, edits, cut_off=cut_off, marks=marks)
        marks.append(step.mark)
    message = step.report().message
    return step, [
        ToolReturnPart(c.tool_name, str(results.get(c.tool_call_id, message)), c.tool_call_id)
        for c in response.tool_calls
    ]


def _exchange(messages: list[ModelMessage], tools: list[Tool], response: ModelResponse) -> Exchange:
    offered = [tool.description + json.dumps(tool.schema) for tool in tools]
    return Exchange(
        told=_text(messages[-1]),
        text=response.text or "",
        calls=[(call.tool_name, call.args_as_json_str()) for call in response.tool_calls],
        cut_off=response.finish_reason in ("length", "content_filter", "error"),
        characters=sum(map(len, [*offered, *map(_text, [*messages, response])])),
    )


def _text(message: ModelMessage) -> str:
    return "\n".join(
        p.args_as_json_str() if isinstance(p, ToolCallPart) else str(getattr(p, "content", ""))
        for p in message.parts
    )
