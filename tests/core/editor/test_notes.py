import pytest

from search_replace import Editor, MemoryFiles


@pytest.mark.parametrize(("kept", "noted"), [(5, True), (15, False)])
def test_a_listing_that_drops_most_of_a_file_says_so(kept, noted):
    lines = [f"x{n} = {n}\n" for n in range(20)]
    editor = Editor(MemoryFiles({"a.py": "".join(lines)}), format="whole")
    notes = editor.plan(f"a.py\n```\n{''.join(lines[:kept])}```\n").notes
    assert notes == ("a.py: edit 1 leaves 5 lines where the file had 20.",) * noted
