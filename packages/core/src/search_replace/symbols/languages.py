"""The languages that tree-sitter can parse here. The syntax check and the map share them."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import tree_sitter

BINDING = '"tree-sitter>=0.25.2,!=0.26.0"'


class Language(NamedTuple):
    name: str
    extra: str
    module: str
    suffixes: str
    queries: str
    """Names of files in `patterns/`. A language may build on another's."""
    loader: str = "language"
    depth: int = 16
    """How far down a syntax tree to look. Most of it lies deeper, and defines nothing to show."""

    @property
    def wheel(self) -> str:
        return "tree-sitter-" + self.module.replace("_", "-")


LANGUAGES = (
    Language("Python", "map", "python", "py pyi", "python", depth=6),
    Language("JavaScript", "map", "javascript", "js jsx mjs cjs", "javascript"),
    Language(
        "TypeScript",
        "map",
        "typescript",
        "ts mts cts",
        "javascript typescript",
        "language_typescript",
    ),
    Language("TSX", "map", "typescript", "tsx", "javascript typescript", "language_tsx"),
    Language("Go", "map", "go", "go", "go"),
    Language("Rust", "map", "rust", "rs", "rust"),
    Language("Java", "map", "java", "java", "java"),
    Language("C", "map", "c", "c", "c"),
    # A .h file may be either, and the C++ grammar reads both.
    Language("C++", "map", "cpp", "cc cpp cxx h hh hpp hxx", "cpp c"),
    Language("Bash", "map-all", "bash", "sh bash", "bash"),
    Language("C#", "map-all", "c_sharp", "cs", "c_sharp"),
    Language("Kotlin", "map-all", "kotlin", "kt kts", "kotlin"),
    Language("Lua", "map-all", "lua", "lua", "lua"),
    Language("PHP", "map-all", "php", "php", "php", "language_php"),
    Language("Ruby", "map-all", "ruby", "rb rake", "ruby"),
    Language("Scala", "map-all", "scala", "scala sc", "scala"),
    Language("Swift", "map-all", "swift", "swift", "swift"),
)
YAML = Language("YAML", "map", "yaml", "yaml yml", "")
"""It is only checked. It defines nothing for the map to show."""
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> Language | None:
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if dot else None


@cache
def load_grammar(language: Language) -> "tree_sitter.Language":
    """Raises ImportError if the wheel is missing, and ValueError if the binding rejects it."""
    import tree_sitter

    module = import_module(f"tree_sitter_{language.module}")
    return tree_sitter.Language(getattr(module, language.loader)())


def install_advice(extra: str, packages: Iterable[str]) -> str:
    return (
        f"Install the extra search-replace-core[{extra}], or run: "
        f"pip install {' '.join(dict.fromkeys(packages))}"
    )
