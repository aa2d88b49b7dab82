import logging

import pytest

from helpers import block
from search_replace import ApplyError, Editor, MemoryFiles


def test_each_decision_is_logged_without_any_text_of_the_file(caplog):
    caplog.set_level(logging.DEBUG, "search_replace")
    editor = Editor(MemoryFiles({"a.py": "def f():\n    private = 1\n"}))
    editor.apply(block("a.py", "private = 1\n", "private = 2\n"))
    with pytest.raises(ApplyError):
        editor.apply(block("a.py", "private = 7\n", "private = 8\n"))
    assert caplog.messages == [
        "Read 1 edits (editblock)",
        "a.py: edit 1 is found by the whitespace strategy",
        "a.py: edit 1 applies",
        "Wrote ['a.py']",
        "Read 1 edits (editblock)",
        "a.py: edit 1 fails: not_found",
    ]
