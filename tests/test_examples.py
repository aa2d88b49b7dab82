"""The programs in examples/, run as a user runs them. Every model is a script."""

import subprocess
import sys

import pytest

from helpers import ROOT, block, read_tree, write_tree
from loopback import call

MODEL = "openai-chat:scripted"
EDIT = ("app.py", "x = 1\n", "x = 2\n")


def run(name, *arguments, cwd, typed=""):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    done = subprocess.run(command, cwd=cwd, input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_demo(tmp_path, monkeypatch):
    monkeypatch.delenv("MODEL", raising=False)
    out = run("demo.py", cwd=tmp_path)
    assert "a script, not an LLM" in out
    for part in out.split("\n===== ")[1:]:
        story = ["red (fails)", "First difference", "+    return subtotal *", "green (passes)"]
        assert sorted(story, key=part.index) == story
    assert out.count("green") == 2


def test_demo_on_a_named_model(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL", "openai:scripted")
    server.script(
        *[
            block(
                "basket.py",
                "subtotal - discount_percent\n",
                "subtotal * (1 - discount_percent / 100)\n",
            )
        ]
        * 2
    )
    assert run("demo.py", cwd=tmp_path).count("green") == 2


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
