"""A reading tool honours or refuses each argument, and says what it leaves out."""

import re

import pytest

from helpers import write_tree
from search_replace.agent import Flow, Toolbox
from systems import symlink

OVEN = "class Oven:\n    def bake(self):\n        heat()\n\n    def cool(self):\n        Heat()\n"
PROJECT = {
    ".gitignore": "build/\n",
    "build/made.py": "def only_here(): ...\n",
    "app/[locale]/page.ts": "heat()\n",
    "oven.py": OVEN,
    "shop.py": "from oven import Oven\n\ndef sell():\n    Oven().bake()\n",
}


@pytest.fixture
def call(tmp_path):
    toolbox = Toolbox(write_tree(tmp_path, PROJECT), explore=True, repo_map="tool")
    return lambda tool, **arguments: toolbox.call(tool, arguments).message


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"glob": "*.py"}, ["oven.py:3:        heat()"]),
        ({"glob": "app/[locale]/*.ts"}, ["app/[locale]/page.ts:1:heat()"]),
        ({"path": "app/[locale]"}, ["app/[locale]/page.ts:1:heat()"]),
        ({"files_only": True}, ["app/[locale]/page.ts (1)", "oven.py (1)"]),
        ({"files_only": True, "ignore_case": True, "glob": "*.py"}, ["oven.py (2)"]),
        (
            {"path": "oven.py", "context": 1},
            ["oven.py-2-    def bake(self):", "oven.py:3:        heat()", "oven.py-4-"],
        ),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_the_arguments_of_a_search(call, arguments, expected):
    assert call("search_files", pattern="heat(", **arguments).splitlines() == expected


def test_context_shows_no_line_twice(call):
    found = call("search_files", pattern="def", path="oven.py", context=5)
    assert re.findall(r"py[:-](\d)", found) == list("123456")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_files", {"pattern": "heat", "exclude": "*.ts"}),
        ("search_files", {"pattern": "heat", "context": -1}),
        ("search_files", {"pattern": "heat", "ignore_case": "perhaps"}),
        ("list_files", {"depth": 1}),
        ("view_file", {"path": "oven.py", "tail": 2}),
        ("map_repo", {"request": "bake", "tokens": 9}),
    ],
    ids=str,
)
def test_an_argument_that_cannot_be_honoured_is_named(call, tool, arguments):
    assert f"`{[*arguments][-1]}`" in call(tool, **arguments)


def test_a_pattern_is_a_regular_expression_only_if_no_line_has_it(call, tmp_path):
    assert "shop.py:3:def sell():" in call("search_files", pattern="sell|cool")
    write_tree(tmp_path, {"a.txt": "sell|cool\n"})
    assert call("search_files", pattern="sell|cool") == "a.txt:1:sell|cool"


def test_an_ignored_folder_is_named_and_can_be_asked_for(call):
    assert "build/" in call("search_files", pattern="only_here")
    assert call("search_files", pattern="only_here", path="build").startswith("build/made.py:1:")
    assert call("list_files", path="build") == "build/made.py"


def test_a_link_is_listed_and_named_as_not_searched(call, tmp_path):
    symlink(tmp_path / "stove.py", "oven.py")
    assert "stove.py -> oven.py" in call("list_files")
    assert "Not searched (links): stove.py" in call("search_files", pattern="absent")
    assert "class Oven" in call("view_file", path="stove.py")


def test_a_cut_list_of_files_has_its_total(call, tmp_path):
    write_tree(tmp_path, {f"many/{n}.txt": "x\nx\n" for n in range(210)})
    assert "part of 210 files" in call("list_files", path="many")
    found = call("search_files", pattern="x", path="many", files_only=True)
    assert "420 lines match, in 210 files" in found


def test_a_long_line_can_be_read_to_its_end(call, tmp_path):
    line = "".join(f"é{n}," for n in range(6000))
    write_tree(tmp_path, {"a.txt": f"first\n{line}\n"})
    read, column = "", 1
    while column:
        page = call("view_file", path="a.txt", start_line=2, start_column=column)
        assert len(page.encode()) < 12_000
        read += page.splitlines()[2]
        column = "".join(re.findall(r"start_column=(\d+)", page))
    assert read == line


def test_an_outline_has_names_and_lines(call):
    rows = call("view_file", path="oven.py", outline=True).splitlines()[1:]
    assert rows == ["Oven 1-6", "Oven.bake 2-3", "Oven.cool 5-6"]
    assert (
        call("view_file", path="oven.py", outline=True, symbol="cool").splitlines()[1:] == rows[2:]
    )


def test_a_cut_outline_or_symbol_says_how_to_go_on(call, tmp_path):
    write_tree(tmp_path, {"a.py": "class A:\n" + "".join(f"    v{n} = 1\n" for n in range(999))})
    assert "part of 1000. For more, use start_line=" in call("view_file", path="a.py", outline=True)
    assert "`A` goes on to line 1000" in call("view_file", path="a.py", symbol="A")
    assert "Lines 801-1000" in call("view_file", path="a.py", symbol="A", start_line=801)


@pytest.mark.parametrize("path", ["./oven.py", "`oven.py`", "app/../oven.py", "{root}/oven.py"])
def test_reading_and_editing_take_the_same_spellings(call, tmp_path, path):
    path = path.format(root=tmp_path)
    assert "class Oven" in call("view_file", path=path)
    assert call("search_files", pattern="heat", path=path) == "oven.py:3:        heat()"
    call("apply_edits", edits=[{"path": path, "search": "heat", "replace": "warm"}])
    assert "warm" in (tmp_path / "oven.py").read_text()


class TestMap:
    def test_its_focus_comes_first(self, call):
        assert call("map_repo", request="bake", focus=["./shop.py"]).startswith(
            "shop.py\n def sell"
        )

    def test_a_focus_that_it_cannot_show_is_named(self, call):
        assert call("map_repo", request="bake", focus=["no.py"]).endswith("shown of: no.py.")

    def test_a_file_that_the_prompt_holds_is_left_out(self, tmp_path):
        flow = Flow(write_tree(tmp_path, PROJECT), repo_map="tool", files=["oven.py"])
        [tool] = [tool for tool in flow.tools if tool.name == "map_repo"]
        assert tool.function({"request": "Oven"}) == "shop.py\n def sell():\n"
