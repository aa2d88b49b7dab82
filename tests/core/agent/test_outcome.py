"""One outcome for a run: its net diff, what `verify` said and did, and how it ended."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import block, git, read_tree, write_tree
from search_replace import (
    Editor,
    EditsUnresolvedError,
    MemoryFiles,
    UsageError,
    edit_with_retries,
    git_commit,
)
from search_replace.agent import Calls, Flow, Reply, RunState, Toolbox

BEFORE = {"a.py": b"a = 0\n", "b.py": b"b = 0\n"}


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "root", BEFORE)


def change(old, new, path="a.py"):
    return Calls([{"edits": [{"path": path, "search": old, "replace": new}]}])


def run(root, *events, **options):
    """Each event goes to a new flow with the stored state, as after a restart."""
    state, steps = RunState(), []
    for event in events:
        steps.append(Flow(root, mode="tool", **options).for_run("run").handle(state, event))
        state = RunState.from_json(steps[-1].state.to_json())
    return state.outcome(), [step.feedback for step in steps]


def python(code):
    return [sys.executable, "-c", code]


def test_the_diff_is_that_of_the_whole_run(root):
    there, back = change("0", "1", "b.py"), change("1", "0", "b.py")
    outcome, _ = run(
        root, change("0", "1"), there, change("9", "2"), change("1", "2"), back, Reply()
    )
    assert (outcome.status, outcome.paths, outcome.label) == ("applied", ("a.py",), "run")
    assert outcome.diff.endswith("@@ -1 +1 @@\n-a = 0\n+a = 2\n")
    assert [failure.cause for failure in outcome.failures] == ["not_found"]


def test_it_makes_one_commit(root):
    git(root, "init", "-q"), git(root, "add", "-A"), git(root, "commit", "-qm", "Start")
    write_tree(root, {"b.py": "mine\n"})
    git_commit(run(root, change("0", "1"), change("1", "2"), Reply())[0], "Count")
    assert git(root, "show", "--format=%s", "--name-only").split() == ["Count", "a.py"]


def test_a_refusal_has_its_status_diff_and_reason(root):
    outcome, _ = run(root, change("0", "1"), Reply(), approve=lambda plan: "Not today.")
    assert (outcome.status, outcome.reason, outcome.paths) == ("rejected", "Not today.", ())
    assert "+a = 1" in outcome.rejected_diff


def test_an_error_tells_what_was_written_before_it(root):
    with pytest.raises(EditsUnresolvedError) as raised:
        run(root, change("0", "1"), change("9", "1", "b.py"), Reply())
    assert (raised.value.outcome.status, raised.value.outcome.paths) == ("failed", ("a.py",))


class TestVerify:
    def checked(self, root, verify, **options):
        return run(root, change("0", "1"), Reply(), verify=verify, verify_rounds=0, **options)[0]

    @pytest.mark.parametrize("code", [0, 1])
    def test_its_last_output_is_kept(self, root, code):
        outcome = self.checked(root, python(f"print('3 tests ran'); exit({code})"))
        assert (outcome.verified, "3 tests ran" in outcome.verify_output) == (not code, True)

    @pytest.mark.parametrize(("said", "passed"), [(None, True), ("", False), (" ", False)])
    def test_an_empty_objection_is_no_pass(self, root, said, passed):
        assert self.checked(root, lambda result: said).verified is passed

    def test_what_it_changes_is_part_of_the_run(self, root):
        outcome = self.checked(root, python("open('a.py', 'ab').write(b'c = 1\\n')"))
        assert outcome.diff.endswith("-a = 0\n+a = 1\n+c = 1\n")
        Editor(root, history=True).rewind(outcome.label)
        assert read_tree(root) == BEFORE

    def test_another_runs_write_meanwhile_is_not(self, root):
        def verify(result):
            Toolbox(root).call("apply_edits", change("1", "7").arguments[0], label="other")

        assert self.checked(root, verify).diff.endswith("+a = 1\n")

    @pytest.mark.parametrize(
        ("name", "value", "is_shown"),
        [
            ("SHOP_API_KEY", "hunter22", False),
            ("PGPASSWORD", "hunter22", False),
            ("DATABASE_URL", "postgres://me:hunter22@db/shop", False),
            ("GIT_AUTHOR_NAME", "hunter22", True),
        ],
    )
    def test_a_secret_is_masked(self, root, monkeypatch, name, value, is_shown):
        monkeypatch.setenv(name, value)
        outcome = self.checked(root, python(f"import os; exit(os.environ[{name!r}])"))
        assert ("hunter22" in outcome.verify_output) is is_shown

    def test_long_output_keeps_its_start_and_end(self, root):
        said = self.checked(root, python("print('first', 'x' * 9_000_000, 'last')")).verify_output
        assert (said[:5], said[-4:], len(said) < 7000) == ("first", "last", True)

    def test_no_child_outlives_it(self, root):
        """The child's end closes its connection."""
        with socket.create_server(("127.0.0.1", 0)) as server:
            connect = f"import socket; s = socket.create_connection({server.getsockname()})"
            child = python(f"{connect}; print(flush=True); s.recv(1)")
            start = f"import subprocess as s; s.Popen({child}, stdout=s.PIPE).stdout.readline()"
            assert self.checked(root, python(start)).verified
            with server.accept()[0] as connection:
                connection.settimeout(30)
                try:
                    assert connection.recv(1) == b""
                except ConnectionResetError:
                    assert os.name == "nt"


