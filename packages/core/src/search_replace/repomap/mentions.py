"""Finds the files that a request points at: by path, by module name, or in a stack trace."""

import re
from collections.abc import Iterable
from functools import cached_property
from math import sqrt
from typing import NamedTuple

from ..symbols.languages import language_of
from .path_traits import ROLE_STEMS

_DOTTED = re.compile(r"(?a)(?<![\w-])[\w-]++(?:(?:[./]|\\++|::)[\w-]++)+")
_SEPARATOR = re.compile(r"[./\\:]+")
_IN_A_FRAME = re.compile(r'", line \d|:\d| in [\w<]+[(>]')
_INNERMOST_FIRST = re.compile(r"\s*at |.*\.go:\d")
_IMPORT = re.compile(r"\W*(?:In \[\d+\]: )?(?:from \S+ )?import ")

_Parts = tuple[str, ...]


class Mentions(NamedTuple):
    """How surely each file is meant, up to 1, by its index."""

    paths: dict[int, float]
    modules: dict[int, float]
    frames: dict[int, float]


class PathIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = paths

    def mentions(self, text: str) -> Mentions:
        paths, modules, frames = [], [], []
        for line in dict.fromkeys(text.splitlines()):
            # An example imports whatever it needs to run.
            is_import, is_innermost_first = _IMPORT.match(line), _INNERMOST_FIRST.match(line)
            for found in _DOTTED.finditer(line):
                parts = tuple(_SEPARATOR.split(found[0]))
                files = self._files(parts) if language_of(found[0]) else ()
                if files and _IN_A_FRAME.match(line, found.end()):
                    frames.append((files, is_innermost_first))
                elif files:
                    paths.append(files)
                elif not is_import and (files := self._modules(parts)):
                    modules.append(files)
        inside_out = [files for files, first in frames if first]
        inside_out += [files for files, first in reversed(frames) if not first]
        return Mentions(_shared(paths), _shared(modules), _fading(inside_out))

    def _files(self, parts: _Parts) -> tuple[int, ...]:
        """Those that share the longest ending with a path, which may be another machine's."""
        for length in range(min(len(parts), self._depth), 1, -1):
            files = self._by_ending.get(parts[-length:], {})
            # A like name in an unlike folder is some other project's file.
            if length == 2 < len(parts):
                files = {index: is_whole for index, is_whole in files.items() if is_whole}
            if files:
                return tuple(files)
        return ()

    def _modules(self, parts: _Parts) -> tuple[int, ...]:
        """`shop.cart.Cart.total` is in shop/cart.py, or in shop/cart/__init__.py."""
        for length in range(min(len(parts), self._depth), 1, -1):
            if files := self._by_module.get(parts[:length]):
                return tuple(files)
        return ()

    @cached_property
    def _parts(self) -> list[_Parts]:
        return [tuple(_SEPARATOR.split(path)) for path in self._paths]

    @cached_property
    def _depth(self) -> int:
        return max(map(len, self._parts))

    @cached_property
    def _by_ending(self) -> dict[_Parts, dict[int, bool]]:
        """For each ending of a path, its files, and whether it is all of the file's path."""
        endings: dict[_Parts, dict[int, bool]] = {}
        for index, parts in enumerate(self._parts):
            for start in range(len(parts) - 1):
                endings.setdefault(parts[start:], {})[index] = start == 0
        return endings

    @cached_property
    def _by_module(self) -> dict[_Parts, list[int]]:
        modules: dict[_Parts, list[int]] = {}
        for index, parts in enumerate(self._parts):
            module = parts[:-2] if parts[-2] in ROLE_STEMS else parts[:-1]
            for start in range(len(module) - 1):
                modules.setdefault(module[start:], []).append(index)
        return modules


def _shared(mentions: list[tuple[int, ...]]) -> dict[int, float]:
    """One name among many, as in a list of settings, says less than one that stands alone."""
    distinct = sorted(set(mentions), key=len, reverse=True)
    return {index: 1 / len(files) / sqrt(len(distinct)) for files in distinct for index in files}


def _fading(frames: list[tuple[int, ...]]) -> dict[int, float]:
    """The nearer to where the error was raised, the likelier."""
    depths = reversed(list(enumerate(dict.fromkeys(frames), 1)))
    return {index: 1 / len(files) / sqrt(depth) for depth, files in depths for index in files}
