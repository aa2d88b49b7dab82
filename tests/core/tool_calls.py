"""Apply the items of an `apply_edits` call to files in memory."""

import pytest

from search_replace import Editor, MemoryFiles, SearchReplaceError
from search_replace.parser import edits_from_tool


def _apply(files, reply, options):
    edits = reply[0] if isinstance(reply[0], str) else edits_from_tool({"edits": list(reply)})
    Editor(files, **options).apply(edits)


def changed(before, *reply, **options):
    """The files that a reply changes, which is one text or some items. None is a deleted file."""
    files = MemoryFiles(before)
    _apply(files, reply, options)
    now = {path: files.read_bytes(path) for path in files}
    now |= {p: data.decode() for p, data in now.items() if not isinstance(before.get(p), bytes)}
    return {path: now.get(path) for path in {*before, *now} if now.get(path) != before.get(path)}


def refusal(before, *reply, **options):
    """The id of the rule that refuses a reply, and the feedback. No file may have changed."""
    files = MemoryFiles(before)
    with pytest.raises(SearchReplaceError) as raised:
        _apply(files, reply, options)
    assert dict(files) == dict(MemoryFiles(before))
    error = raised.value
    return error.rule or error.failures[0].rule or error.failures[0].cause, str(error)
