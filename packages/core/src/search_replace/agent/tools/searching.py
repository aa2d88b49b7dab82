"""List and search the project's files. Both bound their output, and say how to get the rest."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from time import monotonic
from typing import Any

from ...errors import PathEscapeError, TargetError
from ...files.ignore import Patterns
from ...files.paths import is_secret
from ...text.lines import line_end, line_start
from ...text.notebook import is_notebook
from ...types import printable
from ..seen import Shown, complaint
from .reading import Reader

_MOST_LISTED = 200
_MOST_ALTERNATIVES = 256
_MOST_MATCHES = 100
_MOST_PER_FILE = 20
_LINE_CHARS = 200
_LONGEST_PATTERN = 1000
_MOST_REPEATS = 100_000
_SECONDS = 5.0

_Find = Callable[[str, int], int]
"""From a text and an offset to the start of the next match, or -1."""


def listing(reader: Reader, arguments: Mapping[str, Any]) -> Shown:
    glob = str(arguments.get("glob") or "")[:_LONGEST_PATTERN]
    try:
        folder, paths = _paths_under(reader, arguments.get("path"))
    except (TargetError, PathEscapeError) as error:
        return complaint(f"Cannot list that: {error}")
    if glob:
        selects = Patterns(_alternatives(glob.removeprefix("./"))).selects
        paths = [path for path in paths if selects(path) or selects(path.removeprefix(folder))]
    if len(paths) <= _MOST_LISTED:
        return Shown(printable("\n".join(paths)) or "No files.")
    entries = Counter("".join(path.removeprefix(folder).partition("/")[:2]) for path in paths)
    lines = [
        f"{folder}{name}" + f" ({count} files)" * name.endswith("/")
        for name, count in sorted(entries.items(), key=lambda entry: entry[0][-1] != "/")
    ]
    more = f"That is part of {len(paths)} files. For more, give a deeper `path` or a `glob`."
    return Shown(printable("\n".join([*lines[:_MOST_LISTED], more])))


def _alternatives(glob: str) -> list[str]:
    """Gitignore patterns have no `*.{js,ts}`, which models like."""
    head, _, rest = glob.partition("{")
    choices, closed, tail = rest.partition("}")
    if not closed:
        return [glob]
    tails = _alternatives(tail)
    globs = (head + choice + rest for choice in choices.split(",") for rest in tails)
    return list(islice(globs, _MOST_ALTERNATIVES))


def _paths_under(reader: Reader, path: object) -> tuple[str, list[str]]:
    """The folder as a prefix, and the files in it."""
    top = reader.folder(str(path or "."))
    prefix = top + "/" * bool(top)
    return prefix, sorted(p for p in reader.files.names() if p.startswith(prefix) or p == top)


def search(reader: Reader, arguments: Mapping[str, Any]) -> Shown:
    pattern, is_regex = arguments.get("pattern"), str(arguments.get("regex")).lower() == "true"
    if not isinstance(pattern, str) or not 0 < len(pattern) <= _LONGEST_PATTERN:
        return complaint(f"`pattern` must be a string of 1 to {_LONGEST_PATTERN} characters.")
    deadline = monotonic() + _SECONDS
    try:
        find = _regex(pattern, deadline) if is_regex else lambda text, at: text.find(pattern, at)
        _, paths = _paths_under(reader, arguments.get("path"))
    except ValueError as error:
        return complaint(f"Cannot search: {error}")
    # A file that may hold secrets is searched only by name.
    paths = [path for path in paths if path == arguments.get("path") or not is_secret(path)]
    if not paths:
        return complaint("There are no files to search there: it is missing, ignored or denied.")
    # Most files can be ruled out before they are decoded.
    needle = pattern.encode() if pattern.isascii() and not is_regex and "\n" not in pattern else b""
    most = _MOST_MATCHES if len(paths) == 1 else _MOST_PER_FILE
    lines: list[str] = []
    try:
        for path, text in _texts(reader, paths, needle):
            lines += _matches(path, text, find, most)
            if len(lines) > _MOST_MATCHES:
                lines[_MOST_MATCHES:] = ["There are more. Narrow the `pattern`, or give a `path`."]
                break
    except TimeoutError:
        lines.append(f"The search was stopped after {_SECONDS:g} seconds. Use a simpler pattern.")
    return Shown(printable("\n".join(lines)) or "No matches.")


def _texts(reader: Reader, paths: list[str], needle: bytes) -> Iterator[tuple[str, str]]:
    for path in paths:
        data = reader.files.read_listed(path) or b""
        may_hide_it = is_notebook(path) or data[:2] in (b"\xff\xfe", b"\xfe\xff")
        is_binary = b"\0" in data[:1000] and not may_hide_it
        if data and not is_binary and (may_hide_it or needle in data):
            with suppress(TargetError):
                yield path, reader.text_of(path, data)


def _regex(pattern: str, deadline: float) -> _Find:
    import regex

    _refuse_unbounded_memory(pattern)
    try:
        compiled = regex.compile(pattern, regex.MULTILINE)
    except (regex.error, KeyError, RecursionError, OverflowError) as error:
        raise ValueError(f"the pattern is no regular expression ({error})") from error

    def find(text: str, at: int) -> int:
        found = compiled.search(text, at, timeout=max(0.001, deadline - monotonic()))
        if monotonic() > deadline:
            raise TimeoutError
        return int(found.start()) if found else -1

    return find


def _refuse_unbounded_memory(pattern: str) -> None:
    """The timeout bounds neither recursion nor counted repeats, which are unrolled to compile."""
    if re.search(r"\(\?(?:R|[+-]?\d|&|P[>&]|[a-zA-Z01-]*x)", pattern):
        raise ValueError("recursion and the x flag are not supported")
    counts = [(nests, max(1, int(n))) for nests, n in re.findall(r"([)}]?)\{(?=(\d+))", pattern)]
    nested = math.prod(n for nests, n in counts if nests)
    if nested * sum(n for nests, n in [*counts, ("", 1)] if not nests) > _MOST_REPEATS:
        raise ValueError("the pattern's repeat counts are too large")


def _matches(path: str, text: str, find: _Find, most: int) -> Iterator[str]:
    number, counted, offset = 1, 0, 0
    for _ in range(most):
        if not 0 <= (at := find(text, offset)) < len(text):
            return
        number, counted, offset = number + text.count("\n", counted, at), at, line_end(text, at)
        start = max(line_start(text, at), at - _LINE_CHARS // 2)
        yield f"{path}:{number}:{text[start : min(offset - 1, start + _LINE_CHARS)]}"
    if 0 <= find(text, offset) < len(text):
        yield f"{path} has more. Search it alone, or narrow the `pattern`."
