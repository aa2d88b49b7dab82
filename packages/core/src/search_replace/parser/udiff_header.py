"""The lines of a unified diff that say which file it is about, and what becomes of it."""

import codecs
import re
from typing import NamedTuple

from ..errors import MissingFilenameError, ParseError
from ..words import note, say
from .names import bare_path
from .project import Project

_GIT_FIELD = (
    r"(index|old mode|new mode|new file mode|deleted file mode|(?:dis)?similarity index"
    r"|rename from|rename to|copy from|copy to|Binary files|GIT binary) (.+)"
)
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_PLAIN_MODE = "100644"
# How `diff -N` marks a file that is absent, in any time zone.
_EPOCH = r"\s(?:1970-01-01|1969-12-31) \d\d:\d\d:00"


class Header(NamedTuple):
    old: str | None
    new: str | None
    renamed: bool = False
    blob: str | None = None
    mode: str | None = None
    expects_hunks: bool = True
    new_blob: str | None = None

    @property
    def path(self) -> str:
        return self.new or self.old or ""

    def notes(self) -> list[str]:
        return [note(self.path, 0, say("mode_not_applied", self.mode))] if self.mode else []


def starts_header(lines: list[str], at: int) -> bool:
    return lines[at].startswith("diff --git ") or _names_files(lines, at)


def _names_files(lines: list[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 2]] == ["--- ", "+++ "]


def read_header(lines: list[str], start: int, project: Project) -> tuple[Header, int]:
    """The header that starts at `start`, and the index of the line after it."""
    at, fields = start, {}
    old = new = None
    if lines[at].startswith("diff --git "):
        old, new = _git_names(lines[at].removeprefix("diff --git ").rstrip("\r"))
        at += 1
        while at < len(lines) and (found := re.fullmatch(_GIT_FIELD, lines[at].rstrip("\r"))):
            fields[found[1]] = found[2]
            at += 1
    _refuse_unsupported(fields, start)
    compared = old, new
    if named := _names_files(lines, at):
        old, new = _name(lines[at][4:]), _name(lines[at + 1][4:])
        at += 2
    by_tool = any(compared) or (start > 0 and lines[start - 1].startswith("diff -"))
    compared = compared if any(compared) else (old, new)
    if not (by_tool and compared[0] == compared[1]):  # `git diff --no-prefix`
        two_trees = by_tool and _are_two_trees(*compared, project)
        old, new = (_below_top(old), _below_top(new)) if two_trees else _unprefixed(old, new)
    if named:
        hunk = "".join(lines[at : at + 1])
        old = None if re.search(_EPOCH, lines[at - 2]) and hunk.startswith("@@ -0,0 ") else old
        new = None if re.search(_EPOCH, lines[at - 1]) and " +0,0 @@" in hunk else new
    if renamed := "rename from" in fields and "rename to" in fields:
        old, new = _name(fields["rename from"]), _name(fields["rename to"])
        if at == len(lines) and not lines[start].rstrip().endswith(fields["rename to"].lstrip('"')):
            raise ParseError(say("diff_cut_off"), line=at, incomplete=True)
    old = None if "new file mode" in fields else old
    new = None if "deleted file mode" in fields else new
    if not (old or new):
        raise MissingFilenameError(say("diff_without_name"), line=start + 1)
    if old and new and old != new and not renamed:
        # `diff -u a.py.orig a.py` compares two copies of one file.
        prefixed = lines[at - 1].startswith("+++ b/")
        same_below_top = not prefixed and old.partition("/")[2] == new.partition("/")[2] != ""
        renamed = not (old.startswith(new) or same_below_top)
        if new.startswith(old + "."):
            new, renamed = old, False
        if renamed and not prefixed:
            raise ParseError(say("header_names_differ"), line=start + 1)
    blob = re.match(r"([0-9a-f]{7,64})\.\.([0-9a-f]{7,64})?", fields.get("index", ""))
    created_mode = fields.get("new file mode", _PLAIN_MODE)
    mode = fields.get("new mode") or (None if created_mode == _PLAIN_MODE else created_mode)
    whole = fields.keys() & {"new file mode", "deleted file mode", "rename to", "new mode"}
    expects_hunks = not whole or named
    old_blob, new_blob = blob.groups() if blob else (None, None)
    return Header(old, new, renamed, old_blob, mode, expects_hunks, new_blob), at


def _refuse_unsupported(fields: dict[str, str], start: int) -> None:
    modes = " ".join(value for key, value in fields.items() if "mode" in key or key == "index")
    if re.search(r"(^| )1[26]0000\b", modes):
        kind = "links and submodules"
    elif "copy from" in fields:
        kind = "copies"
    elif fields.keys() & {"Binary files", "GIT binary"} and "deleted file mode" not in fields:
        kind = "binary files"
    else:
        return
    raise ParseError(say("diff_unsupported", kind), line=start + 1)


def _git_names(both: str) -> tuple[str | None, str | None]:
    """The names on a `diff --git` line. Unquoted ones may hold spaces, and are then equal."""
    if quoted := re.fullmatch(rf"({_QUOTED}) (.+)|(.+?) ({_QUOTED})", both):
        old, new = filter(None, quoted.groups())
    elif both.count(" ") == 1:
        old, new = both.split(" ")
    else:
        old, new = both[: len(both) // 2], both[len(both) // 2 + 1 :]
    return _name(old), _name(new)


def _are_two_trees(old: str | None, new: str | None, project: Project) -> bool:
    """As in `diff -r old new`, or under git's mnemonic prefixes: only the top folders differ."""
    if not (old and new and "/" in new) or _below_top(old) != _below_top(new):
        return False
    top = new.partition("/")[0]
    return top in tuple("bciow12") or not project.has(top)


def _below_top(name: str | None) -> str | None:
    return name and name.split("/", 1)[-1]


def _name(text: str) -> str | None:
    if quoted := re.match(_QUOTED, text):
        escape = rb'\\(?:[0-3][0-7]{2}|[abtnvfr"\\])'
        raw = quoted[0][1:-1].encode(errors="surrogatepass")
        raw = re.sub(escape, lambda m: codecs.decode(m[0], "unicode_escape").encode("latin-1"), raw)
        return raw.decode(errors="surrogateescape")
    name = re.split(r"\t| \d{4}-\d\d-\d\d \d\d:\d\d", text)[0].strip()
    return None if re.fullmatch(r"(?:(?:[ab]?/+)?dev/null)?", name) else bare_path(name)


def _unprefixed(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    if (old is None or old.startswith("a/")) and (new is None or new.startswith("b/")):
        return old and old[2:], new and new[2:]
    if old and new and (old == "a/" + new or new == "b/" + old):
        return (min(old, new, key=len),) * 2
    return old, new
