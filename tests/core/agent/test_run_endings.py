"""How a run ends: verified, unresolved, going nowhere, turned down or cut off."""

import sys

import pytest

from helpers import block, read_tree, write_tree
from search_replace import (
    CutOff,
    Editor,
    EditsUnresolvedError,
    MemoryFiles,
    ParseError,
    UsageError,
    edit_with_retries,
)
from search_replace.agent import Decision, Flow, Reply, RunState, Toolbox
from systems import as_kept, mode_of

BEFORE = {"a.py": b"x = 0\n", "b.py": b"y = 0\n"}
MISS = block("b.py", "absent\n", "present\n")
QUESTION = "Which function did you mean?"


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "root", BEFORE)


def bump(old):
    return block("a.py", f"x = {old}\n", f"x = {old + 1}\n")


def call(search, replace, path="a.py"):
    return [{"edits": [{"path": path, "search": search, "replace": replace}]}]


def run(root, *replies, **options):
    """The outcome of a conversation that must take all of these replies."""
    left = list(replies)
    request = [{"role": "user", "content": "Go."}]
    outcome = edit_with_retries(lambda messages: left.pop(0), request, root, **options)
    assert not left
    return outcome


def last_feedback(outcome):
    return outcome.messages[-2]["content"]


def python(code):
    return [sys.executable, "-S", "-c", code]


class TestVerify:
    def test_a_failing_command_goes_back_to_the_model(self, root):
        command = python("import a; assert a.x == 2, f'x is {a.x}'")
        outcome = run(root, bump(0), bump(1), verify=command)
        assert "x is 1" in last_feedback(outcome)
        assert outcome.verified is True
        assert read_tree(root) == BEFORE | {"a.py": b"x = 2\n"}

    def test_the_outcome_of_several_rounds_is_one_change(self, root):
        (root / "a.py").chmod(0o755)
        move = "*** Begin Patch\n*** Update File: {}\n*** Move to: {}\n*** End Patch\n"
        replies = bump(0), move.format("a.py", "x/c.py"), move.format("x/c.py", "x/d.py")
        objections = [None, "No.", "No."]
        outcome = run(root, *replies, format="auto", verify=lambda _: objections.pop())
        assert sorted(outcome.paths) == ["a.py", "x/d.py"]
        Editor(root).undo(outcome)
        assert read_tree(root) == BEFORE
        assert mode_of(root / "a.py") == as_kept(0o755)

    def test_one_rewind_takes_back_all_rounds(self, root):
        history = root.with_name("history")
        run(root, bump(0), bump(1), verify=lambda _: "No.", verify_rounds=1, history=history)
        editor = Editor(root, history=history)
        editor.rewind(editor.history()[0].label)
        assert read_tree(root) == BEFORE

    def test_a_function_sees_all_that_was_written_since_it_last_passed(self, root):
        results = []

        async def verify(result):
            results.append(result)
            return None if results[1:] else "No."

        assert run(root, bump(0), bump(1), verify=verify).verified
        assert "-x = 0\n+x = 2\n" in results[1].diff

    @pytest.mark.parametrize("rounds", [0, 2])
    def test_rounds_run_out(self, root, rounds):
        replies = map(bump, range(rounds + 1))
        outcome = run(root, *replies, verify=lambda _: "No.", verify_rounds=rounds)
        assert outcome.verified is False
        assert (root / "a.py").read_text() == f"x = {rounds + 1}\n"

    def test_saying_that_it_is_done_does_not_pass(self, root):
        outcome = run(root, bump(0), "It is fine.", verify=lambda _: "No.", verify_rounds=1)
        assert (outcome.verified, outcome.paths) == (False, ("a.py",))

    def test_it_does_not_run_when_nothing_was_written(self, root):
        assert run(root, QUESTION, verify=pytest.fail).verified is None

    def test_a_failed_fix_is_reported_with_what_was_written_before(self, root):
        options = {"verify": lambda _: "No.", "max_retries": 0, "on_unresolved": "report"}
        outcome = run(root, bump(0), MISS, **options)
        assert (outcome.paths, outcome.verified) == (("a.py",), False)
        assert "b.py" in outcome.unresolved

    def test_a_command_that_hangs_is_stopped(self, root):
        command = python("import time; time.sleep(600)")
        outcome = run(root, bump(0), "Sorry.", verify=command, verify_timeout=0.1, verify_rounds=1)
        assert "was stopped after 0.1 seconds" in last_feedback(outcome)

    def test_long_output_keeps_its_start_and_its_end(self, root):
        code = r"import os; print('\033[31mFIRST', 'é' * 10**6, 'LAST', flush=True); os._exit(3)"
        said = Flow(root, verify=python(code)).on_reply(RunState(), bump(0)).feedback
        assert "exited with 3:\nFIRST" in said
        assert said.endswith("LAST")
        assert len(said) < 7000

    def test_it_runs_outside_the_lock(self, root):
        def formatter(result):
            Editor(root, lock_timeout=0.1).apply(bump(1))

        assert run(root, bump(0), verify=formatter).verified
        assert (root / "a.py").read_text() == "x = 2\n"

    def test_in_tool_mode_it_waits_for_the_end_of_the_turn(self, root):
        results = []
        flow = Flow(root, mode="tool", verify=results.append)
        state = flow.on_calls(RunState(), call("0", "1")).state
        state = flow.on_reply(state, "Let me look.", final=False).state
        assert results == []
        step = flow.on_reply(RunState.from_json(state.to_json()), "Done.")
        assert step.report().account["verified"] is True
        flow.handle(step.state, Reply())
        assert [result.paths for result in results] == [("a.py",)]

    def test_an_approved_proposal_is_verified(self, root):
        flow = Flow(root, approve="pause", verify=lambda _: "Tests fail.")
        proposed = flow.on_reply(RunState(), bump(0))
        assert proposed.feedback is None
        assert "Tests fail." in flow.handle(proposed.state, Decision(True, final=True)).feedback

    @pytest.mark.parametrize(
        "verify", ["pytest -q", [], ["./absent"], [None], lambda _: True, lambda _: False]
    )
    def test_what_cannot_verify(self, root, verify):
        with pytest.raises(UsageError, match="verify"):
            run(root, bump(0), verify=verify)

    def test_a_command_needs_a_folder(self):
        with pytest.raises(UsageError, match="Pass a function"):
            Flow(MemoryFiles(), verify=["true"])


