"""`check_syntax` objects to an error that an edit adds, and to nothing else."""

import json
import sys

import pytest

from search_replace import check_syntax

# Each has a closing bracket, which the tests take out.
SOUND = {
    "a.py": "d = {1: 2}\n",
    "a.js": "function f() {\n  return 1;\n}\n",
    "a.ts": "function f(a: number): number {\n  return a;\n}\n",
    "a.tsx": "function F() {\n  return <b>hi</b>;\n}\n",
    "a.go": "package a\n\nfunc f() int {\n\treturn 1\n}\n",
    "a.rs": "fn f() -> i32 {\n    1\n}\n",
    "A.java": "class A {\n  int x = 1;\n}\n",
    "a.c": "int f(void) {\n  return 1;\n}\n",
    "a.rb": "d = { a: 1 }\n",
    "a.yml": "d: { a: 1 }\n",
}


@pytest.mark.parametrize("path", SOUND)
def test_only_an_added_error_counts(path):
    sound, broken = SOUND[path], SOUND[path].replace("}", "")
    assert "would not parse" in check_syntax(path, sound, broken)
    assert "would not parse" in check_syntax(path, None, broken)
    assert check_syntax(path, None, sound) is None
    assert check_syntax(path, broken, sound) is None
    assert check_syntax(path, broken, "\n" + broken) is None


def test_the_line_named_is_that_of_the_new_error():
    old = "let a = = 1;\nlet b = 2;\nlet c = 3;\n"
    assert "line 3" in check_syntax("a.js", old, old.replace("= 3", "= = 3"))


@pytest.mark.parametrize("text", ["{{- if .on }}\na: 1\n{{- end }}\n", "- a\n" * 40_000], ids=len)
def test_yaml_that_its_grammar_cannot_judge_passes(text):
    assert check_syntax("a.yml", None, text) is None


def test_a_file_with_no_grammar_passes(monkeypatch):
    assert check_syntax("notes.txt", "", "{(") is None
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    assert check_syntax("a.js", "", "{(") is None


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


PROSE = {"cell_type": "markdown", "metadata": {}, "source": "# Hi"}
CODE = PROSE | {"cell_type": "code", "outputs": [], "execution_count": None, "source": ["!ls"]}
BROKEN = {
    "no JSON": "{",
    "a list": "[]",
    "no cells": '{"metadata": {}, "nbformat": 4}',
    "a cell that is text": notebook("x"),
    "an unknown kind": notebook(PROSE | {"cell_type": "prose"}),
    "code without outputs": notebook(PROSE | {"cell_type": "code"}),
    "prose with outputs": notebook(CODE | {"cell_type": "markdown"}),
    "a source of numbers": notebook(CODE | {"source": [1]}),
}


@pytest.mark.parametrize("broken", BROKEN.values(), ids=BROKEN)
def test_a_notebook_must_keep_its_structure(broken):
    assert "would not parse" in check_syntax("a.ipynb", notebook(PROSE), broken)
    assert check_syntax("a.ipynb", broken, notebook(PROSE, CODE)) is None
