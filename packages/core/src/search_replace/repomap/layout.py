"""A ranking to text: which signatures to show, in what order to add them, and where to stop.

Lines are added in one fixed order, and a map is the longest run of them that fits the budget. Each
new file brings its best signature. Before it does, the files already shown give up more, the best
files most, so that the map holds two signatures a file wherever it stops.
"""

import heapq
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from math import fsum
from typing import NamedTuple

from .outline import Definition
from .ranking import Ranking
from .source import Source
from .words import terms_of

_SIGNATURES_PER_FILE = 2
_KIND_WORTH = {
    "type": 0.5,
    "function": 0.4,
    "suite": 0.4,
    "test": 0.3,
    "value": 0.15,
    "export": 0.1,
}
_BLOCK_WORTH = 0.01
# A line costs its length plus this. Less would crowd the map with short, dull signatures.
_LINE_COST = 10
# The first file has twice the claim to another signature that the file in this place has.
_TAPER = 5


class _Line(NamedTuple):
    path: str
    position: int
    text: str


class _File:
    def __init__(self, place: int, definitions: Sequence[Definition], ranking: Ranking) -> None:
        self._path = ranking.paths[place]
        self._definitions = definitions
        costs = [len(each.signature) + _LINE_COST for each in definitions]
        worths = [_worth(each, ranking) for each in definitions]
        self._bids = [w / cost / (place + _TAPER) for w, cost in zip(worths, costs, strict=True)]
        # The further down the map, the less sure the relevance, and the more brevity counts.
        thrift = min(0.5 + place / 10, 2)
        self._waiting = sorted(
            range(len(costs)), key=lambda i: (worths[i] / costs[i] ** thrift, -i)
        )
        self._shown: set[int] = set()

    def bid(self) -> float:
        """What one more signature from this file is worth, or 0 if it has none left."""
        while self._waiting and self._waiting[-1] in self._shown:
            self._waiting.pop()
        return self._bids[self._waiting[-1]] / (len(self._shown) + 1) if self._waiting else 0

    def take(self) -> list[_Line]:
        """The best signature not yet shown, after those of its holders that are not shown."""
        lineage = [self._waiting.pop()]
        while (parent := self._definitions[lineage[0]].parent) >= 0:
            lineage.insert(0, parent)
        lines = [
            _Line(self._path, index, " " * depth + self._definitions[index].signature)
            for depth, index in enumerate(lineage, 1)
            if index not in self._shown
        ]
        self._shown.update(lineage)
        return lines


def lay_out(
    ranking: Ranking, sources: Mapping[str, Source], fits: Callable[[str], bool]
) -> tuple[str, tuple[str, ...]]:
    """The text of the map, and the files in it."""
    supply = _lines(ranking, sources)
    lines: list[_Line] = []
    while more := list(islice(supply, len(lines) // 8 + 8)):
        lines += more
        if not fits(_text(lines)):
            break
    # Bisection ends on a length that it has seen fit, even with an erratic counter.
    count = bisect_right(range(1, len(lines) + 1), False, key=lambda n: not fits(_text(lines[:n])))
    return _text(lines[:count]), tuple(dict.fromkeys(line.path for line in lines[:count]))


def _lines(ranking: Ranking, sources: Mapping[str, Source]) -> Iterator[_Line]:
    offers: list[tuple[float, int, _File]] = []

    def take(place: int, file: _File) -> list[_Line]:
        lines = file.take()
        if bid := file.bid():
            heapq.heappush(offers, (-bid, place, file))
        return lines

    count = 0
    for place, path in enumerate(ranking.paths):
        while offers and count < _SIGNATURES_PER_FILE * (place + 1) - 1:
            lines = take(*heapq.heappop(offers)[1:])
            count += len(lines)
            yield from lines
        lines = take(place, _File(place, sources[path].definitions(), ranking))
        count += len(lines)
        yield from lines
    while offers:
        yield from take(*heapq.heappop(offers)[1:])


def _worth(definition: Definition, ranking: Ranking) -> float:
    name, kind, _, parent = definition
    if kind == "block":
        return _BLOCK_WORTH
    worth = _KIND_WORTH[kind] * (0.5 if name.startswith("_") else 1) * (0.7 if parent >= 0 else 1)
    worth += ranking.names.get(name, 0)
    if ranking.terms and (asked := ranking.terms.keys() & terms_of(name)):
        worth += fsum(ranking.terms[term] for term in asked)
    return worth


def _text(lines: list[_Line]) -> str:
    files: dict[str, list[_Line]] = {}
    for line in lines:
        files.setdefault(line.path, []).append(line)
    return "".join(
        f"{path}\n" + "".join(f"{line.text}\n" for line in sorted(shown))
        for path, shown in files.items()
    )
