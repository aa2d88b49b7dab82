"""Hear a reply as it arrives. Middleware has no hook for chunks, so this is a callback handler.

The chunks feed `on_preview`. They are also the only record of what the model really sent, since
LangChain closes the JSON of a streamed call that was cut off.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any
from uuid import uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableBinding, RunnableConfig
from langchain_core.runnables.config import merge_configs, var_child_runnable_config

from search_replace.agent import Flow, decoded, in_thread

from .endings import note_request
from .tools import CUSTOM_INPUT, RAW_ARGUMENTS


class Listener(BaseCallbackHandler):
    """Call the model inside `listening()`, and then hand its reply to `finish`."""

    raise_error = run_inline = True

    def __init__(self, flow: Flow) -> None:
        self._flow, self._tool = flow, flow.edit_tool and flow.edit_tool.name
        self._start({})
        if self._preview:
            # A handler that has these two makes the model stream, even under `invoke`.
            self.tap_output_iter = self.tap_output_aiter = lambda run_id, output: output

    def _start(self, request: dict[str, Any]) -> None:
        self._request, self._preview = request, self._flow.preview()
        self._has_chunks = self._has_text = False
        self._call_at: dict[int | None, str] = {}
        self._arguments: dict[str, list[str]] = {}

    @contextmanager
    def listening(self) -> Iterator[RunnableConfig]:
        """Join the callbacks of the current run, for each model that is called in the block."""
        config = merge_configs({}, {"callbacks": [self]})
        outer = var_child_runnable_config.set(config)
        try:
            yield config
        finally:
            var_child_runnable_config.reset(outer)

    def joined(self, model: Any) -> Any:
        """A model that has callbacks from `with_config` does not inherit those of the run."""
        if not (isinstance(model, RunnableBinding) and "callbacks" in model.config):
            return model
        both = merge_configs(model.config, {"callbacks": [self]})
        return model.with_config(callbacks=both["callbacks"])

    def on_chat_model_start(self, *args: Any, **details: Any) -> None:
        """Other middleware may retry, or ask another model first. The last reply counts."""
        self._start(details.get("metadata") or {})

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **details: Any) -> Any:
        if self._feed(token, chunk) and self._preview:
            self._preview.publish()

    def _feed(self, token: Any, chunk: Any) -> bool:
        """Returns whether the preview is due."""
        message = getattr(chunk, "message", None)
        pieces: list[tuple[str, str | None]] = [(message.text if message else str(token), None)]
        self._has_chunks = True
        self._has_text |= bool(pieces[0][0])
        for part in getattr(message, "tool_call_chunks", ()):
            # Only a call's first chunk is sure to have its id and its name.
            call = self._call_at[part["index"]] = part["id"] or self._call_at.get(part["index"], "")
            if self._tool and part["name"] == self._tool:
                self._arguments.setdefault(call, [])
            if call in self._arguments and part["args"]:
                self._arguments[call].append(part["args"])
                pieces.append((part["args"], call))
        return any([self._show(text, call) for text, call in pieces])  # noqa: C419 (feeds all)

    def _show(self, text: str, call: str | None) -> bool:
        text = text.replace(f'{{"{CUSTOM_INPUT}"', '{"input"') if call else text
        return bool(self._preview and text and self._preview.feed(text, call))

    def on_llm_end(self, response: LLMResult, **details: Any) -> None:
        """Put back what LangChain lost, before any middleware judges the reply."""
        reply = getattr(next(chain(*response.generations), None), "message", None)
        if isinstance(reply, AIMessage):
            note_request(reply, self._request, streamed=self._has_chunks)
            self._restore_calls(reply)

    def _restore_calls(self, reply: AIMessage) -> None:
        """An edit call that is no JSON object goes on as raw text, past the same guards."""
        heard = {id: "".join(pieces) for id, pieces in self._arguments.items() if id and pieces}
        for bad in [c for c in reply.invalid_tool_calls if self._tool and c["name"] == self._tool]:
            reply.invalid_tool_calls.remove(bad)
            reply.tool_calls.append(self._call(bad["id"] or uuid4().hex, bad["args"] or ""))
        ids = [call["id"] for call in reply.tool_calls if call["name"] == self._tool]
        # The chunks overrule the reply, which may also have lost one of two parallel calls.
        if len(ids) <= len(heard) and heard.keys() >= set(ids):
            calls = (self._call(id, text) for id, text in heard.items())
            kept = [next(calls) if c["name"] == self._tool else c for c in reply.tool_calls]
            reply.tool_calls = [*kept, *calls]

    def _call(self, id: str, text: str) -> ToolCall:
        read = decoded(text)
        arguments = {RAW_ARGUMENTS: text} if isinstance(read, str) else dict(read)
        return ToolCall(name=str(self._tool), args=arguments, id=id, type="tool_call")

    def finish(self, reply: BaseMessage | str) -> None:
        """Publish the last preview."""
        if self._preview:
            self._show_unstreamed(reply)
            self._preview.finish()

    def _show_unstreamed(self, reply: BaseMessage | str) -> None:
        if not self._has_text:
            self._show(reply if isinstance(reply, str) else reply.text, None)
        for call in () if self._arguments else getattr(reply, "tool_calls", ()):
            if call["name"] == self._tool:
                self._show(json.dumps(call["args"]), call["id"])


class AsyncListener(Listener):
    """It reads no file on the event loop."""

    async def on_llm_new_token(self, token: Any, *, chunk: Any = None, **details: Any) -> None:
        if self._feed(token, chunk) and self._preview:
            await in_thread(self._preview.publish)
