import pytest

from search_replace import ApplyError, Editor, MemoryFiles

SHOWN = ".github/workflows/ci.yml"
WORKFLOW = "name: ci\non: push\njobs:\n" + "".join(
    f"  j{n}:\n    run: make {n}\n" for n in range(6)
)


def apply_listing(text):
    files = MemoryFiles({SHOWN: WORKFLOW})
    Editor(files, format="whole", chat_files=[SHOWN]).apply(f"ci.yml\n```\n{text}```\n")
    return files


def test_a_short_listing_under_a_shown_files_base_name_is_refused():
    with pytest.raises(ApplyError, match=SHOWN):
        apply_listing("name: ci\non: [pull_request]\n")


def test_another_file_of_that_base_name_is_created():
    assert apply_listing("stages: [test]\n").read_bytes("ci.yml") == b"stages: [test]\n"
