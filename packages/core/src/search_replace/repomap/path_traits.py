"""What a file's path says about it."""

import re
from typing import NamedTuple

from ..symbols.languages import language_of
from .words import WORD, Bag, bag_of, split_name

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e", "testdata"})
_TEST_AFFIX = re.compile(
    r"^test_|[._-](?:tests?|specs?|test-d)$|^conftest$|(?<=[a-z])(?:Tests?|Spec)$"
)
# What surrounds a project's code: a word for each kind, and the folders that hold it.
_SUPPORT = {
    "doc": ("doc", "docs", "documentation"),
    "example": ("example", "examples", "samples", "demos", "tutorials", "galleries"),
    "benchmark": ("bench", "benches", "benchmark", "benchmarks"),
    "vendor": ("vendor", "vendored", "_vendor", "third_party", "extern"),
}
_SUPPORT_BY_FOLDER = {folder: kind for kind, folders in _SUPPORT.items() for folder in folders}
# These are named after their role, and known by their folder.
ROLE_STEMS = frozenset({"__init__", "index", "mod", "main", "lib", "init", "tests"})


class Place(NamedTuple):
    folder: str = ""
    subject: str = ""
    """`parser`, for `parser.c`, `test_parser.py`, `ParserTest.java` and `parser/index.js`."""
    terms: Bag = Bag()
    support: str = ""
    """`test`, `doc`, `example`, `benchmark` or `vendor`, and "" for the project's own code."""
    family: str = ""
    """Shared by languages whose files refer to each other, such as C and C++."""

    @property
    def is_test(self) -> bool:
        return self.support == "test"


def place_of(path: str) -> Place:
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    subject = _TEST_AFFIX.sub("", stem)
    is_test = subject != stem or not _TEST_FOLDERS.isdisjoint([*folders, stem])
    if subject in ROLE_STEMS and folders:
        subject = folders[-1]
    language = language_of(name)
    return Place(
        "/".join(folders),
        "_".join(split_name(subject)).lower(),
        bag_of(dict.fromkeys(WORD.findall(" ".join([*folders, stem])), 1)),
        "test" if is_test else _support(folders),
        min(language.queries.split()) if language else "",
    )


def _support(folders: list[str]) -> str:
    # Further down, such a word is part of a package's name, as in src/main/java/com/example.
    return next(filter(None, map(_SUPPORT_BY_FOLDER.get, folders[:2])), "")
