"""The text that an edit types for a symbol must be able to stand there."""

import pytest

from search_replace import ApplyError, Editor, MemoryFiles
from search_replace.parser import edits_from_tool
from systems import WINDOWS

GLOB_RULE = "bad_target" if WINDOWS else "glob_without_replace_all"  # No name there has a star.
FILES = {
    "a.py": "class C:\n    @property\n    def a(self):\n        return 1\n\n    def b(self):\n        return 2\n",
    "b.py": "class C:\n    pass\n",
    "a.md": "# One\n\n## Two\n\nText.\n",
    "a.toml": '[tool]\nstyle = "a"\n',
    "a.json": '{\n  "a": 1,\n  "b": 2\n}\n',
    "b.json": '{\n  "c": 1\n}\n',
    "a.css": ".btn {}\n.btn-red {}\n",
}
FUNCTION = "def z():\n    return 3\n"


def applied(path, **fields):
    return Editor(MemoryFiles(FILES)).apply(edits_from_tool({"edits": [{"path": path, **fields}]}))


@pytest.mark.parametrize(
    ("path", "fields", "rule"),
    [
        ("a.py", {"symbol": "C.b", "replace": FUNCTION}, "other_margin"),
        ("a.py", {"symbol": "C.b", "insert_before": FUNCTION}, "other_margin"),
        ("a.py", {"symbol": "C.a", "insert_after": FUNCTION}, "other_margin"),
        ("a.md", {"symbol": "Two", "replace": "Other text.\n"}, "loses_name"),
        ("a.toml", {"symbol": "tool.style", "replace": '"b"'}, "part_breaks_syntax"),
        ("a.json", {"symbol": "b", "move_to": "b.json"}, "part_breaks_syntax"),
        ("a.py", {"symbol": "C", "move_to": "b.py"}, "moves_onto_definition"),
        ("a.py", {"insert_after": FILES["b.py"]}, "appends_second_definition"),
        ("*.py", {"search": "pass", "replace": "..."}, GLOB_RULE),
    ],
)
def test_refused(path, fields, rule):
    with pytest.raises(ApplyError) as raised:
        applied(path, **fields)
    assert [failure.rule for failure in raised.value.failures] == [rule]


@pytest.mark.parametrize(
    ("path", "fields", "line"),
    [
        ("a.py", {"symbol": "C.b", "insert_after": FUNCTION}, "+def z():"),
        ("a.py", {"symbol": "C", "insert_after": "    z = 3\n"}, "+    z = 3"),
        ("a.py", {"symbol": "C", "move_to": "c.py"}, "+class C:"),
        ("a.py", {"search": "\n    def b", "insert_before": "    z = 3\n"}, "+    z = 3\n \n"),
        ("a.md", {"symbol": "Two", "replace": "## Three\n"}, "+## Three"),
        ("a.md", {"symbol": "Two", "replace": "Other.\n", "rewrite": True}, "-## Two"),
        ("a.toml", {"symbol": "tool.style", "replace": 'kind = "b"'}, '+kind = "b"'),
        (
            "a.css",
            {"search": "btn", "replace": "key", "replace_all": True, "whole_word": True},
            "+.key {}\n .btn-red",
        ),
    ],
)
def test_innocent(path, fields, line):
    assert line in applied(path, **fields).diff


def test_the_result_names_what_a_replacement_drops():
    [note] = applied(
        "a.py", symbol="C", replace="class C:\n    def a(self):\n        return 5\n"
    ).notes
    assert note.endswith("no longer has `@property`, `b`.")
