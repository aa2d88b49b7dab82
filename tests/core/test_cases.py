"""The model-written cases in cases/: files, a reply, and the bytes or error to expect.

`cases/outcomes.txt` pins what becomes of each: it lands, or a rule with that id refuses it. Run
this file to write that list again, and read the difference. Each changed line is a decision.
"""

import tempfile
from pathlib import Path

import pytest

import search_replace
from core.cases.loader import as_bytes, load_cases, reader_of
from helpers import read_tree, write_tree
from search_replace import Editor, SearchReplaceError, apply_diff

PINNED = Path(__file__).with_name("cases") / "outcomes.txt"
OUTCOMES = dict(line.split(": ") for line in PINNED.read_text().splitlines())
CASES = load_cases()


def variants():
    """Each case, and each text reply again as an editor on Windows would save it."""
    for case in CASES:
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


def outcome_of(result):
    if not isinstance(result, SearchReplaceError):
        return "lands"
    return (
        result.rule
        or " ".join(dict.fromkeys(f.rule or f.cause for f in result.failures))
        or "no_edits"
    )


@pytest.mark.parametrize(("case", "reply"), list(variants()))
def test_case(case, reply, tmp_path):
    before, expect = as_bytes(case["files"]), case["expect"]
    (tmp_path / "root").mkdir()
    root = write_tree(tmp_path / "root", before)

    dry = result_or_error(case, reply, root, dry_run=True)
    assert read_tree(root) == before
    real = result_or_error(case, reply, root, dry_run=False)

    assert [path.name for path in tmp_path.iterdir()] == ["root"]
    is_same_name = case["id"] == "listing-name/other-letter-case" and (root / "B.py").exists()
    pinned = "lands" if is_same_name else OUTCOMES[case["id"]]
    assert outcome_of(dry) == outcome_of(real) == pinned
    if isinstance(real, SearchReplaceError):
        assert read_tree(root) == before
        if "error" in expect:
            name = "SearchReplaceError" if expect["error"] == "any" else expect["error"]
            assert isinstance(real, getattr(search_replace, name))
        else:
            assert expect.get("or_refuse") or expect.get("may_decline"), real
    else:
        assert "error" not in expect, real.diff
        assert read_tree(root) == as_bytes(case["files"] | expect["files"])
        assert dry.changes == real.changes


def test_most_cases_land_where_a_refusal_would_cost_a_request():
    costly = [
        c for c in CASES if c["expect"].get("or_refuse") and not c["expect"].get("may_decline")
    ]
    assert sum(OUTCOMES[case["id"]] == "lands" for case in costly) >= 0.75 * len(costly)


if __name__ == "__main__":
    lines = []
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            root = write_tree(Path(folder), as_bytes(case["files"]))
            result = result_or_error(case, case["reply"], root, dry_run=True)
        lines.append(f"{case['id']}: {outcome_of(result)}\n")
    PINNED.write_text("".join(lines))
