"""The model-written cases in cases/: files, a reply, and the bytes or error to expect."""

import pytest

import search_replace
from core.cases.loader import as_bytes, load_cases, reader_of
from helpers import read_tree, write_tree
from search_replace import Editor, SearchReplaceError, apply_diff

# Certain only if blocks are assumed to come in file order, which nothing promises.
REFUSED = {"repeated-blocks/same-search-different-replace"}


def variants():
    """Each case, and each text reply again as an editor on Windows would save it."""
    for case in load_cases():
        yield pytest.param(case, case["reply"], id=case["id"])
        if case["format"] != "tool":
            reply = case["reply"].replace("\n", "\r\n")
            yield pytest.param(case, reply, id=f"{case['id']}:crlf")


def result_or_error(case, reply, root, *, dry_run):
    try:
        if case["format"] != "tool":
            return apply_diff(reply, root, format=case["format"], dry_run=dry_run)
        editor, edits = Editor(root), reader_of(case)(reply)
        return editor.plan(edits) if dry_run else editor.apply(edits)
    except SearchReplaceError as error:
        return error


@pytest.mark.parametrize(("case", "reply"), list(variants()))
def test_case(case, reply, tmp_path):
    before, expect = as_bytes(case["files"]), case["expect"]
    (tmp_path / "root").mkdir()
    root = write_tree(tmp_path / "root", before)

    dry = result_or_error(case, reply, root, dry_run=True)
    assert read_tree(root) == before
    real = result_or_error(case, reply, root, dry_run=False)

    assert [path.name for path in tmp_path.iterdir()] == ["root"]
    if isinstance(real, SearchReplaceError):
        assert type(dry) is type(real)
        assert read_tree(root) == before
        if "error" in expect:
            name = "SearchReplaceError" if expect["error"] == "any" else expect["error"]
            assert isinstance(real, getattr(search_replace, name))
        else:
            assert expect.get("may_decline") or case["id"] in REFUSED, real
    else:
        assert "error" not in expect, real.diff
        assert read_tree(root) == as_bytes(case["files"] | expect["files"])
        assert dry.changes == real.changes