class TestUnresolved:
    def test_the_error_keeps_the_answer_and_the_conversation(self, root):
        with pytest.raises(EditsUnresolvedError) as raised:
            run(root, bump(0) + MISS, QUESTION)
        assert raised.value.reply == raised.value.messages[-1]["content"] == QUESTION
        assert read_tree(root) == BEFORE

    @pytest.mark.parametrize("last", [QUESTION, MISS], ids=["a question", "no retries left"])
    def test_a_report_says_what_failed(self, root, last):
        outcome = run(root, bump(0) + MISS, last, max_retries=1, on_unresolved="report")
        assert (outcome.reply, outcome.paths) == (last, ())
        assert "b.py" in outcome.unresolved
        assert read_tree(root) == BEFORE

    def test_a_mended_failure_is_not_reported(self, root):
        fix = block("b.py", "y = 0\n", "present\n")
        assert run(root, MISS, fix, on_unresolved="report").unresolved is None

    def test_after_giving_up_no_edit_is_taken_and_the_run_ends(self, root):
        flow = Flow(root, mode="tool", max_retries=0, on_unresolved="report")
        gave_up = flow.on_calls(RunState(), call("absent", ""))
        assert "Tell the user" in gave_up.report().message
        assert not gave_up.report().ends_run
        assert flow.on_reply(gave_up.state, "I could not.").feedback is None
        assert flow.on_calls(gave_up.state, call("0", "1")).report().ends_run
        assert read_tree(root) == BEFORE

    def test_without_holding_all_edits_are_asked_for_again(self, root):
        flow = Flow(root, hold=False)
        failed = flow.on_reply(RunState(), bump(0) + MISS)
        assert "Send all of them again" in failed.feedback
        fixed = flow.on_reply(failed.state, block("b.py", "y = 0\n", "y = 1\n"))
        assert fixed.result.paths == ("b.py",)
        assert "the edit of a.py" in fixed.feedback


