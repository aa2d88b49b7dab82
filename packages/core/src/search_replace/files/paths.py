"""Which paths may be touched. These rules look at names only; stores resolve the links."""

import posixpath
import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ..errors import PathDeniedError, PathEscapeError, TargetError, UsageError
from .ignore import Patterns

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
    ".env~",
    "*.keystore",
    "*.kdbx",
    "*.tfstate",
    "*.tfstate.*",
    ".terraformrc",
    "credentials.tfrc.json",
    ".dockercfg",
    "kubeconfig",
    "*.kubeconfig",
    "**/.aws/sso/",
    "**/.azure/*[Tt]oken*",
    "**/.config/gcloud/",
    "**/.gem/credentials",
    "**/.m2/settings.xml",
    "_netrc",
    ".npmrc",
    ".pgpass",
    ".my.cnf",
    ".htpasswd",
    ".s3cfg",
    ".vault-token",
    ".gnupg/",
    "**/.kube/config",
    "**/.docker/config.json",
    "**/.cargo/credentials*",
    "**/.config/gh/hosts.yml",
    "application_default_credentials.json",
    "**/search-replace/history/*/contents/",
)
"""Gitignore patterns for files that usually hold credentials. Feedback never quotes them."""

_RESERVED = re.compile(rf"/(?:(?:\.(?:git|hg|svn)|(?:git|hg|svn)~\d+)/|{re.escape(OWN_PREFIX)})")
_PLAIN = re.compile(r"[\w/-]*+(?:\.\w[\w/-]*+)*", re.ASCII)
_CANONICAL = re.compile(r"(?:\w[\w.-]{0,80}+/){0,30}\w[\w.-]{0,80}+", re.ASCII)
"""The usual path, which needs no closer look: short, relative, and with nothing to normalize."""
# HFS+ ignores these in a name.
_INVISIBLE = dict.fromkeys(
    [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF]
)
_WINDOWS_DEVICES = r"con|prn|aux|nul|(com|lpt)[0-9\xb9\xb2\xb3]|con(in|out)\$"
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
    if sys.platform != "win32" and _CANONICAL.fullmatch(path):
        return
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
    if re.match(r"(?i)file:/|[a-z][a-z0-9+.-]+://", path):
        raise TargetError("it is a URI. Give the path from the project's root")
    if path.endswith(("/", "\\") if sys.platform == "win32" else "/"):
        raise TargetError("its name ends in a slash, so it is a directory")
    if sys.platform == "win32":
        _check_windows_name(path)
    elif re.match(r"[A-Za-z]:[/\\]", path):
        raise outside_root(path)
    if path.startswith("~/") or path == "/dev/null":
        raise outside_root(path)


def _check_windows_name(path: str) -> None:
    for part in re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", path)):
        device = re.fullmatch(rf"(?i)(?:{_WINDOWS_DEVICES}) *(\..*)?", part)
        if part not in (".", "..") and (device or re.search(r'[<>:"|?*\x00-\x1f]|[. ]$', part)):
            raise TargetError("its name is not allowed on Windows")


def outside_root(path: str) -> PathEscapeError:
    return PathEscapeError(f"{path} is outside the project's root.")


def normalized(path: str) -> str:
    """`normpath` alone keeps two leading slashes."""
    if sys.platform == "win32":
        path = path.replace("\\", "/")
    return posixpath.normpath(re.sub("^/+", "/", path))


def folders_of(path: str) -> list[str]:
    """The folders above a relative path, outermost first."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def confine(path: str, root: str = "/") -> str:
    """`path` relative to `root` and without `.` or `..`, for a store that has no links."""
    if _CANONICAL.fullmatch(path):
        return path
    normal = normalized(path)
    if re.match("/|[A-Za-z]:/", normal):
        prefix = normalized(root).rstrip("/") + "/"
        if not (normal + "/").startswith(prefix):
            raise outside_root(path)
        return normal[len(prefix) :] or "."
    if normal.partition("/")[0] == "..":
        raise outside_root(path)
    return normal


class PathRules:
    """The one policy for edits, reads and the map: the fixed rules, then `deny`, then `allow`."""

    def __init__(
        self,
        allow: Iterable[str] | None = None,
        deny: Iterable[str] = (),
        protect: Iterable[str] = (),
    ) -> None:
        self._protect = tuple(filter(None, [pattern_list(protect)]))
        self._allow = tuple([] if allow is None else [pattern_list(allow)])
        self._deny = tuple(filter(None, [pattern_list(deny)]))

    def __repr__(self) -> str:
        return f"PathRules({self._allow!r}, {self._deny!r})"

    def narrowed(
        self,
        allow: Iterable[str] | None = None,
        deny: Iterable[str] = (),
        protect: Iterable[str] = (),
    ) -> "PathRules":
        """Each list is judged alone, so that a `!` in one cannot undo another."""
        both = PathRules(allow, deny, protect)
        both._protect += self._protect
        both._allow, both._deny = self._allow + both._allow, self._deny + both._deny
        return both

    def check(self, path: str) -> None:
        """Raise unless `path`, relative to the root, may be read and written."""
        if is_reserved(path):
            raise PathEscapeError(f"{path} is version control data, or reserved for the editor.")
        if any(_denies(lines, path) for lines in self._deny) or not all(
            _patterns(lines).selects(_composed(path)) for lines in self._allow
        ):
            raise PathDeniedError(f"Access to {path} is denied by the project's path rules.")

    def check_change(self, path: str) -> None:
        """Raise if `path` may only be read."""
        if any(_denies(lines, path) for lines in self._protect):
            raise PathDeniedError(
                f"{path} is protected: it may be read, but not changed. Withdraw this edit."
            )

    def permits(self, path: str) -> bool:
        try:
            self.check(path)
        except PathEscapeError:
            return False
        return True


def is_secret(path: str) -> bool:
    return _denies(SECRET_FILES, path)


def _denies(lines: tuple[str, ...], path: str) -> bool:
    folder = path[: path.rfind("/") + 1]
    return _denies_folder(lines, folder) or any(
        (pattern := patterns.last_match(spelling)) and not pattern.negated
        for patterns, spelling in _spellings(lines, path)
    )


@lru_cache(maxsize=1 << 14)
def _denies_folder(lines: tuple[str, ...], folder: str) -> bool:
    spellings = _spellings(lines, folder) if folder else ()
    return any(patterns.excludes(spelling) for patterns, spelling in spellings)


def _spellings(lines: tuple[str, ...], path: str) -> set[tuple[Patterns, str]]:
    """As written, and as the most forgiving file system would read both sides."""
    return {(_patterns(lines), path), (_folded_patterns(lines), _plainest(path))}


@lru_cache(maxsize=256)
def _patterns(lines: tuple[str, ...]) -> Patterns:
    return Patterns(lines)


@lru_cache(maxsize=256)
def _folded_patterns(lines: tuple[str, ...]) -> Patterns:
    return _patterns(tuple(line.casefold() for line in lines))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def pattern_list(patterns: Iterable[str]) -> tuple[str, ...]:
    lines = (patterns,) if isinstance(patterns, str) else tuple(patterns)
    for line in lines:
        if not isinstance(line, str) or line == "!" or line.replace("\\\\", "").endswith("\\"):
            raise UsageError(f"Bad path pattern: {line!r}")
    return tuple(map(_composed, lines))
