"""Edits as a chain's output."""

from typing import Unpack

from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import BaseOutputParser
from langchain_core.outputs import ChatGeneration, Generation
from pydantic import PrivateAttr

from search_replace import Outcome, Plan
from search_replace.agent import EditOptions, Flow, Host, RunState, in_thread

from .backend import Files, as_root
from .endings import reply_text

_HOST = Host(has_tools=False, sees_run=False, sees_stream=False)


class SearchReplaceParser(BaseOutputParser[Outcome | Plan]):
    """Applies the final text once, or with `commit=False` only plans it.

    A failure is an `OutputParserException` whose `observation` is the feedback for the model.
    """

    _flow: Flow = PrivateAttr()
    _commit: bool = PrivateAttr()

    def __init__(self, root: Files, *, commit: bool = True, **options: Unpack[EditOptions]) -> None:
        super().__init__()
        self._flow = Flow(as_root(root), commit=commit, hold=False, **options).for_model(None)
        self._flow.refuse_unsupported(_HOST)
        self._commit = commit

    def parse(self, text: str) -> Outcome | Plan:
        """Apply or plan the edits in `text`, which is taken to be a finished reply."""
        step = self._flow.on_reply(RunState(), text)
        if step.feedback:
            raise OutputParserException(
                step.feedback,
                observation=step.feedback,
                llm_output=str(text),
                send_to_llm=bool(text),
            ) from self._flow.unresolved(step.state)
        return step.outcome(text) if self._commit else step.plan

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Outcome | Plan:
        """As `parse`, but a reply that was cut off is a failure. A `partial` one does nothing."""
        first = result[0]
        reply = first.message if isinstance(first, ChatGeneration) else AIMessage(first.text)
        if partial:
            return Outcome([], reply=str(reply.text)) if self._commit else Plan()
        metadata = {**(first.generation_info or {}), **reply.response_metadata}
        return self.parse(reply_text(reply.model_copy(update={"response_metadata": metadata})))

    async def aparse(self, text: str) -> Outcome | Plan:
        """`parse` for async code."""
        return await in_thread(self.parse, text)

    async def aparse_result(
        self, result: list[Generation], *, partial: bool = False
    ) -> Outcome | Plan:
        """`parse_result` for async code."""
        return await in_thread(self.parse_result, result, partial=partial)

    def get_format_instructions(self) -> str:
        """The rules of the format, to put into your system message."""
        return self._flow.instructions

    @property
    def _type(self) -> str:
        return "search_replace"
