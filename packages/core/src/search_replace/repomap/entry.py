"""A file's summary, with what it takes to tell that the summary is still true."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

from ..files.tree import read
from .outline import Grammar
from .path_traits import Place
from .source import Source, summarise
from .words import Bag


class Entry(NamedTuple):
    grammar: int
    stamp: str
    """The file's size and times, or "" if they were too recent to vouch for its bytes."""
    digest: str
    source: Source


def read_entry(
    root: Path, path: str, stamp: str, grammar: Grammar, old: Entry | None = None
) -> Entry | None:
    """None if the file cannot be read. It is parsed only if `old` describes other bytes."""
    try:
        data = read(root / path)
    except OSError:
        return None
    digest = hashlib.sha256(data).hexdigest()[:32]
    if old and (old.grammar, old.digest) == (grammar.fingerprint, digest):
        return old._replace(stamp=stamp)
    return Entry(grammar.fingerprint, stamp, digest, summarise(path, data, grammar))


def entry_from_json(grammar: int, stamp: str, digest: str, source: list[Any]) -> Entry:
    skipped, outline, names, defined, terms, defined_terms, (folder, subject, bag, *kinds) = source
    rest = Bag(*terms), Bag(*defined_terms), Place(folder, subject, Bag(*bag), *kinds)
    return Entry(grammar, stamp, digest, Source(skipped, outline, names, defined, *rest))
