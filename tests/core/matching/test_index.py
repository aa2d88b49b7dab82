"""With many hunks, a file is indexed. The result must be just what reading all of it gives."""

import difflib
import random
from dataclasses import replace

import pytest

from helpers import block, calls_of
from search_replace import ApplyError, Editor, MemoryFiles
from search_replace.matching import anchors, batch, budget, index
from search_replace.parser import edits_from_tool
from search_replace.text import pieces
from search_replace.text.document import Document, Text
from search_replace.text.lines import align
from search_replace.types import Failure, Hunk

LINES = [
    line
    for n in range(700)
    for line in (f"def step_{n}(a):\n", f"    b_{n} = a + {n % 7}\n", "    return b\n", "\n")
]


def changes(draw):
    """Starts, ends and new lines, near enough to share pieces and to cross their edges."""
    for start in range(0, len(LINES) - 8, 16):
        end = start + draw.choice([2, 3, 6])
        new = [
            LINES[start],
            *draw.choice([[], [f"    new_{start}()\n"], ["    x()\n", "    y()\n"]]),
        ]
        yield start, end, new


def reply_in(form, draw):
    found = list(changes(draw))
    if form == "udiff":
        after = list(LINES)
        for start, end, new in reversed(found):
            after[start:end] = new
        return "".join(difflib.unified_diff(LINES, after, "f.txt", "f.txt", n=draw.choice([0, 1])))
    if form == "patch":
        marked = ["-    return b\n+    return -b\n", "+    first()\n"]
        chunks = (f"@@ {LINES[at]}{draw.choice(marked)}" for at, _, _ in found)
        return f"*** Begin Patch\n*** Update File: f.txt\n{''.join(chunks)}*** End Patch\n"
    draw.shuffle(found)
    sides = [("".join(LINES[start:end]), "".join(new)) for start, end, new in found]
    sides += [(new, new + "    again()\n") for _, new in sides[:20] if "new_" in new]
    sides += [(LINES[at], "".join(LINES[at : at + 2])) for at in range(8, 600, 16)]  # In already.
    if form == "tool":
        return edits_from_tool(
            {"edits": [{"path": "f.txt", "search": a, "replace": b} for a, b in sides]}
        )
    sloppy = (lambda text: text.replace("    ", "  ")) if form == "sloppy" else str
    return "".join(block("f.txt", sloppy(old), sloppy(new)) for old, new in sides)


def outcome(text, reply):
    try:
        plan = Editor(MemoryFiles({"f.txt": text}), format="auto").plan(reply)
    except ApplyError as error:
        return error.failures
    return plan.changes, plan.diff, plan.notes


@pytest.mark.parametrize("endings", [["\n"], ["\r\n"], ["\n", "\r\n"]], ids=repr)
@pytest.mark.parametrize("form", ["editblock", "sloppy", "udiff", "patch", "tool"])
def test_the_index_changes_no_result(form, endings, monkeypatch):
    draw = random.Random(form)
    text = "".join(line.replace("\n", draw.choice(endings)) for line in LINES).rstrip()
    reply, whole_reads = reply_in(form, draw), []
    monkeypatch.setattr(budget.Budget, "spend", lambda self, is_quick: whole_reads.append(1))
    monkeypatch.setattr(batch, "FEWEST_HUNKS", 10**9)
    indexed = outcome(text, reply)
    assert len(whole_reads) < 10
    monkeypatch.setattr(index, "_FEWEST_HUNKS", 10**9)
    assert indexed == outcome(text, reply)


def fragments(numbers):
    return "".join(block("f.txt", f"b_{n} = a\n", f"c_{n} = a\n") for n in numbers)


def renames(count):
    edits = (
        {"path": "f.txt", "search": f"b_{n}", "replace": f"c_{n}", "replace_all": True}
        for n in range(count)
    )
    return edits_from_tool({"edits": list(edits)})


def headers(numbers):
    return "".join(block("f.txt", f"def step_{n}(a):\n", f"def hop_{n}(a):\n") for n in numbers)


@pytest.mark.parametrize(
    ("reply", "first_refused"),
    [
        (fragments(range(100)), 18),
        (renames(700), 162),
        (renames(600), None),
        (fragments(range(16)) + headers(range(700)), None),
        ("".join(fragments([n]) + headers(range(n, n + 10)) for n in range(0, 600, 10)), None),
    ],
    ids=["loose", "renames", "fewer renames", "a few loose ones first", "one loose in eleven"],
)
def test_searches_of_the_whole_file_are_limited(reply, first_refused, monkeypatch):
    monkeypatch.setattr(budget, "_MOST_CHARACTERS_READ", 0)
    first, *_ = outcome("".join(LINES), reply)
    if first_refused:
        assert first.number == first_refused
        assert "Send at most 64 at once" in first.detail
    else:
        assert [change.path for change in first] == ["f.txt"]


