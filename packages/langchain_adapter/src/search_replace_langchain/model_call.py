"""What the middleware adds to one request, and what it stores with the reply.

The instructions and the examples are the same in each request, so they are not stored. What is new
in the files is appended once and stored, so each request starts with the whole of the one before.
"""

from collections.abc import Set
from dataclasses import fields
from typing import Any, TypedDict
from uuid import uuid4

from langchain.agents.middleware.types import ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.types import Command

from search_replace.agent import Flow

from .listener import Listener
from .marks import last_request, marked, marks_in, unmarked
from .messages import to_messages
from .providers import FittedRequest

MODEL_NAME = "search_replace_model"


class Asked(TypedDict, total=False):
    """The latest request, until its reply is settled."""

    reply: str
    """The reply's id."""
    texts: dict[str, int]
    """The length of each message without a mark, by its id."""
    system: str
    """The agent's own system prompt, which is not among its messages."""


class ModelCall:
    """Send `request` while `listener` is listening, and return `stored(response)`.

    `model` names the model that writes edits, and `ours` are the names of the middleware's tools.
    """

    def __init__(
        self,
        flow: Flow,
        given: ModelRequest[Any],
        model: str | None,
        owner: str,
        ours: Set[str],
        listener: type[Listener],
    ) -> None:
        flow, self._model, self._owner = flow.for_model(model), model, owner
        self.listener = listener(flow)
        marks = marks_in(given.messages, owner)
        shown = flow.context(last_request(given.messages), marks)
        self._marks = [*marks, shown.mark]
        self._added = [marked(HumanMessage(str(shown)), owner, shown.mark)] if shown else []
        system = given.system_message or SystemMessage("")
        self._asked = Asked(texts=unmarked(given.messages, ours), system=str(system.text))
        content = flow.system_prompt(system.content)
        of_other_models = ours - {tool.name for tool in flow.tools}
        parts = {part.name: getattr(given, part.name) for part in fields(ModelRequest)}
        self.request = FittedRequest(**parts).override(
            model=self.listener.joined(given.model),
            system_message=system.model_copy(update={"content": content}),
            messages=[*to_messages(flow.examples), *given.messages, *self._added],
            tools=[t for t in given.tools if isinstance(t, dict) or t.name not in of_other_models],
        )

    def stored(self, response: ModelResponse[Any]) -> Any:
        """Later hooks see neither the request nor the model, so keep what they need of both."""
        for reply in response.result:
            if isinstance(reply, AIMessage):
                self.listener.finish(reply)
                reply.response_metadata[MODEL_NAME] = self._model
                reply.id = self._asked["reply"] = reply.id or uuid4().hex
        response.result[:0] = self._added
        update = {
            "search_replace_marks": {self._owner: self._marks},
            "search_replace_asked": {self._owner: self._asked},
        }
        return ExtendedModelResponse(response, Command(update=update))
