"""The evidence that a file matters. A signal gives each file a score, in the order of the files.

A name or a term counts for more the fewer files hold it. Sets are sorted, or summed with `fsum`,
so that hash order cannot change a map.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import chain
from math import fsum, log, sqrt

from .path_traits import Place
from .request import Request
from .source import Source
from .words import Bag, credibility, is_compound, terms_of, without_punctuation

Signal = tuple[str, Sequence[float]]

_PHRASE_WORDS = 4
# So many phrases that no other file holds, which is seven words in a row, make a sure quotation.
_SURE_PHRASES = 4


class _Index:
    """The files that have each name. Few names are ever asked for, so it learns them as it goes."""

    def __init__(self, names_by_file: list[str]) -> None:
        self._names = [tuple(names.split()) for names in names_by_file]
        self._files: dict[str, list[int]] = {}
        self._expected: frozenset[str] = frozenset()

    def expect(self, names: Iterable[str]) -> None:
        """These will be asked for soon, so the next pass over the files learns them too."""
        self._expected = frozenset(names)

    def counts(self, names: Set[str]) -> dict[str, int]:
        """How many files have each of the names that any has. Only these can be given weights."""
        if unknown := set(names).difference(self._files):
            unknown |= self._expected.difference(self._files)
            found: dict[str, list[int]] = {name: [] for name in unknown}
            for file, held in enumerate(map(unknown.intersection, self._names)):
                for name in held:
                    found[name].append(file)
            self._files.update(found)  # only now, for another thread may be reading
        return {name: count for name in sorted(names) if (count := len(self._files[name]))}

    def sums(self, weights: Mapping[str, float]) -> list[float]:
        """For each file, the total weight of the names that it has."""
        sums = [0.0] * len(self._names)
        for name, weight in weights.items():
            for file in self._files[name]:
                sums[file] += weight
        return sums

    def maxima(self, weights: Mapping[str, float]) -> list[float]:
        maxima = [0.0] * len(self._names)
        for name in sorted(weights, key=weights.__getitem__):
            for file in self._files[name]:
                maxima[file] = weights[name]
        return maxima


class Corpus:
    """One state of a tree, as a list for each thing known of its files."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.files = list(sources.values())
        self.places = [file.place for file in self.files]

    @cached_property
    def holders(self) -> _Index:
        return _Index([file.names for file in self.files])

    @cached_property
    def definers(self) -> _Index:
        return _Index([file.defined for file in self.files])


def request_signals(corpus: Corpus, request: Request) -> Iterator[Signal]:
    files, places = corpus.files, corpus.places
    whole, title = request.whole, request.title
    text = _Field([file.terms for file in files], whole.terms)
    definitions = _Field([file.defined_terms for file in files], whole.terms)
    path = _Field([place.terms for place in places], whole.terms)
    # An everyday word is rare among paths and definitions too, so the text has a say in rarity.
    for field in definitions, path:
        field.rarity = {t: sqrt(r * text.rarity.get(t, r)) for t, r in field.rarity.items()}
    for name, field in [("text", text), ("definitions", definitions), ("path", path)]:
        yield f"request in {name}", field.bm25(whole.terms)
    yield "title in text", text.bm25(title.terms)
    yield "title in path", path.bm25(title.terms)

    holders, definers = corpus.holders, corpus.definers
    rarity = {name: _rarity(n, len(files)) for name, n in holders.counts(whole.names).items()}
    quoted = {name: weight for name, weight in rarity.items() if is_compound(name)}
    claims = {name: rarity[name] / sqrt(n) for name, n in definers.counts(whole.names).items()}
    yield "request quotes a name", holders.maxima(quoted)
    yield "title quotes a name", holders.sums(_only(title.names, quoted))
    yield "request names a definition", definers.sums(claims)
    yield "title names a definition", definers.sums(_only(title.names, claims))


