"""The retry loop, for people with no framework."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from ..threads import in_thread
from ..types import Outcome
from .flow import Ask, Flow
from .options import ChatOptions, Root
from .prompt import Message


def edit_with_retries(
    ask: Callable[[list[dict[str, Any]]], str],
    messages: Sequence[Message],
    root: Root,
    max_retries: int = 3,
    *,
    editor_model: Callable[[list[dict[str, Any]]], str] | None = None,
    **options: Any,
) -> Outcome:
    """Call `ask(messages)` until the edits of its replies all fit, then write them.

    The format's rules and examples are added to `messages`, unless the rules are there already.
    Takes the adapters' options. Raises `EditsUnresolvedError` with nothing written.
    """
    return _run(ask, messages, root, editor_model, max_retries=max_retries, **options)


async def aedit_with_retries(
    ask: Callable[[list[dict[str, Any]]], Awaitable[str]],
    messages: Sequence[Message],
    root: Root,
    max_retries: int = 3,
    *,
    editor_model: Callable[[list[dict[str, Any]]], Awaitable[str]] | None = None,
    **options: Any,
) -> Outcome:
    """`edit_with_retries` for an async `ask`."""
    return await in_thread(
        _run, ask, messages, root, editor_model, max_retries=max_retries, **options
    )


def _run(
    ask: Ask,
    messages: Sequence[Message],
    root: Root,
    editor: Ask | None,
    **options: Unpack[ChatOptions],
) -> Outcome:
    flow = Flow(root, **options).for_model(None)
    flow.check(has_editor=editor is not None, has_tools=False)
    return flow.with_editor(editor).converse(ask, messages)
