"""Text to the names it mentions, and names to search terms."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

# Blanks out ASCII punctuation. With a split, that is several times quicker than a regex.
_BLANK = bytes(b if b > 127 or chr(b).isalnum() or chr(b) == "_" else 32 for b in range(256))
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|e|y|(?<!s)s)$")
# Anything longer is encoded data.
_NAME_LENGTH = 80


class Bag(NamedTuple):
    """How often each search term occurs in a text."""

    counts: dict[str, int]
    total: int


def count_names(text: str) -> dict[str, int]:
    """Every identifier-like word, in code, comments and strings alike."""
    words = Counter(text.encode(errors="replace").translate(_BLANK).decode().split())
    return {
        sys.intern(word): count
        for word, count in words.items()
        if 1 < len(word) <= _NAME_LENGTH and word.isidentifier()
    }


def split_name(name: str) -> list[str]:
    return _PART.findall(name)


def is_compound(name: str) -> bool:
    """Whether `name` can only be code, as `max_size` and `maxSize` can, and `Size` cannot."""
    return not (name.isalpha() and name[1:].islower())


def bag_of(names: Mapping[str, int]) -> Bag:
    counts: dict[str, int] = {}
    for name, count in names.items():
        for term in terms_of(name):
            counts[term] = counts.get(term, 0) + count
    return Bag(counts, sum(counts.values()))


@lru_cache(maxsize=1 << 16)
def terms_of(name: str) -> tuple[str, ...]:
    """`parseHeaders` and `parse_header` both give `pars`, `header` and `parsheader`."""
    stems = list(map(_stem, split_name(name)))
    return (*stems, sys.intern("".join(stems))) if len(stems) > 1 else tuple(stems)


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    return sys.intern(_ENDING.sub("", word.lower()))
