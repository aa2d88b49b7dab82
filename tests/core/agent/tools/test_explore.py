"""`view_file`, `search_files`, `list_files` and the text editor's `view`, on each kind of store."""

import json

import pytest

from helpers import write_tree
from search_replace import MemoryFiles
from search_replace.agent import Toolbox
from search_replace.agent.tools import searching
from systems import symlink

CART = """\
class Cart:
    @property
    def total(self):
        return 1


class Order:
    def total(self):
        return 2
"""
PROJECT = {
    ".gitignore": "build/\n*.log\n!keep.log\n",
    ".env": "TOKEN=needle\n",
    "build/out.py": "needle\n",
    "debug.log": "needle\n",
    "keep.log": "needle\n",
    "logo.png": b"\x89PNG\0needle\n",
    "node_modules/x/index.js": "needle\n",
    "src/.gitignore": "/made.py\n",
    "src/made.py": "needle\n",
    "src/cart.py": CART,
    "src/web/app.ts": "// first\r\n// needle\r\n",
    "srcs.txt": "needle, café\n".encode("utf-16"),
}


@pytest.fixture(params=["on disk", "in memory"])
def project(request, tmp_path):
    """From files to a function that calls a tool on them."""

    def caller(files=PROJECT, **options):
        root = write_tree(tmp_path, files) if request.param == "on disk" else MemoryFiles(files)
        toolbox = Toolbox(root, explore=True, **options)
        return lambda tool, **arguments: toolbox.call(tool, arguments).message

    return caller


def numbered(count):
    return "".join(f"line {number}\n" for number in range(1, count + 1))


class TestList:
    def test_ignored_and_secret_files_are_left_out(self, project):
        assert project()("list_files").splitlines() == [
            *(".gitignore", "keep.log", "logo.png", "src/.gitignore"),
            *("src/cart.py", "src/web/app.ts", "srcs.txt"),
            "Ignored, unless given as `path`: build/, debug.log, node_modules/, src/made.py.",
        ]

    @pytest.mark.parametrize(
        ("arguments", "expected"),
        [
            ({"path": "src/web"}, "src/web/app.ts"),
            ({"path": "./src/web/"}, "src/web/app.ts"),
            ({"path": "src", "glob": "*.t*"}, "src/web/app.ts"),
            ({"path": "src", "glob": "web/*"}, "src/web/app.ts"),
            ({"glob": "**/*.{py,ts}"}, "src/cart.py\nsrc/web/app.ts"),
            ({"glob": "{src,lib}/**/*.{py,ts}"}, "src/cart.py\nsrc/web/app.ts"),
            ({"glob": "*.rs"}, "No files."),
        ],
        ids=str,
    )
    def test_by_folder_and_glob(self, project, arguments, expected):
        assert project()("list_files", **arguments).partition("\nIgnored")[0] == expected

    def test_a_large_tree_is_summed_up(self, project):
        call = project({f"{folder}/{n}.py": "" for folder in "ab" for n in range(201)})
        assert call("list_files").startswith("a/ (201 files)\nb/ (201 files)\n")
        *paths, advice = call("list_files", path="a").splitlines()
        assert len(paths) == 200
        assert "`glob`" in advice

    def test_a_glob_with_many_stars_ends(self, project):
        assert project({"a" * 200: ""})("list_files", glob="*a" * 30 + "*b") == "No files."


