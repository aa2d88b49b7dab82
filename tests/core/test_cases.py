"""The model-written cases in cases/: files, a reply, and the bytes or error to expect."""

import pytest

import search_replace
from core.cases.loader import as_bytes, load_cases, reader_of
from helpers import read_tree, write_tree
from search_replace import Editor, SearchReplaceError, apply_diff

# Certain only if blocks are assumed to come in file order, which nothing promises.
REFUSED = {"repeated-blocks/same-search-different-replace"}
NOT_YET = {
    "already-applied/flat-closing-tag",
    "already-applied/long-line-already-applied",
    "already-applied/replace-all",
    "args-aliases/oldText",
    "args-aliases/old_string",
    "args-aliases/old_text",
    "args-dropped-key/anthropic-newStr",
    "args-dropped-key/anthropic-new_text",
    "args-dropped-key/replaceAll-camel",
    "args-json-string/items-as-strings",
    "args-json-string/list-as-string",
    "args-json-string/raw-newlines-in-string",
    "args-null/insert_text-beside-null-new_str",
    "args-null/move-with-null-diff",
    "args-null/operation-with-null-input",
    "args-shape/path-at-top",
    "args-shape/single-object",
    "args-stringly-typed/false-string",
    "args-stringly-typed/insert_line-string",
    "blank-edges/blank-line-after-new-first-line",
    "carried-name/lib-main-dart",
    "carried-name/main-tf",
    "cjk-fragment/latin-in-chinese",
    "cjk-fragment/phrase-in-sentence",
    "cjk-fragment/phrase-japanese",
    "cjk-typography/added-spaces-chinese",
    "cjk-typography/fullwidth",
    "copied-fence/listing-fence-copied-into-search",
    "deletion-twice/other-depth",
    "diff-headers/epoch-deletion",
    "diff-headers/mnemonic",
    "diff-heading/insert",
    "diff-heading/insert-wrong-number",
    "diff-heading/number-beats-heading",
    "double-escaped/anthropic-create",
    "double-escaped/both-sides",
    "double-escaped/quotes",
    "double-escaped/replace-only",
    "empty-search/rewrite-longer",
    "empty-search/rewrite-python",
    "envelope-leak/create",
    "envelope-leak/replace-same-line",
    "fragment-in-other-text/comment",
    "fragment-in-other-text/from-import",
    "fragment-in-other-text/tool-line",
    "fragment-on-own-line/attribute",
    "fragment-on-own-line/child",
    "fragment-on-own-line/jsx-prop",
    "html-entities/both-sides",
    "html-entities/tool-both-sides",
    "indentation/insert-after-misindented-context",
    "indentation/jsdoc-context",
    "innocent/json-with-escapes",
    "innocent/new-chinese-name",
    "innocent/numbered-table",
    "innocent/one-line-script",
    "listing-name/whole-name-in-own-fence",
    "listing-name/whole-name-only-in-own-fence",
    "literal-first/block",
    "literal-first/exact-substring-inside-indent",
    "literal-first/first-line-unindented-reorder",
    "literal-first/yaml",
    "merge-conflict/conflict-as-block",
    "merge-conflict/conflict-as-block-yaml",
    "notebook/adds-quotes",
    "notebook/replace-all-quotes",
    "patch-anchors/pointer-chunk-ends-in-opener",
    "patch-envelope/block-as-input",
    "patch-envelope/double-escaped-input",
    "patch-envelope/json-wrapped-input",
    "patch-envelope/no-space",
    "path-argument/backticks",
    "path-argument/quoted",
    "path-argument/trailing-space",
    "path-doubled/path-to",
    "placeholder-non-english/block-french",
    "placeholder-non-english/whole-chinese-no-dots",
    "placeholder-non-english/whole-japanese",
    "placeholder-non-english/whole-portuguese",
    "placeholder-non-english/whole-spanish",
    "positioned-insert/same-neighbour",
    "prose-as-name/chinese-between-blocks",
    "prose-as-name/chinese-whole",
    "prose-as-name/command",
    "prose-as-name/japanese-sentence",
    "prose-as-name/spanish-lead",
    "reasoning-markup/gemma",
    "reasoning-markup/harmony-draft",
    "reasoning-markup/harmony-whole-name-glued",
    "reasoning-markup/kimi",
    "reasoning-markup/magistral",
    "reasoning-markup/partial",
    "reasoning-markup/seed",
    "reasoning-markup/stripped-harmony-draft",
    "reasoning-markup/stripped-harmony-name",
    "replace-all/after-escape",
    "replace-all/cjk-word",
    "replace-all/korean-particle",
    "replace-all/prefix",
    "stray-divider/divider-in-place-of-closing-marker",
    "tool-output-echoed/numbered-whole-bar",
    "tool-output-echoed/numbered-whole-cat-n",
    "tool-output-echoed/paging-notice",
    "typographic-span/french-nbsp",
    "typographic-span/same-line",
    "unfenced-diff/short-counts",
    "unicode-file-name/edit",
    "unicode-file-name/new-file-twin-folder",
    "web-paste/copy-code-label",
    "web-paste/label-as-name",
    "web-paste/label-as-name-whole",
    "web-paste/label-second-file",
    "web-paste/markdown-escaped-markers",
    "web-paste/nbsp-whole",
    "xml-wrapper/cline",
    "xml-wrapper/qwen",
}


def variants():
    """Each case, and each text reply again as an editor on Windows would save it."""
    for case in load_cases():
        marks = [pytest.mark.xfail(strict=False)] if case["id"] in NOT_YET else []
        yield pytest.param(case, case["reply"], id=case["id"], marks=marks)
        if case["format"] != "tool":
            reply = case["reply"].replace("\n", "\r\n")
            yield pytest.param(case, reply, id=f"{case['id']}:crlf", marks=marks)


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
