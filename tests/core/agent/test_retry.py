"""The retry rules, through the plain loop. Every model here is a script."""

import asyncio

import pytest

from helpers import block
from search_replace import (
    CutOff,
    Editor,
    EditsUnresolvedError,
    MemoryFiles,
    UsageError,
    aedit_with_retries,
    check_syntax,
    edit_with_retries,
    render_system_prompt,
)
from search_replace.agent import Calls, Edits, Event, Flow, Reply, RunState
from search_replace.types import Hunk

START = {"a.py": "a = 1\nb = 1\nc = 1\n", "z.py": "z = 1\n"}
A, B, C = (block("a.py", f"{x} = 1\n", f"{x} = 2\n") for x in "abc")
BAD_B, BAD_C = (block("a.py", f"{x} = 0\n", f"{x} = 2\n") for x in "bc")
Z = block("z.py", "z = 1\n", "z = 2\n")
REQUEST = [{"role": "user", "content": "Go."}]


class Run:
    def __init__(self, *replies, **options):
        self.files, self.replies, self.seen = MemoryFiles(START), list(replies), []
        self.options = options

    def ask(self, messages):
        self.seen.append(messages)
        reply = self.replies.pop(0)
        return reply(self.files) if callable(reply) else reply

    def go(self, root=None):
        self.outcome = edit_with_retries(
            self.ask, REQUEST, self.files if root is None else root, **self.options
        )
        assert not self.replies
        return self.files["a.py"]

    def feedback(self, attempt=1):
        return self.seen[attempt][-1]["content"]


def test_matching_edits_are_held_and_nothing_is_written_until_all_fit():
    def fix(files):
        assert dict(files) == START
        return B

    run = Run(A + BAD_B + Z, fix)
    assert run.go() == "a = 2\nb = 2\nc = 1\n"
    assert "the other 2 SEARCH/REPLACE blocks" in run.feedback()
    assert (run.outcome.paths, run.outcome.reply) == (("a.py", "z.py"), B)
    assert [failure.cause for failure in run.outcome.failures] == ["not_found"]
    Editor(run.files).undo(run.outcome)
    assert dict(run.files) == START


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        pytest.param([A + BAD_B, A + B], "a = 2\nb = 2\nc = 1\n", id="everything sent again"),
        pytest.param(
            [block("a.py", "", "d = 1\n") + BAD_B, block("a.py", "", "d = 1\n") + B],
            "a = 1\nb = 2\nc = 1\nd = 1\n",
            id="append sent again",
        ),
        pytest.param(
            [A + BAD_B, block("a.py", "a = 1\n", "a = 3\n") + B],
            "a = 3\nb = 2\nc = 1\n",
            id="twin replaces held",
        ),
        pytest.param(
            [A + BAD_B, block("a.py", "a = 1\nb = 1\n", "a = 3\nb = 2\n")],
            "a = 3\nb = 2\nc = 1\n",
            id="overlap replaces held",
        ),
        pytest.param(
            [A + BAD_B, block("a.py", "a = 1\nb = 1\n", "a = 1\nb = 2\n")],
            "a = 2\nb = 2\nc = 1\n",
            id="old context keeps held",
        ),
        pytest.param(
            [A + BAD_B, block("a.py", "a = 2\nb = 1\n", "a = 2\nb = 2\n")],
            "a = 2\nb = 2\nc = 1\n",
            id="new context keeps held",
        ),
        pytest.param(
            [BAD_B + BAD_C, block("a.py", "b = 1\nc = 1\n", "b = 2\nc = 2\n")],
            "a = 1\nb = 2\nc = 2\n",
            id="one fix for two",
        ),
        pytest.param([BAD_B + BAD_C, C, B], "a = 1\nb = 2\nc = 2\n", id="asked once more"),
        pytest.param(
            [A + BAD_B, block("a.py", "x = 0\n", "x = 0\n")],
            "a = 2\nb = 1\nc = 1\n",
            id="withdrawn",
        ),
        pytest.param(
            [A + block("aa.py", "b = 1\n", "b = 2\n"), B],
            "a = 2\nb = 2\nc = 1\n",
            id="fixed under another name",
        ),
        pytest.param(
            [A + block("../a.py", "b = 1\n", "b = 2\n"), B],
            "a = 2\nb = 2\nc = 1\n",
            id="escape corrected",
        ),
        pytest.param(
            [A + BAD_B, "a.py\n<<<<<<< SEARCH\n", B],
            "a = 2\nb = 2\nc = 1\n",
            id="held through a parse error",
        ),
        pytest.param([CutOff(A), B], "a = 1\nb = 2\nc = 1\n", id="cut off"),
        pytest.param(
            [BAD_B + block("a.py", "b = 2\n", "b = 3\n"), B + block("a.py", "b = 2\n", "b = 3\n")],
            "a = 1\nb = 3\nc = 1\n",
            id="dependent edits",
        ),
        pytest.param(
            [
                block("a.py", "a = 1\n", "a = 1\nx = 1\n")
                + block("a.py", "a = 0\n", "a = 0\ny = 1\n"),
                block("a.py", "a = 1\n", "a = 1\ny = 1\n"),
            ],
            "a = 1\ny = 1\nx = 1\nb = 1\nc = 1\n",
            id="fix with a held edit's SEARCH",
        ),
        pytest.param(
            [
                A + block("a.py", "a = 1\nb = 1\n", "a = 1\nb = 2\n"),
                block("a.py", "a = 2\nb = 1\n", "a = 2\nb = 2\n"),
            ],
            "a = 2\nb = 2\nc = 1\n",
            id="changed by an earlier block",
        ),
        pytest.param(["It is fine as it is."], "a = 1\nb = 1\nc = 1\n", id="plain answer"),
    ],
)
def test_retries(replies, expected):
    assert Run(*replies).go() == expected


