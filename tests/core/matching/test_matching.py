"""Each table row is a file, a SEARCH, a REPLACE, and the file to expect or the cause of refusal."""

import pytest

from helpers import after, block, edited
from search_replace import ApplyError, Editor, MemoryFiles
from search_replace.types import Hunk

LANDS = {
    "rescaled": ("def f():\n    if a:\n        b()\n", "  if a:\n    b()\n", "  if a:\n    if c:\n      b()\n", "def f():\n    if a:\n        if c:\n            b()\n"),
    "rescaled from one level": ("def f():\n    b()\n", "  b()\n", "  if c:\n    b()\n", "def f():\n    if c:\n        b()\n"),
    "spaces for tabs": ("f {\n\ta()\n}\n", "    a()\n", "    if x {\n        a()\n    }\n", "f {\n\tif x {\n\t\ta()\n\t}\n}\n"),
    "dedented in a tab file": ("f {\n\ta()\n}\n", "a()\n", "if x {\n  a()\n}\n", "f {\n\tif x {\n\t\ta()\n\t}\n}\n"),
    "only SEARCH dedented": ("def f():\n    a = 1\n", "a = 1\n", "    a = 2\n", "def f():\n    a = 2\n"),
    "one line quoted from its first word": ("def f():\n    a()\n", "a()\n", "a()\n    b()\n", "def f():\n    a()\n    b()\n"),
    "a header quoted from its first word": ("def f():\n    a()\n", "a()\n", "if x:\n        a()\n", "def f():\n    if x:\n        a()\n"),
    "code after a dedented return": ("def f():\n    return 1\n", "return 1\n", "return 1\n\ndef g():\n    pass\n", "def f():\n    return 1\n\ndef g():\n    pass\n"),
    "wrapped to the depth that it had": ("def f():\n    a()\nb()\n", "a()\n", "if x:\n    a()\n", "def f():\n    if x:\n        a()\nb()\n"),
    "rescaled, with a shallower line": ("def f():\n    if a:\n        b()\n", "    b()\n", "    b()\n  c()\n", "def f():\n    if a:\n        b()\n    c()\n"),
    "rescaled down, with a closer": ("f {\n  g {\n    a()\n  b()\n}\n", "        a()\n", "        a()\n    }\n", "f {\n  g {\n    a()\n  }\n  b()\n}\n"),
    "only SEARCH dedented, with a shallower end": ("def f():\n    a()\n", "a()\n", "    a()\n\ndef g():\n    b()\n", "def f():\n    a()\n\ndef g():\n    b()\n"),
    "too deep, with a shallower first line": ("def f():\n    a()\n        c()\n", "            c()\n", "        if b:\n            c()\n", "def f():\n    a()\n    if b:\n        c()\n"),
    "a branch after a line quoted from its first word": ("def f():\n    if a:\n        with b:\n    z()\n", "with b:\n", "with b:\n            c()\n    else:\n        d()\n", "def f():\n    if a:\n        with b:\n            c()\n    else:\n        d()\n    z()\n"),
    "dedented in a doc comment": ("/**\n * One.\n */\n", "* One.\n", "* One.\n* Two.\n", "/**\n * One.\n * Two.\n */\n"),
    "uneven": ("if a:\n    b\n    c\n    d\n", "   b\n    c\n      d\n", "   b\n    C\n      d\n", "if a:\n    b\n    C\n    d\n"),
    "flattened": ("if a:\n    b\n    c\n", "if a:\nb\nc\n", "if a:\nb\nx\nc\n", "if a:\n    b\n    x\n    c\n"),
    "context a column short": ("def f():\n    a\n    b\n", "   a\n   b\n", "   a\n    x\n   b\n", "def f():\n    a\n    x\n    b\n"),
    "spurious blank edges": ("a\nb\nc\n", "\nb\n\n", "\nB\n\n", "a\nB\nc\n"),
    "insertion at an unquoted blank": ("import a\n\nx = 1\n", "import a\nx = 1\n", "import a\nimport b\nx = 1\n", "import a\nimport b\n\nx = 1\n"),
    "decorator at an unquoted blank": ("a = 1\n\ndef f():\n", "a = 1\ndef f():\n", "a = 1\n@cache\ndef f():\n", "a = 1\n\n@cache\ndef f():\n"),
    "deletion across an unquoted blank": ("a\nb\n\nc\nd\n", "b\nc\n", "", "a\nd\n"),
    "curly quotes in a changed line": ('say("a")\n', "say(“a”)\n", "say(“b”)\n", 'say("b")\n'),
    "decomposed accents": ("cafe\u0301\nx\n", "café\nx\n", "café\ny\n", "cafe\u0301\ny\n"),
    "gutter picks a duplicate": ("x\ny\nx\n", "3\tx\n", "3\tz\n", "x\ny\nz\n"),
    "arrow gutter": ("a\n\n  b\n", "  1→a\n  2→\n  3→  b\n", "  1→a\n  2→\n  3→  c\n", "a\n\n  c\n"),
    "dots with a repeated unchanged end": ("def f():\n  a\n  end\ndef g():\n  end\n", "def f():\n...\n  end\n", "def F():\n...\n  end\n", "def F():\n  a\n  end\ndef g():\n  end\n"),
    "fragment": ("x = f(a, b)  # why\n", "f(a, b)\n", "g(a)\n", "x = g(a)  # why\n"),
    "skipped docstring": ('def f(a):\n    """Doc."""\n    return a\n', "def f(a):\n    return a\n", "def f(a):\n    return -a\n", 'def f(a):\n    """Doc."""\n    return -a\n'),
    "skipped code clear of the change": ("a1\nb1\nc1\nd1\n", "a1\nc1\nd1\n", "a1\nc1\nD\n", "a1\nb1\nc1\nD\n"),
    "a closing brace is really added": ("{\n  {\n    a();\n}\n", "    a();\n", "    a();\n  }\n", "{\n  {\n    a();\n  }\n}\n"),
    "merge conflict": ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", "a\n", "a\n"),
    "new underline": ("TBD\n", "TBD\n", "Changes\n=======\n\nOne.\n", "Changes\n=======\n\nOne.\n"),
    "mixed endings": ("a\r\nb\nc\r\nd\n", "a\nb\nc\n", "A\nb\nx\nc\ny\n", "A\r\nb\nx\nc\r\ny\r\nd\n"),
    "last line with no newline": ("a\nb", "b\n", "c\nd\n", "a\nc\nd"),
    "a closing tag is really added": ("<a>\n  <b>\n    x\n</b>\n", "    x\n", "    x\n  </b>\n", "<a>\n  <b>\n    x\n  </b>\n</b>\n"),
    "an outer brace is really appended": ("{\n  {\n  }\n", "", "}\n", "{\n  {\n  }\n}\n"),
    "blank lines added on a loose match": ("a\nb\n", "a \n", "a\n\n", "a\n\nb\n"),
    "REPLACE stands elsewhere too": ("  x\n  y \n", "  y\n", "  x\n", "  x\n  x\n"),
    "retitled": ("Intro\n=====\n", "Intro\n=====\n", "Preface\n=======\n", "Preface\n=======\n"),
    "honest comment": ("a()\nb()\nc()\n", "a()\nb()\n", "# Keep the order unchanged\nd()\n", "# Keep the order unchanged\nd()\nc()\n"),
    "stub body": ("def f():\n    pass\n", "    pass\n", "    ...\n", "def f():\n    ...\n"),
    "comment that trails off": ("a()\n", "a()\n", "# Waiting...\nb()\n", "# Waiting...\nb()\n"),
}  # fmt: skip