def focus_signals(corpus: Corpus, focus: list[Place]) -> Iterator[Signal]:
    """What the paths in focus tell, whether or not there are files at them."""
    files, places = corpus.files, corpus.places
    subjects = {place.subject for place in focus}
    query = {term: 1.0 for subject in sorted(subjects) for term in terms_of(subject)}
    yield "mentions the focus", _Field([file.terms for file in files], query).bm25(query)
    folders = {place.folder for place in focus}
    families = {place.family for place in focus}
    yield "same subject", [place.subject in subjects for place in places]
    yield "same folder", [place.folder in folders for place in places]
    yield "same language", [place.family in families for place in places]


def reference_signals(corpus: Corpus, focus: list[Source]) -> Iterator[Signal]:
    """The edges of the reference graph that touch the focus, and the names it has in common."""
    mentioned = {name for file in focus for name in file.names.split()}
    defined = {name for file in focus for name in file.defined.split()}
    held = corpus.holders.counts(mentioned)
    definitions = corpus.definers.counts(mentioned)
    links = {name: _rarity(held[name], len(corpus.files)) / n for name, n in definitions.items()}
    shares = {name: 1 / n for name, n in held.items()}
    # The root keeps one file that has much in common with the focus from flattening the rest.
    yield "used by the focus", list(map(sqrt, corpus.definers.sums(links)))
    yield "uses the focus", list(map(sqrt, corpus.holders.sums(_only(defined, links))))
    yield "shares rare names", list(map(sqrt, corpus.holders.sums(shares)))


def used_by(corpus: Corpus, users: list[Source]) -> list[float]:
    """How much these files lean on each file's definitions."""
    totals = [0.0] * len(corpus.files)
    for user in users:
        definers = corpus.definers.counts({*user.names.split()}.difference(user.defined.split()))
        sums = corpus.definers.sums({name: credibility(name) / n for name, n in definers.items()})
        totals = [total + sqrt(each) for total, each in zip(totals, sums, strict=True)]
    return totals


def quotations(request: str, contents: Iterable[bytes]) -> list[float]:
    """How surely the request quotes each of these files, up to 1: an error message, or code."""
    asked = set(_phrases(request.encode(errors="replace")))
    hits = [asked.intersection(_phrases(content)) for content in contents] if asked else []
    holders = Counter(chain.from_iterable(hits))
    return [min(fsum(holders[each] ** -2 for each in hit) / _SURE_PHRASES, 1) for hit in hits]


def rarities(hits: Sequence[Iterable[str]]) -> dict[str, float]:
    holders = Counter(chain.from_iterable(hits))
    return {word: _rarity(count, len(hits)) for word, count in holders.items()}


class _Field:
    """One part of every file, such as its path, searched once for the terms of several queries."""

    def __init__(self, bags: list[Bag], terms: Mapping[str, float]) -> None:
        self._hits = [bag.among(terms) for bag in bags]
        mean_total = sum(bag.total for bag in bags) / len(bags) or 1
        # The count at which a term earns half of its weight, with k1 = 2 and b = 0.7.
        self._halves = [0.6 + 1.4 * bag.total / mean_total for bag in bags]
        self.rarity = rarities(self._hits)

    def bm25(self, query: Mapping[str, float]) -> list[float]:
        weights = {term: rarity * query.get(term, 0) for term, rarity in self.rarity.items()}
        return [
            sum([weights[term] * n / (n + half) for term, n in hit.items()]) if hit else 0
            for hit, half in zip(self._hits, self._halves, strict=True)
        ]


def _phrases(data: bytes) -> Iterator[tuple[bytes, ...]]:
    words = without_punctuation(data).split()
    return zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False)


def _rarity(holders: int, files: int) -> float:
    return log(1 + (files - holders + 0.5) / (holders + 0.5))


def _only(names: Container[str], weights: Mapping[str, float]) -> dict[str, float]:
    return {name: weight for name, weight in weights.items() if name in names}
