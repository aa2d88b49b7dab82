"""The retry loop as a runnable, on langchain-core alone."""

from collections.abc import Awaitable, Callable
from typing import Any, Unpack
from uuid import uuid4

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from search_replace import Outcome
from search_replace.agent import ChatOptions, Flow, Host, in_thread

from .backend import Files, as_root
from .endings import reply_text
from .listener import AsyncListener, Listener
from .messages import Model, model_name

Message = dict[str, Any]
Ask = Callable[[list[Message]], str | Awaitable[str]]

_ROLES = {"human": "user", "ai": "assistant"}


def with_edit_retries(
    model: Model, root: Files, *, editor_model: Model | None = None, **options: Unpack[ChatOptions]
) -> Runnable[LanguageModelInput, Outcome]:
    """`model`, taught the format and asked until its edits all fit, which are then written.

    The runnable takes what a chat model takes, and gives an `Outcome`. For the next turn, pass the
    outcome's `messages` with the new request after them. If the edits never fit, it raises
    `EditsUnresolvedError`. `editor_model` is the second model of `chat_mode="architect"`.
    For a root for each run, pass a function of the `RunnableConfig`.
    """
    flow = Flow(as_root(root), **options).for_model(name := model_name(editor_model or model))
    flow.refuse_unsupported(Host(editor_model is not None, has_tools=False))

    def for_turn(config: RunnableConfig, *, is_async: bool) -> tuple[Flow, Ask]:
        turn = flow.for_context(config).for_model(name).for_run(uuid4().hex)
        editor = asker(editor_model, turn, is_async=is_async) if editor_model else None
        return turn.with_editor_model(editor), asker(model, turn, is_async=is_async)

    def call(given: LanguageModelInput, config: RunnableConfig) -> Outcome:
        turn, ask = for_turn(config, is_async=False)
        return turn.converse(ask, _as_dicts(given))

    async def acall(given: LanguageModelInput, config: RunnableConfig) -> Outcome:
        turn, ask = await in_thread(for_turn, config, is_async=True)
        return await turn.aconverse(ask, _as_dicts(given))

    return RunnableLambda(call, acall, name="with_edit_retries")


def asker(model: Model, flow: Flow, *, is_async: bool) -> Ask:
    def ask(messages: list[Message]) -> str:
        listener = Listener(flow)
        with listener.listening() as config:
            reply = model.invoke(_from_dicts(messages), config)
        listener.finish(reply)
        return reply_text(reply)

    async def aask(messages: list[Message]) -> str:
        listener = AsyncListener(flow)
        with listener.listening() as config:
            reply = await model.ainvoke(_from_dicts(messages), config)
        await in_thread(listener.finish, reply)
        return reply_text(reply)

    return aask if is_async else ask


def _as_dicts(given: LanguageModelInput) -> list[Message]:
    if isinstance(given, PromptValue):
        return [_as_dict(message) for message in given.to_messages()]
    return [
        _as_dict(message) for message in _from_dicts([given] if isinstance(given, str) else given)
    ]


def _as_dict(message: BaseMessage) -> Message:
    """One with more than its content is kept, so that tool calls and names come through whole."""
    plain = {"role": _ROLES.get(message.type, message.type), "content": message.content}
    is_plain = message.type in ("system", *_ROLES) and convert_to_messages([plain]) == [message]
    return plain if is_plain else {**plain, "message": message}


def _from_dicts(messages: Any) -> list[BaseMessage]:
    return convert_to_messages(
        m["message"].model_copy(update={"content": m["content"]})
        if isinstance(m, dict) and "message" in m
        else m
        for m in messages
    )
