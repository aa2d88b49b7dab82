"""Code fences: the ones that prompts use, and how to recognise one in a reply."""

import re
from typing import NamedTuple

from ..text.lines import indent_of
from ..types import DEFAULT_FENCE, Fence
from .scanner import SHELLS

all_fences: list[Fence] = [
    DEFAULT_FENCE,
    ("````", "````"),
    *((f"<{tag}>", f"</{tag}>") for tag in ("source", "code", "pre", "codeblock", "sourcecode")),
]


class FenceLine(NamedTuple):
    indent: str
    mark: str
    closer: str
    info: str
    """What follows the mark: a language, a file name, or both."""

    @property
    def is_shell(self) -> bool:
        return self.info.lower() in (*SHELLS, "console")

    def closes(self, opening: "FenceLine") -> bool:
        return not self.info and self.mark.startswith(opening.closer)


def read_fence(line: str, custom: Fence = DEFAULT_FENCE) -> FenceLine | None:
    text = line.strip()
    if text[:1] not in ("`", "~", "<") and not text.startswith(custom):
        return None
    if row := re.fullmatch(r"(`{3,}|~{3,})([^`]*)", text):
        return FenceLine(indent_of(line), row[1], row[1], row[2].strip())
    for pair in (*all_fences[2:], custom):
        for mark in pair:
            if text.startswith(mark) and pair[1] not in text[len(mark) :]:
                return FenceLine(indent_of(line), mark, pair[1], text[len(mark) :].strip())
    return None
