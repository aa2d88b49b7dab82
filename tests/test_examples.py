"""The programs in examples/, run as a user runs them. Every model is a script."""

import shlex
import subprocess
import sys

import pytest

from helpers import ROOT, block, read_tree, write_tree
from loopback import Reply, call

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


@pytest.mark.parametrize(
    ("name", "model"), [("pydantic_ai_agent.py", MODEL), ("langchain_agent.py", "openai:scripted")]
)
def test_agents(server, tmp_path, name, model):
    server.script(call(EDIT), "Done.")
    assert "+x = 2" in run(name, model, "Go.", cwd=write_tree(tmp_path, {"app.py": "x = 1\n"}))
    assert read_tree(tmp_path) == {"app.py": b"x = 2\n"}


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
