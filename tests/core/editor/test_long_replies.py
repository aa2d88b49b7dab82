"""A long reply's work must not grow with its edits times its files' size, or it meets a limit."""

import json
import random

import pytest

from helpers import block, calls_of
from search_replace import (
    ApplyError,
    Editor,
    LimitError,
    MemoryFiles,
    MissingFilenameError,
    ParseError,
)
from search_replace.checks import structure
from search_replace.matching import budget
from search_replace.parser import read_edits
from search_replace.plan import planner, quotes, targets
from search_replace.text.endings import Endings

TEXT = "".join(f"def step_{n}(a):\n    b_{n} = a + 1\n    return b\n\n" for n in range(900))


def change(n, path="f.py"):
    return block(path, f"    b_{n} = a + 1\n", f"    b_{n} = a\n")


def changed(count):
    return TEXT.replace("a + 1", "a", count)


def planned(reply, files=None, form="auto"):
    plan = Editor(MemoryFiles(files or {"f.py": TEXT}), format=form).plan(reply)
    return plan.changes[0].after.decode()


def summary(n, path="f.py"):
    return f"```diff\n+++ {path}\n@@ -1 +1 @@\n-    b_{n} = a + 1\n+    b_{n} = a\n```\n"


def test_the_edits_are_read_once_for_all_the_summaries_between_them(monkeypatch):
    calls = calls_of(read_edits, "normalized_lines", monkeypatch)
    reply = "".join(summary(n) + change(n, "src/f.py") for n in range(50))
    assert planned(reply, {"src/f.py": TEXT}, "editblock") == changed(50)
    assert len(calls) == 50


@pytest.mark.parametrize("other", ["c/f.py", "lib/src/f.py", "z.py"])
def test_a_diff_for_another_file_is_no_summary(other):
    with pytest.raises(ParseError, match="a diff starts here"):
        planned(summary(0, other) + change(0, "src/f.py"), {"src/f.py": TEXT}, "editblock")


def test_a_short_quote_is_compared_with_only_the_top_of_its_file(monkeypatch):
    calls = calls_of(structure, "normalized_lines", monkeypatch)
    quote = "In `f.py` we have:\n\n```python\ndef step_0(a):\n    b_0 = a + 1\n```\n\n"
    assert planned(quote + change(0)) == changed(1)
    assert 0 < sum(len(text) for (text,) in calls) < len(TEXT) / 20


@pytest.mark.parametrize(("kept", "is_version"), [(49, False), (50, True), (100, True)])
def test_a_version_of_a_file_keeps_half_of_its_lines(kept, is_version):
    lines = [f"{chr(0x4E00 + n) * 9}\n" for n in range(100)]
    assert structure.is_version_of("".join(lines), "".join(lines[::-1][:kept])) is is_version


def diff(hunks):
    return "--- a/f.py\n+++ b/f.py\n" + "".join(f"@@ ... @@\n{hunk}" for hunk in hunks)


def nameless(search, replace):
    return f"And then we go on.\n\n{block('', search, replace)}\n"


@pytest.mark.parametrize(
    "reply",
    [
        diff(f" def step_{n}(a):\n@@\n-    b_{n} = a + 1\n+    b_{n} = a\n" for n in range(200)),
        change(0) + "".join(nameless(f"b_{n} = a + 1\n", f"b_{n} = a\n") for n in range(1, 200)),
    ],
    ids=["hunks of context alone", "blocks with no name"],
)
def test_quoted_lines_are_looked_up_in_an_index(reply, monkeypatch):
    searches = calls_of(quotes.Quotes, "_searched", monkeypatch)
    assert planned(reply) == changed(200)
    assert len(searches) == 16


def test_the_index_counts_quotes_as_a_search_does():
    draw = random.Random(0)
    lines = ["a\n", "  a\n", "\n", *(f"b  {n}\n" for n in range(6))]
    text = "".join(draw.choices(lines, k=200))
    indexed, counts = quotes.Quotes(text), set()
    for _ in range(500):
        search = "".join(draw.choices(lines, k=draw.randint(1, 4)))
        counts.add(count := indexed.count(search))
        assert count == quotes.Quotes(text).count(search)
    assert counts == {0, 1, 2}


