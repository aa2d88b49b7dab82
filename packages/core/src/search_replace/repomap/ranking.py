"""Ranks files for a request and a focus, by a weighted sum of signals."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress
from math import log
from operator import mul
from typing import NamedTuple

from .mentions import Mentions, PathIndex
from .path_traits import Place, place_of
from .request import Request, parse_request
from .signals import (
    Corpus,
    Signal,
    focus_signals,
    quotations,
    rarities,
    reference_signals,
    request_signals,
    used_by,
)
from .source import Source
from .words import is_compound

# Round numbers, so as not to fit one project. map_reports.py and map_quality.py, in benchmarks/,
# judge a change. Each of these signals is scaled so that the best file gets 1.
_WEIGHTS = {
    "request in text": 3.25,
    "title in text": 0.75,
    "request in path": 1.0,
    "title in path": 0.5,
    "request in definitions": 0.75,
    "request quotes a name": 0.5,
    "title quotes a name": 0.5,
    "request names a definition": 0.5,
    "title names a definition": 0.5,
    "used by the focus": 0.75,
    "uses the focus": 0.75,
    "shares rare names": 4.0,
    "mentions the focus": 1.5,
    "same subject": 2.0,
    "same folder": 0.75,
    "same language": 3.0,
    "size": 2.0,
    "best in its folder": 2.5,
    "used by the best": 4.0,
}
# These are certainties, from 0 to 1, and are not scaled: the best of several doubts is a doubt.
_PATH_WEIGHT = 2.5
_MODULE_WEIGHT = 1.0
_FRAME_WEIGHT = 1.5
_QUOTATION_WEIGHT = 1.0
# A test or an example reads much like a bug report, but the fix is seldom there.
_SUPPORT_SHARE = 0.4
_FILES_TO_REREAD = 20
_LEADERS = 300
_SUSPECTS, _SURE_FILES = 3, 10


class Ranking(NamedTuple):
    paths: list[str]
    """The files that have something to show, best first."""
    names: Mapping[str, float]
    """How much each defined name matters, up to 1."""
    terms: Mapping[str, float]
    """How much each term of the request matters, up to 1."""


class _Evidence(NamedTuple):
    """What a request tells, whatever the focus."""

    request: Request
    signals: list[Signal]
    mentions: Mentions
    quotations: dict[int, float]


class Ranker:
    """Ranks one state of a tree. An agent asks often about one request, so the last is kept."""

    def __init__(self, sources: Mapping[str, Source], read: Callable[[str], bytes]) -> None:
        self.sources = sources
        self._read = read
        self._paths = list(sources)
        self._corpus = Corpus(sources)
        self._sizes = list(map(_size, sources.values()))
        self._index = PathIndex(self._paths)
        self._last: _Evidence | None = None

    def rank(self, text: str, focus: Collection[str]) -> Ranking | None:
        """None if neither the request nor the focus tells one file from another."""
        sources, files, places = self.sources, self._corpus.files, self._corpus.places
        if not sources:
            return None
        in_focus = [sources[path] for path in focus if path in sources]
        self._corpus.holders.expect(name for file in in_focus for name in file.names.split())
        evidence = self._last
        if evidence is None or evidence.request.text != text:
            evidence = self._last = self._gather(text)
        request, signals = evidence.request, list(evidence.signals)
        if focus:
            signals += focus_signals(self._corpus, list(map(place_of, focus)))
        if in_focus:
            signals += reference_signals(self._corpus, in_focus)

        # Beside a file that is about to change, its tests are as likely to change as anything.
        shares = [1.0] * len(files) if focus else self._shares(request, evidence.mentions)
        shares = [
            share if file.outline and path not in focus else 0
            for share, (path, file) in zip(shares, sources.items(), strict=True)
        ]
        scores = _total(signals, shares)
        for weight, certainties in [
            (_PATH_WEIGHT, evidence.mentions.paths),
            (_MODULE_WEIGHT, evidence.mentions.modules),
            (_FRAME_WEIGHT, evidence.mentions.frames),
            (_QUOTATION_WEIGHT, evidence.quotations),
        ]:
            for index, certainty in certainties.items():
                scores[index] += weight * certainty * shares[index]
        if not any(scores):
            return None
        priors = [("best in its folder", _best_in_folder(places, scores))]
        if not focus:  # With less to go on, the file that does more is the better guess.
            priors.append(("size", self._sizes))
        scores = _total(priors, shares, scores)
        order = _best_first(scores, shares)
        if not focus:
            order[_SURE_FILES:] = self._with_causes_first(order, scores, shares)
        leaders = [files[index] for index in order[:_LEADERS]]
        return Ranking(
            [self._paths[index] for index in order],
            _name_weights(request, in_focus),
            _term_weights(request, leaders),
        )

    def _with_causes_first(
        self, order: list[int], scores: list[float], shares: list[float]
    ) -> list[int]:
        """The rest of the order. A report names its symptom, and the cause may lie in a helper."""
        suspects = [self._corpus.files[index] for index in order[:_SUSPECTS]]
        scores = _total([("used by the best", used_by(self._corpus, suspects))], shares, scores)
        return sorted(order[_SURE_FILES:], key=scores.__getitem__, reverse=True)

    def _gather(self, text: str) -> _Evidence:
        request = parse_request(text)
        mentions = self._index.mentions(text)
        if not request.whole.names:
            return _Evidence(request, [], mentions, {})
        signals = list(request_signals(self._corpus, request))
        # The cache does not keep the order of words, so the likeliest files are read again.
        shares = self._shares(request, mentions)
        likeliest = _best_first(_total(signals, shares), shares)[:_FILES_TO_REREAD]
        quoted = quotations(text, (self._read(self._paths[index]) for index in likeliest))
        return _Evidence(request, signals, mentions, dict(zip(likeliest, quoted, strict=False)))

    def _shares(self, request: Request, mentions: Mentions) -> list[float]:
        """How much of its score each file keeps."""
        wanted = {"", *request.support}
        return [
            1 if place.support in wanted or mentions.paths.get(index) == 1 else _SUPPORT_SHARE
            for index, place in enumerate(self._corpus.places)
        ]


def scaled(weights: Mapping[str, float]) -> dict[str, float]:
    best = max(weights.values(), default=0) or 1
    return {key: weight / best for key, weight in weights.items()}


def _size(file: Source) -> float:
    """Bugs live in branches, so a stub or a table of constants is small, however long."""
    return log((1 + file.defined_terms.total) * (1 + file.terms.among(["if"]).get("if", 0)))


def _total(
    signals: Sequence[Signal], shares: list[float], start: list[float] | None = None
) -> list[float]:
    scores = start or [0.0] * len(shares)
    for name, signal in signals:
        values = list(map(mul, signal, shares))
        if best := max(values):
            scale = _WEIGHTS[name] / best
            scores = [score + scale * value for score, value in zip(scores, values, strict=True)]
    return scores


def _best_first(scores: list[float], shares: list[float]) -> list[int]:
    """The indexes of the files that have a share. Ties keep the order of their paths."""
    return sorted(compress(range(len(scores)), shares), key=scores.__getitem__, reverse=True)


def _best_in_folder(places: list[Place], scores: list[float]) -> list[float]:
    best: dict[str, float] = {}
    for place, score in zip(places, scores, strict=True):
        best[place.folder] = max(best.get(place.folder, 0), score)
    return [best[place.folder] for place in places]


def _name_weights(request: Request, focus: list[Source]) -> dict[str, float]:
    # A plain word may be prose, or some other thing's method.
    names = (name for file in focus for name in file.names.split())
    used = {name: 0.6 if is_compound(name) else 0.2 for name in names}
    return used | dict.fromkeys(filter(is_compound, request.whole.names), 1.0)


def _term_weights(request: Request, leaders: list[Source]) -> dict[str, float]:
    """A term tells definitions apart if it is rare among the files likely to be shown."""
    return scaled(rarities([file.defined_terms.among(request.whole.terms) for file in leaders]))
