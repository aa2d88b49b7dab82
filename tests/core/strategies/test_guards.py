"""Each guard has an input that it alone stops, and a look-alike that must still apply."""

import pytest

from helpers import block, edited
from search_replace import ApplyError, Editor, MemoryFiles
from search_replace.strategies import applied, fragment, skipped

# For each guard: a file, a SEARCH and a REPLACE.
STOPPED = {
    fragment._is_code_quoted_in_text: ("p = 9  # then stop(p)\n", "stop(p)\n", "halt(p)\n"),
    fragment._is_end_of_longer_statement: ("from compat import os\n", "import os\n", "import sys\n"),
    fragment._changes_half_of_a_type: ("unsigned int n;\n", "int n;\n", "float n;\n"),
    fragment._is_end_of_longer_pattern: ("docs/build/\n", "build/\n", "dist/\n"),
    fragment._moves_line_start: ("return f(a)\n", "f(a)\n", "log()\nf(a)\n"),
    fragment._strands_line_end: ("f(a) + 1\n", "f(a)\n", "f(a)\ng()\n"),
    fragment._assigns_in_mid_line: ("x = await get(u)\n", "get(u)\n", "r = get(u, t)\n"),
    fragment._comments_out_line_end: ("x = f(a) + 1\n", "f(a)\n", "g(a)  # why\n"),
    fragment._doubles_line_start: ("await get(u)\n", "get(u)\n", "await get(v)\n"),
    fragment._doubles_line_end: ("let a = 1;\n", "let a = 1\n", "let a = 2;\n"),
    fragment._changes_an_end_that_goes_on: ("t = 30 * 60\n", "t = 30\n", "t = 45\n"),
    skipped._has_second_reading: ("aa\n# b\n# b\ndd\n", "aa\n# b\ndd\n", "aa\n# B\ndd\n"),
    skipped._inserts_at_an_edge: ("aa\nbb\ncc\n", "aa\ncc\n", "aa\nxx\ncc\n"),
    skipped._changes_across_a_gap: ("aa\n# b\ncc\n", "aa\ncc\n", "AA\nCC\n"),
    skipped._rewrites_a_skipped_line: ("aa\nbb\ncc\ndd\n", "aa\ncc\ndd\n", "aa\ncc\nbb\n"),
    skipped._changes_beside_skipped_code: ("aa\nbb\ncc\n", "aa\ncc\n", "aa\nCC\n"),
    skipped._grows_above_a_gap: ("aa\n# b\ncc\n", "aa\ncc\n", "AA\nxx\ncc\n"),
    skipped._leaves_its_scope: ("[a]\nx=1\n[b]\ny=1\nz=1\n", "[a]\ny=1\nz=1\n", "[a]\ny=1\nz=2\n"),
    applied._is_nested_otherwise: ("aa\nbb\ncc\n", "aa\nbb\nzz\n", "aa\nbb\n  cc\n"),
    applied._is_spaced_otherwise: ("aa\nb = 1 # why\n", "aa\nc = 1 # why\n", "aa\nb = 1  # why\n"),
    applied._has_removed_line_beside_it: ("aa\nnew\nold\n", "aa\nzz\nold\n", "aa\nnew\n"),
    applied._has_sibling: ("flex\ngap: 8\n}\n{\nflex\ngap: 1rem\n", "flex\ngap: 4\n", "flex\ngap: 8\n"),
}  # fmt: skip

# A file, a SEARCH, a REPLACE, and the file to expect.
LET_THROUGH = {
    "an edit that is in, whose kept line stands twice": ("flex\ngap: 8\n}\n{\nflex\ntop: 1\n", "flex\ngap: 4\n", "flex\ngap: 8\n", "flex\ngap: 8\n}\n{\nflex\ntop: 1\n"),
    "words in a comment": ("p = 9  # the old port\n", "the old port\n", "the new port\n", "p = 9  # the new port\n"),
    "a declaration without its first word": ("const x = 1;\n", "x = 1;\n", "x = 2;\n", "const x = 2;\n"),
    "a name after half of its type": ("unsigned int n;\n", "int n;\n", "int m;\n", "unsigned int m;\n"),
    "a folder in a path among other words": ("cd docs/build/ && ls\n", "build/\n", "dist/\n", "cd docs/dist/ && ls\n"),
    "a line added below a line's end": ("return f(a)\n", "f(a)\n", "f(a)\ng()\n", "return f(a)\ng()\n"),
    "a call in mid-line": ("x = f(a) + 1\n", "f(a)\n", "g(a)\n", "x = g(a) + 1\n"),
    "a comment at the line's end": ("x = f(a)\n", "f(a)\n", "g(a)  # why\n", "x = g(a)  # why\n"),
    "a value before a comment": ("t = 30  # seconds\n", "t = 30\n", "t = 45\n", "t = 45  # seconds\n"),
    "an insertion clear of the gap": ("aa\nbb\ncc\ndd\n", "aa\ncc\ndd\n", "aa\ncc\nxx\ndd\n", "aa\nbb\ncc\nxx\ndd\n"),
    "a change beside a skipped comment": ("aa\n# b\ncc\n", "aa\ncc\n", "AA\ncc\n", "AA\n# b\ncc\n"),
}  # fmt: skip


def succeeds(text, search, replace):
    try:
        Editor(MemoryFiles({"f": text})).plan(block("f", search, replace))
    except ApplyError:
        return False
    return True


@pytest.mark.parametrize(
    ("strategy", "guard"),
    [(strategy, guard) for strategy in (fragment, skipped, applied) for guard in strategy.GUARDS],
    ids=lambda each: each.__name__.rpartition(".")[2],
)
def test_without_its_guard_the_edit_would_go_through(strategy, guard, monkeypatch):
    assert not succeeds(*STOPPED[guard])
    monkeypatch.setattr(strategy, "GUARDS", [each for each in strategy.GUARDS if each != guard])
    assert succeeds(*STOPPED[guard])


@pytest.mark.parametrize(
    ("text", "search", "replace", "expected"), LET_THROUGH.values(), ids=LET_THROUGH
)
def test_a_look_alike_applies(text, search, replace, expected):
    assert edited(text, search, replace, path="f") == expected