def test_a_creation_sent_again_replaces_the_held_one():
    run = Run(block("n.py", "", "n = 1\n") + BAD_B, block("n.py", "", "n = 2\n") + B)
    run.go()
    assert run.files["n.py"] == "n = 2\n"


def test_a_cut_off_answer_may_be_followed_by_a_shorter_one():
    assert Run(CutOff("It sets a and"), "It sets three names.").go() == "a = 1\nb = 1\nc = 1\n"


class TestNothingIsHeld:
    def test_a_reply_that_fits_is_written_and_a_missing_fix_is_named_once(self):
        run = Run(BAD_B + BAD_C, C, "That is all.")
        assert run.go() == "a = 1\nb = 1\nc = 2\n"
        assert "the edit of a.py that starts `b = 0`" in run.feedback(2)
        assert run.outcome.notes == (
            "a.py: an edit, which starts `b = 0`, was sent and never written.",
        )

    def test_there_is_no_note_once_the_fix_has_come(self):
        run = Run(BAD_B + BAD_C, C, B)
        run.go()
        assert run.outcome.notes == ()

    def test_a_good_block_beside_a_malformed_one_is_not_forgotten(self):
        run = Run(Z + "a.py\n<<<<<<< SEARCH\nb = 1\n>>>>>>> REPLACE\n" + C, B, Z + C)
        assert run.go() == "a = 1\nb = 2\nc = 2\n"
        assert "z.py that starts `z = 1`, and the edit of a.py that starts `c" in run.feedback(2)

    def test_a_good_item_beside_a_malformed_one_is_not_forgotten(self):
        first = [edit("z.py", "z = 1", "z = 2"), {"search": "b = 1", "replace": "b = 2"}]
        step = last_step(MemoryFiles(START), first, [edit("a.py", "b = 1", "b = 2")])
        assert step.result and "the edit of z.py" in step.report().message

    @pytest.mark.parametrize(("text", "is_told"), [(Z, True), (B, False), ("I set b.", False)])
    def test_edits_in_the_text_beside_a_call(self, text, is_told):
        calls = Calls([{"edits": [edit("a.py", "b = 1", "b = 2")]}], text)
        step = Flow(MemoryFiles(START), mode="tool").handle(RunState(), calls)
        assert (step.result.paths, bool(step.feedback)) == (("a.py",), is_told)


