"""The programs in examples/, run as a user runs them. Every model is a script."""

import shlex
import subprocess
import sys

import pytest

import coding_agent
from helpers import ROOT, block, read_tree, write_tree
from loopback import Reply, call
from search_replace import Editor

MODEL = "openai-chat:scripted"
EDIT = ("app.py", "x = 1\n", "x = 2\n")
FIX = ("app.py", "x = 2\n", "x = 3\n")
X_IS_3 = shlex.join([sys.executable, "-c", "from app import x; assert x == 3, f'x is {x}'"])


def run(name, *arguments, cwd, typed=""):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    done = subprocess.run(command, cwd=cwd, input=typed, capture_output=True, text=True)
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


def test_pair_programmer(server, tmp_path):
    tmp_path = write_tree(tmp_path, {"outside.py": ""}) / "root"
    write_tree(tmp_path, {"app.py": "x = 1\n", "lib.py": "def helper(a):\n    pass\n"})
    talk = [
        ("/add *p.py nothing.py ../outside.py", []),
        ("Raise x.\nMake it 3.\ny", [block(*EDIT), block("app.py", "x = 1\n", "x = 3\n")]),
        ("/undo\n/undo", []),
        ("/code Again.\nn", [block(*EDIT)]),
        ("/chat-mode ask\nWhat is x?", ["One.\x1b[2J\n" + block(*EDIT)]),
        ("/architect Add y.\ny", ["Add y to app.py.", block("app.py", "", "y = 1\n")]),
        ("/help How do I undo?", ["See core.md."]),
        ("/nope", []),
    ]
    server.script(*(reply for _, replies in talk for reply in replies))
    out = run("pair_programmer.py", MODEL, cwd=tmp_path, typed="\n".join(t for t, _ in talk) + "\n")
    assert (tmp_path / "app.py").read_text() == "x = 1\ny = 1\n"
    story = [
        "No file matches nothing.py",
        "In the chat: app.py",
        "+x = 2",
        "+x = 3",
        "Restored app.py",
        "Nothing to undo",
        "Nothing was written",
        "ask> One.\\x1b",
        "+y = 1",
        "See core.md",
        "no /nope",
    ]
    assert sorted(story, key=out.index) == story
    assert "def helper(a)" in str(server.sent(0))
    assert "Make it 3." in server.told(1)
    assert "I undid" in str(server.sent(2))
    assert "editor.undo(" in server.sent()[0][1]
