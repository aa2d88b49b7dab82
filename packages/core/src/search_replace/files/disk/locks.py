"""Keep other threads and processes out of a root while it is read and written.

A writer takes `flock` on its root exclusively, and on each folder above it shared, from the top
down. So roots that nest exclude each other and roots side by side do not. There is no lock file,
and the locks die with the process. Where folders cannot be locked (Windows, NFS), one file in the
user's cache folder serves for all roots. Threads queue first, so that only one for each root
opens those folders and waits for other processes.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ...errors import StorageError
from ...threads import stop_if_cancelled
from . import syscalls
from .turns import turn

_POLL_SECONDS = 0.002


@contextmanager
def locked(root: str, timeout: float) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(turn("" if syscalls.on_windows() else root, timeout))
            if syscalls.on_windows() or not _lock_folders(root, time.monotonic() + timeout, held):
                _lock_file(timeout, held)
        except TimeoutError as error:
            message = (
                f"Another writer has held {root} for {timeout:g} seconds. Nothing was written."
            )
            raise StorageError(message) from error
        except OSError as error:
            raise StorageError(f"Cannot lock {root}: {error}") from error
        yield


def _lock_folders(root: str, deadline: float, held: ExitStack) -> bool:
    import fcntl

    folders = [root]
    while (parent := os.path.dirname(folders[0])) != folders[0]:
        folders.insert(0, parent)
    for folder in folders:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
        except PermissionError:
            if folder == root:
                raise
            continue
        held.callback(_release, descriptor)
        mode = (fcntl.LOCK_EX if folder == root else fcntl.LOCK_SH) | fcntl.LOCK_NB
        while True:
            try:
                fcntl.flock(descriptor, mode)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise TimeoutError from None
                stop_if_cancelled()
                time.sleep(_POLL_SECONDS)
            except OSError:
                if folder == root:
                    return False
                break
    return True


def _release(descriptor: int) -> None:
    import fcntl

    # The write is over, so an error here must not make it look failed.
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child may share the descriptor.
    with suppress(OSError):
        os.close(descriptor)


def _lock_file(timeout: float, held: ExitStack) -> None:
    from filelock import FileLock
    from platformdirs import user_cache_dir

    path = os.path.join(user_cache_dir("search-replace", ensure_exists=True), "write.lock")
    lock = FileLock(path)
    lock.acquire(timeout, poll_interval=_POLL_SECONDS)

    @held.callback
    def release() -> None:
        with suppress(OSError):  # The write is over, and must not look failed.
            lock.release()