@pytest.mark.parametrize(
    ("text", "first", "retry"),
    [
        (
            "x = fetch(\n    url,\n    retries=3,\n)\n",
            ("x = fetch(url, retries=3)", "x = fetch(url, retries=5)"),
            ("retries=3", "retries=5"),
        ),
        ('g("a", b=1)\n', ("g('a',b=1)", "g('a',b=2)"), ("b=1", "b=2")),
        ("if  size>limit:\n", ("if n > limit:", "if n >= limit:"), ("size>limit", "size>=limit")),
        ("swap(x, y)\n", ("swap(a, b)", "swap(b, a)"), ("swap(x, y)", "swap(y, x)")),
        ("销售上升。成本略降。\n", ("成本略微降。", "成本大降。"), ("成本略降", "成本大降")),
    ],
)
def test_a_retry_that_is_cut_differently_lands_with_the_held_edit(text, first, retry):
    files = MemoryFiles(START | {"s.txt": text})
    held = edit("z.py", "z = 1", "z = 2")
    step = last_step(files, [held, edit("s.txt", *first)], [edit("s.txt", *retry)])
    assert (step.feedback, files["s.txt"], files["z.py"]) == (None, text.replace(*retry), "z = 2\n")


@pytest.mark.parametrize(
    "retry",
    [
        ("LIMIT = 1", "LIMIT = 2"),
        ("first = fetch(1)", "first = get(1)"),
        ("x = fetch(y)", "x = get(y)"),
    ],
    ids=["another change", "one of two lines", "the same word elsewhere"],
)
def test_half_a_rename_is_not_written(retry):
    start = {
        "net.py": "def fetch(n): ...\n",
        "use.py": "LIMIT = 1\nx = fetch(y)\n\n\nfirst = fetch(1)\nsecond = fetch(2)\n",
    }
    misquote = "first = fetch(1)\nsecond = fetch(22)\n"
    first = [
        edit("net.py", "fetch", "get"),
        edit("use.py", misquote, misquote.replace("fetch", "get")),
    ]
    step = last_step(files := MemoryFiles(start), first, [edit("use.py", *retry)])
    assert "Send the whole set" in step.feedback
    assert dict(files) == start


class TestMendedByOtherMeans:
    @staticmethod
    def shell(text, reply="Done."):
        return lambda files: files.update({"a.py": text}) or reply

    def test_the_run_ends_normally(self):
        run = Run(BAD_B, self.shell("b = 2\n"))
        assert (run.go(), run.outcome.notes) == ("b = 2\n", ())

    def test_another_change_closes_the_failure_with_a_note(self):
        run = Run(BAD_B, self.shell("b = 7\n"))
        run.go()
        assert "never written" in run.outcome.notes[0]

    def test_what_was_held_is_then_written(self):
        run = Run(Z + BAD_B, self.shell("b = 2\n"))
        run.go()
        assert run.files["z.py"] == "z = 2\n"

    def test_but_not_if_the_failed_change_is_still_not_there(self):
        run = Run(Z + BAD_B, self.shell("b = 7\n"), "Done.")
        with pytest.raises(EditsUnresolvedError):
            run.go()
        assert "Send the whole set" in run.feedback(2)
        assert run.files["z.py"] == "z = 1\n"


def test_a_call_that_the_host_stopped_takes_the_others_with_it():
    calls = Calls(expected=2).plus({"edits": [edit("a.py", "b = 1", "b = 2")]})
    step = Flow(files := MemoryFiles(START), mode="tool").handle(RunState(), calls)
    assert step.report().is_error and dict(files) == START


