import pytest

from search_replace import ApplyError, Editor, MemoryFiles

CASES = "case $key in\n37|42)\n" + "".join(f"step_{n}\n" for n in range(12))


def plan(path, old, new):
    return Editor(MemoryFiles({path: old}), format="whole").plan(f"{path}\n```\n{new}```\n")


def test_a_numbered_listing_is_refused_although_a_line_of_the_file_starts_with_a_number():
    numbered = "".join(f"{n}| {line}\n" for n, line in enumerate(CASES.splitlines(), 1))
    with pytest.raises(ApplyError, match="line numbers"):
        plan("keys.txt", CASES, numbered)


def test_a_file_of_numbered_lines_can_be_written():
    old, new = ("".join(f"{n}| step\n" for n in range(1, count)) for count in (12, 14))
    assert plan("steps.txt", old, new).paths == ("steps.txt",)


def test_a_placeholder_counts_wherever_the_lost_lines_are_aligned():
    job = "  steps:\n  - checkout\n  - build\n"
    with pytest.raises(ApplyError, match="placeholder"):
        plan("ci.yml", f"a:\n{job}b:\n{job}", f"a:\n  # ... 其余代码保持不变\n{job}")
