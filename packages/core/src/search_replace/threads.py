"""Run the kit's blocking work from async code, and await things from inside that work.

This keeps one implementation of everything: each async method is its sync one on a thread.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar, overload

if TYPE_CHECKING:
    import asyncio

P = ParamSpec("P")
T = TypeVar("T")


class _Caller(NamedTuple):
    loop: "asyncio.AbstractEventLoop"
    cancelled: Event
    awaited: set[Event]
    """What the work is waiting for. These are set too when it is cancelled."""


class _Cancelled(BaseException):
    pass


_caller: ContextVar[_Caller | None] = ContextVar("caller", default=None)


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """If cancelled, return only once the work has stopped, so that no write is still under way."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    caller = _Caller(asyncio.get_running_loop(), Event(), set())
    context = copy_context()
    context.run(_caller.set, caller)
    # Not the loop's shared pool: workers waiting for a lock could fill it and starve the holder.
    pool = ThreadPoolExecutor(1)
    future = caller.loop.run_in_executor(pool, lambda: context.run(work, *args, **kwargs))
    pool.shutdown(wait=False)
    try:
        await asyncio.wait([future])
    except asyncio.CancelledError:
        caller.cancelled.set()
        for event in tuple(caller.awaited):
            event.set()
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        future.exception()
        raise
    return future.result()


def stop_if_cancelled() -> None:
    """Called at the points where work can stop with nothing half done."""
    caller = _caller.get()
    if caller and caller.cancelled.is_set():
        raise _Cancelled


def wait_for(event: Event, timeout: float) -> bool:
    """`event.wait`, which stops at once if the caller is cancelled."""
    caller = _caller.get()
    awaited = caller.awaited if caller else set()
    awaited.add(event)
    try:
        stop_if_cancelled()
        is_set = event.wait(timeout)
        stop_if_cancelled()
        return is_set
    finally:
        awaited.discard(event)


@overload
def resolved(value: Awaitable[T], *, cancellable: bool = ...) -> T: ...
@overload
def resolved(value: Awaitable[T] | T, *, cancellable: bool = ...) -> T: ...
def resolved(value: Awaitable[T] | T, *, cancellable: bool = True) -> T:
    """`value`, awaited first if need be: on the async caller's loop, or on a loop of its own."""
    if not isinstance(value, Awaitable):
        return value
    import asyncio
    from concurrent.futures import ThreadPoolExecutor, wait

    async def awaited() -> Any:
        _caller.set(None)
        return await value

    caller = _caller.get()
    result: T
    if caller is None:
        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(copy_context().run, asyncio.run, awaited()).result()
        return result
    future = asyncio.run_coroutine_threadsafe(awaited(), caller.loop)
    while not wait([future], timeout=0.05).done:
        if caller.loop.is_closed() or (cancellable and caller.cancelled.is_set()):
            future.cancel()
            raise _Cancelled
    result = future.result()
    return result
