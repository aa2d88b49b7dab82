"""The programs in examples/, run as a user runs them. Every model is a script."""

import os
import runpy
import shlex
import subprocess
import sys

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

import coding_agent
import pair_programmer
from helpers import ROOT, block, git, read_tree, write_tree
from loopback import Reply, call
from pair.keyboard import line_history
from search_replace import Editor

MODEL = "openai-chat:scripted"
EDIT = ("app.py", "x = 1\n", "x = 2\n")
FIX = ("app.py", "x = 2\n", "x = 3\n")
X_IS_3 = shlex.join([sys.executable, "-c", "from app import x; assert x == 3, f'x is {x}'"])


def run(name, *arguments, cwd):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_in_order(text, *story):
    for part in story:
        assert part in text
        text = text.partition(part)[2]


def test_demo(tmp_path, monkeypatch):
    monkeypatch.delenv("MODEL", raising=False)
    out = run("demo.py", cwd=tmp_path)
    story = [
        "receipt.py:1:from basket import total",
        "edits basket.py, receipt.py in one write",
        "has no attribute 'total'",
        "+assert basket.amount_due(",
        "The check passes",
        "as it was before: True",
    ]
    assert_in_order(out, "a script, not an LLM", "Pydantic AI", *story, "LangChain", *story)