class TestSearch:
    def test_binary_ignored_and_secret_files_are_passed_over(self, project):
        assert project()("search_files", pattern="needle").splitlines() == [
            "keep.log:1:needle",
            "src/web/app.ts:2:// needle",
            "srcs.txt:1:needle, café",
            "Not searched (binary, but with a match): logo.png.",
        ]

    @pytest.mark.parametrize(
        ("arguments", "expected"),
        [
            ({"pattern": "café"}, "srcs.txt:1:needle, café"),
            ({"pattern": "return .", "regex": False, "path": "src/cart.py"}, "No matches."),
            ({"pattern": r"return [^1]$", "regex": True}, "src/cart.py:9:        return 2"),
            ({"pattern": "(?i)FIRST$", "regex": "true"}, "src/web/app.ts:1:// first"),
            ({"pattern": "first\n// needle"}, "src/web/app.ts:1:// first"),
            ({"pattern": "needle", "path": "src"}, "src/web/app.ts:2:// needle"),
            ({"pattern": "needle", "path": "keep.log"}, "keep.log:1:needle"),
        ],
        ids=ascii,
    )
    def test_patterns_and_paths(self, project, arguments, expected):
        assert project()("search_files", **arguments) == expected

    @pytest.mark.parametrize("path", ["scr", "build", "debug.log"])
    def test_a_path_that_was_not_searched_is_not_said_to_have_no_matches(self, project, path):
        assert project()("search_files", pattern="needle", path=path) != "No matches."

    def test_output_is_bounded_and_says_how_to_get_more(self, project):
        call = project({f"{n}.txt": numbered(150) for n in range(9)})
        lines = call("search_files", pattern="line").splitlines()
        assert len(lines) == 101
        assert lines[-1].startswith("1350 lines match, in 9 files. Not shown: 0.txt (130), ")
        assert "0.txt:100:" in call("search_files", pattern="line", path="0.txt")

    def test_a_long_line_is_cut_around_the_match(self, project):
        call = project({"a.js": "x" * 9999 + "needle" + "y" * 9999})
        found = call("search_files", pattern="needle")
        assert "xneedley" in found
        assert len(found) < 300

    def test_a_pattern_that_would_hang_is_stopped(self, project, monkeypatch):
        monkeypatch.setattr(searching, "_SECONDS", 0.05)
        call = project({"a.txt": "a" * 80 + "!\n"})
        assert "was stopped" in call("search_files", pattern=r"^(a|a|aa)+\1$", regex=True)

    @pytest.mark.parametrize(
        "pattern", ["(", "(a{999}){999}", "(" * 499 + ")" * 499, "(?V0)(?V1)a", "(?au)a"], ids=len
    )
    def test_a_bad_pattern_is_explained(self, project, pattern):
        assert project()("search_files", pattern=pattern, regex=True).startswith("Cannot search")

    @pytest.mark.parametrize("pattern", ["a(?R)", "(a(?1))", "(?x)(a{ 9}){ 9}"])
    def test_syntax_whose_memory_has_no_bound_is_refused(self, project, pattern):
        assert "not supported" in project()("search_files", pattern=pattern, regex=True)

    def test_other_groups_are_innocent(self, project):
        pattern = r"(?i)(?:CLASS) (?P<x>Order)(?=:)"
        assert "class Order:" in project()("search_files", pattern=pattern, regex=True)

    def test_counts_that_are_not_nested_are_innocent(self, project):
        line = " ".join(["a" * 64] * 3)
        pattern = " ".join(["[0-9a-f]{64}"] * 3)
        assert line in project({"sums": line})("search_files", pattern=pattern, regex=True)


class TestView:
    def test_a_range(self, project):
        shown = project({"a.txt": numbered(9)})("view_file", path="a.txt", start_line=2, end_line=3)
        assert "\nline 2\nline 3\n```" in shown
        assert shown.endswith("Lines 2-3 of 9. For more, use start_line=4.")

    @pytest.mark.parametrize("number", ["9", 9.0])
    def test_a_line_number_in_another_type(self, project, number):
        call = project({"a.txt": numbered(9)})
        assert call("view_file", path="a.txt", start_line=number).endswith("Lines 9-9 of 9.")

    @pytest.mark.parametrize(
        ("text", "ending"),
        [
            (numbered(401), "Lines 1-400 of 401. For more, use start_line=401."),
            (("x" * 999 + "\n") * 99, "Lines 1-11 of 99. For more, use start_line=12."),
            ("x" * 99_999, "For its rest, use start_line=1, start_column=11001."),
            ("", "has 0 lines."),
        ],
        ids=["many lines", "wide lines", "one huge line", "empty"],
    )
    def test_a_page_is_bounded(self, project, text, ending):
        shown = project({"a.txt": text})("view_file", path="a.txt")
        assert shown.endswith(ending)
        assert len(shown) < 11_500

    @pytest.mark.parametrize(
        ("symbol", "expected"),
        [
            ("Cart.total", "Lines 2-4 of 9."),
            ("Order::total()", "Lines 8-9 of 9."),
            ("Order", "Lines 7-9 of 9."),
            ("total", "2 of that name: `Cart.total` at line 2, `Order.total` at line 8"),
            ("absent", "no `absent`. The nearest of its 4 are `Cart` (line 1)"),
        ],
    )
    def test_a_symbol(self, project, symbol, expected):
        assert expected in project()("view_file", path="src/cart.py", symbol=symbol)

    def test_a_symbol_without_a_grammar(self, project):
        assert "Use `search`" in project()("view_file", path="keep.log", symbol="needle")

    @pytest.mark.parametrize("path", [".env", "src/../.env", "logo.png", "src", "no.py", "../x"])
    def test_what_cannot_be_shown(self, project, path):
        assert project()("view_file", path=path).startswith(f"Cannot show {path}")


