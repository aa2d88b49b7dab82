"""The system calls that a safe write is made of, each with its Windows counterpart."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ..paths import outside_root

_BUSY_SECONDS = 2.0
_UNSUPPORTED = (errno.ENOTSUP, errno.EINVAL, errno.EPERM, errno.EACCES, errno.ENODATA)


def on_windows() -> bool:
    return sys.platform == "win32"


class Attributes(NamedTuple):
    mode: int
    owner: tuple[int, int]
    extended: dict[str, bytes]


def resolve(root: str, path: str) -> str:
    """`path` relative to `root`, with every link followed."""
    # Resolving a network path would contact its host.
    if on_windows() and path.replace("\\", "/").startswith("//"):
        raise outside_root(path)
    actual = os.path.realpath(os.path.join(root, path))
    prefix = os.path.join(root, "")
    if not os.path.normcase(os.path.join(actual, "")).startswith(os.path.normcase(prefix)):
        raise outside_root(path)
    return actual[len(prefix) :].replace(os.sep, "/") or "."


def status(path: str) -> os.stat_result | None:
    """None only if nothing is there. `os.path.exists` would also hide an I/O error."""
    try:
        return os.lstat(path)
    except FileNotFoundError:
        return None


def birth(folder: str) -> float:
    """When it was made. Where the system does not say, its inode as a number below any time."""
    found = os.stat(folder)
    born = getattr(found, "st_birthtime", found.st_ctime if on_windows() else None)
    return born or _birth_on_linux(folder) or -found.st_ino


def _birth_on_linux(path: str) -> float | None:
    """Python's `stat` leaves it out, and a new folder often gets the inode of one just deleted."""
    import ctypes
    import struct

    from_working_folder, wants_birth, answer = -100, 0x800, ctypes.create_string_buffer(256)
    statx = getattr(ctypes.CDLL(None), "statx", None)
    if not statx or statx(from_working_folder, os.fsencode(path), 0, wants_birth, answer):
        return None
    has, seconds, nanoseconds = struct.unpack_from("=I76xqI", answer)
    return float(seconds + nanoseconds / 1e9) if has & wants_birth else None


def has_other_names(path: str) -> bool:
    found = status(path)
    return found is not None and found.st_nlink > 1


def _flags(*names: str) -> int:
    return sum(getattr(os, name, 0) for name in names)


def read(path: str) -> bytes | None:
    """The bytes of a regular file; None if there is none. Neither follows a link nor hangs."""
    try:
        descriptor = os.open(path, _flags("O_RDONLY", "O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))
    except FileNotFoundError:
        return None
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return file.readall()
    finally:
        os.close(descriptor)


def create(
    path: str,
    content: bytes | Callable[[os.stat_result], bytes],
    attributes: Attributes | None,
    *,
    fsync: bool,
    private: bool = False,
) -> None:
    """Write a file that must not exist yet. Its content may depend on its own inode."""
    flags = _flags("O_WRONLY", "O_CREAT", "O_EXCL", "O_BINARY")
    descriptor = os.open(path, flags, 0o600 if attributes or private else 0o666)
    try:
        rest = memoryview(content(os.fstat(descriptor)) if callable(content) else content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        if attributes:
            _set_attributes(path, descriptor, attributes)
        if fsync:
            _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache."""
    if not on_windows():
        import fcntl

        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            with suppress(OSError):  # Not every file system has it.
                fcntl.fcntl(descriptor, full_sync)
                return
    os.fsync(descriptor)


def attributes_of(path: str) -> Attributes:
    found, extended = os.stat(path), {}
    if hasattr(os, "listxattr"):
        _where_supported(
            lambda: extended.update({n: os.getxattr(path, n) for n in os.listxattr(path)})
        )
    return Attributes(stat.S_IMODE(found.st_mode), (found.st_uid, found.st_gid), extended)


def _set_attributes(path: str, descriptor: int, attributes: Attributes) -> None:
    if on_windows():
        os.chmod(path, attributes.mode)
        return
    own = os.fstat(descriptor)
    if (own.st_uid, own.st_gid) != attributes.owner:
        try:
            os.fchown(descriptor, *attributes.owner)
        except PermissionError as error:
            raise PermissionError(error.errno, "Cannot keep the file's owner") from error
    for name, value in attributes.extended.items():
        _where_supported(os.setxattr, descriptor, name, value)
    os.fchmod(descriptor, attributes.mode)  # After fchown, which clears the setuid bit.


def _where_supported(call: Callable[..., object], *arguments: object) -> None:
    try:
        call(*arguments)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def keep_copy(path: str, backup: str, data: bytes, *, fsync: bool) -> None:
    try:
        os.link(path, backup)
    except OSError:  # FAT and some network and container mounts have no hard links.
        create(backup, data, attributes_of(path), fsync=fsync)


def replace(source: str, target: str) -> None:
    _patiently(os.replace, source, target)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        _patiently(os.unlink, path)


def remove_if_empty(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
            raise


def _patiently(call: Callable[..., None], *paths: str) -> None:
    """On Windows a virus scanner or an indexer may hold a file open for a moment."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            return call(*paths)
        except PermissionError:
            if not on_windows() or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def sync_folder(folder: str) -> None:
    if on_windows():  # A folder cannot be opened there, and NTFS journals its names.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _where_supported(_sync, descriptor)
    finally:
        os.close(descriptor)