def test_demo_on_a_named_model(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL", "openai:scripted")
    rename = {"search": "total", "replace": "amount_due", "replace_all": True}
    edits = [{"path": path.name, **rename} for path in ROOT.glob("examples/sample/*.py")]
    server.script(*[Reply(calls=[("apply_edits", {"edits": edits})]), "Done."] * 2)
    out = run("demo.py", cwd=tmp_path)
    assert out.count("The check passes") == 2
    assert "a script, not" not in out


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    write_tree(tmp_path, {"outside.py": ""})
    monkeypatch.chdir(write_tree(tmp_path / "root", {"app.py": "x = 1\n"}))
    return tmp_path / "root"


@pytest.mark.parametrize("model", [[MODEL], ["openai:scripted", "--langchain"]])
class TestCodingAgent:
    def run(self, monkeypatch, model):
        monkeypatch.setattr(sys, "argv", ["coding_agent.py", *model, "Go.", "--test", X_IS_3])
        return coding_agent.main()

    def test_it_searches_and_fixes_what_fails(self, server, project, monkeypatch, capsys, model):
        search = Reply(calls=[("search_files", {"pattern": "x ="})])
        server.script(search, call(EDIT), "Done.", call(FIX), "Now it is 3.")
        assert self.run(monkeypatch, model) is None
        assert "app.py:1:x = 1" in server.told(1)
        assert "x is 2" in server.told(3)
        out = capsys.readouterr().out
        assert_in_order(out, "+x = 2", "+x = 3", "Now it is 3.", "undo --to")
        Editor(project, history=True).rewind(out.split()[-1])
        assert read_tree(project) == {"app.py": b"x = 1\n"}

    def test_it_fails_if_the_tests_do(self, server, project, monkeypatch, model):
        server.script(call(EDIT), *["Done."] * 4)
        assert self.run(monkeypatch, model) == "The tests still fail."

    def test_it_fails_if_an_edit_never_applies(self, server, project, monkeypatch, model):
        server.script(call(("app.py", "nothing = 0\n", "")), *["I cannot."] * 4)
        assert "app.py" in self.run(monkeypatch, model)


class TestBot:
    @pytest.fixture
    def bot(self, project, monkeypatch):
        write_tree(
            project, {"test_app.py": "from app import x\ndef test_x():\n    assert x == 3\n"}
        )
        git(project, "init", "-q")
        git(project, "config", "user.name", "Bot")
        git(project, "config", "user.email", "bot@example.com")
        git(project, "add", ".")
        git(project, "commit", "-qm", "Start")
        monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        monkeypatch.setattr(sys, "argv", ["bot.py", MODEL, "Make x 3"])
        return lambda: runpy.run_path(str(ROOT / "examples/bot.py"))

    def test_two_writes_make_one_formatted_commit(self, server, project, bot):
        write_tree(project, {"mine.txt": "Not the bot's.\n"})
        server.script(call(EDIT), "Done.", call(("app.py", "x = 2\n", "x=3\n")), "Done.")
        bot()
        assert git(project, "log", "--format=%s").splitlines() == ["Make x 3", "Start"]
        shown = git(project, "show", "--format=", "-U0")
        assert shown.count("diff --git") == 1 and "-x = 1\n+x = 3" in shown

    def test_it_cannot_pass_by_changing_the_test(self, server, project, bot):
        cheat = call(("test_app.py", "x == 3", "x == 2"))
        server.script(cheat, call(EDIT), *["Done."] * 5)
        with pytest.raises(SystemExit, match=r"(?s)taken back.*assert 2 == 3"):
            bot()
        assert "protected" in server.told(1)
        assert git(project, "log", "--format=%s").splitlines() == ["Start"]
        assert not git(project, "diff")

    def test_it_fails_if_nothing_changed(self, server, bot):
        server.script("I see no x.")
        with pytest.raises(SystemExit, match="Nothing was changed"):
            bot()


class TestPairProgrammer:
    @pytest.fixture
    def chat(self, project, capsys, monkeypatch):
        """Starts the program, types each entry and Enter, and returns what it printed."""
        for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("COLUMNS", "200")

        def chat(*entries, options=()):
            with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
                keys.send_text("".join(f"{entry}\r" for entry in (*entries, "/quit")))
                pair_programmer.main([MODEL, *options], standalone_mode=False)
            return capsys.readouterr().out

        return chat

    def test_the_explanation_comes_with_the_edit(self, server, chat):
        server.script(call(EDIT, text="One is too few for a <div>."), "It is two now.")
        out = chat("Raise x.", "y")
        assert_in_order(out, "few for a <div>.", "+x = 2", "Changed app.py", "It is two now.")

    def test_the_diff_is_coloured_and_grows_with_the_reply(self, server, chat, monkeypatch):
        monkeypatch.setenv("FORCE_COLOR", "1")
        monkeypatch.setenv("TERM", "xterm")
        server.script(call(EDIT, ("new.py", "", "y = 1\n")), "Done.")
        green = "\x1b[32m"
        before_the_second_edit, _, rest = chat("Go.", "y").partition(f"{green}+y = 1")
        assert before_the_second_edit.count(f"{green}+x = 2") > 1
        assert "Changed app.py, new.py" in rest

    def test_a_paste_is_one_request(self, server, chat):
        server.script("I see.", "I see.")
        chat("\x1b[200~Look:\n/undo\nat this\x1b[201~", "One\x1b\rTwo")
        assert "Look:\n/undo\nat this" in server.told(0)
        assert "One\nTwo" in server.told(1)

    def test_requests_are_remembered_and_answers_are_not(self, server, chat):
        server.script(call(EDIT))
        chat("Raise x.", "n")
        assert list(line_history().load_history_strings()) == ["/quit", "Raise x."]

    def test_a_refusal(self, server, chat, project):
        server.script(call(EDIT), call(("app.py", "x = 1\n", "x = 3\n")), "Why not?")
        out = chat("Raise x.", "Make it 3.", "n", "Hm.")
        assert_in_order(out, "+x = 2", "+x = 3", "not written", "Why not?")
        assert "Make it 3." in server.told(1)
        assert "Raise x." in str(server.sent(2))
        assert read_tree(project) == {"app.py": b"x = 1\n"}

    @pytest.mark.parametrize(
        ("answers", "written"),
        [
            ("y n y", "ac"),
            ("n what a", "bc"),
            ("Y q", "a"),
            ("a", "abc"),
            ("q", ""),
            ("y \x03", ""),
        ],
    )
    def test_a_review_hunk_by_hunk(self, server, chat, project, answers, written):
        server.script(call(*[(f"{name}.py", "", f"{name} = 1\n") for name in "abc"]), "Done.")
        out = chat("Go.", "p", *answers.split())
        assert set(read_tree(project)) == {"app.py", *(f"{name}.py" for name in written)}
        assert ("not written" in out) == (not written)

    def test_two_hunks_of_one_file_are_picked_apart(self, server, chat, project):
        gap = "\n" * 9
        write_tree(project, {"app.py": f"x = 1\n{gap}y = 1\n"})
        server.script(call(EDIT, ("app.py", "y = 1\n", "y = 2\n")), "Done.")
        chat("Go.", "p", "n", "y")
        assert read_tree(project) == {"app.py": f"x = 1\n{gap}y = 2\n".encode()}
        assert "+x = 2" in server.told(1)

    def test_redo_restores_a_turn_after_a_restart(self, server, chat, project):
        server.script(call(EDIT), call(FIX), "Done.", "I see.")
        chat("Raise x.", "y", "y", "/undo")
        assert_in_order(chat("/redo", "/redo", "Hm."), "Restored app.py.", "nothing to redo")
        assert read_tree(project) == {"app.py": b"x = 3\n"}
        assert "brought back" in server.told()
        chat("/undo")
        assert read_tree(project) == {"app.py": b"x = 1\n"}

    def test_add_a_folder(self, server, chat, project):
        source = {"src/a.py": "a = 1\n", "src/in/b.py": "b = 1\n", ".gitignore": "*.log\n"}
        unwanted = {"src/.env": "KEY=1\n", "src/x.log": "old\n", "src/x.png": b"\x89PNG\0\0"}
        write_tree(project, source | unwanted)
        server.script("I see.")
        out = chat("/add src/", "Look.", "/drop src/in", "/add *p.py", "/drop")
        listings = ["src/a.py, src/in/b.py", "src/a.py", "src/a.py, app.py", "no files"]
        assert_in_order(out, *(f"In the chat: {each}.\n" for each in listings))
        assert "b = 1" in str(server.sent(0))

    def test_what_cannot_be_added(self, chat, project):
        write_tree(project, {".env": "KEY=1\n"} | {f"big/in/{n}.py": "" for n in range(201)})
        out = chat("/add nothing.py ../outside.py .. .env big big/in", '/add "', "/nope")
        story = ["No file matches 'nothing.py'", "big has over 50", "big/in has over 50"]
        assert_in_order(out, *story, "In the chat: no files.", "quotation", "no /nope")

    def test_a_failed_test_goes_to_the_model(self, server, chat):
        server.script(call(EDIT), "Done.", call(FIX), "Done.")
        out = chat("/test", "/test ./nothing", f"/test {X_IS_3}", "Fix it.", "y", "y", "/test")
        story = ["x is 1", "tests fail", "+x = 2", "tests fail", "+x = 3", *["tests pass"] * 2]
        assert_in_order(out, "Name the command", "Cannot run", *story)
        assert "x is 1" in server.told(0)
        assert "x is 2" in server.told(2)

    def test_undo_takes_back_a_turn_after_a_restart(self, server, chat, project):
        server.script(call(("new.py", "", "y = 1\n")), "Done.", call(EDIT), call(FIX), "Done.")
        chat("Add y.", "y", "Raise x.", "y", "y")
        server.script("I see.")
        assert "Restored app.py." in chat("/undo", "Hm.")
        assert read_tree(project) == {"app.py": b"x = 1\n", "new.py": b"y = 1\n"}
        assert "I undid" in server.told()
        assert_in_order(chat("/undo", "/undo"), "Restored new.py.", "Nothing to undo")

    def test_undo_keeps_the_work_of_others(self, server, chat, project):
        server.script(call(EDIT), "Done.")
        chat("Raise x.", "y")
        write_tree(project, {"app.py": "x = 2\nmine = 1\n"})
        assert "has changed" in chat("/undo")
        Editor(project, history=True).apply(block(*FIX))
        assert "Another program" in chat("/undo")
        assert read_tree(project) == {"app.py": b"x = 3\nmine = 1\n"}

    def test_the_other_modes(self, server, chat, project):
        design = Reply(calls=[("request_edits", {"text": "Add y to app.py."})])
        server.script("One.\x1b[2J", design, block("app.py", "", "y = 1\n"), "Done.", "See core.md")
        out = chat("/chat-mode ask", "What is x?", "/architect Add y.", "y", "/help How do I undo?")
        assert_in_order(out, "One.\\x1b", "+y = 1", "See core.md")
        assert "apply_edits" not in server.tools(0)
        assert "editor.undo(" in server.sent()[0][1]
        assert read_tree(project) == {"app.py": b"x = 1\ny = 1\n"}
