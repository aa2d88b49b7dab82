"""A name that the map or an outline prints works in `view_file` and in edits."""

import json
import tomllib

import pytest
import yaml

from core.repomap.test_map_languages import SAMPLES
from core.tool_calls import changed, refusal
from search_replace import MemoryFiles
from search_replace.agent import Toolbox
from search_replace.repomap.outline import Grammar
from search_replace.symbols import grammar, symbols_of
from search_replace.symbols.languages import LANGUAGES, language_of

# In each sample, `one` is all that stands between the two marks.
CODE = {
    "a.py": (
        "class A:\n«    # Doc.\n    @slow\n    def one(self):\n        return '''\ndef no(): 1'''\n"
        "»\n    two = 2\n"
    ),
    "a.js": "«/** Doc. */\nexport const one = () => {\n  go()\n};\n»\nfunction two() {}\n",
    "a.ts": "class A {\n«  // Doc.\n  @Input()\n  one(): void {}\n»\n  two(): void {}\n}\n",
    "a.tsx": "«export function one() {\n  return <b>{'}'}</b>\n}\n»const two = 2\n",
    "a.go": "package a\n\n«// Doc.\nfunc (a *A) one() {\n}\n»\n// Next.\nfunc two() {}\n",
    "a.rs": "//! File.\n«/// Doc.\n#[inline]\nfn one() {}\n»\nimpl<T> A<T> {\n    fn two() {}\n}\n",
    "A.java": "class A {\n«  /** Doc. */\n  @Test\n  void one() {}\n»\n  int two = 2;\n}\n",
    "a.c": "#define TWO 2\n«/* Doc. */\nstruct one {\n  int a;\n};\n»int three(void);\n",
    "a.cpp": "«// Doc.\ntemplate <class T>\nT A<T>::one() {\n}\n»\nint two() {}\n",
    "a.h": '«extern "C"\nint one();\n»extern "C" {\nint two();\nint three();\n}\n',
    "a.sh": "#!/bin/sh\n«# Doc.\none() {\n  go\n}\n»\ntwo() { go; }\n",
    "A.cs": "class A {\n«  /// Doc.\n  [Fact]\n  void one() {}\n»\n  int Two { get; }\n}\n",
    "a.kt": "class A {\n«    /** Doc. */\n    @Test\n    fun one() = 1\n»\n    fun two() = 2\n}\n",
    "a.lua": "local M = {}\n«--- Doc.\nfunction M.one()\n  go()\nend\n»\nfunction M:two() end\n",
    "a.php": (
        "<?php\nclass A {\n«  /** Doc. */\n  #[Pure]\n  function one() {}\n»\n  const TWO = 2;\n}\n"
    ),
    "a.rb": "class A\n«  # Doc.\n  def self.one\n    1\n  end\n»\n  def two; end\nend\n",
    "b.rb": "class A\n«  One = <<~END # Why.\n    text\n  END\n»  def two; end\nend\n",
    "a.scala": (
        "object A {\n«  /** Doc. */\n  def one =\n    go()\n»\n  /** Next. */\n  def two = 2\n}\n"
    ),
    "a.swift": (
        "struct A {\n«    /// Doc.\n    @inlinable\n    func one() {}\n»\n    func two() {}\n}\n"
    ),
}
DATA = {
    "a.md": (
        "# A\n\n«## one\n\n```sh\n# no heading\n```\n\n### Inner\n\nText.\n»\n## Two\n\nMore.\n"
    ),
    "a.yml": (
        "a:\n«  # Doc.\n  one:\n  - x: 1\n  - |\n    # text\n»  two: 2\nb: [\n  1\n]\nc: {d: 1}\n"
    ),
    "a.json": '{\n  "a": {\n    "two": "}",\n«    "one": [\n      1\n    ]\n»  },\n  "b": 2\n}\n',
    "a.toml": (
        '[a]\ntwo = """\n[no]\n"""\n\n«# Doc.\n[one]\nx = [\n  1,\n]\n[one.y]\nz = 1\n»\n[b]\n'
    ),
}
MARKED = CODE | DATA
READERS = {"a.json": json.loads, "a.toml": tomllib.loads, "a.yml": yaml.safe_load}