class TestGoingNowhere:
    @pytest.mark.parametrize("calls", [call("0", "0"), [{"edits": []}]], ids=["the same", "none"])
    def test_calls_that_change_nothing_spend_the_budget(self, root, calls):
        flow, state = Flow(root, mode="tool", max_retries=2), RunState()
        with pytest.raises(EditsUnresolvedError):
            for _ in range(4):
                state = flow.on_calls(state, calls).state

    def test_a_real_change_renews_the_budget(self, root):
        flow, state = Flow(root, mode="tool", max_retries=1), RunState()
        for old in range(5):
            state = flow.on_calls(state, call("x", "x")).state
            state = flow.on_calls(state, call(str(old), str(old + 1))).state
        assert flow.handle(state, Reply()).feedback is None
        assert (root / "a.py").read_text() == "x = 5\n"


class TestRejections:
    def test_they_spend_no_retries(self, root):
        verdicts = [True, *["Do it differently."] * 5]
        outcome = run(root, *[bump(0)] * 6, max_retries=0, approve=lambda _: verdicts.pop())
        assert "Do it differently." in last_feedback(outcome)
        assert outcome.paths == ("a.py",)

    @pytest.mark.parametrize("verdict", [False, None, "No.", 1])
    def test_the_model_may_simply_stop(self, root, verdict):
        outcome = run(root, bump(0), "As you wish.", approve=lambda _: verdict, require_edits=True)
        assert outcome.unresolved is None
        assert read_tree(root) == BEFORE

    def test_a_rule_that_refuses_everything_ends_the_run(self, root):
        outcome = run(root, *[bump(0)] * 21, approve=lambda _: False)
        assert "rejected" in outcome.unresolved


class TestCutOff:
    def test_whole_edits_of_a_cut_reply_are_not_written(self, root):
        outcome = run(root, CutOff(bump(0)), QUESTION, on_unresolved="report")
        assert "cut off" in outcome.unresolved
        step = Flow(root, mode="tool").on_calls(RunState(), call("0", "1"), cut_off=True)
        assert step.report().is_error
        assert read_tree(root) == BEFORE


@pytest.mark.parametrize(
    ("format", "reply", "line", "incomplete"),
    [
        ("editblock", "Hi.\n\na.py\n<<<<<<< SEARCH\nx = 0\n", 4, True),
        ("editblock", "Hi.\n\na.py\n<<<<<<< SEARCH\nx = 0\n=======\nx =", 4, True),
        ("editblock", "a.py\n<<<<<<< SEARCH\nx = 0\n>>>>>>> REPLACE\n", 2, False),
        ("patch", "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 0\n+x =", None, True),
        ("patch", "*** Begin Patch\n*** Frobnicate File: a.py\n*** End Patch\n", 2, False),
        ("udiff", "```diff\n--- a.py\n+++ a.py\n@@\n-x = 0\n+x =", None, True),
        ("whole", "Hi.\n\na.py\n```\nx =", None, True),
        ("editblock", CutOff(bump(0)), None, True),
    ],
)
def test_a_parse_error_says_where_and_whether_more_could_mend_it(format, reply, line, incomplete):
    with pytest.raises(ParseError) as raised:
        Editor(MemoryFiles(BEFORE), format=format).plan(reply)
    assert raised.value.incomplete == incomplete
    assert line is None or str(raised.value).startswith(f"Line {line}: ")
    assert line in (None, raised.value.line)


@pytest.mark.parametrize("host", [Flow, Toolbox, run])
@pytest.mark.parametrize(("given", "meant"), [("histroy", "history"), ("aprove", "approve")])
def test_a_misspelt_option_is_given_the_nearest_name(root, host, given, meant):
    with pytest.raises(UsageError, match=f"Did you mean '{meant}'"):
        host(root, **{given: True})


@pytest.mark.parametrize(
    "options",
    [
        {"on_unresolved": "ignore"},
        {"edit_tool": "apply_patch"},
        {"verify_rounds": -1},
        {"history": 7},
        {"checks": ["syntax"]},
        {"max_retries": None},
        {"verify_timeout": None},
        {"on_result": "print"},
    ],
    ids=str,
)
def test_a_value_that_cannot_work_is_refused_before_any_write(root, options):
    with pytest.raises(UsageError):
        Flow(root, **options)
