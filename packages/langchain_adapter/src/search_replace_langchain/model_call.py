"""What the middleware adds to one request, and what it stores with the reply.

The instructions and the examples are the same in each request, so they are not stored. What is new
in the files is appended once and stored, so each request starts with the whole of the one before.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain.agents.middleware.types import ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command

from search_replace.agent import Flow

from .listener import Listener
from .marks import last_request, marked, marks_in
from .messages import to_messages, with_turns_kept
from .tools import as_custom_tool, with_custom_results
from .turn import MODEL_NAME


class ModelCall:
    """Send `request`, and return `stored(response)`. `model` names the model that writes edits."""

    def __init__(
        self,
        flow: Flow,
        given: ModelRequest[Any],
        model: str | None,
        owner: str,
        tools: Sequence[BaseTool],
    ) -> None:
        self.flow, self._model, self._owner = flow.for_model(model), model, owner
        marks = marks_in(given.messages, owner)
        shown = self.flow.context(last_request(given.messages), marks)
        self._marks = [*marks, shown.mark]
        self._added = [marked(HumanMessage(str(shown)), owner, shown.mark)] if shown else []
        messages = with_turns_kept([*given.messages, *self._added], given.model)
        system = given.system_message or SystemMessage("")
        content = self.flow.system_prompt(system.content)
        self.request = given.override(
            system_message=system.model_copy(update={"content": content}),
            messages=[*to_messages(self.flow.examples), *with_custom_results(messages)],
            tools=list(self._offered(given, {tool.name for tool in tools})),
        )

    def _offered(
        self, given: ModelRequest[Any], ours: set[str]
    ) -> Iterator[BaseTool | dict[str, Any]]:
        """The request's tools. Of ours, only those for its model, in the form that it knows."""
        wanted = {tool.name: tool for tool in self.flow.tools}
        for tool in given.tools:
            if isinstance(tool, dict) or tool.name not in ours:
                yield tool
            elif tool.name in wanted:
                yield as_custom_tool(wanted[tool.name], given.model) or tool

    def stored(self, response: ModelResponse[Any], listener: Listener) -> Any:
        """Later hooks see neither the request nor the model, so keep what they need of both."""
        for reply in response.result:
            if isinstance(reply, AIMessage):
                listener.finish(reply)
                reply.response_metadata[MODEL_NAME] = self._model
        response.result[:0] = self._added
        update = {"search_replace_marks": {self._owner: self._marks}}
        return ExtendedModelResponse(response, Command(update=update))
