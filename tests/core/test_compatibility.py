"""What a user of search-replace-py relies on."""

import pickle
import subprocess
import sys

import pytest

import search_replace as kit
from helpers import block, read_tree, write_tree
from search_replace import ApplyError, ApplyResult, EditBlock, apply_diff, apply_edits
from search_replace.apply import do_replace, replace_most_similar_chunk, strip_quoted_wrapping
from search_replace.fuzzy import find_similar_lines, replace_closest_edit_distance
from search_replace.parser import find_filename, strip_filename

FENCE = ("```", "```")
GOOD, BAD = EditBlock("a.py", "a = 1\n", "a = 2\n"), EditBlock("a.py", "zzz\n", "y\n")


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path, {"a.py": "a = 1\n"})


def test_submodules_are_attributes_and_import_loads_little():
    code = (
        "import sys, search_replace as s\n"
        "loaded = [m for m in sys.modules if m.startswith('search_replace.')]\n"
        "assert loaded == ['search_replace.lazy']\n"
        "s.errors.ApplyError, s.types.EditBlock, s.parser.find_filename, s.apply.do_replace\n"
        "s.prompts.render_prompt, s.fuzzy.find_similar_lines, s.Editor\n"
        "assert not {'rapidfuzz', 'click', 'asyncio'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_result_lists_the_blocks(root):
    assert apply_diff(block("a.py", "a = 1\n", "a = 2\n"), str(root)) == ApplyResult([GOOD])


def test_no_blocks(root):
    with pytest.raises(kit.ParseError, match="No SEARCH/REPLACE blocks found in the LLM response"):
        apply_diff("Done.", root)


@pytest.mark.parametrize(
    "parse", [kit.parse_edit_blocks, lambda text: list(kit.find_original_update_blocks(text))]
)
def test_missing_filename_can_be_caught(parse):
    with pytest.raises(kit.MissingFilenameError, match="Bad/missing filename"):
        parse(block("", "a\n", "b\n"))


def test_failure_is_all_or_nothing_and_says_so(root):
    with pytest.raises(ApplyError) as caught:
        apply_edits([GOOD, BAD], root)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.failed, error.passed, error.updated_edits) == ([BAD], [GOOD], [GOOD, BAD])
    assert error.message == str(error)
    assert str(error).startswith("# 1 SEARCH/REPLACE block failed to match!")
    assert "## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match" in str(error)
    assert "The SEARCH section must exactly match" in str(error)
    assert "Nothing was written" in str(error)
    assert "applied successfully" not in str(error)
    assert read_tree(root) == {"a.py": b"a = 1\n"}


def test_partial_writes_what_matches_and_says_so(root):
    with pytest.raises(ApplyError, match="would apply successfully"):
        apply_edits([BAD, GOOD], root, dry_run=True, partial=True)
    assert read_tree(root) == {"a.py": b"a = 1\n"}
    with pytest.raises(ApplyError, match="other 1 SEARCH/REPLACE block were applied") as caught:
        apply_edits([BAD, GOOD], root, partial=True)
    assert caught.value.result.paths == ("a.py",)
    assert read_tree(root) == {"a.py": b"a = 2\n"}
    with pytest.raises(ApplyError, match="Nothing was written"):
        apply_edits([BAD], root, partial=True)


def test_partial_writes_nothing_if_a_path_escapes(root):
    with pytest.raises(kit.PathEscapeError):
        apply_edits([GOOD, EditBlock("../x", "", "x\n")], root, partial=True)
    assert read_tree(root) == {"a.py": b"a = 1\n"}


def test_chat_files_complete_a_path_but_never_move_an_edit(tmp_path):
    write_tree(tmp_path, {"src/a.py": "a = 1\n", "b.py": "b = 1\n"})
    known = [tmp_path / "src/a.py", "b.py"]
    with pytest.raises(ApplyError, match=r"do stand in src/a\.py"):
        apply_diff(block("b.py", "a = 1\n", "a = 2\n"), tmp_path, known)
    result = apply_diff(block("a.py", "a = 1\n", "a = 2\n"), tmp_path, known)
    assert result.updated_edits[0].path == "src/a.py"
    assert "went to src/a.py" in result.notes[0]
    assert apply_diff(block("a.py", "", "new\n"), tmp_path, known).paths == ("a.py",)


@pytest.mark.parametrize(
    "name", [n for n in kit.__all__ if n.endswith("Error") and n != "ApplyError"]
)
def test_errors_pickle(name):
    error = pickle.loads(pickle.dumps(getattr(kit, name)("why")))
    assert (type(error).__name__, str(error)) == (name, "why")
    assert isinstance(error, kit.SearchReplaceError)


def test_name_helpers():
    assert strip_filename("# `a.py`:", FENCE) == "a.py"
    assert strip_filename("```python", FENCE) is None
    known = ["dir/one.py", "two.py"]
    assert find_filename(["one.py", "```"], FENCE, known) == "dir/one.py"
    assert find_filename(["twoo.py", "```python"], FENCE, known) == "two.py"
    assert find_filename(["three.txt"], FENCE, known) == "three.txt"


def test_text_helpers_never_write_on_similarity(tmp_path):
    assert replace_most_similar_chunk("    a\n    b\n", "a\n", "c\n") == "    c\n    b\n"
    assert replace_most_similar_chunk("limit_a = 100\n", "limit_c = 300\n", "x\n") is None
    assert replace_closest_edit_distance(["a = 100\n"], "a = 101\n", ["a = 101\n"], ["z\n"]) is None
    assert strip_quoted_wrapping("f.py\n```\nx\n```\n", "f.py") == "x\n"
    assert do_replace(tmp_path / "f", None, "", "x\n") == "x\n"
    assert do_replace(tmp_path / "f", "a\n", "a\n", "b\n") == "b\n"
    assert read_tree(tmp_path) == {}
    assert find_similar_lines("a\nb\nx\nd\n", "q\na\nb\nc\nd\ne\n") == "a\nb\nc\nd"
    assert find_similar_lines("a\nx\ny\nz\n", "q\na\nb\nc\nd\ne\n") == ""
