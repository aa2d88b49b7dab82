"""A request to the names and search terms in it, and how much each counts."""

import re
from collections import Counter
from itertools import pairwise
from math import log, sqrt
from typing import NamedTuple

from .words import WORD, only_names, terms_of

# These are rare in code, so they would pass for telling words, and favour files with much prose.
_FILLERS = re.compile(
    r"""(?ix) (?=[a-z]) (?<![\w.`]) (?:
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
_HALF_WAY = 250
_TITLE_WORDS = 30
# What an issue form or a tool adds to the reporter's words reads the same whatever the bug.
_BOILERPLATE = re.compile(
    r"""(?mx)
        <!-- (?s:(?!<!--).)*? -->
      | ^ (?:\#{2,6}|\*\*) (?:[ ]?[A-Za-z/]++){1,6} [*:? ]*+ $                  # a plain heading
      | ^ [-* \t]*+ (?:[\w-]++[ \t:=]++){1,3} v?\d++\.\d++\.\d \S*+ [ ]*+ $     # a version
      | https?://[^\s/]*+
      | (?<![^\s"]) [^\s"]{0,200} site-packages
    """
)
# An example names all that it needs to run, where the prose names what is wrong.
_CODE = re.compile(r"(?m)```(?s:.*?)```|^(?:>>>|In \[|\t|    |  File ).*")
# "Tests: cover the cart" and "Test the cart" ask for tests. "Tests run twice" reports a bug.
_SUPPORT_ASKED = re.compile(
    r"""(?ix)
    (?: ^ \W*+ (?= \w++ (?: [:\]] | [ ](?:an?|for|of|that|the)\b ) )
      | \b (?:add|write|fix|update|improve|missing|flaky|failing|broken) (?:[ ]\w+){0,2} [ ]
    ) (test|doc|example|benchmark|vendor) (?:s|ed|umentation)? \b"""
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
    first_line, _, body = "\n".join(text.lstrip().splitlines()).partition("\n")
    title = " ".join(first_line.split()[:_TITLE_WORDS])
    support = frozenset(map(str.lower, _SUPPORT_ASKED.findall(title)))
    body = _BOILERPLATE.sub("", body)
    everything = _query(text)
    own, prose = (_query(f"{first_line}\n{rest}") for rest in (body, _CODE.sub("", body)))
    # So prose counts in full, code for half, and boilerplate for a tenth.
    terms = {
        term: 0.1 * weight + 0.4 * own.terms.get(term, 0) + 0.5 * prose.terms.get(term, 0)
        for term, weight in everything.terms.items()
    }
    return Request(text, Query(own.names, terms), _query(title), support)


def _query(text: str) -> Query:
    # A filler leaves a mark that is no name, so that its neighbours do not become a pair.
    words = WORD.findall(_FILLERS.sub("0", text))
    names = only_names(Counter(words))
    words = [word if word in names else "" for word in words]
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
    return Query(frozenset(names), weights)