@pytest.mark.parametrize("context", ["    c = 2\n", "  c  =  2\n"])
def test_context_alone_may_quote_what_an_earlier_hunk_added(context):
    reply = diff(["     b_0 = a + 1\n+    c = 2\n", f" {context}"])
    assert planned(reply) == TEXT.replace("a + 1\n", "a + 1\n    c = 2\n", 1)


def test_quotes_with_no_rare_line_are_limited(monkeypatch):
    monkeypatch.setattr(budget, "_MOST_CHARACTERS_READ", 0)
    common = [f"{' ' * n}return b\n" for n in range(100)]
    first = "-    b_0 = a + 1\n+    b_0 = a\n"
    assert planned(diff([first, *(f" {line}" for line in common[:64])])) == changed(1)
    with pytest.raises(ApplyError, match="Send at most 64"):
        planned(diff([first, *(f" {line}" for line in common)]))
    with pytest.raises(LimitError, match="Send at most 64"):
        planned(change(0) + "".join(nameless(line, "return\n") for line in common))


def test_many_edits_to_a_new_file_are_limited(monkeypatch):
    monkeypatch.setattr(budget, "_MOST_CHARACTERS_READ", 0)
    creates, files = block("f.py", "", TEXT), {"other.py": ""}
    assert planned(creates + "".join(map(change, range(600))), files) == changed(600)
    with pytest.raises(ApplyError, match="Send at most 64"):
        planned(creates + "".join(map(change, range(700))), files)


def test_too_many_edits_to_a_notebook_are_refused_before_any_is_tried(monkeypatch):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": TEXT}
    files = {"n.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4})}
    reply = "".join(change(n, "n.ipynb") for n in range(100))
    assert json.loads(planned(reply, files))["cells"][0]["source"] == changed(100)
    monkeypatch.setattr(budget, "_MOST_CHARACTERS_READ", 0)
    with pytest.raises(ApplyError, match="Send at most 64") as caught:
        planned(reply, files)
    assert len(caught.value.failures) == 100


def test_a_file_is_indexed_however_its_name_is_spelled(monkeypatch):
    whole_reads = calls_of(planner.Planner, "_apply_to_whole", monkeypatch)
    assert planned("".join(change(n, "./" * (n % 9) + "f.py") for n in range(300))) == changed(300)
    assert len(whole_reads) == 99


def test_code_blocks_with_no_name_are_limited_beside_whole_files():
    listing, sample = f"f.py\n```\n{changed(1)}```\n\n", "It prints:\n\n```text\n1\n```\n\n"
    assert planned(listing + sample * 100, form="whole") == changed(1)
    with pytest.raises(LimitError, match="more than 100 code blocks"):
        planned(listing + sample * 101, form="whole")


@pytest.mark.parametrize(
    ("name", "fold", "paths"),
    [
        ("b/f.py", str, ["b/f.py", "a/b/f.py"]),
        ("g.py", str, []),
        ("g.py", str.lower, ["a/G.py"]),
        (".py", str, []),
    ],
)
def test_a_name_stands_for_the_paths_that_end_in_its_parts(name, fold, paths):
    assert Endings(["a/b/f.py", "ab/f.py", "b/f.py", "a/G.py"], fold).paths_for(name) == paths


def test_a_block_with_no_name_is_sought_only_in_the_shown_files_that_may_have_it(monkeypatch):
    files = {f"m{n}.py": f"import os\n\nsize = {n}\n" for n in range(50)}
    editor = Editor(MemoryFiles(files), chat_files=files)
    asked = calls_of(targets.Targets, "places", monkeypatch)
    [change] = editor.plan(nameless("import os\nsize  = 7\n", "import os\nsize = 0\n")).changes
    assert (change.path, [path for _, path, _ in asked]) == ("m7.py", ["m7.py"])
    with pytest.raises(MissingFilenameError):
        editor.plan(nameless("import os\n", "import re\n"))


def test_the_limit_follows_a_file_that_its_edits_make_large(monkeypatch):
    monkeypatch.setattr(budget, "_MOST_CHARACTERS_READ", 3_000_000)
    lines, files = [f"value_{n} = '{'x' * 80}'\n" for n in range(900)], {"f.py": "# End\n"}
    edits = [block("f.py", "# End\n", f"{line}# End\n") for line in lines]
    assert planned("".join(edits[:500]), files) == "".join(lines[:500]) + "# End\n"
    with pytest.raises(ApplyError, match="Send at most"):
        planned("".join(edits), files)
