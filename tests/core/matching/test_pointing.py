"""Edits that point: each field, its refusals, and what the model is told."""

import pytest

from core.tool_calls import changed, refusal
from search_replace import MemoryFiles
from search_replace.agent import Toolbox

TEST = "def test():\n    fire()\n"
COOL = '    @slow\n    def cool(self):\n        log("""\n  done""")\n'
HEAT = "    def heat(self):\n        door.shut()\n        gas.on()\n        wait(1)\n"
KILN = f"class Kiln:\n{HEAT}\n{COOL}\n\n{TEST}"
FILES = {"kiln.py": KILN}


def item(**fields):
    return {"path": "kiln.py", **fields}


@pytest.mark.parametrize(
    ("fields", "old", "new"),
    [
        ({"symbol": "Kiln.heat", "delete": True}, HEAT + "\n", ""),
        ({"symbol": "cool", "delete": True}, "\n" + COOL, ""),
        ({"symbol": "test", "delete": True}, "\n\n" + TEST, ""),
        ({"symbol": "Kiln::cool()", "replace": "    cool = None"}, COOL, "    cool = None\n"),
        ({"symbol": "cool", "insert_before": "    # Slow."}, COOL, "    # Slow.\n" + COOL),
        ({"symbol": "heat", "insert_after": "\n    x = 1"}, HEAT, HEAT + "\n    x = 1\n"),
        ({"insert_before": "import os", "insert_after": "go()"}, KILN, f"import os\n{KILN}go()\n"),
        ({"search": "gas", "delete": True}, "        gas.on()\n", ""),
        (
            {"search": "gas", "through": "wait", "replace": ""},
            "        gas.on()\n        wait(1)\n",
            "",
        ),
        ({"search": "gas", "indent": 2}, "gas", "        gas"),
        (
            {"symbol": "test", "search": "()", "replace": "(1)", "replace_all": True},
            TEST,
            TEST.replace("()", "(1)"),
        ),
        (
            {"symbol": "cool", "indent": -1},
            COOL,
            '@slow\ndef cool(self):\n    log("""\n  done""")\n',
        ),
        (
            {"symbol": "test", "indent": 1, "insert_before": "if A:", "insert_after": "del A"},
            TEST,
            "if A:\n    def test():\n        fire()\ndel A\n",
        ),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_each_action(fields, old, new, newline):
    before, after = (text.replace("\n", newline) for text in (KILN, KILN.replace(old, new)))
    assert changed({"kiln.py": before}, item(**fields)) == {"kiln.py": after}


@pytest.mark.parametrize(
    ("fields", "rule", "words"),
    [
        ({"symbol": "Kiln.head", "delete": True}, "symbol_missing", "are `Kiln.heat` (line 2)"),
        ({"symbol": "test", "search": "gas", "replace": "oil"}, "no_match_in_symbol", "`test`"),
        ({"search": "absent", "delete": True}, "no_match", ""),
        ({"search": "def ", "delete": True}, "several_matches", ""),
        ({"search": "wait", "through": "gas", "delete": True}, "through_missing", ""),
        (
            {"symbol": "heat", "search": "gas", "through": "fire", "delete": True},
            "through_missing",
            "",
        ),
        ({"search": "gas", "through": "def ", "delete": True}, "through_ambiguous", "lines 8, 13"),
        ({"symbol": "test", "indent": -1}, "cannot_shift", ""),
        ({"symbol": "test", "indent": 99}, "cannot_shift", ""),
        ({"symbol": "test", "indent": "deep"}, "whole_number_expected", ""),
        ({"indent": 1}, "part_expected", ""),
        ({"through": "gas", "delete": True}, "through_without_search", ""),
        ({"symbol": "test"}, "action_expected", ""),
        ({"symbol": "test", "replace": ""}, "action_expected", "`delete`"),
        ({"symbol": "test", "delete": True, "move_to": "b.py"}, "several_actions", ""),
        ({"symbol": "test", "content": "x = 1\n"}, "several_actions", ""),
        ({"search": "gas", "indent": 1, "replace_all": True}, "not_with_replace_all", ""),
        ({"search": "gas", "replace": "oil", "whole_word": True}, "only_with_replace_all", ""),
        ({"symbol": "test", "move_to": "../b.py"}, "outside_root", ""),
        ({"path": "absent.py", "symbol": "test", "delete": True}, "no_such_file", ""),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else value,
)
def test_each_refusal(fields, rule, words):
    found, feedback = refusal(FILES, item(**fields))
    assert found == rule
    assert words in feedback


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        ("a.py", "a = 1; b = 2\n", "symbol_shares_line"),
        ("a.json", '{"a": 1, "b": 2}\n', "symbol_shares_line"),
        ("a.js", "const a = 1, b = 2\n", "symbol_shares_line"),
        ("a.yml", "x:\n  a: 1\ny:\n  a: 2\n", "symbol_ambiguous"),
        ("a.txt", "a\n", "symbols_unknown"),
    ],
)
def test_a_part_that_is_not_plain_never_means_more(path, text, rule):
    assert refusal({path: text}, {"path": path, "symbol": "a", "delete": True})[0] == rule


def test_edits_that_point_and_edits_that_quote_build_on_each_other():
    edits = (
        item(search="def test", replace="def check"),
        item(symbol="check", move_to="b.py"),
        {"path": "b.py", "symbol": "check", "search": "fire", "replace": "glaze"},
    )
    assert changed(FILES, *edits)["b.py"] == "def check():\n    glaze()\n"


class TestMoving:
    def test_code_keeps_its_bytes_but_for_its_margin_and_the_line_endings(self):
        after = changed(FILES | {"b.py": "x = 1\r\n"}, item(symbol="cool", move_to="b.py"))
        assert after == {
            "kiln.py": KILN.replace("\n" + COOL, ""),
            "b.py": 'x = 1\r\n\r\n@slow\r\ndef cool(self):\r\n    log("""\r\n  done""")\r\n',
        }

    def test_to_the_end_of_its_own_file(self):
        after = changed(FILES, item(symbol="Kiln", move_to="kiln.py"))
        assert after == {"kiln.py": f"{TEST}\n\nclass Kiln:\n{HEAT}\n{COOL}"}

    def test_a_range(self):
        after = changed(FILES, item(search="gas", through="wait", move_to="new/b.py"))
        assert after["new/b.py"] == "gas.on()\nwait(1)\n"

    def test_a_denied_target_leaves_the_source_whole(self):
        assert refusal(FILES, item(symbol="test", move_to="b.py"), deny=["b.py"])[0] == "denied"


class TestGlob:
    FILES = dict.fromkeys(("a.py", "src/b.py", "src/c.txt", "made/d.py"), "load()\n")

    def rename(self, path, **fields):
        return {"path": path, "search": "load", "replace": "read", "replace_all": True, **fields}

    @pytest.mark.parametrize(
        ("glob", "options", "expected"),
        [
            ("**/*.py", {}, {"a.py", "src/b.py"}),
            ("src/*.{py,txt}", {}, {"src/b.py", "src/c.txt"}),
            ("**/*.py", {"deny": ["src/"]}, {"a.py"}),
            ("**/*.py", {"allow": ["src/"]}, {"src/b.py"}),
        ],
    )
    def test_it_obeys_gitignore_allow_and_deny(self, glob, options, expected):
        after = changed(self.FILES | {".gitignore": "made/\n"}, self.rename(glob), **options)
        assert after == dict.fromkeys(expected, "read()\n")

    @pytest.mark.parametrize("fields", [{"path": "*.rs"}, {"path": "*.py", "search": "absent"}])
    def test_changing_nothing_is_no_success(self, fields):
        assert refusal(self.FILES, self.rename(**fields))[0] == "no_match_in_glob"

    @pytest.mark.parametrize("fields", [{"delete": True}, {"search": "load", "replace": "read"}])
    def test_it_needs_replace_all(self, fields):
        refusal(self.FILES, {"path": "*.py", **fields})

    def test_longer_words_in_another_file_need_a_decision(self):
        files = {"a.py": "load()\n", "b.py": "reload()\n"}
        assert "inside longer words at line 1 of b.py" in refusal(files, self.rename("*.py"))[1]
        assert set(changed(files, self.rename("*.py", whole_word=True))) == {"a.py"}
        assert set(changed(files, self.rename("*.py", whole_word=False))) == {"a.py", "b.py"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"symbol": "test", "delete": True}, ["kiln.py", "deleted `test` (lines 13-14)"]),
        ({"search": "gas", "through": "wait", "indent": 1}, ["shifted lines 4-5"]),
        ({"insert_before": "import os"}, ["added lines at the top"]),
        (
            {"symbol": "test", "move_to": "b.py"},
            ["`test` (lines 13-14) to the end of b.py, at lines 1-2", "Imports were not mended"],
        ),
        (
            {"path": "*.py", "search": "self", "replace": "me", "replace_all": True},
            ["kiln.py", "2 occurrences, at lines 2, 8", "other.py", "1 occurrence, at line 3"],
        ),
    ],
    ids=["delete", "indent", "insert", "move", "glob"],
)
def test_the_result_says_what_changed(fields, words):
    toolbox = Toolbox(MemoryFiles(FILES | {"other.py": "\n\nself\n"}))
    report = toolbox.call("apply_edits", {"edits": [item(**fields)]})
    assert not report.is_error
    assert [each for each in words if each not in report.message] == []
