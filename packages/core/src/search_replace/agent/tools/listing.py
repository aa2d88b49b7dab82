"""List the project's files, and say what the list leaves out."""

from collections import Counter
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from ...errors import PathEscapeError, TargetError
from ...files.ignore import Glob, LeftOut
from ...parser.arguments import Arguments
from ...threads import stop_if_cancelled
from ...types import printable
from ..seen import Shown, complaint
from .reading import Reader

_MOST_LISTED = 200
_MOST_NAMED = 10
_SECONDS = 20.0


class Selection(NamedTuple):
    prefix: str
    """The folder that was asked for, with its slash."""
    files: list[str]
    links: list[str]
    """Each with where it leads. No link is followed."""
    ignored: list[str]


def select(reader: Reader, given: Arguments) -> Selection:
    """The files that `path` and `glob` ask for. Raises `TargetError` if the path is not there."""
    top, left_out = reader.folder(given.path() if given.get("path") else "."), LeftOut()
    if top and reader.is_file(top):
        prefix, files = top[: top.rfind("/") + 1], [reader.files.resolve(top)]
    else:
        prefix, files = f"{top}/" if top else "", list(reader.files.names(top, left_out))
    if top and not (files or left_out or reader.files.exists(top)):
        raise TargetError("it does not exist")
    links = [path for path, why in left_out.items() if why == "link"]
    ignored = [path for path, why in left_out.items() if why == "ignored"]
    if pattern := given.text("glob"):
        files, links = (_selected(Glob(pattern), paths, prefix) for paths in (files, links))
        ignored = [p for p in ignored if p.endswith("/") or _selected(Glob(pattern), [p], prefix)]
    leading = []
    for link in sorted(links):
        with suppress(TargetError, PathEscapeError):
            leading.append(f"{link} -> {reader.files.resolve(link)}")
    return Selection(
        prefix, sorted(files), leading, sorted(filter(reader.files.rules.permits, ignored))
    )


def _selected(glob: Glob, paths: list[str], prefix: str) -> list[str]:
    selected, deadline = [], monotonic() + _SECONDS
    for path in paths:
        stop_if_cancelled()
        if monotonic() > deadline:
            raise TargetError("the glob takes too long. Use a simpler one, or a deeper `path`")
        if glob.selects(path) or (prefix and glob.selects(path.removeprefix(prefix))):
            selected.append(path)
    return selected


def listing(reader: Reader, given: Arguments) -> Shown:
    try:
        prefix, files, links, ignored = select(reader, given)
    except (TargetError, PathEscapeError) as error:
        return complaint(f"Cannot list {given.text('path')[:300]}: {error}")
    lines = [*files, *links] or ["No files."]
    if len(lines) > _MOST_LISTED:
        entries = Counter("".join(path.removeprefix(prefix).partition("/")[:2]) for path in files)
        folders = [f"{prefix}{name} ({n} files)" for name, n in entries.items() if name[-1] == "/"]
        own = [prefix + name for name in entries if name[-1] != "/"]
        more = f"That is part of {len(files)} files. For more, give a deeper `path` or a `glob`."
        lines = [*[*folders, *links, *own][:_MOST_LISTED], more]
    if ignored:
        lines.append(f"Ignored, unless given as `path`: {some_of(ignored)}.")
    return Shown(printable("\n".join(lines)))


def some_of(paths: list[str], most: int = _MOST_NAMED) -> str:
    """The shallowest come first, since they say the most."""
    named = sorted(paths, key=lambda path: path.rstrip("/").count("/"))[:most]
    return ", ".join(named) + (f" and {len(paths) - most} more" if paths[most:] else "")