class TestTextEditorsView:
    @pytest.fixture
    def view(self, project):
        call = project(edit_tool="str_replace")
        return lambda **arguments: call("str_replace_based_edit_tool", command="view", **arguments)

    def test_lines_are_numbered(self, view):
        assert view(path="src/cart.py", view_range=[9, -1]).startswith("     9\t        return 2\n")
        assert view(path="src/cart.py", view_range=[1, 2]).endswith("use view_range=[3, -1].")

    def test_a_folder_is_listed(self, view):
        assert view(path="src/web") == "src/web/app.ts"
        assert "keep.log" in view(path=".")

    def test_refusals(self, view):
        assert "denied" in view(path=".env")
        assert "two line numbers" in view(path="keep.log", view_range=[1])
        assert "must not be less" in view(path="src/cart.py", view_range=[5, 2])


def test_allow_and_deny_bind_every_tool(project):
    call = project(allow=["src/"], deny=["*.ts"])
    assert call("list_files").startswith("src/.gitignore\nsrc/cart.py\nIgnored")
    assert call("search_files", pattern="needle").startswith("No matches in the files that were")
    assert "denied" in call("view_file", path="keep.log")


@pytest.mark.parametrize("allowed", ["*.py", "src/"])
def test_a_folder_that_holds_allowed_files_can_be_named(project, allowed):
    assert "src/cart.py" in project(allow=[allowed])("list_files", path="src")


@pytest.mark.parametrize("value", [None, 7, [], {"a": 1}, "", "\0", "\ud800", "[", "\\", "!", "/"])
def test_no_argument_raises(project, value):
    call = project()
    for tool, sound, names in [
        ("view_file", {"path": "src/cart.py"}, ["path", "start_line", "end_line", "symbol"]),
        ("search_files", {"pattern": "a", "regex": True}, ["pattern", "path", "regex"]),
        ("list_files", {}, ["path", "glob"]),
    ]:
        for name in names:
            assert call(tool, **sound | {name: value}).encode()


def test_no_link_leads_out_or_to_a_secret(tmp_path):
    write_tree(tmp_path, {"out/a.txt": "needle\n", "root/.env": "needle\n"})
    symlink(tmp_path / "root/out", tmp_path / "out")
    symlink(tmp_path / "root/notes.txt", ".env")
    toolbox = Toolbox(tmp_path / "root", explore=True)
    for path in (".", "out", "out/a.txt", "notes.txt"):
        for tool in ("view_file", "search_files"):
            assert "needle" not in toolbox.call(tool, {"path": path, "pattern": "need"}).message


@pytest.mark.parametrize("tool", ["view_file", "str_replace_based_edit_tool"])
def test_a_reading_calls_arguments_may_be_json_text(tool):
    toolbox = Toolbox(MemoryFiles(PROJECT), explore=True, edit_tool="str_replace")
    arguments = json.dumps(
        {"path": "keep.log"} | ({} if tool == "view_file" else {"command": "view"})
    )
    assert "needle" in toolbox.call(tool, arguments).message
