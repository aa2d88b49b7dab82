"""Keeps the summaries of a tree's files up to date, parsing only what changed."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..files.tree import TICK_NS, Listing, Tree, changed_at
from ..symbols.languages import Language, install_advice, language_of
from .cache import Cache
from .entry import Entry, entry_from_json, read_entry
from .outline import Grammar
from .source import Source
from .workers import parsed_ahead

Progress = Callable[[int, int], object]
_Scan = tuple[dict[str, Source], tuple[str, ...]]

_HUGE_BYTES = 1 << 20


class _Stale(NamedTuple):
    path: str
    stamp: str
    size: int
    grammar: Grammar


class Scanner:
    """Not for two threads at once."""

    def __init__(self, tree: Tree, cache_dir: Path, project: str) -> None:
        self._tree = tree
        self._cache = Cache(cache_dir, f"files {project}", entry_from_json)
        self._folder_cache = Cache(cache_dir, f"folders {project}", Listing)
        self._entries: dict[str, Entry] | None = None
        self._grammars: dict[Language, Grammar | None] = {}
        self._cache_trouble = ""
        self._last: tuple[dict[str, str], _Scan] | None = None

    def scan(self, progress: Progress | None) -> _Scan:
        """The files that can be mapped, in order of path, and notes on the rest."""
        settled_before = time.time_ns() - TICK_NS
        listing = self._walk()
        stamps = {path: _stamp(status, settled_before) for path, status in listing.items()}
        if self._last and self._last[0] == stamps:
            return self._last[1]
        return self._scan(listing, stamps, progress)

    def _walk(self) -> dict[str, os.stat_result]:
        if self._entries is None:
            self._tree.listings = self._folder_cache.load()
        known = self._tree.listings
        statuses = self._tree.statuses()
        if (now := self._tree.listings) != known:
            with suppress(OSError):  # It costs only a walk, and `_save` reports the same trouble.
                self._folder_cache.save(now, (f for f in known | now if known.get(f) != now.get(f)))
        return statuses

    def _scan(
        self, listing: dict[str, os.stat_result], stamps: dict[str, str], progress: Progress | None
    ) -> _Scan:
        if self._entries is None:
            self._entries = self._cache.load()
        entries = self._entries
        skipped: dict[str, list[str]] = defaultdict(list)
        unparsed: dict[Language, list[str]] = defaultdict(list)
        current, stale = [], []
        for path, status in listing.items():
            language = language_of(path)
            assert language is not None
            grammar = self._grammar(language)
            if grammar is None:
                unparsed[language].append(path)
            elif status.st_size > _HUGE_BYTES:
                skipped["huge"].append(path)
            else:
                current.append(path)
                stamp, entry = stamps[path], entries.get(path)
                if not (stamp and entry and entry[:2] == (grammar.fingerprint, stamp)):
                    stale.append(_Stale(path, stamp, status.st_size, grammar))
        self._update(entries, stale, [path for path in entries if path not in listing], progress)

        sources = {}
        for path in current:
            source = entries[path].source if path in entries else Source(skipped="unreadable")
            if source.skipped:
                skipped[source.skipped].append(path)
            else:
                sources[path] = source
        notes = [_no_grammar_note(language, paths) for language, paths in unparsed.items()]
        notes += [f"Skipped as {why}: {_some(paths)}." for why, paths in sorted(skipped.items())]
        scan = sources, (*notes, self._cache_trouble) if self._cache_trouble else tuple(notes)
        is_lasting = all(stamps.values()) and "unreadable" not in skipped
        self._last = (stamps, scan) if is_lasting else None
        return scan

    def _grammar(self, language: Language) -> Grammar | None:
        if language not in self._grammars:
            try:
                self._grammars[language] = Grammar(language)
            except (ImportError, ValueError):
                self._grammars[language] = None
        return self._grammars[language]

    def _update(
        self,
        entries: dict[str, Entry],
        stale: list[_Stale],
        gone: list[str],
        progress: Progress | None,
    ) -> None:
        changed = list(gone)
        for path in gone:
            del entries[path]
        root = self._tree.root
        # A known file may only have been touched, which needs no parsing.
        unknown = [file for file in stale if file.path not in entries]
        stamps = {file.path: file.stamp for file in unknown}
        try:
            with parsed_ahead(root, stamps, sum(file.size for file in unknown)) as ahead:
                for done, (path, stamp, _, grammar) in enumerate(stale, 1):
                    old = entries.pop(path, None)
                    new = ahead.get(path) or read_entry(root, path, stamp, grammar, old)
                    if new:
                        entries[path] = new
                    if new != old:
                        changed.append(path)
                    if progress:
                        progress(done, len(stale))
        finally:  # an interrupted scan keeps what it has parsed
            if changed:
                self._save(entries, changed)

    def _save(self, entries: dict[str, Entry], changed: list[str]) -> None:
        try:
            self._cache.save(entries, changed)
            self._cache_trouble = ""
        except OSError as error:
            self._cache_trouble = f"The cache could not be written: {error}"


def _stamp(status: os.stat_result, settled_before: int) -> str:
    if changed_at(status) > settled_before:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _no_grammar_note(language: Language, paths: list[str]) -> str:
    advice = install_advice(language.extra, [language.wheel])
    return f"Skipped for want of the {language.name} grammar: {_some(paths)}. {advice}"


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return ", ".join(paths[:3]) + more