def unmarked(path):
    return MARKED[path].replace("«", "").replace("»", "")


def texts(path, text):
    return {s.name: text[s.start : s.end].rstrip(",\n") for s in symbols_of(path, text)}


def test_every_language_has_a_sample():
    assert set(map(language_of, CODE)) == set(LANGUAGES)


@pytest.mark.parametrize("path", MARKED)
def test_a_symbol_has_its_comment_and_decorators_and_nothing_of_the_next(path):
    edit = {
        "path": path,
        "symbol": "One" if path == "b.rb" else "one",
        "insert_before": "\n",
        "insert_after": "\n",
    }
    expected = MARKED[path].replace("«", "\n").replace("»", "\n")
    assert changed({path: unmarked(path)}, edit) == {path: expected}


@pytest.mark.parametrize("path", MARKED)
def test_replacing_a_symbol_by_itself_changes_nothing_and_deleting_it_spares_the_rest(path):
    files = {path: (text := unmarked(path))}
    symbols, before = symbols_of(path, text), texts(path, text)
    assert len(symbols) > 1
    for symbol in symbols:
        edit = {"path": path, "symbol": symbol.name}
        assert changed(files, edit | {"replace": text[symbol.start : symbol.end]}) == {}
        rest = changed(files, edit | {"delete": True})[path]
        others = {s.name for s in symbols if s.end <= symbol.start or symbol.end <= s.start}
        assert {name: before[name] for name in others}.items() <= texts(path, rest).items()
        assert symbol.name not in texts(path, rest)
        READERS.get(path, str)(rest)


@pytest.mark.parametrize("path", [path for path in SAMPLES if path != "__init__.py"])
def test_each_name_in_the_map_can_be_viewed_alone_and_after_its_holders(path):
    source = SAMPLES[path].partition("---\n")[0]
    toolbox, names = Toolbox(MemoryFiles({path: source}), view_file=True), []
    for name, _, _, parent in Grammar(language_of(path)).outline(source):
        names.append(f"{names[parent]}.{name}" if parent >= 0 else name)
        for symbol in (name, names[-1]):
            assert not toolbox.call("view_file", {"path": path, "symbol": symbol}).is_error, symbol
    assert names


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("a.rb", "self.one"),
        ("a.rb", "A#two"),
        ("a.lua", "M:two"),
        ("a.rs", "A<T>::two"),
        ("a.rs", "impl<T> A<T>"),
        ("a.md", "## Two"),
    ],
)
def test_a_name_may_be_spelt_as_the_file_spells_it(path, name):
    assert changed({path: unmarked(path)}, {"path": path, "symbol": name, "delete": True})


def test_a_tests_name_may_hold_brackets_and_quotes():
    text = "describe('add()', () => {\n  it('takes \"\"', () => {})\n})\n"
    edit = {"path": "a.js", "symbol": "'add()'.'takes \"\"'", "delete": True}
    assert changed({"a.js": text}, edit) == {"a.js": "describe('add()', () => {\n})\n"}


def test_an_exact_name_wins_over_a_like_one():
    edit = {"path": "a.md", "symbol": "`go`", "delete": True}
    assert changed({"a.md": "# go\n# `go`\n"}, edit) == {"a.md": "# go\n"}


def test_a_missing_grammar_names_its_extra(monkeypatch):
    def missing(language):
        raise ImportError

    monkeypatch.setattr(grammar, "query_for", missing)
    files = {path: unmarked(path) for path in ("a.rb", "a.py")}
    assert "[map-all]" in refusal(files, {"path": "a.rb", "symbol": "one", "delete": True})[1]
    assert changed(files, {"path": "a.py", "symbol": "one", "delete": True})
