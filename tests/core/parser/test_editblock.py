import pytest

from helpers import block
from search_replace import EditBlock, Editor, MemoryFiles, MissingFilenameError, ParseError
from search_replace import parse_edit_blocks as parse

BODY = "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    ("above", "path"),
    [
        ("a.py\n\n```python\n", "a.py"),
        ("Some words.\n```python\na.py\n", "a.py"),
        ("```a.py\n", "a.py"),
        ("```python src/a.py\n", "src/a.py"),
        ('```python title="a b.py"\n', "a b.py"),
        ("```python\na.py\n```\n```python\n", "a.py"),
        ("```python\n# src/a.py\n", "src/a.py"),
        ("a.py\n<source>python\n", "a.py"),
        ("1. **File:** `src/a.py`\n```\n", "src/a.py"),
        ("### src/a.py (new file)\n```\n", "src/a.py"),
        ("[a.py](src/a.py)\n```\n", "src/a.py"),
        ("app/[id]/(auth)/page.tsx\n```tsx\n", "app/[id]/(auth)/page.tsx"),
        ("[slug].tsx\n```tsx\n", "[slug].tsx"),
        ("docs/Getting Started.md\n```\n", "docs/Getting Started.md"),
        ("`release notes.txt`\n```\n", "release notes.txt"),
        ("src/my\\_file.py\n```\n", "src/my_file.py"),
        ("Makefile:\n```make\n", "Makefile"),
        ("bin/run\n```sh\n", "bin/run"),
        ("**File: `a.py`**\n```\n", "a.py"),
        ("\U0001f4c4 src/a.py:12\n```\n", "src/a.py"),
        (".env\n```\n", ".env"),
        ("données/日本語.py\n```\n", "données/日本語.py"),
    ],
)
def test_names(above, path):
    assert parse(f"{above}{BODY}```\n").edits == [EditBlock(path, "old\n", "new\n")]


@pytest.mark.parametrize(
    "above",
    [
        "Now update app.py",
        "Here is the change to src/app.py:",
        "Updating src/app.py",
        "Modified src/a.py",
        "Step 1 - src/a.py",
        "```bash\ncat other.py\n```",
        "Done.",
        "### Solution",
        "Example:",
        "python",
        "foo.bar()",
        "...",
    ],
)
def test_prose_is_no_name(above):
    with pytest.raises(MissingFilenameError):
        parse(f"{above}\n```python\n{BODY}```\n")


def test_name_does_not_carry_over_a_sentence_about_another_file():
    first = block("a.py", "x\n", "y\n")
    assert len(parse(f"{first}Also in a.py, near os.path:\n```\n{BODY}```\n").edits) == 2
    for prose in (
        "Then in `b.py`:",
        "### b.py\nHere too:",
        "And tests/a.py:",
        "Add to .gitignore:",
    ):
        with pytest.raises(MissingFilenameError):
            parse(f"{first}{prose}\n```\n{BODY}```\n")


def test_similar_names_resolve_but_never_for_a_creation():
    known = ["src/cart.py"]
    assert parse(block("src/card.py", "a\n", "b\n"), valid_fnames=known).edits[0].path == known[0]
    assert parse(block("src/card.py", "", "b\n"), valid_fnames=known).edits[0].path == "src/card.py"


@pytest.mark.parametrize(
    "body",
    [
        "------- SEARCH\nold\n=======\nnew\n+++++++ REPLACE\n",
        "--- SEARCH>\nold\n===\nnew\n+++ REPLACE>\n",
        "<<<<<<< SEARCH\n:start_line:4\n:end_line:4\n-------\nold\n=======\nnew\n>>>>>>> REPLACE\n",
        "<<<<<<< SEARCH\n-------\nold\n=======\nnew\n>>>>>>> REPLACE\n",
        "   <<<<<<< SEARCH\n   old\n   =======\n   new\n   >>>>>>> REPLACE\n",
        BODY.replace("\n", "\r\n"),
    ],
)
def test_dialects(body):
    assert parse(f"a.py\n{body}").edits == [EditBlock("a.py", "old\n", "new\n")]


def test_rows_that_are_content():
    assert parse(block("a", "\\=======\n", "x\n")).edits[0].original == "=======\n"
    assert parse(block("a", "Usage\n=====\n", "Use\n===\n")).edits[0].original == "Usage\n=====\n"
    assert parse(block("a", "-------\n", "~~~~~~~\n")).edits[0].original == "-------\n"
    docstring = "    Returns\n    =======\n"
    assert parse(block("a", docstring, "x\n")).edits[0].original == docstring
    with pytest.raises(ParseError, match="only the file can tell"):
        parse(block("a", "Install\n=======\n", "x\n"))


@pytest.mark.parametrize(
    "tail",
    [
        "b.py\n<<<<<<< SEARCH\nold\n",
        "b.py\n<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPL",
        "b.py\n<<<<<<< SEARCH\nold\n>>>>>>> REPLACE\n",
        "b.py\n<<<<<<< SEARCH\nold\n=======\nnew\n```\n" + block("c.py", "a\n", "b\n"),
        "b.py\n<<<<<<< search\nold\n=======\nnew\n>>>>>>> replace\n",
        "b.py\n<<<<<<< ORIGINAL\nold\n=======\nnew\n>>>>>>> UPDATED\n",
        ">>>>>>> REPLACE\n",
        "b.py\n```python\n",
        "b.py\n```\n",
        "```python\nb.py\n",
        "b.py\n```\n<<<",
        "Now the other.\n\nb.py\n```\n",
        "b.py\n<<<<<<<\nold\n=======\nnew\n>>>>>>>\n",
    ],
)
def test_a_broken_block_fails_the_reply_with_its_line(tail):
    with pytest.raises(ParseError, match=r"^Line \d+"):
        parse(block("a.py", "x\n", "y\n") + tail)


@pytest.mark.parametrize(
    ("reply", "count"),
    [
        ("<think>\n{draft}", 0),
        ("{draft}</think>\n{final}", 1),
        ("a.py\n<<<<<<< SEARCH\nhm\n</think>\n{final}", 1),
        ("Sure.\n<thinking>\n{draft}</thinking>\n{final}", 1),
        ("{draft}No, instead.</think>Here:\n{final}", 1),
        ("{final}It strips all up to </think>", 1),
        ("{final}I removed the `</think>` tag.", 1),
        ("{final}It now prints:\n```\n</think>\n```\n", 1),
        ("{final}Use `<<<<<<< SEARCH` to start one.", 1),
    ],
)
def test_reasoning_is_not_edits(reply, count):
    text = reply.format(draft=block("draft.py", "a\n", "b\n"), final=block("a.py", "c\n", "d\n"))
    assert parse(text).edits == [EditBlock("a.py", "c\n", "d\n")] * count


def test_shell_blocks_are_reported():
    plan = Editor(MemoryFiles()).plan("Run:\n```bash\npytest -q\n```\n" + block("a.sh", "", "x\n"))
    assert plan.notes == ("The reply suggests a shell command, which was not run: pytest -q",)


def test_a_reply_that_is_all_reasoning_says_so():
    editor = Editor(MemoryFiles({"a.py": "a\n"}))
    assert "all reasoning" in editor.plan("<think>\n" + block("a.py", "a\n", "b\n")).notes[0]
    assert editor.plan("<think>Hm.</think>\nNothing needs to change.").notes == ()


def test_a_command_may_follow_a_block_that_has_no_fence():
    reply = "a.py\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n```sh\nls\n```\n"
    assert parse(reply).edits == [EditBlock("a.py", "a\n", "b\n")]
