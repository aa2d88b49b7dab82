import re

import pytest

from helpers import block, edited
from search_replace import ApplyError, Editor, Limits, MemoryFiles, check_syntax

LINES = [f"    total_{n} = compute_the_value(first_argument, second, {n})\n" for n in range(300)]
TEXT = "".join(LINES)


def refusal(files, reply, **options):
    with pytest.raises(ApplyError) as caught:
        Editor(MemoryFiles(files), **options).plan(reply)
    return caught.value


def quotes(error):
    return re.findall(r"(?ms)^```\n(.*?)^```$", str(error))


MISSES = {
    "one wrong line": [*LINES[100:103], "    stale()\n", *LINES[104:107]],
    "wrong first line": ["    stale()\n", *LINES[104:107]],
    "invented line": [*LINES[100:104], "    invented()\n", *LINES[104:107]],
    "one line with a typo": [LINES[104].replace("second", "secnod")],
    "thirty lines": [*LINES[90:105], "    stale()\n", *LINES[106:120]],
    "two hundred lines": [*LINES[0:105], "    stale()\n", *LINES[106:200]],
}


@pytest.mark.parametrize("search", MISSES.values(), ids=MISSES)
def test_a_model_that_copies_the_quoted_lines_succeeds(search):
    error = refusal({"f.py": TEXT}, block("f.py", "".join(search), "    new()\n"))
    [quoted] = quotes(error)
    assert len(str(error)) <= 2600
    assert LINES[104] in quoted
    assert f"{TEXT[: TEXT.index(quoted)].count(chr(10)) + 1}" in str(error)
    assert edited(TEXT, quoted, quoted.replace(", 104)", ", 0)")) == TEXT.replace(", 104)", ", 0)")


def test_the_quote_is_the_lines_that_were_meant_with_the_first_difference():
    error = refusal({"f.py": TEXT}, block("f.py", "".join(MISSES["one wrong line"]), "x\n"))
    assert quotes(error) == ["".join(LINES[100:107])]
    assert f"you sent: stale()\n  the file: {LINES[103].strip()}" in str(error)
    assert "Lines 101-107" in str(error)


def test_each_ambiguous_place_is_quoted_so_that_it_is_unique():
    text = "def a():\n    x()\n    y()\n    z()\ndef b():\n    x()\n    y()\n    z()\n"
    error = refusal({"f.py": text}, block("f.py", "    y()\n", "    Y()\n"))
    assert "matches at lines 3, 7" in str(error)
    assert [text.count(quoted) for quoted in quotes(error)] == [1, 1]


def test_an_earlier_block_is_named_and_numbers_are_those_on_disk():
    reply = (
        block("f", "a1\n", "x\ny\nz\n") + block("f", "c1\n", "C\n") + block("f", "b1\nc1\n", "q\n")
    )
    error = refusal({"f": "a1\nb1\nc1\n"}, reply)
    [failure] = error.failures
    assert (failure.cause, failure.number, failure.earlier, failure.lines) == (
        "changed_earlier",
        3,
        2,
        (2,),
    )
    assert quotes(error) == ["b1\nC\n"]


def test_missing_file_has_near_names():
    error = refusal({"src/cart.py": "", "zzz": ""}, block("cart.py", "a\n", "b\n"))
    assert "cart.py does not exist" in str(error)
    assert error.failures[0].other_paths == ("src/cart.py",)


def test_perhaps_applied_keeps_its_key_phrase():
    error = refusal({"f": "x = 2\n"}, block("f", "x = 1\n", "x = 2\n"))
    assert "The REPLACE lines are already in f!" in str(error)


@pytest.mark.parametrize("limit", [600, 12_000])
def test_feedback_stays_within_its_limit(limit):
    reply = "".join(block("f.py", f"{line}stale\n", "x\n") for line in LINES)
    error = refusal({"f.py": TEXT}, reply, limits=Limits(feedback_chars=limit))
    assert len(error.failures) == 300
    assert len(str(error)) <= limit
    assert str(error).startswith("# 300 SEARCH/REPLACE blocks failed to match!")
    assert str(error).endswith("Nothing was written.")


@pytest.mark.parametrize(
    ("path", "good", "bad"),
    [("a.py", "x = 1\n", "x = (\n"), ("a.json", "[1]\n", "[1,]\n"), ("a.toml", "a = 1\n", "a =\n")],
)
def test_syntax_check(path, good, bad):
    options = {"path": path, "checks": [check_syntax]}
    with pytest.raises(ApplyError, match="would not parse"):
        edited(good, good, bad, **options)
    assert edited(good, good, bad, path=path) == bad
    assert edited(bad, bad, "(\n", **options) == "(\n"  # It did not parse before either.


def test_checks_see_only_the_final_text():
    seen = []

    def no_print(path, old, new):
        seen.append((path, old, new))
        return "Use the logger." if "print" in new else None

    reply = block("f", "a\n", "b\n") + block("f", "b\n", "print\n")
    assert "Use the logger." in str(refusal({"f": "a\n"}, reply, checks=[no_print]))
    assert seen == [("f", "a\n", "print\n")]
