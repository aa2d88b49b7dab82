"""The retry loop, for people with no framework."""

import os
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from ..errors import UsageError
from ..types import Outcome
from .conversation import Ask
from .flow import Flow
from .host import Host
from .options import LoopOptions, Root
from .prompt import Message


def edit_with_retries(
    ask: Callable[[list[dict[str, Any]]], str],
    messages: Sequence[Message],
    root: Root,
    max_retries: int = 3,
    *,
    editor_model: Callable[[list[dict[str, Any]]], str] | None = None,
    **options: Unpack[LoopOptions],
) -> Outcome:
    """Call `ask(messages)` until the edits of its replies all fit, then write them.

    The format's rules and examples are added to a copy of `messages`, unless the rules are there
    already. For the next turn, add the user's message to the outcome's `messages`. If the edits
    never fit, none of them is written, and `EditsUnresolvedError` is raised.
    """
    return _flow(root, max_retries, editor_model, options).converse(ask, messages)


async def aedit_with_retries(
    ask: Callable[[list[dict[str, Any]]], Awaitable[str]],
    messages: Sequence[Message],
    root: Root,
    max_retries: int = 3,
    *,
    editor_model: Callable[[list[dict[str, Any]]], Awaitable[str]] | None = None,
    **options: Unpack[LoopOptions],
) -> Outcome:
    """`edit_with_retries` for an async `ask`. No thread is held while the model is awaited."""
    return await _flow(root, max_retries, editor_model, options).aconverse(ask, messages)


def _flow(root: Root, max_retries: int, editor_model: Ask | None, options: LoopOptions) -> Flow:
    if of_flow := {"mode", "commit", "hold"}.intersection(options):
        raise UsageError(f"There is no option {min(of_flow)!r} here. Flow has it.")
    flow = Flow(root, max_retries=max_retries, **options).for_model(None)
    flow.refuse_unsupported(Host(editor_model is not None, has_tools=False, sees_stream=False))
    return flow.with_editor_model(editor_model).for_run(os.urandom(4).hex())
