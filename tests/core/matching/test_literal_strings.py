"""A tool's string is literal, and the work on a reply has one cap."""

import pytest

from core.tool_calls import changed, refusal
from helpers import block
from search_replace import Limits


def swap(search, replace, **fields):
    return {"path": "a.py", "search": search, "replace": replace, **fields}


def test_a_string_that_also_stands_in_a_longer_line_is_ambiguous():
    files = {"a.py": "go()\nif a:\n    go()\n"}
    assert refusal(files, swap("go()\n", "run()\n"))[0] == "several_matches"
    assert changed(files, swap(" go()", " run()")) == {"a.py": "go()\nif a:\n    run()\n"}


@pytest.mark.parametrize(
    ("text", "search", "whole_word", "expected"),
    [
        ("load(reload, load_all)", "load", True, "X(reload, load_all)"),
        ("load(reload, load_all)", "load", False, "X(reX, X_all)"),
        ("load(a.load, -load)", "load", None, "X(a.X, -X)"),
        ("reload(load_all)", "load", None, "reX(X_all)"),
        ("# 加载 重新加载文件", "加载", None, "# X 重新X文件"),
        ("# load 重新load文件", "load", True, "# X 重新X文件"),
    ],
    ids=ascii,
)
def test_whole_word(text, search, whole_word, expected):
    edit = swap(search, "X", replace_all=True, whole_word=whole_word)
    assert changed({"a.py": text + "\n"}, edit) == {"a.py": expected + "\n"}


@pytest.mark.parametrize("fields", [{}, {"whole_word": None}], ids=["absent", "null"])
def test_a_mix_of_words_and_longer_words_is_refused_with_both_lists(fields):
    edit = swap("load", "read", replace_all=True, **fields)
    rule, feedback = refusal({"a.py": "load()\nreload()\nload()\n"}, edit)
    assert rule == "inside_longer_words"
    assert "whole word at lines 1, 3, and inside longer words at line 2" in feedback


def test_whole_word_with_only_longer_words_is_no_success():
    refusal({"a.py": "reload()\n"}, swap("load", "read", replace_all=True, whole_word=True))


def test_as_many_equal_blocks_as_matches_take_one_each():
    files, one = {"a.py": "go()\nx = 1\n" * 3}, block("a.py", "go()\n", "run()\n")
    assert changed(files, one * 3) == {"a.py": "run()\nx = 1\n" * 3}
    assert refusal(files, one * 2)[0] == "several_matches"


class TestCapOnWork:
    FILES = dict.fromkeys(("a.py", "b.py"), "".join(f"v{n} = {n}\n" for n in range(100)))
    LIMITS = Limits(work=5000)

    def edits(self, count, path="a.py"):
        return [swap(f"v{n} = {n}\n", f"v{n} = None\n", path=path) for n in range(count)]

    def test_edits_times_bytes_under_it_land(self):
        assert changed(self.FILES, *self.edits(5), limits=self.LIMITS)["a.py"].count("None") == 5

    def test_over_it_the_reply_is_refused_before_any_edit_is_tried(self):
        edits = swap("absent", "x"), *self.edits(6)
        rule, feedback = refusal(self.FILES, *edits, limits=self.LIMITS)
        assert rule == "too_much_work"
        assert "the limit is 5000" in feedback

    def test_the_files_of_a_reply_add_up(self):
        edits = self.edits(3) + self.edits(3, "b.py")
        assert refusal(self.FILES, *edits, limits=self.LIMITS)[0] == "too_much_work"
