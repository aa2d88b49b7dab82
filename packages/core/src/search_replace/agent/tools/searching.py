"""Search the project's files. The answer has the total, and names what was not searched."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from time import monotonic

from ...errors import ParseError, PathEscapeError, TargetError
from ...files.paths import is_secret
from ...parser.arguments import Arguments
from ...text.lines import line_end, line_start, lines_down, lines_up, split
from ...text.notebook import is_notebook
from ...threads import stop_if_cancelled
from ...types import printable
from ...words import say
from ..seen import Shown, complaint
from .listing import Selection, select, some_of
from .reading import Reader

_MOST_MATCHES = 100
_MOST_PER_FILE = 20
_MOST_FILES_NAMED = 50
_MOST_CONTEXT = 20
_LINE_CHARS = 200
_LONGEST_PATTERN = 1000
_LARGEST_COMPILED = 200_000
_SECONDS = 5.0

_Find = Callable[[str, int], int]
"""From a text and an offset to the start of the next match, or -1."""


def search(reader: Reader, room: int, given: Arguments) -> Shown:
    pattern, is_regex = given.string("pattern"), given.choice("regex")
    if (
        not 0 < len(pattern) <= _LONGEST_PATTERN
        or not 0 <= given.number("context") <= _MOST_CONTEXT
    ):
        raise ParseError(say("bad_search", _LONGEST_PATTERN, _MOST_CONTEXT))
    try:
        selection = select(reader, given)
        found = _Search(reader, given, room, is_regex=bool(is_regex)).run(selection)
    except (TargetError, PathEscapeError) as error:
        return complaint(f"Cannot search: {error}")
    if not (selection.files or selection.links or selection.ignored):
        return complaint("There are no files to search there.")
    if found.counts or is_regex or not re.search(r"[|\\^$]|\.[*+]|\[.+\]", pattern):
        return Shown(printable(found.answer(selection)))
    try:
        as_regex = _Search(reader, given, room, is_regex=True).run(selection)
    except TargetError:
        return Shown(printable(found.answer(selection)))
    lead = "No line has this very text. Read as a regular expression, which `regex` asks for:"
    return Shown(printable(f"{lead}\n{as_regex.answer(selection)}"))


class _Search:
    def __init__(self, reader: Reader, given: Arguments, room: int, *, is_regex: bool) -> None:
        self._reader, self._given, self._room = reader, given, room
        self._pattern, any_case = given.string("pattern"), given.flag("ignore_case")
        self._find = _finder(self._pattern, is_regex=is_regex, any_case=any_case)
        is_plain = self._pattern.isascii() and "\n" not in self._pattern
        # Most files can be ruled out before they are decoded.
        self._needle = self._pattern.encode() if is_plain and not (is_regex or any_case) else b""
        self.counts: dict[str, int] = {}
        self._shown: dict[str, int] = {}
        self._lines: list[str] = []
        self._unread = defaultdict[str, list[str]](list)
        """The files that were not searched, by the reason."""

    def run(self, selection: Selection) -> "_Search":
        most = _MOST_MATCHES if len(selection.files) == 1 else _MOST_PER_FILE
        for index, path in enumerate(selection.files):
            stop_if_cancelled()
            try:
                if text := self._text(path, is_named=len(selection.files) == 1):
                    self._search(path, text, most)
            except MemoryError:
                self._unread["too long for this pattern"].append(path)
            except TimeoutError:
                why = f"the search was stopped after {_SECONDS:g} seconds"
                self._unread[why] += selection.files[index:]
                break
        return self

    def _text(self, path: str, *, is_named: bool) -> str | None:
        if is_secret(path) and not (is_named and self._given.get("path")):
            return self._pass_over(path, "may hold secrets")
        if (data := self._reader.files.read_listed(path)) is None:
            return self._pass_over(path, "too large or unreadable")
        may_hide_it = is_notebook(path) or data[:2] in (b"\xff\xfe", b"\xfe\xff")
        if not (may_hide_it or self._needle in data):
            return None
        try:
            text = self._reader.text_of(path, data)
        except TargetError:
            may_match = self._find(data.decode(errors="replace"), 0) >= 0
            return self._pass_over(path, "binary, but with a match") if may_match else None
        if not self._pattern.isascii() and printable(text) != text:
            self._pass_over(path, "not UTF-8")
        return text

    def _pass_over(self, path: str, why: str) -> str | None:
        self._unread[why].append(path)
        return None

    def _search(self, path: str, text: str, most: int) -> None:
        offsets = _matches(text, self._find)
        wanted = (
            0
            if self._given.flag("files_only")
            else min(most, _MOST_MATCHES - sum(self._shown.values()))
        )
        first = list(islice(offsets, wanted))
        number, counted, printed = 1, 0, 0
        for index, at in enumerate(first):
            number, counted = number + text.count("\n", counted, at), at
            limit = line_start(text, first[index + 1]) if first[index + 1 :] else len(text)
            lines, printed = self._around(path, text, at, number, range(printed, limit))
            if (size := len("\n".join(lines).encode(errors="replace"))) > self._room:
                self._room = 0
                break
            self._room -= size + 1
            self._lines += lines
            self._shown[path] = index + 1
        self.counts.update({path: len(first)} if first else {})
        for _ in offsets:
            self.counts[path] = self.counts.get(path, 0) + 1

    def _around(
        self, path: str, text: str, at: int, number: int, free: range
    ) -> tuple[list[str], int]:
        """A match's line, with the context that no other match shows, and where that ends."""
        start, end, context = (
            line_start(text, at),
            line_end(text, at),
            self._given.number("context"),
        )
        low = max(free.start, lines_up(text, start, context, skip_blank=False))
        high = min(free.stop, lines_down(text, end, context, skip_blank=False))
        above, below = split(text[low:start]), split(text[end:high])
        column = max(0, at - start - _LINE_CHARS // 2) if end - start > _LINE_CHARS else 0
        return [
            *(f"{path}-{n}-{_clipped(x, 0)}" for n, x in enumerate(above, number - len(above))),
            f"{path}:{number}:{_clipped(text[start : end - 1], column)}",
            *(f"{path}-{n}-{_clipped(x, 0)}" for n, x in enumerate(below, number + 1)),
        ], high

    def answer(self, selection: Selection) -> str:
        lines, unread = list(self._lines), dict(self._unread)
        rest = {
            path: n
            for path, count in self.counts.items()
            if (n := count - self._shown.get(path, 0))
        }
        files = f"{len(self.counts)} file{'s' * (len(self.counts) != 1)}"
        total = f"{sum(self.counts.values())} lines match, in {files}."
        if self._given.flag("files_only"):
            lines = [f"{path} ({count})" for path, count in islice(rest.items(), _MOST_MATCHES)]
            lines += (
                [f"{total} For the rest, give a `path` or a `glob`."]
                if len(rest) > len(lines)
                else []
            )
        elif rest:
            named = some_of(
                [f"{path} ({count})" for path, count in rest.items()], _MOST_FILES_NAMED
            )
            way = (
                "give a `path` or a `glob`"
                if len(self.counts) > 1
                else "narrow `pattern`, or view the file from there"
            )
            lines.append(f"{total} Not shown: {named}. For those, {way}.")
        if not self.counts:
            unread |= {
                "ignored, unless given as `path`": selection.ignored,
                "links": selection.links,
            }
        unread = {why: paths for why, paths in unread.items() if paths}
        if not self.counts:
            lines.append("No matches in the files that were searched." if unread else "No matches.")
        return "\n".join(
            [*lines, *(f"Not searched ({w}): {some_of(p)}." for w, p in unread.items())]
        )


def _clipped(line: str, column: int) -> str:
    """Only a long line is cut, and it then says where the part starts."""
    if len(line) <= _LINE_CHARS:
        return line
    return f"{line[column : column + _LINE_CHARS]} [cut: from column {column + 1} of {len(line)}]"


def _matches(text: str, find: _Find) -> Iterator[int]:
    """The first match of each line that has one."""
    offset = 0
    while 0 <= (at := find(text, offset)) < len(text):
        yield at
        offset = line_end(text, at)


def _finder(pattern: str, *, is_regex: bool, any_case: bool) -> _Find:
    if not (is_regex or any_case):
        return lambda text, at: text.find(pattern, at)
    import regex

    if is_regex:
        _refuse_unbounded_memory(pattern)
    flags = regex.MULTILINE | (regex.IGNORECASE if any_case else 0)
    try:
        compiled = regex.compile(pattern if is_regex else regex.escape(pattern), flags)
    except (regex.error, KeyError, ValueError, RecursionError, OverflowError) as error:
        raise TargetError(f"the pattern is no regular expression ({error})") from error
    seconds_left = _SECONDS

    def find(text: str, at: int) -> int:
        nonlocal seconds_left
        if seconds_left <= 0:
            raise TimeoutError
        begun = monotonic()
        found = compiled.search(text, at, timeout=seconds_left)
        seconds_left -= monotonic() - begun
        return int(found.start()) if found else -1

    return find


def _refuse_unbounded_memory(pattern: str) -> None:
    """The timeout bounds neither recursion nor repeats, which are unrolled to compile."""
    if re.search(r"\(\?(?:R|[+-]?\d|&|P[>&]|[a-zA-Z01-]*x)", pattern):
        raise TargetError("recursion and the x flag are not supported")
    counts = re.findall(r"([)}]?)\{(?=(\d+))", pattern)
    of_groups = math.prod(int(n) + 1 for nests, n in counts if nests) * 2 ** pattern.count(")+")
    if (
        of_groups * (len(pattern) + sum(int(n) for nests, n in counts if not nests))
        > _LARGEST_COMPILED
    ):
        raise TargetError("the pattern's repeats are too many, or their counts too large")
