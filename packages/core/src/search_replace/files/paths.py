"""Which paths may be touched. These rules look at names only; stores resolve the links."""

import posixpath
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable

from ..errors import PathDeniedError, PathEscapeError, TargetError, UsageError

OWN_PREFIX = ".search-replace-"
"""Starts the name of the journal and of every temporary file."""

SECRET_FILES = (
    ".env",
    ".env.*",
    ".env-*",
    ".env_*",
    "*.env",
    ".envrc",
    "!.env.example",
    "!.env.sample",
    "!.env.template",
    "*.pem",
    "*.key",
    "*.p12",
    "*.pfx",
    "*.ppk",
    "*.jks",
    "id_rsa*",
    "id_dsa*",
    "id_ecdsa*",
    "id_ed25519*",
    "!id_*.pub",
    ".ssh/",
    ".netrc",
    ".pypirc",
    ".git-credentials",
    "**/.aws/credentials",
)

_RESERVED = re.compile(rf"/(?:(?:\.(?:git|hg|svn)|(?:git|hg|svn)~\d+)/|{re.escape(OWN_PREFIX)})")
_PLAIN = re.compile(r"(?:[\w/-]|\.(?=\w))*", re.ASCII)
# HFS+ ignores these in a name.
_INVISIBLE = dict.fromkeys(
    [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF]
)
_NAME_BYTES = 255
_PATH_BYTES = 4095


def _plainest(path: str) -> str:
    """The spelling that the most forgiving file system would take `path` for."""
    if _PLAIN.fullmatch(path):
        return path.lower()
    folded = unicodedata.normalize("NFC", path.translate(_INVISIBLE)).casefold()
    parts = folded.replace("\\", "/").split("/")
    return "/".join(part.partition(":")[0].rstrip(". ") or part for part in parts)


def is_reserved(path: str) -> bool:
    """Whether `path` passes through version control data or one of the kit's own files."""
    return _RESERVED.search(f"/{_plainest(path)}/") is not None


def check_name(path: str) -> None:
    """Refuse what cannot be a file's name, before any system call sees it."""
    try:
        encoded = path.encode()
    except UnicodeEncodeError:
        raise TargetError("its name holds a lone surrogate, which is not valid text") from None
    if b"\0" in encoded:
        raise TargetError("its name holds a NUL character")
    if b"\n" in encoded or b"\r" in encoded:
        raise TargetError("its name holds a line break")
    if len(encoded) > _PATH_BYTES or max(map(len, encoded.split(b"/"))) > _NAME_BYTES:
        raise TargetError("its name is too long")
    if not path.strip():
        raise TargetError("its name is empty")
    if path.endswith("/"):
        raise TargetError("its name ends in a slash, so it is a directory")
    if sys.platform == "win32":
        _check_windows_name(path)
    elif re.match(r"[A-Za-z]:[/\\]", path):
        raise outside_root(path)
    if path.startswith("~/"):
        raise outside_root(path)


def _check_windows_name(path: str) -> None:
    for part in re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", path)):
        device = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d|con(in|out)\$) *(\..*)?", part)
        if part not in (".", "..") and (device or re.search(r'[<>:"|?*\x00-\x1f]|[. ]$', part)):
            raise TargetError("its name is not allowed on Windows")


def outside_root(path: str) -> PathEscapeError:
    return PathEscapeError(f"{path} is outside the project's root.")


def normalized(path: str) -> str:
    """`normpath` alone keeps two leading slashes."""
    return posixpath.normpath(re.sub("^/+", "/", path))


def confine(path: str, root: str = "/") -> str:
    """`path` relative to `root` and without `.` or `..`, for a store that has no links."""
    normal = normalized(path)
    if posixpath.isabs(normal):
        prefix = normalized(root).rstrip("/") + "/"
        if not (normal + "/").startswith(prefix):
            raise outside_root(path)
        return normal[len(prefix) :] or "."
    if normal.partition("/")[0] == "..":
        raise outside_root(path)
    return normal


class PathRules:
    """The fixed rules, and the user's gitignore-style patterns. `deny` wins over `allow`."""

    def __init__(self, allow: Iterable[str] | None = None, deny: Iterable[str] = ()) -> None:
        self.allow = None if allow is None else _listed(allow)
        self.deny = [unicodedata.normalize("NFC", pattern) for pattern in _listed(deny)]
        self._allowed = None if self.allow is None else _matcher(self.allow)
        self._denied = _matcher(self.deny)
        folded = [pattern.casefold() for pattern in self.deny]
        self._denied_folded = self._denied if folded == self.deny else _matcher(folded)

    def check(self, path: str) -> None:
        """Raise unless `path`, relative to the root, may be read and written."""
        if is_reserved(path):
            raise PathEscapeError(f"{path} is version control data, or reserved for the editor.")
        readings = {(self._denied, path), (self._denied_folded, _plainest(path))}
        if any(denied(spelling) for denied, spelling in readings) or (
            self._allowed is not None and not self._allowed(path)
        ):
            raise PathDeniedError(f"Access to {path} is denied by the project's path rules.")

    def permits(self, path: str) -> bool:
        try:
            self.check(path)
        except PathEscapeError:
            return False
        return True


def _listed(patterns: Iterable[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except ValueError as error:
        raise UsageError(f"Bad path pattern: {error}") from error
