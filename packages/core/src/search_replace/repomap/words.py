"""Text to the names it mentions, and names to search terms."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import compress, filterfalse
from string import ascii_uppercase
from typing import NamedTuple

# Blanks out ASCII punctuation. With a split, that is several times quicker than a regex.
_BLANK = bytes(b if b > 127 or chr(b).isalnum() or chr(b) == "_" else 32 for b in range(256))
# Scripts that put no space between words, or none before a particle: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
# Anything longer is encoded data.
_NAME_LENGTH = 80
_CAPITALS = frozenset(ascii_uppercase)
WORD = re.compile(rf"[{_UNSPACED}]{{1,{_NAME_LENGTH}}}|[^\W{_UNSPACED}]+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_ENDING = re.compile(
    r"(?=[aeiolsy])(?<=...)(?:ing|ed|ies|es|e|y|(?<!s)s"
    r"|(?<=....)(?:at(?:ions?|ors?|e[sd]?|ing)|(?:er|ion)(?:s|ed|ing)?|ors?|ings|ly))$"
)
_ENDING_LENGTH = 6
# Up to this many terms, to look for each in a bag's text is quicker than to split it.
_FEW_TERMS = 12
# Counts are stored as the characters from "#" on, which JSON seldom has to escape.
_ZERO, _MOST = ord("#"), 10_000


class Bag(NamedTuple):
    """How often each search term occurs in a text. Strings load far quicker than a dict would."""

    terms: str = " "
    """Each has a space before and after it."""
    counts: str = ""
    """One character for each term."""
    total: int = 0

    def among(self, wanted: Collection[str]) -> dict[str, int]:
        """The counts of the wanted terms that it holds."""
        terms, counts, _ = self
        if len(wanted) <= _FEW_TERMS:
            return {
                term: ord(counts[terms.count(" ", 0, start)]) - _ZERO
                for term in filter(terms.__contains__, wanted)
                if (start := terms.find(f" {term} ")) >= 0
            }
        each = terms.split()
        places = compress(range(len(each)), map(wanted.__contains__, each))
        return {each[place]: ord(counts[place]) - _ZERO for place in places}


def bag_of(names: Mapping[str, int]) -> Bag:
    counts: dict[str, int] = {}
    for name, count in names.items():
        for term in terms_of(name):
            counts[term] = counts.get(term, 0) + count
    packed = [chr(_ZERO + (count if count < _MOST else _MOST)) for count in counts.values()]
    return Bag(" ".join(["", *counts, ""]), "".join(packed), sum(counts.values()))


def without_punctuation(data: bytes) -> bytes:
    return data.translate(_BLANK)


def count_names(text: str) -> dict[str, int]:
    """Every identifier-like word, in code, comments and strings alike."""
    words = Counter(without_punctuation(text.encode(errors="replace")).decode().split())
    if not text.isascii():
        # Other scripts have punctuation of their own, and run into a name with no space.
        for word in list(filterfalse(str.isascii, words)):
            for part in WORD.findall(word):
                if part != word:
                    words[part] += words[word]
    return only_names(words)


def only_names(counts: Mapping[str, int]) -> dict[str, int]:
    """A lone capital may be a class. A lone small letter is a local variable."""
    return {
        word: count
        for word, count in counts.items()
        if (1 < len(word) <= _NAME_LENGTH and word.isidentifier()) or word in _CAPITALS
    }


def split_name(name: str) -> list[str]:
    """Where no space tells the words, each pair of neighbouring characters stands in for one."""
    if name.isascii():
        return _PART.findall(name)
    return [part for run in WORD.findall(name) for part in _PAIR.findall(run) or _PART.findall(run)]


def is_compound(name: str) -> bool:
    """Whether `name` can only be code, as `max_size` and `maxSize` can, and `Size` cannot."""
    return len(name) > 1 and not (name.isalpha() and name[1:].islower())


def credibility(name: str) -> float:
    """How likely it is that a word spelled like this definition refers to it."""
    if name.startswith("_"):
        return 0.1
    if is_compound(name):
        return 1.0
    return 0.5 if name[0].isupper() and len(name) > 1 else 0.02


@lru_cache(maxsize=1 << 16)
def terms_of(name: str) -> tuple[str, ...]:
    """`parseHeaders` and `parse_header` both give `pars`, `head` and `parsehead`."""
    parts = split_name(name)
    stems = tuple(map(_stem_of_part, parts))
    return (*stems, _stem("".join(parts))) if len(parts) > 1 else stems


def _stem(word: str) -> str:
    word = word.lower()
    ending = _ENDING.search(word, len(word) - _ENDING_LENGTH)
    return word[: ending.start()] if ending else word


_stem_of_part = lru_cache(maxsize=1 << 15)(_stem)