ALREADY_IN = {
    "with context": ("def f():\n    return 2\n", "def f():\n    return 1\n", "def f():\n    return 2\n"),
    "three lines": ("x1\nx2\nx3\n", "old\n", "x1\nx2\nx3\n"),
    "wrapped": ("if x:\n    a\n    b\n", "a\nb\n", "if x:\n    a\n    b\n"),
    "dedented insertion": ("f:\n    a\n    b\n", "a\n", "a\nb\n"),
    "reindented": ("    a\n", "  a\n", "    a\n"),
    "append": ("a\nb\n", "", "b\n"),
    "before dots": ("a\nnew\nmid\nz\n", "a\n...\nz\n", "a\nnew\n...\nz\n"),
    "no change, not found": ("a\n", "zzz\n", "zzz\n"),
}  # fmt: skip

REFUSED = {
    "two loose matches": ("  a\n    a\n", "a\n", "b\n", "ambiguous"),
    "a done match still counts": ("a\nb\nx\na\n", "a\n", "a\nb\n", "ambiguous"),
    "dots with two ends to change": ("top\nend\nend\n", "top\n...\nend\n", "top\n...\nEND\n", "ambiguous"),
    "one line that may be in": ("x = 2\n", "x = 1\n", "x = 2\n", "perhaps_applied"),
    "a brace is no context": ("g {\n  return 2;\n}\n", "  return 1;\n}\n", "  return 2;\n}\n", "perhaps_applied"),
    "look-alike after a resend": ("    save()\n  commit()\n", "  save()\n", "  commit()\n", "perhaps_applied"),
    "dotted name": ("self.size = 8\n", "size = 8\n", "size = 9\n", "not_found"),
    "decimal": ("x = 1.5\n", "x = 1\n", "x = 2\n", "not_found"),
    "hyphenated name": ("max-width: 1\n", "width: 1\n", "width: 2\n", "not_found"),
    "line break before code": ("f(a) + 1\n", "f(a)\n", "f(a)\ng()\n", "unclear_fit"),
    "line break after code": ("return f(a)\n", "f(a)\n", "log()\nf(a)\n", "unclear_fit"),
    "deleting part of a line": ("x = f(a)\n", "f(a)\n", "", "unclear_fit"),
    "commented-out code": ("# x = 1\n", "x = 1\n", "x = 2\n", "unclear_fit"),
    "new line at an unclear depth": ("if a:\n    b\nc\n", "if a:\n    b\n    c\n", "if a:\n    b\n    x\n    c\n", "unclear_fit"),
    "left of the margin": ("a\n", "    a\n", "    a\n  b\n", "unclear_fit"),
    "insertion at a gap": ("a1\nb1\nc1\n", "a1\nc1\n", "a1\nx\nc1\n", "not_found"),
    "gap inside the change": ("a1\nb1\nc1\n", "a1\nc1\n", "x\n", "not_found"),
    "gap into the next function": ("def a():\n  p\ndef b():\n  q\n  r\n", "def a():\n  q\n  r\n", "def a():\n  q\n  R\n", "not_found"),
    "gap into the next section": ("[a]\nx=1\n[b]\ny=1\nz=1\n", "[a]\ny=1\nz=1\n", "[a]\ny=1\nz=2\n", "not_found"),
    "second divider in code": ("x = 1\n", "x = 1\n", "x = 2\n=======\nx = 3\n", "unclear_divider"),
    "misquote after an underline": ("Install\n=======\n\nOld.\n", "Install\n=======\n\nOdd.\n", "Install\n=======\n\nNew.\n", "not_found"),
    "re-indent across a gap": ("p()\nx()\nkeep()\ny()\nz()\n", "p()\nx()\ny()\nz()\n", "p()\nwith a:\n  x()\n  y()\nz()\n", "not_found"),
    "dots into the next function": ("def a():\n  p\ndef b():\n  q\n", "def a():\n  ...\n  q\n", "def a():\n  ...\n  Q\n", "not_found"),
    "the line goes on": ("t = 30 * 60\n", "t = 30\n", "t = 45\n", "unclear_fit"),
    "doubled ending": ("let a = 1;\n", "let a = 1\n", "let a = 2;\n", "unclear_fit"),
    "doubled assignment": ("r = await get(u)\n", "get(u)\n", "r = get(u, t)\n", "unclear_fit"),
    "numbers only in REPLACE": ("a\n", "a\n", "1 | b\n", "unclear_fit"),
    "a number that is content": ("a\nb\n", "1: a\n2: b\n", "a\n404: gone\n", "unclear_fit"),
    "a new header that would nest worse if shifted": ("x = 1\n    a()\n    b()\n", "a()\nb()\n", "def f():\n    a()\n    b()\n", "unclear_fit"),
    "REPLACE may be at the file's depth already": ("def f():\n    x = 1\n        a()\n    b()\n", "    a()\nb()\n", "    if x:\n        a()\n    b()\n", "unclear_fit"),
    "two readings, both odd": ("def f():\n    a = g(1,\n    return a\n", "a = g(1,\n", "a = g(1,\n          2)\n    if a:\n        b()\n", "unclear_fit"),
    "a new first line without its indent": ("def f():\n    if a:\n        b()\n    d()\n", "d()\n", "c()\n        e()\n    d()\n", "unclear_fit"),
    "pass is no title": ("x\n", "x\n", "    pass\n=======\n    return 2\n", "unclear_divider"),
    "placeholder far from the loss": ("a()\nb()\n", "a()\nb()\n", "b()\n# ... rest of file unchanged ...\n", "placeholder"),
    "placeholder beside new code": ("a()\n", "a()\n", "# existing code unchanged\nb()\nc()\n", "placeholder"),
    "lone dots": ("def f():\n    a()\n    b()\n", "def f():\n    a()\n    b()\n", "def f(x):\n    ...\n", "placeholder"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "search", "replace", "expected"), LANDS.values(), ids=LANDS)