def test_long_lists_are_aligned_across_large_gaps():
    old = [f"line {n}" for n in range(20_000)]
    new = [*old[:3000], *map(str, range(2000)), *old[3000:9000], *old[12_000:]]
    runs = align(old, new)
    assert [line for run in runs for line in new[run.new.start : run.new.stop]] == new
    assert sum(len(run.old) for run in runs if run.same) == 17_000


def after_many_edits(text, last):
    """The failures or the new text, with enough other edits first to have the file indexed."""
    text += "".join(f"def step_{n}(a):\n    b_{n} = a + 1\n    return b\n\n" for n in range(900))
    edits = [block("f.src", f"    b_{n} = a + 1\n", f"    b_{n} = a\n") for n in range(120)]
    files = MemoryFiles({"f.src": text + "def run():\n    fetch(rows, row_limit=TEN)\n"})
    try:
        return Editor(files).plan("".join(edits) + last).changes[0].after.decode()
    except ApplyError as error:
        return [failure.cause for failure in error.failures]


@pytest.mark.parametrize("marks", [('"""', '"""'), ("/*", "*/")], ids=repr)
@pytest.mark.parametrize("lines_above", [0, 900])
def test_a_line_in_a_long_string_loses_to_distant_code_like_it(marks, lines_above):
    words = "Some words.\n" * lines_above
    text = f"{marks[0]}\n{words}    fetch(rows, row_limit=ten)\n{marks[1]}\n"
    edit = block("f.src", "fetch(rows, row_limit=ten)\n", "fetch(rows, row_limit=five)\n")
    assert after_many_edits(text, edit) == ["not_found"]


def test_a_line_in_a_long_string_is_changed_if_no_code_is_like_it():
    edit = block("f.src", "connect(host)\n", "connect(host, port)\n")
    assert "    connect(host, port)\n" in after_many_edits('"""\n    connect(host)\n"""\n', edit)


def test_distant_lines_are_evidence_of_damage():
    edit = block("f.src", "x = 1\n", "x = row\\_limit\n")
    assert after_many_edits("x = 1\n", edit) == ["unclear_fit"]


def causes_among_many(text, *hunks):
    """The causes of failure, when `text` holds `LINES` and 100 of those change afterwards."""
    lines = [line for line in text.splitlines(keepends=True) if "def step_1" in line][:100]
    result = outcome(text, [*hunks, *(Hunk("f.txt", x, x.replace("step", "hop")) for x in lines)])
    return [item.cause for item in result if isinstance(item, Failure)]


@pytest.mark.parametrize(("end", "causes"), [("", []), ("y = 1\n", ["ambiguous"])])
def test_a_hunk_past_its_anchor_has_rivals_to_the_end_of_the_file(end, causes):
    text = "def first():\n    pass\n\nx = 0\ny = 1\n" + "".join(LINES) + "y = 1, 2\n" + end
    hunk = Hunk("f.txt", "y = 1\n", "y = 2\n", anchors=("def first():",), past_anchor=True)
    assert causes_among_many(text, hunk) == causes


@pytest.mark.parametrize(("end", "causes"), [("", []), ("    }\n", ["ambiguous"])])
def test_an_anchored_hunk_has_rivals_to_the_end_of_its_block(end, causes):
    body = "".join(f"    {line}" for line in LINES)
    text = "class Steps:\n    x = {\n    }\n" + body + "    y = {\n" + end
    hunk = Hunk("f.txt", "    }\n", "    },\n", anchors=("class Steps:",))
    assert causes_among_many(text, hunk) == causes


@pytest.mark.parametrize(("number", "causes"), [(650, []), (0, ["not_found"])])
def test_a_distant_heading_has_its_say(number, causes):
    hunk = Hunk("f.txt", "    b_650 = a + 6\n", "    b = a\n", heading=f"def step_{number}(a):")
    assert causes_among_many("".join(LINES), hunk) == causes


@pytest.mark.parametrize("search", ["b_{} = a", "step_{}(a", "ep_{}(", "a):\n    b_{} "])
def test_a_string_is_placed_by_the_words_at_its_ends(search, monkeypatch):
    monkeypatch.setattr(budget.Budget, "spend", None)
    parts = [search.format(n) for n in range(100, 700, 5)]
    hunks = [Hunk("f.txt", part, part.replace("_", "_x"), match="literal") for part in parts]
    [change], *_ = outcome("".join(LINES), hunks)
    assert change.after.count(b"_x") == len(hunks)


@pytest.mark.parametrize("rival", ["web_5 = a", "b_5 = all"])
def test_a_string_has_rivals_inside_longer_words_that_an_edit_adds(rival):
    hunks = [Hunk("f.txt", f"b_{n} = a", f"c_{n} = a", match="literal") for n in range(100, 220)]
    hunks[-2:] = Hunk("f.txt", LINES[-4], f"{rival}\n"), replace(hunks[0], search="b_5 = a")
    assert [failure.cause for failure in outcome("".join(LINES), hunks)] == ["ambiguous"]


