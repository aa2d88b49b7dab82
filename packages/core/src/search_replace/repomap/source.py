"""What the map keeps of one file, and which files are not worth keeping."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..errors import TargetError
from ..text.codec import decode
from .outline import LONG_LINE, Definition, Grammar
from .path_traits import Place, place_of
from .words import Bag, bag_of, count_names

_MINIFIED_NAME = re.compile(r"[.-]min\.\w+$")
_HEADER_LENGTH = 1500
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|/?\*|--).*", re.MULTILINE)
_GENERATED = re.compile(
    r"@generated|<auto-?generated"
    r"|\bgenerated\b.*\s*.*\bdo not (?:edit|modify)|\bdo not (?:edit|modify)\b.*generated"
    r"|\bthis (?:file|code) (?:is|was|has been) (?:auto-?|automatically )generated"
    r"|^\W*(?:auto-?|automatically )generated (?:by|from|file|code)",
    re.MULTILINE,
)


class Source(NamedTuple):
    skipped: str = ""
    """Why the file is left out, if it is."""
    outline: str = ""
    """A line for each definition. Only those of the files shown are ever unpacked."""
    names: str = ""
    """Each word in the file, once, with spaces between. These are its references."""
    defined: str = ""
    """The names that it gives other files to refer to, likewise."""
    terms: Bag = Bag()
    defined_terms: Bag = Bag()
    place: Place = Place()

    def definitions(self) -> tuple[Definition, ...]:
        return _unpacked(self.outline)


@lru_cache(maxsize=256)  # One map shows much the same files as the last.
def _unpacked(outline: str) -> tuple[Definition, ...]:
    rows = (line.split("\t") for line in outline.split("\n") if line)
    return tuple(Definition(name, kind, text, int(parent)) for name, kind, text, parent in rows)


def summarise(path: str, data: bytes, grammar: Grammar) -> Source:
    try:
        text, _ = decode(data)
    except TargetError:
        return Source(skipped="binary")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _is_minified(path, text):
        return Source(skipped="minified")
    if _is_generated(text[:_HEADER_LENGTH]):
        return Source(skipped="generated")
    if (definitions := grammar.outline(text)) is None:
        return Source(skipped="minified")
    names = count_names(text)
    referable = (each.name for each in definitions if each.kind in ("type", "function", "value"))
    defined = " ".join(dict.fromkeys(name for name in referable if name in names))
    return Source(
        outline="\n".join(
            [f"{name}\t{kind}\t{text}\t{up}" for name, kind, text, up in definitions]
        ),
        names=" ".join(names),
        defined=defined,
        terms=bag_of(names),
        defined_terms=bag_of(count_names(" ".join(each.name for each in definitions))),
        place=_place(path, defined),
    )


def _place(path: str, defined: str) -> Place:
    """A Python file that mostly defines tests is one. Rust keeps its tests inside the source."""
    place = place_of(path)
    if place.family == "python" and defined.count(" test_") * 2 > defined.count(" "):
        return place._replace(support="test")
    return place


def _is_minified(path: str, text: str) -> bool:
    mean_line = len(text) / (text.count("\n") + 1)
    is_dense = len(text) > _HEADER_LENGTH and mean_line > LONG_LINE
    return is_dense or _MINIFIED_NAME.search(path) is not None


def _is_generated(header: str) -> bool:
    comments = "\n".join(_COMMENT_LINE.findall(header)).lower()
    return "generated" in comments and _GENERATED.search(comments) is not None