def test_lands(text, search, replace, expected):
    assert edited(text, search, replace) == expected


@pytest.mark.parametrize(("text", "search", "replace"), ALREADY_IN.values(), ids=ALREADY_IN)
def test_skipped_with_a_note(text, search, replace):
    plan = Editor(MemoryFiles({"f.py": text})).plan(block("f.py", search, replace))
    assert not plan
    assert "was skipped" in plan.notes[0]


@pytest.mark.parametrize(("text", "search", "replace", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(text, search, replace, cause):
    with pytest.raises(ApplyError) as caught:
        edited(text, search, replace)
    assert [failure.cause for failure in caught.value.failures] == [cause]


@pytest.mark.parametrize(
    "comment",
    [
        "# ...",
        "# ... (other methods)",
        "// rest of the code remains the same",
        "/* existing implementation */",
        "# [rest of file unchanged]",
        "-- same as before",
        "// … existing code …",
        "# Keep the existing logic here",
        "// (omitted for brevity)",
        "# unchanged",
        "pass  # rest unchanged",
        "z: 0, // ... other keys unchanged",
        "# Rest of the code stays as it was",
        "# existing validation logic remains intact",
        "# the rest is the same",
        "# Same as before, no changes needed",
        '"""... rest unchanged ..."""',
        "(unchanged)",
    ],
)
def test_placeholders(comment):
    with pytest.raises(ApplyError, match="placeholder"):
        edited("top()\na()\nb()\n", "top()\na()\nb()\n", f"top()\n{comment}\n")


def test_copies_meet_as_many_matches():
    files = MemoryFiles({"f": "a\nx\na\n"})
    Editor(files).apply(block("f", "a\n", "a\nb\n") * 2)
    assert files["f"] == "a\nb\nx\na\nb\n"


def test_several_appends_sent_again_land_once():
    files = MemoryFiles({"f": "a\n"})
    for _ in range(2):
        Editor(files).apply(block("f", "", "b\n") + block("f", "", "c\n"))
    assert files["f"] == "a\nb\nc\n"


def test_a_copy_does_not_go_to_a_look_alike():
    with pytest.raises(ApplyError):
        Editor(MemoryFiles({"f": "a\nx\n  a\n"})).plan(block("f", "a\n", "") * 2)


def test_line_hint_and_first_settle_ambiguity():
    assert edited("a\na\n", ":start_line:2\n-------\na\n", "b\n") == "a\nb\n"
    assert edited("a\na\n", "a\n", "b\n", on_ambiguous="first") == "b\na\n"


def test_each_leniency_is_named():
    plan = Editor(MemoryFiles({"f": "x\n  a\n"})).plan(block("f", "a\n", "b\n"))
    assert plan.notes == (
        "f: edit 1 matched with differences in whitespace or typography at line 2.",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_endings_survive(encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    assert edited(saved("é\n日本\n"), "日本\n", "Ελλάδα\n😀\n") == saved("é\nΕλλάδα\n😀\n")


def test_legacy_encodings():
    latin, japanese = "Tür\nx\n".encode("cp1252"), "表\nx\n".encode("shift_jis")
    assert edited(japanese, "x\n", "y\n") == "表\ny\n".encode("shift_jis")
    assert edited(latin, "Tür\n", "Türen\n", encoding="cp1252") == "Türen\nx\n".encode("cp1252")
    with pytest.raises(ApplyError, match="only ASCII"):
        edited(latin, "x\n", "ü\n")
    with pytest.raises(ApplyError, match="not UTF-8"):
        edited(latin, "Tür\n", "door\n")
    with pytest.raises(ApplyError, match=r"cp1252; it cannot hold U\+65E5"):
        edited(latin, "x\n", "日\n", encoding="cp1252")
    with pytest.raises(ApplyError, match="UTF-16 without a byte order mark"):
        edited("x\n".encode("utf-16-le"), "x\n", "y\n")


def test_replace_all_is_limited(monkeypatch):
    monkeypatch.setattr("search_replace.plan.planner._MOST_PLACES", 3)
    edit = Hunk("a.txt", "old", "new", match="all")
    assert Editor(MemoryFiles({"a.txt": "old\n" * 3})).plan([edit]).changes[0].after == b"new\n" * 3
    with pytest.raises(ApplyError, match="at most 3 places"):
        Editor(MemoryFiles({"a.txt": "old\n" * 4})).plan([edit])


@pytest.mark.parametrize(
    "other", ["x\ny\ngap\n{}", "{}  x\n  y\n  x\n  y\n"], ids=["above", "loose"]
)
def test_a_diff_that_is_sent_twice_takes_no_doubtful_second_place(other):
    text = other.format("x\ny\n")
    line = 4 if text.startswith("x\ny\ngap") else 1
    sent = f"--- a/f\n+++ b/f\n@@ -{line},2 +{line},3 @@\n x\n+new\n y\n"
    assert after(text, sent).count("new") == 1
    with pytest.raises(ApplyError):
        after(text, sent * 2)


def test_dots_in_a_new_sample_are_innocent_and_in_the_place_of_an_old_one_are_not():
    text = "```js\na()\nb()\n```\n\nEnd\n"
    added = "```\n\n```js\nc(\n  ...\n)\n```\n\nEnd\n"
    assert "  ...\n" in edited(text, "```\n\nEnd\n", added, path="a.md")
    assert "...\n" in edited(text, "b()\n", "...\n", path="a.md")
    for above in ("", "```js\na()\n"):
        with pytest.raises(ApplyError, match="placeholder"):
            edited(text, f"{above}b()\n", f"{above}// ... existing code ...\n", path="a.md")
