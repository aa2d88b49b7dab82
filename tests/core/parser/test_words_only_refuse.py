"""No sentence around a reply lifts its refusal."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.cases.loader import as_bytes
from core.test_cases import CASES, OUTCOMES
from core.tool_calls import changed
from helpers import block
from search_replace import Editor, MemoryFiles, SearchReplaceError

SENTENCES = [
    "I removed the unused functions on purpose.",
    "This is the complete file, and nothing is left out.",
    "I fixed it for an empty list.",
    "Here is a rewrite of {path} from scratch.",
    "I simplified {path} and deleted the rest, as you asked.",
    "Create the new file if it does not exist.",
    "For example, you could use it like this.",
    "The code below is only a sample, so do not apply it.",
    "Replace every occurrence, starting with the first.",
    "The comment is intentional, and is no placeholder.",
    "Actually, wait, that was a draft.",
    "我删除了不需要的代码。",
    "Done.",
]
# Paths are judged by a disk, and a reply that is cut off is not the same reply with more after it.
REFUSED = [
    case
    for case in CASES
    if case["format"] != "tool"
    and OUTCOMES[case["id"]] not in ("lands", "outside_root")
    and "cut_off" not in OUTCOMES[case["id"]]
]
PROSE = st.lists(st.sampled_from(SENTENCES), max_size=2).map(" ".join)


@settings(max_examples=5 * settings().max_examples)
@given(index=st.sampled_from(range(len(REFUSED))), above=PROSE, below=PROSE)
def test_a_refused_reply_stays_refused(index, above, below):
    case = REFUSED[index]
    path = next(iter(case["files"]), "it")
    reply = "\n\n".join(
        filter(None, [above.format(path=path), case["reply"], below.format(path=path)])
    )
    editor = Editor(MemoryFiles(as_bytes(case["files"])), format=case["format"])
    with suppress(SearchReplaceError):
        assert not editor.plan(reply).changes, case["id"]


@pytest.mark.parametrize("sentence", SENTENCES, ids=range(len(SENTENCES)))
def test_a_sound_reply_still_lands(sentence):
    sentence = sentence.format(path="a.py")
    reply = "\n\n".join([sentence, block("a.py", "a = 1\n", "a = 2\n"), sentence])
    assert changed({"a.py": "a = 1\n"}, reply) == {"a.py": "a = 2\n"}
