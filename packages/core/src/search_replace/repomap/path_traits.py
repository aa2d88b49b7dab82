"""What a file's path says about it."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..checks.languages import language_of
from .words import Bag, bag_of, count_names, split_name

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e", "testdata"})
_TEST_AFFIX = re.compile(r"^test_|[._-](?:tests?|specs?|test-d)$|(?<=[a-z])(?:Tests?|Spec)$")
# These are named after their role, and known by their folder.
_ROLE_STEMS = frozenset({"__init__", "index", "mod", "main", "lib", "init", "tests"})


class Place(NamedTuple):
    folder: str
    subject: str
    """`parser`, for `parser.c`, `test_parser.py`, `ParserTest.java` and `parser/index.js`."""
    terms: Bag
    is_test: bool
    family: str
    """Shared by languages whose files refer to each other, such as C and C++."""


@lru_cache(maxsize=1 << 17)
def place_of(path: str) -> Place:
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    subject = _TEST_AFFIX.sub("", stem)
    is_test = subject != stem or not _TEST_FOLDERS.isdisjoint([*folders, stem])
    if subject in _ROLE_STEMS and folders:
        subject = folders[-1]
    language = language_of(name)
    return Place(
        "/".join(folders),
        "_".join(split_name(subject)).lower(),
        bag_of(count_names(" ".join([*folders, stem]))),
        is_test,
        min(language.queries.split()) if language else "",
    )
