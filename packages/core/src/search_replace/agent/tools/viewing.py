"""Show a file: a page of its lines, one symbol, or its outline. A cut says how to get the rest."""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import ParseError, PathEscapeError, TargetError
from ...parser.arguments import Arguments
from ...prompts import list_files, templates
from ...symbols import Symbol, SymbolError, candidates, symbols_of
from ...text.codec import fingerprint
from ...text.lines import line_end, line_start, lines_down, offset_of_line, split
from ...text.notebook import is_notebook
from ...types import printable
from ...words import say
from ..seen import Shown, Sight, complaint, mark_of
from .reading import File, Reader

_PAGE_LINES = 400
_MOST_ALIKE = 5
_NOT_UTF8 = "The file is not UTF-8, so each \ufffd stands for a byte in an unknown encoding.\n"


class Viewer(NamedTuple):
    reader: Reader
    page_bytes: int
    numbered: bool = False
    """As Anthropic's editor shows lines."""

    def view(self, given: Arguments) -> Shown:
        path, symbol = given.path(), given.text("symbol")
        first, last, column = (
            given.number(name) for name in ("start_line", "end_line", "start_column")
        )
        if min(first, last + 1, column) < 0 or 0 < last < first:
            raise ParseError(say("bad_line_range"))
        try:
            file = self.reader.read(path, suggests=True)
            self.reader.contents.remember(file.data)
            lines = range(first or 1, last + 1 if last > 0 else file.text.count("\n") + 1)
            found = candidates(file.path, file.text, symbol, _Lines(file.text).at) if symbol else []
            if given.flag("outline"):
                return self._outline(file, found, lines)
        except (TargetError, PathEscapeError) as error:
            return complaint(f"Cannot show {path[:300]}: {error}")
        except SymbolError as error:
            return complaint(f"Cannot show {path[:300]}: {say(error.rule, *error.values)}")
        if found:
            return self._symbols(file, found, lines, column)
        text, sights = self._page(file, lines, column)
        return Shown(text, mark_of(sights))

    def _symbols(self, file: File, found: Sequence[Symbol], lines: range, column: int) -> Shown:
        """Several of one name, such as overloads, are shown apart."""
        numbers, pages, sights = _Lines(file.text), list[str](), list[Sight]()
        viewer = self._replace(page_bytes=self.page_bytes // len(found[:_MOST_ALIKE]))
        for symbol in found[:_MOST_ALIKE]:
            own = numbers.of(symbol)
            if wanted := range(max(own.start, lines.start), min(own.stop, lines.stop)):
                text, seen = viewer._page(file, wanted, column, symbol.name)
                pages, sights = [*pages, text], sights + seen
        if len(found) > 1 or not pages:
            places = ", ".join(f"`{s.name}` at line {numbers.of(s).start}" for s in found[:40])
            pages.insert(0, f"The file has {len(found)} of that name: {places}.")
        return Shown("\n\n".join(pages), mark_of(sights))

    def _page(
        self, file: File, lines: range, column: int, symbol: str = ""
    ) -> tuple[str, list[Sight]]:
        path, data, body = file
        total, top, first = body.count("\n"), offset_of_line(body, lines.start), lines.start
        if top is None or top == len(body):
            return f"{path} has {total} lines.", [] if body else [
                Sight("lines", path, fingerprint(data))
            ]
        start = min(top + max(0, column - 1), line_end(body, top) - 1)
        end = lines_down(body, start, min(_PAGE_LINES, len(lines)), skip_blank=False)
        room = printable(body[start : min(end, start + self.page_bytes)]).encode()[
            : self.page_bytes
        ]
        if (fitting := start + len(room.decode(errors="ignore"))) < end:
            end = line_start(body, fitting) if line_start(body, fitting) > start else fitting
        text, is_cut = body[start:end], body[end - 1] != "\n"
        last = first + text.count("\n") - (not is_cut)
        if self.numbered:
            page = printable(
                "".join(f"{n:6}\t{line}\n" for n, line in enumerate(split(text), first))
            )
        else:
            page = list_files({path: text})
        page += templates.NOTEBOOK if is_notebook(path) else ""
        page += _NOT_UTF8 if printable(text) != text else ""
        page += f"Lines {first}-{last} of {total}."
        if is_cut:
            how = f"start_line={last}, start_column={end - top + 1}"
            page += f" The line is cut. For its rest, use {how}."
        elif symbol and last + 1 < lines.stop:
            page += f" `{symbol}` goes on to line {lines.stop - 1}."
            page += f" For more, add start_line={last + 1}."
        elif not symbol and last < total:
            how = f"view_range=[{last + 1}, -1]" if self.numbered else f"start_line={last + 1}"
            page += f" For more, use {how}."
        whole_lines = first + (start > top), last - is_cut, total
        return page, [Sight("lines", path, fingerprint(data), lines=whole_lines)]

    def _outline(self, file: File, within: Sequence[Symbol], lines: range) -> Shown:
        numbers, rows, room = _Lines(file.text), list[str](), self.page_bytes
        symbols = [
            symbol
            for symbol in symbols_of(file.path, file.text)
            if not within or any(each.start <= symbol.start < each.end for each in within)
        ]
        for symbol in symbols:
            if (own := numbers.of(symbol)).start not in lines:
                continue
            row = f"{symbol.name[:200]} {own.start}-{own.stop - 1}"
            if (room := room - len(row.encode(errors="replace")) - 1) < 0:
                rows.append(
                    f"That is part of {len(symbols)}. For more, use start_line={own.start}."
                )
                break
            rows.append(row)
        return Shown(printable("\n".join([f"{file.path}: symbols and their lines", *rows])))


class _Lines:
    """Line numbers of offsets that mostly come in order."""

    def __init__(self, text: str) -> None:
        self._text, self._offset, self._number = text, 0, 1

    def at(self, offset: int) -> int:
        count = self._text.count
        self._number += count("\n", self._offset, offset) - count("\n", offset, self._offset)
        self._offset = offset
        return self._number

    def of(self, symbol: Symbol) -> range:
        first = self.at(symbol.start)
        return range(first, first + self._text.count("\n", symbol.start, symbol.end - 1) + 1)