class TestABrokenFile:
    def test_the_model_is_asked_to_mend_it_only_at_the_end(self, root):
        _, told = run(root, change("0", "(1"), Reply(), change("(1", "1"), Reply())
        assert [bool(each) for each in told] == [False, True, False, False]
        assert "a.py: It would not parse" in told[1]

    def test_one_that_insists_is_not_asked_again(self, root):
        outcome, told = run(root, change("0", "(1"), Reply(), Reply())
        assert (told[2], "does not parse" in outcome.notes[0]) == (None, True)

    def test_a_file_that_was_broken_before_is_not_its_doing(self, root):
        write_tree(root, {"a.py": "a = (0\n"})
        assert run(root, change("0", "1"), Reply())[1] == [None, None]

    def test_in_the_plain_loop(self, root):
        replies = [block("a.py", "a = (1\n", "a = 1\n"), block("a.py", "a = 0\n", "a = (1\n")]
        outcome = edit_with_retries(
            lambda _: replies.pop(), [{"role": "user", "content": "."}], root
        )
        assert outcome.diff.endswith("-a = 0\n+a = 1\n")
        Editor(root, history=True).rewind(outcome.label)
        assert read_tree(root) == BEFORE


class TestARootForEachRun:
    def test_runs_at_once_share_nothing(self):
        stores = [MemoryFiles({"a.py": f"a = 0  # of {n}\n"}) for n in range(40)]
        flow = Flow(stores.__getitem__, mode="tool")

        def one(n):
            state = RunState()
            for event in (change("a = 0", "a = 1"), change("a = 1", "a = 2"), Reply()):
                state = flow.for_context(n).handle(state, event).state
            return state.outcome().diff.endswith(f"-a = 0  # of {n}\n+a = 2  # of {n}\n")

        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(one, range(40)))

    def test_a_state_that_strays_into_another_root_brings_nothing(self, root):
        other, flow = write_tree(root.with_name("other"), BEFORE), Flow(lambda it: it, mode="tool")
        held = Calls([*change("0", "1").arguments, *change("9", "1", "b.py").arguments])
        state = flow.for_context(root).handle(RunState(), held).state
        state = flow.for_context(other).handle(state, change("0", "1", "b.py")).state
        assert (state.outcome().paths, state.outcome().failures) == (("b.py",), ())

    def test_stores_that_are_not_folders_never_share_a_history(self, root):
        flow = Flow(lambda it: it, mode="tool", history=root.with_name("history"))
        with pytest.raises(UsageError, match="share"):
            flow.for_context(MemoryFiles())
        assert flow.for_context(root).handle(RunState(), change("0", "1")).result

    def test_without_a_context_nothing_is_read(self, root):
        toolbox = Toolbox(lambda context: context, explore=True)
        with pytest.raises(UsageError, match="context"):
            toolbox.call("view_file", {"path": "a.py"})
        assert "a = 0" in toolbox.fresh(root).call("view_file", {"path": "a.py"}).message
