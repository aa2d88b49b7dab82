"""A request to the names and search terms in it, and how much each counts."""

import re
from collections import Counter
from itertools import pairwise
from math import log, sqrt
from typing import NamedTuple

from .words import WORD, is_name, terms_of

# These are rare in code, so they would pass for telling words, and favour files with much prose.
_FILLERS = re.compile(
    r"""(?ix) (?<![\w.`]) (?:
        a|about|above|actually|after|again|all|also|an|and|any|are|as|at|be|because|been|before
        |being|but|by|can|cannot|could|did|do|does|doesn|don|done|expected|for|from|get|gets|had
        |has|have|here|how|however|i|if|in|into|is|isn|it|its|just|like|may|maybe|me|might|more|my
        |no|not|now|of|on|one|only|or|other|our|please|same|see|seems?|should|so|some|something
        |still|such|than|thanks|that|the|their|them|then|there|these|they|think|this|those|to|too
        |use|used|using|very|was|way|we|were|what|when|where|which|while|who|why|will|with|without
        |would|you|your
    ) (?![\w(`])"""
)
# A report ends in logs and lists of versions. This many words in, a new term counts for half.
_HALF_WAY = 150
_TITLE_WORDS = 30
_SUPPORT_ASKED = re.compile(
    r"(?i)(?:^\W*|\b(?:add|write|fix|update|improve|missing|flaky|failing|broken)(?: \w+){0,2} )"
    r"(test|doc|example|benchmark|vendor)(?:s|ed|umentation)?\b"
)


class Query(NamedTuple):
    names: frozenset[str]
    terms: dict[str, float]


class Request(NamedTuple):
    text: str
    whole: Query
    title: Query
    """The start of its first line."""
    support: frozenset[str]
    """The kinds of supporting file that it asks for, as "Add a test" does."""


def parse_request(text: str) -> Request:
    title = " ".join(text.lstrip().partition("\n")[0].split()[:_TITLE_WORDS])
    support = frozenset(map(str.lower, _SUPPORT_ASKED.findall(title)))
    return Request(text, _query(text), _query(title), support)


def _query(text: str) -> Query:
    # A filler leaves a mark that is no name, so that its neighbours do not become a pair.
    words = [word if is_name(word) else "" for word in WORD.findall(_FILLERS.sub("0", text))]
    counts: Counter[str] = Counter()
    first: dict[str, int] = {}
    for place, (word, following) in enumerate(pairwise([*words, ""])):
        terms = terms_of(word)
        counts.update(terms)
        # Prose says "foreign key" for `ForeignKey`.
        pair = terms_of(f"{word}_{following}")[-1:] if word and following else ()
        for term in terms + pair:
            first.setdefault(term, place)
    weights = {
        term: (1 + log(counts[term] or 1)) / sqrt(1 + 3 * place / _HALF_WAY)
        for term, place in first.items()
    }
    return Query(frozenset(filter(None, words)), weights)
