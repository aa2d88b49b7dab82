import pytest

from search_replace.repomap.outline import Grammar
from search_replace.symbols.languages import language_of

SAMPLES = {
    "a.py": (
        "from .base import Base\n@register\nclass Cart:\n    @a\n    @b\n    def total(self):\n"
        "        def local(): ...\n        return 'é'\n\n\nLIMIT = [\n    1,\n]",
        [("Cart", 2, 8), ("Cart.total", 4, 8), ("LIMIT", 11, 13)],
    ),
    "a.ts": (
        "@Component()\nexport class Cart {\n  @Input()\n  total() {\n  }\n  empty() {}\n}\n",
        [("Cart", 1, 7), ("Cart.total", 3, 5), ("Cart.empty", 6, 6)],
    ),
    "a.rs": (
        "#[derive(Debug)]\nstruct Cart;\nimpl Cart {\n    #[inline]\n    fn total() {}\n}\n",
        [("Cart", 1, 2), ("Cart", 3, 6), ("Cart.total", 4, 5)],
    ),
    "a.cpp": (
        "#define LIMIT 1\ntemplate <class T>\nT total(T a) {\n  return a;\n}\n",
        [("LIMIT", 1, 1), ("total", 2, 5)],
    ),
    "A.java": (
        "class Cart {\n  @Override\n  int total() {\n  }\n}\n",
        [("Cart", 1, 5), ("Cart.total", 2, 4)],
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_spans_have_dotted_names_and_include_decorators(path):
    text, expected = SAMPLES[path]
    assert Grammar(language_of(path)).spans(text) == expected


def test_a_long_run_of_comments_keeps_the_line_numbers():
    text = "def f():\n    pass\n" + "    # a comment\n" * 20_000 + "def g(): pass\n"
    assert Grammar(language_of("a.py")).spans(text) == [("f", 1, 2), ("g", 20_003, 20_003)]
