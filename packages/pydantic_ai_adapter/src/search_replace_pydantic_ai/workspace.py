"""The run's workspace as a file store."""

import asyncio
import posixpath
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from pydantic_ai import RunContext
from pydantic_ai.workspaces import FileEntry, Workspace

from search_replace import UsageError
from search_replace.agent import SimpleStore, confine, in_thread, resolved

T = TypeVar("T")

_workspace: ContextVar[Workspace | None] = ContextVar("workspace", default=None)
# Runs on one workspace must take turns. Runs on others mostly need not.
_locks = [threading.Lock() for _ in range(64)]
# The core leaves out what git ignores, but each folder that is entered costs a round trip.
_NEVER_ENTERED = {".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules"}
_FOLDERS_AT_ONCE = 16


class WorkspaceFiles(SimpleStore):
    """The files under the working directory of whichever workspace the run has.

    It is what `SearchReplace()` uses when it has no root. Pass `Editor(WorkspaceFiles(), ...)` as
    the root to set an editor's options. It works only inside a run of this adapter.
    """

    def resolve(self, path: str) -> str:
        """`path` from the working directory, links followed. PathEscapeError if it is outside."""
        workspace = _current()
        root = _wait(workspace.realpath(_wait(workspace.working_dir())))
        actual = _wait(workspace.realpath(workspace.paths.join(root, path)))
        return confine(
            *(
                posixpath.join("/", name.replace(workspace.paths.sep, "/"))
                for name in (actual, root)
            )
        )

    def read_bytes(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file."""
        try:
            return _wait(_current().read_bytes(path))
        except FileNotFoundError:
            return None

    def write_bytes(self, path: str, data: bytes | None) -> None:
        """Write the file, or with None delete it."""
        _wait(_current().remove(path) if data is None else _current().write_bytes(path, data))

    def names(self) -> list[str]:
        """The paths of the files. Links to folders, and folders of dependencies, are left out."""
        return resolved(_walk(_current()))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out the other runs of this process that use the same working directory."""
        with _locks[hash(_wait(_current().working_dir())) % len(_locks)]:
            yield


async def in_run(ctx: RunContext[Any], work: Callable[[], T]) -> T:
    """Do blocking work off the event loop, with the run's workspace at hand."""
    token = _workspace.set(ctx.workspace)
    try:
        return await in_thread(work)
    finally:
        _workspace.reset(token)


async def _walk(workspace: Workspace) -> list[str]:
    root = await workspace.realpath(await workspace.working_dir())
    names, turns = list[str](), asyncio.Semaphore(_FOLDERS_AT_ONCE)

    async def enter(folder: str, prefix: str) -> None:
        entries: Sequence[FileEntry] = ()
        async with turns:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                if await workspace.realpath(folder) == folder:
                    entries = await workspace.list_dir(folder)
        names.extend(prefix + entry.name for entry in entries if not entry.is_dir)
        inner = [e.name for e in entries if e.is_dir and e.name not in _NEVER_ENTERED]
        await asyncio.gather(
            *(enter(workspace.paths.join(folder, name), f"{prefix}{name}/") for name in inner)
        )

    await enter(root, "")
    return sorted(names)


def _current() -> Workspace:
    workspace = _workspace.get()
    if workspace is None or not workspace.attached:
        raise UsageError("There are no files to edit: pass a root, or give the run a workspace.")
    return workspace


def _wait(call: Awaitable[T]) -> T:
    # A write that is under way must finish or be rolled back, even if the run is cancelled.
    return resolved(call, cancellable=False)
