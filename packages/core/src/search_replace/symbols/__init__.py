"""Find a file's definitions, headings and keys by name, for edits and for the reading tools."""

import re
from collections.abc import Callable, Sequence

from . import grammar, json_keys, markdown, python, toml_keys, yaml_keys
from .languages import language_of
from .symbol import Symbol, SymbolError

__all__ = ["Symbol", "SymbolError", "candidates", "find_symbol", "symbols_of"]

_MOST_SUGGESTED = 8
_WITHOUT_GRAMMAR = {
    **dict.fromkeys(("py", "pyi", "ipynb"), python.symbols),
    **dict.fromkeys(("md", "mdx", "markdown"), markdown.symbols),
    **dict.fromkeys(("yml", "yaml"), yaml_keys.symbols),
    **dict.fromkeys(("json", "jsonc"), json_keys.symbols),
    "toml": toml_keys.symbols,
}

LineOf = Callable[[int], int]


def symbols_of(path: str, text: str) -> list[Symbol]:
    """In the order of the text. Raises `SymbolError` for a kind of file that has no finder."""
    if finder := _WITHOUT_GRAMMAR.get(path.rpartition(".")[2].lower()):
        return finder(text)
    if language := language_of(path):
        return grammar.symbols(language, text)
    raise SymbolError("symbols_unknown")


def find_symbol(path: str, text: str, name: str, line_of: LineOf) -> Symbol:
    """The one symbol that `name` means. `line_of` numbers an offset, for the refusal."""
    found = candidates(path, text, name, line_of)
    if len(found) > 1:
        raise SymbolError("symbol_ambiguous", name[:100], _listed(found, line_of))
    return found[0]


def candidates(path: str, text: str, name: str, line_of: LineOf) -> list[Symbol]:
    """Those whose full name it is, or failing that, whose name ends in it. Never none."""
    symbols = symbols_of(path, text)
    for spelt in (str.strip, _plain):
        wanted = spelt(name)
        for is_meant in (_is_named, _ends_in):
            if found := [symbol for symbol in symbols if is_meant(symbol, wanted, spelt)]:
                return found
    nearest = _nearest(symbols, _plain(name))
    hint = f"The nearest of its {len(symbols)} are {_listed(nearest, line_of)}." if nearest else ""
    raise SymbolError("symbol_missing", name[:100], hint)


def _plain(name: str) -> str:
    """Without what a signature adds: `def total`, `Cart<T>::total()`, `'cart'.'adds up'`."""
    name = re.sub(r"^(?:#+|def|class|fn|func|function) |\b(?:self|prototype)\.", "", name.strip())
    name = re.sub(r"""["'`]|\(\)|(?<=\w)<(?:[^<>]|<[^<>]*+>)*+>""", "", name)
    return re.sub(r"(?<=\w)(?:::?|#|->)(?=[\w~])", ".", name.strip("[] "))


def _is_named(symbol: Symbol, name: str, spelt: Callable[[str], str]) -> bool:
    return spelt(symbol.name) == name


def _ends_in(symbol: Symbol, name: str, spelt: Callable[[str], str]) -> bool:
    return any(spelt(".".join(symbol.path[at:])) == name for at in range(1, len(symbol.path)))


def _nearest(symbols: Sequence[Symbol], name: str) -> list[Symbol]:
    from rapidfuzz import fuzz

    wanted = name[:100].lower()

    def likeness(symbol: Symbol) -> float:
        own = fuzz.ratio(wanted.rpartition(".")[2], symbol.path[-1].lower())
        return own + fuzz.ratio(wanted, symbol.name.lower()) / 2

    return sorted(symbols, key=likeness, reverse=True)[:_MOST_SUGGESTED]


def _listed(symbols: Sequence[Symbol], line_of: LineOf) -> str:
    named = [f"`{s.name[:100]}` (line {line_of(s.start)})" for s in symbols[:_MOST_SUGGESTED]]
    more = len(symbols) - len(named)
    return ", ".join(named) + (f" and {more} more" if more else "")