@pytest.mark.parametrize(("top", "causes"), [("", []), ("x = 10\n", ["ambiguous"])])
def test_a_number_does_not_choose_a_line_that_an_edit_added(top, causes):
    text = top + "".join(LINES) + "go()\nstop()\n"
    line = text.count("\n") - 1
    adds = Hunk("f.txt", "go()\n", "x = 10\ngo()\n", line=line)
    assert causes_among_many(text, adds, Hunk("f.txt", "x = 10\n", "x = 2\n", line=line)) == causes


@pytest.mark.parametrize(("number", "causes"), [(600, []), (0, ["ambiguous"])])
def test_a_number_and_a_distant_heading_must_agree(number, causes):
    hunk = Hunk("f.txt", "    return b\n", "", line=2403, heading=f"def step_{number}(a):")
    assert causes_among_many("".join(LINES), hunk) == causes


@pytest.mark.parametrize(("end", "causes"), [("", []), ("def run():\n    c()\n", ["not_found"])])
def test_a_distant_anchor_has_its_say(end, causes):
    text = "def run():\n    first()\n" + "".join(LINES) + end
    renames = Hunk("f.txt", "def run():\n    first()\n", "def go():\n    first()\n")
    anchored = Hunk("f.txt", "    first()\n", "    second()\n", anchors=("def run():",))
    assert causes_among_many(text, renames, anchored) == causes


def large_class(methods):
    body = "".join(f"    def m_{n}(self):\n        return b_{n}\n\n" for n in range(methods))
    return f"class Big:\n{body}class Other:\n    def last(self):\n        return None\n"


def patch_of(*chunks):
    return f"*** Begin Patch\n*** Update File: f.txt\n{''.join(chunks)}*** End Patch\n"


def under_big(count):
    return [f"@@ class Big:\n-        return b_{n}\n+        return -b_{n}\n" for n in range(count)]


@pytest.mark.parametrize("header", ["class Big:", "class Big:  # Large."])
@pytest.mark.parametrize("hunks", [20, 200])
def test_a_large_class_is_read_once_for_all_the_hunks_that_name_it(hunks, header, monkeypatch):
    text, read = large_class(900), calls_of(anchors, "_end_of_nested", monkeypatch)
    [change], *_ = outcome(text, patch_of(f"@@\n-class Big:\n+{header}\n", *under_big(hunks)))
    expected = text.replace("return b", "return -b", hunks).replace("class Big:", header)
    assert change.after.decode() == expected
    assert sum(len(body) >= len(text) for body, *_ in read) == 1


def with_remark(n):
    return f"@@ class Big:\n         return b_{n}\n+# Remark {n}.\n"


def test_a_class_is_read_once_more_after_a_change_at_its_margin(monkeypatch):
    text, read = large_class(900), calls_of(anchors, "_end_of_nested", monkeypatch)
    [change], *_ = outcome(text, patch_of(with_remark(899), *under_big(200)))
    expected = text.replace("return b", "return -b", 200)
    assert change.after.decode() == expected.replace("b_899\n", "b_899\n# Remark 899.\n")
    assert sum(len(body) >= len(text) for body, *_ in read) == 2


def test_reading_a_class_again_counts_as_a_slow_search(monkeypatch):
    monkeypatch.setattr(budget, "_MOST_CHARACTERS_READ", 0)
    first, *_ = outcome(large_class(900), patch_of(*map(with_remark, range(800, 900))))
    assert "Send at most 64 at once" in first.detail


def test_a_copy_of_the_line_that_ends_a_block_does_not_end_it_inside_a_string():
    text = large_class(2).replace("Big:\n", 'Big:\n    """Text.\n    """\n')
    document, inside = Document(Text(text)), text.index('    """\n')
    [before] = anchors.scopes(document, ("class Big:",))
    document.splice(inside, inside, "class Other:\n", 1)
    [after] = anchors.scopes(document, ("class Big:",))
    assert after.end == before.end + len("class Other:\n")


def test_a_file_is_not_cut_up_again_for_an_anchor_that_is_far(monkeypatch):
    cuts = calls_of(pieces, "cut", monkeypatch)
    [change], *_ = outcome(large_class(900), patch_of(*reversed(under_big(400))))
    assert (change.after.count(b"-b_"), len(cuts)) == (400, 1)


@pytest.mark.parametrize(
    ("earlier", "is_changed"),
    [
        ("+    size = 1\n", False),
        ("-class Other:\n", True),
        ("+class New:\n+    def last(self):\n+        return None\n", False),
    ],
    ids=["inside it", "it takes in the next class", "a new class follows it"],
)
def test_an_anchors_block_ends_where_earlier_hunks_have_left_its_end(earlier, is_changed):
    text = large_class(3).replace("return b_1", "return None")
    first = f"@@ class Big:\n         return b_2\n \n{earlier}"
    second = "@@ class Big:\n-        return None\n+        return 0\n"
    found, *_ = outcome(text, patch_of(first, second))
    if is_changed:
        assert b"def last(self):\n        return 0\n" in found[0].after
    else:
        assert b"def m_1(self):\n        return 0\n" in found[0].after
    assert found[0].after.count(b"return 0") == 1
