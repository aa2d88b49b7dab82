"""Ranks files for a request and a focus, by a weighted sum of signals.

A signal gives each file a score, scaled so that the best file gets 1. A name or a term counts for
more the fewer files hold it. Sums over sets use `fsum`, so that hash order cannot change a map.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from math import fsum, log, sqrt
from operator import mul, neg
from typing import NamedTuple

from .path_traits import Place, place_of
from .source import Source
from .words import Bag, bag_of, count_names, is_compound

# Fitted to real commits, then rounded. benchmarks/map_quality.py judges a change.
_WEIGHTS = {
    "request in text": 2.0,
    "request in path": 1.5,
    "request in definitions": 1.3,
    "request quotes a name": 1.7,
    "used by the focus": 0.4,
    "uses the focus": 0.4,
    "shares rare names": 2.6,
    "mentions the focus": 0.8,
    "same subject": 1.3,
    "same folder": 0.3,
    "same language": 1.5,
}
_BEST_IN_FOLDER_WEIGHT = 1.5
_LEADERS = 300

_Signal = tuple[str, Sequence[float]]
_Signals = Iterator[_Signal]


class Ranking(NamedTuple):
    paths: list[str]
    """The files that have something to show, best first."""
    names: Mapping[str, float]
    """How much each defined name matters, up to 1."""
    terms: Mapping[str, float]
    """How much each term of the request matters, up to 1."""


class Ranker:
    """Ranks one state of a tree. An agent asks often about one request, so the last is kept."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self._files = list(sources.values())
        self._places = [place_of(path) for path in sources]
        self._last: tuple[str, list[_Signal]] = "", []

    def rank(self, request: str, focus: Collection[str]) -> Ranking | None:
        """None if neither the request nor the focus tells one file from another."""
        sources, files, places = self.sources, self._files, self._places
        if not sources:
            return None
        asked = count_names(request)
        last_request, signals = self._last
        if request != last_request:
            signals = list(_request_signals(files, places, asked))
            self._last = request, signals
        if focus:
            signals = [*signals, *_focus_signals(files, places, list(map(place_of, focus)))]
        if in_focus := [sources[path] for path in focus if path in sources]:
            signals = [*signals, *_reference_signals(files, in_focus)]

        showable = [bool(file.outline) and path not in focus for path, file in sources.items()]
        scores = [0.0] * len(files)
        for name, signal in signals:
            scores = _add(scores, _WEIGHTS[name], signal, showable)
        if not any(scores):
            return None
        scores = _add(scores, _BEST_IN_FOLDER_WEIGHT, _best_in_folder(places, scores), showable)
        ranked = sorted(compress(zip(map(neg, scores), sources, strict=True), showable))
        paths = [path for _, path in ranked]
        leaders = [sources[path] for path in paths[:_LEADERS]]
        return Ranking(paths, _name_weights(asked, in_focus), _term_weights(asked, leaders))


def _name_weights(asked: dict[str, int], focus: list[Source]) -> dict[str, float]:
    # A plain word may be prose, or some other thing's method.
    used = {name: 0.6 if is_compound(name) else 0.2 for file in focus for name in file.names}
    return used | dict.fromkeys(filter(is_compound, asked), 1.0)


def _term_weights(asked: dict[str, int], leaders: list[Source]) -> dict[str, float]:
    """A term tells definitions apart if it is rare among the files likely to be shown."""
    return scaled(_rarities(_hits(bag_of(asked), [file.defined_terms for file in leaders])))


def scaled(weights: Mapping[str, float]) -> dict[str, float]:
    best = max(weights.values(), default=0) or 1
    return {key: weight / best for key, weight in weights.items()}


def _rarity(holders: int, files: int) -> float:
    return log(1 + (files - holders + 0.5) / (holders + 0.5))


def _request_signals(files: list[Source], places: list[Place], asked: dict[str, int]) -> _Signals:
    query = bag_of(asked)
    yield "request in text", _bm25(query, [file.terms for file in files])
    yield "request in path", _bm25(query, [place.terms for place in places])
    yield "request in definitions", _bm25(query, [file.defined_terms for file in files])
    if quoted := set(filter(is_compound, asked)):
        hits = [quoted.intersection(file.names) for file in files]
        weight = _rarities(hits).__getitem__
        yield "request quotes a name", [max(map(weight, hit), default=0) for hit in hits]


def _focus_signals(files: list[Source], places: list[Place], focus: list[Place]) -> _Signals:
    """What the paths in focus tell, whether or not there are files at them."""
    subjects = {place.subject for place in focus}
    query = bag_of(dict.fromkeys(sorted(subjects), 1))
    yield "mentions the focus", _bm25(query, [file.terms for file in files])
    folders = {place.folder for place in focus}
    families = {place.family for place in focus}
    yield "same subject", [place.subject in subjects for place in places]
    yield "same folder", [place.folder in folders for place in places]
    yield "same language", [place.family in families for place in places]


def _reference_signals(files: list[Source], focus: list[Source]) -> _Signals:
    """The edges of the reference graph that touch the focus, and the names it has in common."""
    mentioned = {name for file in focus for name in file.names}
    defined = {name for file in focus for name in file.defined}
    shared = [tuple(mentioned.intersection(file.names)) for file in files]
    used = [tuple(mentioned.intersection(file.defined)) for file in files]
    holders = Counter(chain.from_iterable(shared))
    definers = Counter(chain.from_iterable(used))
    link = {name: _rarity(holders[name], len(files)) / n for name, n in definers.items()}
    share = {name: 1 / n for name, n in holders.items()}
    yield "used by the focus", _totals(used, link)
    yield "uses the focus", _totals(map(defined.intersection, shared), link)
    yield "shares rare names", _totals(shared, share)


def _totals(hits: Iterable[Iterable[str]], weights: Mapping[str, float]) -> list[float]:
    # The root keeps one file that has much in common with the focus from flattening the rest.
    return [sqrt(fsum(map(weights.__getitem__, hit))) for hit in hits]


def _rarities(hits: Sequence[Iterable[str]]) -> dict[str, float]:
    holders = Counter(chain.from_iterable(hits))
    return {word: _rarity(count, len(hits)) for word, count in holders.items()}


def _hits(query: Bag, bags: list[Bag]) -> list[tuple[str, ...]]:
    wanted = tuple(query.counts)
    return [tuple(filter(counts.__contains__, wanted)) for counts, _ in bags]


def _bm25(query: Bag, bags: list[Bag]) -> list[float]:
    hits = _hits(query, bags)
    weights = {term: w * (1 + log(query.counts[term])) for term, w in _rarities(hits).items()}
    mean_total = sum(bag.total for bag in bags) / len(bags) or 1
    scores = [0.0] * len(bags)
    for index, hit in enumerate(hits):
        if hit:
            counts, total = bags[index]
            half = 0.3 + 0.9 * total / mean_total  # k1 = 1.2 and b = 0.75
            scores[index] = sum([weights[t] * counts[t] / (counts[t] + half) for t in hit])
    return scores


def _best_in_folder(places: list[Place], scores: list[float]) -> list[float]:
    best: dict[str, float] = {}
    for place, score in zip(places, scores, strict=True):
        best[place.folder] = max(best.get(place.folder, 0), score)
    return [best[place.folder] for place in places]


def _add(
    scores: list[float], weight: float, signal: Sequence[float], showable: list[bool]
) -> list[float]:
    values = list(map(mul, signal, showable))
    scale = weight / (max(values) or 1)
    return [score + scale * value for score, value in zip(scores, values, strict=True)]
