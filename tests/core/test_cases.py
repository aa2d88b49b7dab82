"""The model-written cases of cases.jsonl: files, a reply, and the bytes or error to expect."""

import base64
import json
from pathlib import Path

import pytest

import search_replace
from helpers import read_tree, write_tree
from search_replace import SearchReplaceError, apply_diff

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()))
# Certain only if blocks are assumed to come in file order, which nothing promises.
REFUSED = {"repeated-blocks/same-search-different-replace"}


def as_bytes(files):
    return {
        path: base64.b64decode(c["base64"]) if isinstance(c, dict) else (c and c.encode()) or b""
        for path, c in files.items()
        if c is not None
    }


@pytest.mark.parametrize("saved_with", ["\n", "\r\n"])
@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case, saved_with, tmp_path):
    before, expect = as_bytes(case["files"]), case["expect"]
    root = write_tree(tmp_path / "root", before)
    reply = case["reply"].replace("\n", saved_with)

    def run(**options):
        try:
            return apply_diff(reply, root, format=case["format"], **options)
        except SearchReplaceError as error:
            return error

    dry = run(dry_run=True)
    assert read_tree(root) == before
    real = run()

    assert type(dry) is type(real)
    assert [path.name for path in tmp_path.iterdir()] == ["root"]
    if isinstance(real, SearchReplaceError):
        assert read_tree(root) == before
        if "error" in expect:
            assert isinstance(real, getattr(search_replace, expect["error"], SearchReplaceError))
        else:
            assert expect.get("may_decline") or case["id"] in REFUSED, real
    else:
        assert read_tree(root) == as_bytes(case["files"] | expect["files"])
        assert dry.changes == real.changes
