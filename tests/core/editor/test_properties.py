import re
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from helpers import block
from search_replace import Editor, MemoryFiles, SearchReplaceError, parse_edit_blocks

FORMATS = ["editblock", "udiff", "patch", "whole", "auto"]
DAMAGE = {
    "none": lambda text: text,
    "dedent": lambda text: re.sub(r"(?m)^    ", "", text),
    "indent": lambda text: re.sub(r"(?m)^(?=.)", "  ", text),
    "halve": lambda text: text.replace("    ", "  "),
    "tabs": lambda text: text.replace("    ", "\t"),
    "trailing": lambda text: re.sub(r"(?m)(?<=.)$", " ", text),
    "first line": lambda text: text.lstrip(" "),
    "curly": lambda text: text.replace("'", "’"),
    "gutter": lambda text: "".join(f"{n} | {x}" for n, x in enumerate(text.splitlines(True), 7)),
}


@st.composite
def changes(draw):
    """Nested code, a block with context on each side, and the file that it should give."""
    depths = [1]
    for _ in range(draw(st.integers(4, 12))):
        depths.append(draw(st.integers(1, depths[-1] + 1)))
    start = draw(st.integers(1, len(depths) - 1))
    end = draw(st.integers(start, min(start + 3, len(depths) - 1)))
    words = draw(st.lists(st.integers(0, 15), min_size=len(depths), max_size=len(depths)))
    lines = [
        f"{'    ' * depth}{'if ' * (below > depth)}step('{word}'){':' * (below > depth)}\n"
        for depth, below, word in zip(depths, [*depths[1:], 0], words, strict=True)
    ]
    new = [f"{'    ' * depths[start]}new('{n}')\n" for n in range(draw(st.integers(1, 3)))]
    search = lines[start - 1 : end + 1]
    replace = [lines[start - 1], *new, lines[end]]
    before, after = (["def f():\n", *x] for x in (lines, lines[:start] + new + lines[end:]))
    return tuple(map("".join, (before, search, replace, after)))


def attempt(files, reply, **options):
    with suppress(SearchReplaceError):
        return Editor(files, **options).apply(reply)


@given(changes(), st.sampled_from(list(DAMAGE)))
def test_a_damaged_block_gives_the_intended_file_or_a_refusal(change, damage):
    before, search, replace, after = change
    # Damage can turn a block into an exact quote of another place, which no one could tell.
    assume(damage == "none" or "\n" + DAMAGE[damage](search) not in before)
    files = MemoryFiles({"f.py": before})
    result = attempt(files, block("f.py", DAMAGE[damage](search), DAMAGE[damage](replace)))
    assert files["f.py"] == (after if result else before)


@given(changes(), st.sampled_from(list(DAMAGE)))
def test_sending_an_edit_twice_applies_it_once(change, damage):
    before, search, replace, _ = change
    assume(damage == "none" or "\n" + DAMAGE[damage](search) not in before)
    files = MemoryFiles({"f.py": before})
    reply = block("f.py", DAMAGE[damage](search), DAMAGE[damage](replace))
    attempt(files, reply)
    once = files["f.py"]
    attempt(files, reply)
    assert files["f.py"] == once


noise = st.lists(
    st.sampled_from([b"a", b" ", b"\n", b"\r\n", b"\r", b"\x0c", b"\xe9", b"\xe2\x80\xa8"])
)


@given(noise.map(b"".join), noise.map(b"".join), st.sampled_from([b"\n", b"\r\n"]))
def test_bytes_outside_the_edit_never_change(head, tail, newline):
    files = MemoryFiles({"f": head + b"\nOLD" + newline + tail})
    Editor(files).apply(block("f", "OLD\n", "NEW\n"))
    assert files.read_bytes("f") == head + b"\nNEW" + newline + tail


PIECES = [
    *("<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "```", "```diff", "````", "...", "", " "),
    *("a.py", "b/c.py", "../x", "x = 1", "  y", "1 | x = 1", "<think>", "</think>", "\0", "\ud800"),
    *(
        "--- a.py",
        "+++ a.py",
        "--- /dev/null",
        "+++ /dev/null",
        "@@",
        "@@ -1 +1 @@",
        "@@ -0,0 +1 @@",
    ),
    *(
        "-x = 1",
        "+z",
        " x = 1",
        "\\ No newline at end of file",
        "diff --git a/a.py b/n",
        "@@ x = 1",
    ),
    *("rename from a.py", "rename to n", "*** Begin Patch", "*** End Patch", "*** End of File"),
    *("*** Update File: a.py", "*** Add File: n", "*** Delete File: a.py", "*** Move to: b"),
]
replies = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=25).map("\n".join)


@given(replies, st.sampled_from(FORMATS))
@example("a.py\n<<<<<<< SEARCH\n\n=======\n>>>>>>> REPLACE", "editblock")
def test_any_text_raises_only_our_errors_and_a_refusal_changes_nothing(reply, format):
    before = {"a.py": "x = 1\n  y\n", "b/c.py": ""}
    files = MemoryFiles(before)
    with suppress(SearchReplaceError):
        parse_edit_blocks(reply)
    try:
        Editor(files, format=format).apply(reply).diff.encode()
    except SearchReplaceError as error:
        assert str(error).encode()
        assert dict(files) == before


BIG = {
    "distinct lines": "".join(f"    value_{n} = compute({n})\n" for n in range(100_000)),
    "identical lines": "    x = 1\n" * 100_000,
    "blank lines": "    x = 1\n" + "\n" * 40_000,
    "one line": "x = 1; " * 300_000 + "\n",
}


@pytest.mark.parametrize(
    "search", ["    end()\n", "end()\n", "x = 1\nx = 1\n", "x = 1\nmiss\n", "miss\n"]
)
@pytest.mark.parametrize("name", BIG)
def test_peak_memory_is_under_ten_times_the_file(name, search):
    reply = block("f", search, "new()\n")
    attempt(MemoryFiles({"f": "x = 1\n    end()\n"}), reply)  # So that imports are not counted.
    text = BIG[name] + "    end()\n"
    files = MemoryFiles({"f": text})
    tracemalloc.start()
    attempt(files, reply)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * len(text)
