"""The run's workspace as a file store."""

import posixpath
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from pydantic_ai import RunContext
from pydantic_ai.workspaces import Workspace

from search_replace import UsageError
from search_replace.agent import SimpleStore, confine, in_thread, resolved

T = TypeVar("T")

_workspace: ContextVar[Workspace | None] = ContextVar("workspace", default=None)
# Runs on one workspace must take turns. Runs on others mostly need not.
_locks = [threading.Lock() for _ in range(64)]


class WorkspaceFiles(SimpleStore):
    """The files under the working directory of whichever workspace the run has."""

    def resolve(self, path: str) -> str:
        workspace = _current()
        root = _wait(workspace.realpath(_wait(workspace.working_dir())))
        actual = _wait(workspace.realpath(posixpath.join(root, path)))
        return confine(
            *(
                posixpath.join("/", name.replace(workspace.paths.sep, "/"))
                for name in (actual, root)
            )
        )

    def read_bytes(self, path: str) -> bytes | None:
        try:
            return _wait(_current().read_bytes(path))
        except FileNotFoundError:
            return None

    def write_bytes(self, path: str, data: bytes | None) -> None:
        _wait(_current().remove(path) if data is None else _current().write_bytes(path, data))

    @contextmanager
    def locked(self) -> Iterator[None]:
        with _locks[hash(_wait(_current().working_dir())) % len(_locks)]:
            yield


async def in_run(ctx: RunContext[Any], work: Callable[[], T]) -> T:
    """Do blocking work off the event loop, with the run's workspace at hand."""
    token = _workspace.set(ctx.workspace)
    try:
        return await in_thread(work)
    finally:
        _workspace.reset(token)


def _current() -> Workspace:
    workspace = _workspace.get()
    if workspace is None or not workspace.attached:
        raise UsageError("There are no files to edit: pass a root, or give the run a workspace.")
    return workspace


def _wait(call: Awaitable[T]) -> T:
    # A write that is under way must finish or be rolled back, even if the run is cancelled.
    return resolved(call, cancellable=False)
