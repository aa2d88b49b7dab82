"""Ranks files with no request and no focus: PageRank on the graph of references.

Rank flows from a file to the names that it uses but does not define, and from each name to the
files that define it. Going through names keeps the graph linear in the size of the tree.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import chain
from math import fsum, sqrt

from .ranking import Ranking, scaled
from .source import Source
from .words import credibility

_DAMPING = 0.85
_ROUNDS = 15


def overview(sources: Mapping[str, Source], focus: Collection[str]) -> Ranking:
    families: dict[str, dict[str, Source]] = {}
    for path, source in sources.items():
        families.setdefault(source.place.family, {})[path] = source
    ranks: dict[str, float] = {}
    flows: dict[str, float] = {}
    for family in families.values():
        family_ranks, family_flows = _page_rank(family)
        ranks |= family_ranks
        flows |= {name: flow + flows.get(name, 0) for name, flow in family_flows.items()}
    shown = [path for path, source in sources.items() if source.outline and path not in focus]
    names = scaled({name: sqrt(flow) for name, flow in flows.items()})
    return Ranking(sorted(shown, key=lambda path: -ranks[path]), names, {})


def _page_rank(sources: Mapping[str, Source]) -> tuple[dict[str, float], dict[str, float]]:
    """The rank of each file, and how much of it flows through each name to one definer."""
    files = list(sources.values())
    # A test's fixtures share their names with real code, but nothing depends on them.
    defined = [file.defined.split() for file in files]
    offers = [[] if file.place.is_test else own for file, own in zip(files, defined, strict=True)]
    definers = Counter(chain.from_iterable(offers))
    offered = set(definers)
    uses = [
        tuple(offered.intersection(file.names.split()).difference(own))
        for file, own in zip(files, defined, strict=True)
    ]
    users: dict[str, list[int]] = {}
    for index, names in enumerate(uses):
        for name in names:
            users.setdefault(name, []).append(index)
    weights = {name: credibility(name) / definers[name] for name in users}
    # The 1 stands for references that leave the tree, so that a lone weak link carries little.
    outflows = [1 + fsum(map(weights.__getitem__, names)) for names in uses]

    ranks = [1.0] * len(files)
    flow = dict.fromkeys(definers, 0.0)
    for _ in range(_ROUNDS):
        shares = [rank / outflow for rank, outflow in zip(ranks, outflows, strict=True)]
        for name, indexes in users.items():
            flow[name] = weights[name] / definers[name] * sum(map(shares.__getitem__, indexes))
        ranks = [1 - _DAMPING + _DAMPING * sum(map(flow.__getitem__, names)) for names in offers]
    return dict(zip(sources, ranks, strict=True)), flow