@pytest.mark.parametrize(
    ("shown", "is_written"),
    [
        ("a = 1\nb = 1\nc = 1", True),
        ("1\ta = 1\r\n2\tb = 1 \r\n3\tc = 1\r\n", True),
        ("a = 1\nb = 1\n", False),
    ],
)
def test_a_file_that_the_hosts_own_tool_has_shown_counts_as_seen(shown, is_written):
    calls = Calls([{"edits": [{"path": "a.py", "content": "a = 1\nb = 2\nc = 1\n"}]}])
    step = Flow(MemoryFiles(START), mode="tool").handle(RunState(), calls, texts=[shown])
    assert bool(step.result) == is_written


@pytest.mark.parametrize(
    "event",
    [
        Reply("x", cut_off=True),
        Calls([{"a": 1}, "{"], "x", expected=3),
        Edits([Hunk("a", "b", "c")]),
    ],
)
def test_an_event_survives_json(event):
    assert Event.from_json(event.to_json()) == event


def test_a_held_edit_that_no_longer_fits_is_released():
    def person_edits_too(files):
        files["z.py"] = "z = 5\n"
        return B

    run = Run(Z + BAD_B, person_edits_too, block("z.py", "z = 5\n", "z = 6\n"))
    assert run.go() == "a = 1\nb = 2\nc = 1\n"
    assert run.files["z.py"] == "z = 6\n"


def test_a_failed_check_releases_the_files_edits():
    run = Run(A + block("a.py", "b = 1\n", "b = (\n") + Z, A + B)
    assert run.go(Editor(run.files, checks=[check_syntax])) == "a = 2\nb = 2\nc = 1\n"
    assert "would not parse" in run.feedback()
    assert run.files["z.py"] == "z = 2\n"


@pytest.mark.parametrize(
    "replies", [[A + BAD_B, *[BAD_B] * 3], [A + BAD_B, "All done!"], [A + BAD_B, C, "Done."]]
)
def test_unresolved_edits_write_nothing(replies):
    run = Run(*replies)
    with pytest.raises(EditsUnresolvedError) as caught:
        run.go()
    assert [failure.edit.search for failure in caught.value.failures] == ["b = 0\n"]
    assert (dict(run.files), run.replies) == (START, [])


@pytest.mark.parametrize(
    ("format", "first", "withdrawal"),
    [
        (
            "udiff",
            "```diff\n--- a.py\n+++ a.py\n@@\n-a = 1\n+a = 2\n--- q\n+++ q\n@@\n-x\n+y\n```",
            "```diff\n--- q\n+++ q\n@@\n x\n```",
        ),
        (
            "patch",
            "*** Begin Patch\n*** Update File: a.py\n-a = 1\n+a = 2\n"
            "*** Delete File: q\n*** End Patch",
            "*** Begin Patch\n*** Update File: q\n x\n*** End Patch",
        ),
        ("whole", "a.py\n```\na = 2\nb = 1\nc = 1\n```\n.env\n```\nx\n```\n", "WITHDRAW .env"),
    ],
)
def test_every_format_holds_and_withdraws(format, first, withdrawal):
    assert Run(first, withdrawal, format=format, files=["a.py"]).go() == "a = 2\nb = 1\nc = 1\n"


def test_required_edits():
    assert Run("Fine.", A, require_edits=True).go() == "a = 2\nb = 1\nc = 1\n"
    with pytest.raises(EditsUnresolvedError):
        Run("Fine.", "Really.", require_edits=True, max_retries=1).go()


def test_the_prompt_is_added_once_and_the_callers_list_is_left_alone():
    run = Run("Fine.", files=["z.py"])
    run.go()
    assert run.seen[0][0] == {"role": "system", "content": render_system_prompt()}
    assert [m["role"] for m in run.seen[0][1:]] == ["user", "assistant"] * 3 + ["user"]
    assert "z = 1" in run.seen[0][5]["content"]
    own = [{"role": "system", "content": "Mine. " + render_system_prompt()}, *REQUEST]
    edit_with_retries(lambda messages: run.seen.append(messages) or "", own, run.files)
    assert run.seen[-1] == own
    assert len(REQUEST) == 1


