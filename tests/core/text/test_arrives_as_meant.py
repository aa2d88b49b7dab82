"""Text and paths arrive as meant. Each refusal stands beside a like edit that must land."""

import pytest

from core.tool_calls import changed, refusal
from helpers import read_tree, write_tree
from search_replace import Editor
from search_replace.types import Hunk


def swap(path, search, replace, **fields):
    return {"path": path, "search": search, "replace": replace, **fields}


@pytest.mark.parametrize(
    ("path", "damaged", "innocent"),
    [
        ("a.md", "Tides\n[... 120 lines truncated ...]\nEnd", "Long logs are truncated."),
        ("a.md", "Tides\n... [120 lines truncated] ...\nEnd", "It is truncated ... at times."),
        ("a.py", "name = 'caf\ufffd'", "name = 'caf\\ufffd'"),
        ("a.tex", "$a \times b$", "$a \\times b$\n\tindented"),
        ("a.tex", "$\x0crac{1}{2}$", "$\\frac{1}{2}$"),
    ],
    ids=["truncation mark", "another", "replacement character", "tab", "form feed"],
)
@pytest.mark.parametrize("how", ["replace", "insert_after", "content"])
def test_damaged_text_is_refused_however_it_is_sent(path, damaged, innocent, how):
    files = {} if how == "content" else {path: "old\n"}
    edit = {"path": path, "search": "old" if files else None}
    assert refusal(files, edit | {how: damaged})[0] in ("damaged_text", "placeholder")
    assert innocent in changed(files, edit | {how: innocent})[path]


def test_a_replacement_character_that_the_file_has_may_stay():
    files = {"a.py": "BAD = '\ufffd'\n"}
    assert changed(files, swap("a.py", "BAD = '\ufffd'", "LOST = '\ufffd'"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# coding: latin-1\nname = 'tea'\n"),
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>tea</a>\n'),
    ],
)
def test_a_declared_encoding_is_kept(path, text):
    files = {path: text.encode()}
    assert changed(files, swap(path, "tea", "café")) == {
        path: text.replace("tea", "café").encode("latin-1")
    }
    assert refusal(files, swap(path, "tea", "茶"))[0] == "encoding"


def test_the_second_byte_of_a_letter_is_not_taken_for_ascii():
    text = "表示\npath = a\\b\n"  # In Shift JIS, the first letter ends in a backslash.
    files = {"a.txt": text.encode("shift_jis")}
    assert refusal(files, swap("a.txt", "\\", "/", replace_all=True))[0] == "second_byte"
    expected = {"a.txt": text.replace("\\", "/").encode("shift_jis")}
    assert changed(files, swap("a.txt", "a\\b", "a/b")) == expected
    assert (
        changed(files, swap("a.txt", "\\", "/", replace_all=True), encoding="shift_jis") == expected
    )


def test_a_file_that_could_not_be_decoded_is_rewritten_only_with_consent():
    files, listing = {"a.txt": "café\n".encode("latin-1")}, "a.txt\n```\ncafe\n```\n"
    assert refusal(files, listing, format="whole")[0] == "loses_undecodable"
    assert changed(files, "REWRITE a.txt\n\n" + listing, format="whole") == {"a.txt": b"cafe\n"}


@pytest.mark.parametrize("suffix", ["pdf", "xlsx", "PPTX"])
def test_plain_text_is_not_saved_as_a_document(suffix):
    assert refusal({}, {"path": f"a.{suffix}", "content": "Sales\n"})[0] == "not_a_document"
    assert changed({}, {"path": f"a.{suffix}.txt", "content": "Sales\n"})


def test_a_change_of_line_endings_is_made_or_explained():
    edit = {"path": "a.bat", "content": "a\r\nb\r\n", "rewrite": True}
    assert changed({"a.bat": "a\nb\n"}, edit) == {"a.bat": "a\r\nb\r\n"}
    assert refusal({"a.bat": "a\r\n"}, swap("a.bat", "a\r\n", "a\n"))[0] == "only_line_endings"


@pytest.mark.parametrize("path", ["my\xa0notes/b.md", "my notes/to\u2013do.md"], ids=ascii)
def test_a_look_alike_path_makes_no_second_file_or_folder(path):
    files = {"my notes/to-do.md": "a\n"}
    assert refusal(files, {"path": path, "content": "b\n"})[0].startswith("path_slip")
    assert changed({}, {"path": path.replace("\xa0", "é"), "content": "b\n"})


def test_an_accent_that_is_spelt_apart_finds_its_folder():
    edit = {"path": "cafe\u0301/b.md", "content": "b\n"}
    assert changed({"café/a.md": "a\n"}, edit) == {"café/b.md": "b\n"}


@pytest.mark.parametrize("path", ["https://example.org/a.py", "file:///a.py", "~/a.py"])
def test_an_address_is_no_path(path):
    refusal({}, {"path": path, "content": "a = 1\n"})
    assert changed({}, {"path": "https/example.org/a~.py", "content": "a = 1\n"})


@pytest.mark.parametrize("is_linked", [True, False])
def test_a_split_hard_link_is_noted(tmp_path, is_linked):
    write_tree(tmp_path, {"a.txt": "a\n"})
    if is_linked:
        (tmp_path / "b.txt").hardlink_to(tmp_path / "a.txt")
    result = Editor(tmp_path).apply([Hunk("a.txt", "a\n", "b\n")])
    assert read_tree(tmp_path)["a.txt"] == b"b\n"
    assert ("hard links" in "".join(result.notes)) == is_linked
