"""The retry loop as a runnable, on langchain-core alone."""

from collections.abc import Awaitable, Callable
from typing import Any, Unpack

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from search_replace import Outcome
from search_replace.agent import ChatOptions, Flow, in_thread

from .backend import Files, as_root
from .messages import Model, model_name, reply_text

_ROLES = {"system": "system", "human": "user", "ai": "assistant"}


def with_edit_retries(
    model: Model, root: Files, *, editor_model: Model | None = None, **options: Unpack[ChatOptions]
) -> Runnable[LanguageModelInput, Outcome]:
    """`model`, taught the format and asked until its edits all fit, which are then written."""
    flow = Flow(as_root(root), **options).for_model(model_name(editor_model or model))
    flow.check(has_editor=editor_model is not None, has_tools=False)

    def converse(given: LanguageModelInput, config: RunnableConfig, *, is_async: bool) -> Outcome:
        editor = asker(editor_model, config, is_async=is_async) if editor_model else None
        return flow.with_editor(editor).converse(
            asker(model, config, is_async=is_async), _as_dicts(given)
        )

    def call(given: LanguageModelInput, config: RunnableConfig) -> Outcome:
        return converse(given, config, is_async=False)

    async def acall(given: LanguageModelInput, config: RunnableConfig) -> Outcome:
        return await in_thread(converse, given, config, is_async=True)

    return RunnableLambda(call, acall, name="with_edit_retries")


def asker(
    model: Model, config: RunnableConfig | None, *, is_async: bool
) -> Callable[[list[dict[str, Any]]], str | Awaitable[str]]:
    def ask(messages: list[dict[str, Any]]) -> str:
        return reply_text(model.invoke(_from_dicts(messages), config))

    async def aask(messages: list[dict[str, Any]]) -> str:
        return reply_text(await model.ainvoke(_from_dicts(messages), config))

    return aask if is_async else ask


def _as_dicts(given: LanguageModelInput) -> list[dict[str, Any]]:
    """Each keeps its own message, so that tool calls, images and names come through whole."""
    if isinstance(given, PromptValue):
        messages = given.to_messages()
    else:
        messages = [HumanMessage(given)] if isinstance(given, str) else convert_to_messages(given)
    return [{"role": _ROLES.get(m.type), "content": m.content, "message": m} for m in messages]


def _from_dicts(messages: list[dict[str, Any]]) -> list[BaseMessage]:
    return convert_to_messages(
        m["message"].model_copy(update={"content": m["content"]}) if "message" in m else m
        for m in messages
    )
