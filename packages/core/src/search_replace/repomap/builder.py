"""The front door: checks the arguments, then scans, ranks and lays out."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..files.paths import SECRET_FILES, PathRules
from ..files.tree import Tree, read
from ..symbols.languages import BINDING, LANGUAGES, install_advice, language_of
from .cache import FORMAT
from .layout import lay_out
from .overview import overview
from .ranking import Ranker
from .scan import Scanner

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class MapResult:
    """What `RepoMap.build` returns. `str(result)` is its text."""

    text: str
    """The map, for the model. Empty if there is nothing to show, or no space for it."""
    files: tuple[str, ...]
    """The files in the map, best first, as paths from the root with forward slashes."""
    notes: tuple[str, ...] = ()
    """What was left out and why, for the caller."""

    def __str__(self) -> str:
        return self.text


class RepoMap:
    """Maps the source files under `root`. Keep one and reuse it, from any number of threads.

    `allow` and `deny` are gitignore-style patterns, as for `Editor`. The cache goes under
    `cache_dir`, by default the user's cache folder.
    """

    def __init__(
        self,
        root: _Path,
        *,
        allow: Iterable[str] | None = None,
        deny: Iterable[str] = SECRET_FILES,
        cache_dir: _Path | None = None,
    ) -> None:
        allowed = None if allow is None else _strings(allow, "allow")
        self._open(root, PathRules(allowed, _strings(deny, "deny")), cache_dir)

    def _open(self, root: _Path, rules: PathRules, cache_dir: _Path | None) -> None:
        _require_binding()
        folder = _folder(root)
        self._tree = Tree(folder, rules, language_of)
        key = hashlib.sha256(ascii((FORMAT, LANGUAGES, str(folder), rules)).encode()).hexdigest()
        self._scanner = Scanner(self._tree, _cache_home(cache_dir), key[:24])
        self._ranker = Ranker({}, self._read)
        self._lock = threading.RLock()

    def build(
        self,
        request: str = "",
        focus: Iterable[_Path] | _Path = (),
        *,
        include: Iterable[_Path] | _Path = (),
        max_tokens: int = 1024,
        max_tokens_unfocused: int | None = None,
        count_tokens: Callable[[str], float] | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> MapResult:
        """Map the tree as it is now.

        `focus` names the files that the model already sees. They steer the map and are not in it.
        `include` names files that steer it in the same way, and come first in it.
        With no focus, `max_tokens_unfocused` is the budget, if it is given and is the larger.
        `count_tokens` defaults to characters / 4. `progress(done, total)` is called after each
        file that had to be read.
        """
        if not isinstance(request, str):
            raise UsageError(f"request must be a string, not {type(request).__name__}.")
        included = self._paths(include, "include")
        in_focus = {*self._paths(focus, "focus"), *included}
        budget = _budget(max_tokens, "max_tokens")
        if max_tokens_unfocused is not None:
            wider = _budget(max_tokens_unfocused, "max_tokens_unfocused")
            budget = budget if in_focus else max(budget, wider)
        for name, function in [("count_tokens", count_tokens), ("progress", progress)]:
            if function is not None and not callable(function):
                raise UsageError(f"{name} must be a function, not {function!r}.")
        count = count_tokens or (lambda text: len(text) / 4)

        _folder(self._tree.root)
        with self._lock:
            sources, notes = self._scanner.scan(progress)
            if sources != self._ranker.sources:
                self._ranker = Ranker(sources, self._read)
            ranker = self._ranker
        ranking = ranker.rank(request, in_focus) or overview(sources, in_focus)
        first = [path for path in included if path in sources and sources[path].outline]
        ranking = ranking._replace(paths=first + ranking.paths)
        text, files = lay_out(ranking, sources, lambda text: count(text) <= budget)
        if ranking.paths and not files:
            notes += (f"No signature fits in {budget} tokens.",)
        return MapResult(text, files, notes)

    def _paths(self, given: Iterable[_Path] | _Path, name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._tree.relative, _strings(given, name)))))

    def _read(self, path: str) -> bytes:
        try:
            return read(self._tree.root / path)
        except OSError:
            return b""  # gone since the scan


def map_under(root: str, rules: PathRules) -> RepoMap:
    """A map that follows an editor's own path rules."""
    repo_map = RepoMap.__new__(RepoMap)
    repo_map._open(root, rules, None)
    return repo_map


def _require_binding() -> None:
    try:
        import tree_sitter
    except ImportError:
        pass
    else:
        if hasattr(tree_sitter, "QueryCursor"):
            return
    wheels = [language.wheel for language in LANGUAGES if language.extra == "map"]
    advice = install_advice("map", [BINDING, *wheels])
    raise UsageError(f"The repository map needs tree-sitter and its grammars. {advice}")


def _folder(root: _Path) -> Path:
    if not isinstance(root, str | os.PathLike) or not os.path.isdir(root):
        raise UsageError(f"The root of a map must be a directory, and {str(root)!r} is not.")
    return Path(os.path.realpath(root))


def _cache_home(cache_dir: _Path | None) -> Path:
    if cache_dir is None:
        from platformdirs import user_cache_path

        return user_cache_path("search-replace", appauthor=False) / "map"
    if not isinstance(cache_dir, str | os.PathLike) or "\0" in str(cache_dir):
        raise UsageError(f"cache_dir must be a path, not {cache_dir!r}.")
    return Path(cache_dir).absolute()


def _strings(paths: Iterable[_Path] | _Path, name: str) -> list[str]:
    if isinstance(paths, str) or not isinstance(paths, Iterable):
        paths = [paths]
    strings = []
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise UsageError(f"{name} takes paths, not {path!r}.")
        strings.append(os.fsdecode(path))
    return strings


def _budget(tokens: int, name: str) -> int:
    if isinstance(tokens, bool) or not isinstance(tokens, int) or tokens < 0:
        raise UsageError(f"{name} must be a whole number, 0 or more, not {tokens!r}.")
    return tokens
