"""Run a user's command with bounded time and output, and leave none of its children behind."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread
from time import monotonic
from typing import IO, NamedTuple, TypeAlias

from .threads import stop_if_cancelled

Command: TypeAlias = Sequence[str | os.PathLike[str]]

_POLL_SECONDS = 0.05
_START_SUSPENDED = 4 if sys.platform == "win32" else 0
"""Until it is in its job, since a child that it started before that would be outside."""
_WINDOWS_ENDINGS = (".com", ".exe", ".bat", ".cmd")


class Finished(NamedTuple):
    code: int | None
    """None if its time ran out."""
    output: bytes
    errors: bytes
    is_whole: bool
    """Otherwise the middle of the output is left out."""


def is_command(value: object) -> bool:
    words = value if isinstance(value, list | tuple) else ()
    return bool(words) and all(isinstance(word, str | os.PathLike) for word in words)


def program(name: str | os.PathLike[str], folder: str | None) -> str:
    """Its full path. Windows would neither look in `folder`, nor find `npm.cmd` by `npm`."""
    name = os.fspath(name)
    wanted = os.path.join(folder or ".", name) if os.path.dirname(name) else name
    return os.path.abspath(found) if (found := _which(wanted)) else wanted


def _which(name: str) -> str | None:
    if sys.platform != "win32":
        return shutil.which(name)
    # There, `which` looks in the working folder first, where a model may have written `npm.cmd`.
    folders = [""] if os.path.dirname(name) else list(filter(None, os.get_exec_path()))
    endings = [""] if name.lower().endswith(_WINDOWS_ENDINGS) else _WINDOWS_ENDINGS
    paths = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
    return next(filter(os.path.isfile, paths), None)


def _words(command: Command, folder: str | None) -> list[str]:
    """Windows runs a batch file in a shell, and an argument may be a name that a model chose."""
    path, arguments = program(command[0], folder), [os.fspath(word) for word in command[1:]]
    is_batch = sys.platform == "win32" and path.lower().endswith((".bat", ".cmd"))
    if is_batch and (sign := re.search(r"[&|<>^%\r\n]", "".join(arguments))):
        raise OSError(f"a batch file cannot safely be given an argument with {sign[0]!r}")
    return [path, *arguments]


def run(
    command: Command,
    folder: str | None,
    *,
    timeout: float,
    most_bytes: int,
    given: bytes | None = None,
    environment: Mapping[str, str] = {},
) -> Finished:
    """Unless it is `given` an input, its errors are part of its output. Raises `OSError`."""
    with ExitStack() as stack:
        source = stack.enter_context(tempfile.TemporaryFile())
        source.write(given or b"")
        source.seek(0)
        process = subprocess.Popen(
            _words(command, folder),
            cwd=folder,
            env={**os.environ, **environment},
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if given is None else subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            creationflags=_START_SUSPENDED,
        )
        stack.callback(process.wait)
        stack.callback(process.kill)
        stack.enter_context(_ended_with_its_children(process.pid))
        output, errors = _Reader(process.stdout, most_bytes), _Reader(process.stderr, most_bytes)
        code = _wait(process, timeout)
    return Finished(code, output.result(), errors.result(), output.is_whole)


def _wait(process: "subprocess.Popen[bytes]", timeout: float) -> int | None:
    deadline = monotonic() + timeout
    while monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
        stop_if_cancelled()
    return None


class _Reader(Thread):
    """Keeps the start and the end of a stream."""

    def __init__(self, stream: IO[bytes] | None, most_bytes: int) -> None:
        super().__init__(daemon=True)
        self._stream, self._most, self._kept, self.is_whole = stream, most_bytes, bytearray(), True
        self.start()

    def run(self) -> None:
        if self._stream is None:
            return
        with self._stream:
            while chunk := self._stream.read(2**16):
                self._kept += chunk
                if len(self._kept) > self._most:
                    del self._kept[self._most // 2 : -self._most // 2]
                    self.is_whole = False

    def result(self) -> bytes:
        self.join(1)  # A daemon that has left the process group may hold the pipe open.
        return bytes(self._kept)


if sys.platform == "win32":

    @contextmanager
    def _ended_with_its_children(pid: int) -> Iterator[None]:
        """Windows ends the processes of a job when its handle closes, also if we are killed."""
        import ctypes

        kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = handle
        extended_limits, kill_on_close, may_join_and_resume = 9, 0x2000, 0x0901
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))(0, 0, 0, 0, kill_on_close)
        job = handle(kernel.CreateJobObjectW(None, None))
        child = handle(kernel.OpenProcess(may_join_and_resume, False, pid))
        try:
            kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
            kernel.AssignProcessToJobObject(job, child)
            ctypes.WinDLL("ntdll").NtResumeProcess(child)
            yield
        finally:
            kernel.CloseHandle(child)
            kernel.CloseHandle(job)

else:

    @contextmanager
    def _ended_with_its_children(pid: int) -> Iterator[None]:
        """If we are killed, a small shell sees its input close, and ends the group for us."""
        watch = ["/bin/sh", "-c", f"read line; kill -s KILL -- -{pid}"]
        with ExitStack() as stack:
            with suppress(FileNotFoundError):
                watcher = subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True)
                stack.enter_context(watcher)
                stack.callback(watcher.kill)
            try:
                yield
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(pid, signal.SIGKILL)
