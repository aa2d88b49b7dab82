"""What the next request must add, so that the model knows the files as they are.

The conversation only grows. A file is shown once. When it has changed behind the model's back, the
diff is added, or the file again if that is shorter. Nothing that was sent is ever rewritten.
"""

from collections.abc import Iterable, Sequence

from ..errors import PathEscapeError, TargetError
from ..prompts import list_files, templates
from ..text.diff import diff
from ..text.notebook import is_notebook
from ..types import FileChange, printable
from .seen import Seen, Shown, Sight, mark_of
from .tools.reading import Reader

_UNREADABLE = "unreadable"


def news(reader: Reader, paths: Sequence[str], marks: Iterable[str], outline: str | None) -> Shown:
    """`outline` is the request to make a map for, if the conversation is to have one."""
    seen, parts, sights = Seen(marks), list[str](), list[Sight]()
    if outline is not None and not seen.has_map and (text := reader.map(outline)):
        parts.append(templates.SHOW_MAP + text)
        sights.append(Sight("map"))
    listings, diffs, remarks = dict[str, str](), list[str](), list[str]()
    for name in dict.fromkeys(paths):
        try:
            path, data, text = reader.read(name)
        except (TargetError, PathEscapeError) as error:
            path = reader.spelling(name)
            if path not in seen.files or seen.files[path].fingerprint not in ("", _UNREADABLE):
                remarks.append(printable(f"{name} is not shown: {error}\n"))
                sights.append(Sight("lines", path, _UNREADABLE))
            continue
        now, known = reader.contents.remember(data), seen.files.get(path)
        if known == (now, True) or path in listings:
            continue
        old = reader.contents.get(known.fingerprint) if known and known.whole else None
        change = "" if old is None else _diff(path, reader.text_of(path, old), text)
        if known and change and len(change) < len(text):
            diffs.append(change)
            sights.append(Sight("change", path, now, known.fingerprint))
        else:
            listings[path] = text
            sights.append(Sight("lines", path, now))
    if listings:
        of_notebooks = templates.NOTEBOOK * any(map(is_notebook, listings))
        parts.append(templates.SHOW_FILES + list_files(listings) + of_notebooks)
    if diffs:
        parts.append(templates.SHOW_CHANGES + list_files({"": "".join(diffs)}).lstrip("\n"))
    return Shown("\n".join([*parts, *remarks]), mark_of(sights))


def _diff(path: str, old: str, new: str) -> str:
    change = FileChange(path, printable(old).encode(), printable(new).encode())
    return diff([change], None, {}).partition("\n")[2]