def test_async_loop_with_async_callbacks():
    run, verdicts, results = Run(A, B), ["Not that one.", True], []

    async def ask(messages):
        return run.ask(messages)

    async def approve(plan):
        return verdicts.pop(0)

    asyncio.run(
        aedit_with_retries(ask, REQUEST, run.files, approve=approve, on_result=results.append)
    )
    assert run.files["a.py"] == "a = 1\nb = 2\nc = 1\n"
    assert "Not that one." in run.feedback()
    assert len(results) == 1


def test_only_a_write_restores_the_budget():
    flow = Flow(MemoryFiles(START))
    state = flow.on_reply(RunState(), BAD_B).state
    state = flow.on_reply(state, block("a.py", "x = 0\n", "x = 0\n")).state
    assert state.retries == 1
    assert flow.on_reply(state, A).state.retries == 0


HELD_V1 = """{"version": 1, "retries": 1, "problem": "...", "answered": false,
"proposed": null, "slots": [
 {"edit": {"kind": "write", "path": "n.py", "text": "n", "overwrite": false}},
 {"edit": {"kind": "hunk", "path": "a.py", "search": "b = 0\\n", "replace": "b = 2\\n"},
  "failure": {"cause": "not_found", "detail": "", "lines": [2], "other_paths": []}}]}"""


def test_version_1_held_edits_open():
    files, state = MemoryFiles(START), RunState.from_json(HELD_V1)
    assert RunState.from_json(state.to_json()) == state
    assert Flow(files).on_reply(state, B).result.paths == ("n.py", "a.py")


