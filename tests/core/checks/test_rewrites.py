"""A rewrite is judged by what it loses, and only consent lifts the refusal."""

import pytest

from core.tool_calls import changed, refusal
from helpers import block
from search_replace import MemoryFiles
from search_replace.agent import Calls, Flow, Reply, RunState, Toolbox

FILL = (
    "def fill(tank):\n    tank.valve.open()\n    tank.wait_until_full()\n    tank.valve.close()\n"
)
DRAIN = (
    "def drain(pipe):\n    for plug in pipe.plugs:\n        plug.pull()\n    return pipe.level\n"
)
FILES = {"tank.py": f"{FILL}\n\n{DRAIN}", "other.py": "x = 1\n"}
STEPS = "".join(f"step {n} of the round\n" for n in range(8))


def listing(text, path="tank.py"):
    return f"{path}\n```\n{text}```\n"


def test_a_lost_definition_is_named_with_the_way_to_consent():
    rule, feedback = refusal(FILES, listing(FILL), format="whole")
    assert rule == "loses_definitions"
    assert "`drain`" in feedback
    assert "REWRITE tank.py" in feedback


@pytest.mark.parametrize(
    "remark", ["# as before", "# 其余不变", "# Fills it.", "[snip]"], ids=ascii
)
def test_a_remark_in_the_place_of_lines_is_refused_in_any_wording(remark):
    new = f"def fill(tank):\n    {remark}\n\n\n{DRAIN}"
    assert refusal(FILES, listing(new), format="whole")[0] in ("loses_lines", "placeholder")


def test_a_file_with_no_grammar_is_judged_by_its_lines():
    files, short = {"round.txt": STEPS}, STEPS.partition("step 2")[0]
    assert refusal(files, listing(short, "round.txt"), format="whole")[0] == "loses_most"
    assert changed(files, listing(STEPS.partition("step 6")[0], "round.txt"), format="whole")


@pytest.mark.parametrize(
    "new",
    [
        f"{FILL}\n\n{DRAIN.replace('drain', 'empty')}",
        f"def fill(tank):\n    tank.fill()\n\n\n{DRAIN}",
        f"# Water.\n{FILL}\n\n{DRAIN}",
    ],
    ids=["renamed", "shortened", "with a new comment"],
)
def test_an_ordinary_rewrite_needs_no_consent(new):
    assert changed(FILES, listing(new), format="whole") == {"tank.py": new}


@pytest.mark.parametrize("reply", ["REWRITE tank.py\n\n{}", "{}\n`REWRITE ./tank.py`\n"])
def test_the_line_consents(reply):
    assert changed(FILES, reply.format(listing(FILL)), format="whole") == {"tank.py": FILL}


@pytest.mark.parametrize(
    "reply",
    [
        "I will REWRITE tank.py\n\n" + listing(FILL),
        "Rewrite tank.py\n\n" + listing(FILL),
        "REWRITE other.py\n\n" + listing(FILL),
        "<think>\nREWRITE tank.py\n</think>\n" + listing(FILL),
        listing(FILL) + listing("REWRITE tank.py\n", "notes.txt"),
    ],
    ids=["in a sentence", "lower case", "another file", "in reasoning", "in a listing"],
)
def test_nothing_else_does(reply):
    refusal(FILES, reply, format="whole")


@pytest.mark.parametrize("rewrite", [True, False, None])
def test_the_field_consents(rewrite):
    toolbox = Toolbox(files := MemoryFiles(FILES), view_file=True)
    toolbox.call("view_file", {"path": "tank.py"})
    edit = {"path": "tank.py", "content": FILL, "rewrite": rewrite}
    report = toolbox.call("apply_edits", {"edits": [edit]})
    assert (files["tank.py"] == FILL) == bool(rewrite) != report.is_error
    assert rewrite or '"rewrite": true' in report.message


class TestConsentAlone:
    OTHER = {"path": "other.py", "search": "1", "replace": "2"}  # noqa: RUF012

    @pytest.mark.parametrize(
        ("options", "first", "consent"),
        [
            (
                {"format": "whole"},
                Reply(listing(FILL) + listing("x = 2\n", "other.py")),
                Reply("REWRITE tank.py"),
            ),
            (
                {"mode": "tool"},
                Calls([{"edits": [{"path": "tank.py", "content": FILL}, OTHER]}]),
                Calls([{"edits": [{"path": "tank.py", "rewrite": True}]}]),
            ),
        ],
        ids=["text", "tool"],
    )
    @pytest.mark.parametrize("was_seen", [True, False])
    def test_it_writes_all_that_is_held(self, options, first, consent, was_seen):
        flow = Flow(files := MemoryFiles(FILES), **options)
        texts = list(FILES.values()) if was_seen else ["x = 1\n"]
        step = flow.handle(RunState(), first, texts=texts)
        assert step.feedback
        assert dict(files) == FILES
        stored = RunState.from_json(step.state.to_json())
        assert flow.handle(stored, consent, texts=texts).feedback is None
        assert dict(files) == {"tank.py": FILL, "other.py": "x = 2\n"}

    def test_with_nothing_held_it_empties_no_file(self):
        assert refusal(FILES, {"path": "tank.py", "rewrite": True})[0] == "nothing_to_rewrite"


def test_an_edit_that_quotes_what_it_removes_needs_no_consent():
    assert changed(FILES, block("tank.py", f"\n\n{DRAIN}", "")) == {"tank.py": FILL}