@pytest.mark.parametrize(
    "options",
    [{"chat_mode": "architect"}, {"approve": "pause"}, {"view_file": True}, {"chat_mode": "x"}],
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(UsageError):
        Run(**options).go()


@pytest.mark.parametrize(
    "line",
    ["**WITHDRAW z.py**", "WITHDRAW: z.py.", "- Withdraw `z.py` (not needed)", "1. WITHDRAW z.py"],
)
def test_a_withdrawal_may_be_decorated(line):
    run = Run(Z + BAD_B, f"{line}\n\n{B}")
    assert run.go() == "a = 1\nb = 2\nc = 1\n"
    assert run.files["z.py"] == START["z.py"]


@pytest.mark.parametrize(
    "retry",
    [
        "So I WITHDRAW the other one.\n" + B,
        "WITHDRAW nowhere.py\n" + B,
        block("z.py", "", "import re\n") + B,
    ],
)
def test_a_retry_with_two_meanings_lets_every_edit_go(retry):
    run = Run(block("z.py", "", "import os\n") + BAD_B, retry, C, "Done.")
    assert run.go() == "a = 1\nb = 1\nc = 2\n"
    assert "Send the whole set" in run.feedback(2)
    assert run.files["z.py"] == START["z.py"]


def test_an_insertion_with_the_same_subject_is_a_new_version():
    run = Run(block("z.py", "", "y = 1\n") + BAD_B, block("z.py", "", "y = 2\n") + B)
    run.go()
    assert run.files["z.py"] == "z = 1\ny = 2\n"


def edit(path, search, replace):
    return {"path": path, "search": search, "replace": replace}


def last_step(files, *replies):
    flow, state = Flow(files, mode="tool"), RunState()
    for edits in replies:
        state = (step := flow.on_calls(state, [{"edits": edits}])).state
    return step


def test_one_changed_line_does_not_answer_two_failures():
    files = MemoryFiles({"a.py": "data = fetch(URL)\n\n\nx = fetch(OTHER)\n"})
    misses = [
        edit("a.py", f"data = fetch({x}, 1)", f"data = get({x}, 1)") for x in ("url", "other")
    ]
    step = last_step(files, misses, [edit("a.py", "data = fetch(URL)", "data = get(URL)")])
    assert "`data = fetch(other, 1)`" in step.feedback


def test_an_edit_of_a_moved_file_can_be_corrected():
    files = MemoryFiles({"a.py": "def fetch(url):\n    pass\n"})
    first = [
        {"path": "a.py", "move_to": "b.py"},
        edit("b.py", "def fetch(u, t):", "def get(u, t):"),
    ]
    last_step(files, first, [edit("b.py", "def fetch(url):", "def get(url):")])
    assert dict(files) == {"b.py": "def get(url):\n    pass\n"}


def test_a_refused_whole_file_is_answered_by_an_edit_of_its_lines():
    files = MemoryFiles(START)
    whole = {"path": "a.py", "content": "a = 1\nb = 2\nc = 1\n"}
    assert last_step(files, [whole], [edit("a.py", "b = 1", "b = 2")]).result


def test_a_held_creation_is_not_added_to_a_file_that_a_person_made():
    def person_makes_it(files):
        files["n.py"] = "mine\n"
        return B

    run = Run(block("n.py", "", "n = 1\n") + BAD_B, person_makes_it, "WITHDRAW n.py")
    run.go()
    assert run.files["n.py"] == "mine\n"


def test_a_withdrawal_in_the_models_reasoning_is_a_draft():
    run = Run(Z + BAD_B, f"<think>\nWITHDRAW z.py\nNo, keep it.\n</think>\n{B}")
    run.go()
    assert run.files["z.py"] == "z = 2\n"


def test_one_corrected_path_answers_one_failure():
    files = MemoryFiles({"a.py": "x = 1\n", "b.py": "x = 1\n"})
    misses = [edit(path, "x = 1", "x = 2") for path in ("src/a.py", "src/b.py")]
    assert (
        "the edit of src/b.py"
        in last_step(files, misses, [edit("a.py", "x = 1", "x = 2")]).feedback
    )


def test_a_held_insertion_by_number_does_not_go_into_a_changed_file():
    flow = Flow(files := MemoryFiles(START), mode="tool", edit_tool="str_replace")
    insert = {"command": "insert", "path": "z.py", "insert_line": 1, "insert_text": "y = 1"}
    fix = {"command": "str_replace", "path": "a.py", "old_str": "b = 1", "new_str": "b = 2"}
    failed = flow.on_calls(RunState(), [insert, fix | {"old_str": "b = 0"}])
    files["z.py"] = "mine\nz = 1\n"
    assert "has changed since" in flow.on_calls(failed.state, [fix]).feedback


@pytest.mark.parametrize(
    ("paths", "written"), [(["a.py"], False), (["a.py", "z.py"], True), (["z.py"], True)]
)
def test_a_fix_alone_is_not_written_once_the_held_edits_have_ended_with_their_run(paths, written):
    flow = Flow(MemoryFiles(START), mode="tool")
    good = {"a.py": edit("a.py", "b = 1", "b = 2"), "z.py": edit("z.py", "z = 1", "z = 2")}
    failed = flow.on_calls(RunState(), [{"edits": [good["z.py"], edit("a.py", "b = 0", "b = 2")]}])
    calls, marks = [{"edits": [good[path] for path in paths]}], [failed.mark]
    step = flow.on_calls(RunState(), calls, marks=marks)
    assert bool(step.result) == written
    if not written:
        assert "earlier turn" in step.feedback
        assert flow.on_calls(RunState(), calls, marks=[*marks, step.mark]).result


def test_a_sentence_about_withdrawals_from_a_bank_withdraws_nothing():
    run = Run(Z + BAD_B, "Withdraw logic stays, and so does the WITHDRAW action.\n" + B)
    run.go()
    assert run.files["z.py"] == "z = 2\n"
