"""Run the manual's examples, each in a small project of its own, against a scripted model.

Every `python` and `sh` block is run. The line of text above a block can give it another role:

    ... prints:                     what the block before it must print
    File `a.py`:                    a file in the project of the next example
    Reply:                          a model's reply, which an `Editor` applies
    Reply in the format `udiff`:    the same, in another format
    Tool arguments:                 the same, as JSON for `apply_edits`
    Result:                         the diff and the notes that the reply must give
    Feedback:                       the error that the reply must raise
    <!-- continued -->              code that shares the project and the names of the code before it

In a shown output, `[...]` stands for any text, such as an id or lines that are left out.
`UPDATE_DOCS=1 pytest tests/test_docs.py` rewrites each shown output that differs, unless it has
`[...]`. Read the diff afterwards.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple, get_args

import pytest

from helpers import ROOT, block, git, write_tree
from loopback import Reply, call
from search_replace import Editor, MemoryFiles, SearchReplaceError
from search_replace.parser import edits_from_tool
from search_replace.types import Cause

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("packages/*/README.md")),
]
EDIT = ("app.py", "TIMEOUT = 30\n", "TIMEOUT = 60\n")
OWN_TOOLS = {
    "str_replace_based_edit_tool": dict(
        zip(("command", "path", "old_str", "new_str"), ("str_replace", *EDIT), strict=True)
    ),
    "apply_patch": {
        "input": "*** Begin Patch\n*** Update File: {}\n@@\n-{}+{}*** End Patch".format(*EDIT)
    },
}
# .ci/run runs the make targets and the install lines. Benchmarks and hosts are run by hand.
RUN_ELSEWHERE = (
    "make ",
    "pip install ",
    "uv run ",
    "uv tool install ",
    "claude mcp ",
    "codex mcp ",
)
FENCED = re.compile(r"(?m)^(`{3,})(\w*).*\n((?:.*\n)*?)\1$")
ROLES = {
    "output": r".*\bprints:|Result:|Feedback:",
    "file": r"File `.+`:",
    "reply": r"Reply( in the format `.+`)?:|Tool arguments:",
}


class Block(NamedTuple):
    label: str
    language: str
    text: str
    number: int

    @property
    def role(self):
        roles = (role for role, label in ROLES.items() if re.fullmatch(label, self.label))
        return next(roles, self.language)

    @property
    def argument(self):
        return "".join(re.findall("`(.+)`", self.label))


def blocks(page):
    text = page.read_text("utf-8")
    return [
        Block(text[: found.start()].rstrip().rpartition("\n")[2], found[2], found[3], number)
        for number, found in enumerate(FENCED.finditer(text))
    ]


def examples(page):
    """The blocks of a page, in one list for each project that they need."""
    found, files = [], []
    for shown in blocks(page):
        if shown.role == "file":
            files.append(shown)
        elif shown.role == "output" or shown.label == "<!-- continued -->":
            found[-1] += [*files, shown]
            files = []
        elif shown.role in ("python", "sh", "reply") and not shown.text.startswith(RUN_ELSEWHERE):
            found.append([*files, shown])
            files = []
    return found


def respond(request):
    messages = request["messages"]
    if "You design changes" in str(messages):
        return "In app.py, set TIMEOUT to 60."
    if tools := str(request.get("tools") or ""):
        if messages[-1]["role"] == "tool":
            return "Done."
        own = [(name, arguments) for name, arguments in OWN_TOOLS.items() if f"'{name}'" in tools]
        return Reply(calls=tuple(own)) if own else call(EDIT)
    return block(*EDIT)


@pytest.fixture
def project(tmp_path, monkeypatch):
    write_tree(tmp_path, {"app.py": EDIT[1], "net.py": "def retry(call):\n    pass\n"})
    git(tmp_path, "init", "-q")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    return tmp_path


def apply_reply(reply):
    """The label that the outcome should have in the page, and its text."""
    editor = Editor(".", format=reply.argument or "editblock")
    try:
        is_call = reply.label == "Tool arguments:"
        result = editor.apply(edits_from_tool(json.loads(reply.text)) if is_call else reply.text)
    except SearchReplaceError as error:
        return "Feedback:", str(error)
    diff = re.sub(r"(?m)^(diff --git|index|new file mode) .*\n", "", result.diff)
    return "Result:", diff + "".join(f"Note: {note}\n" for note in result.notes)


def trimmed(text):
    return "".join(line.rstrip() + "\n" for line in text.strip("\n").splitlines())


def is_shown_by(shown, output):
    pattern = "(?s:.*)".join(map(re.escape, trimmed(shown).split("[...]")))
    return re.fullmatch(pattern, trimmed(output)) is not None


def check_output(page, shown, output):
    if is_shown_by(shown.text, output):
        return
    if "[...]" in shown.text or not os.environ.get("UPDATE_DOCS"):
        assert trimmed(output) == trimmed(shown.text)
    old = page.read_text("utf-8")
    start, end = list(FENCED.finditer(old))[shown.number].span(3)
    page.write_text(old[:start] + trimmed(output) + old[end:], "utf-8")


@pytest.mark.parametrize(
    ("page", "example"),
    [
        pytest.param(page, example, id=f"{page.relative_to(ROOT)}-{number}")
        for page in PAGES
        for number, example in enumerate(examples(page))
    ],
)
def test_example(page, example, project, request, monkeypatch, capfd):
    if any(shown.role in ("python", "sh") for shown in example):
        server = request.getfixturevalue("server")
        server.respond = respond
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
    names = {"__name__": "__main__"}
    label = output = None
    for shown in example:
        if shown.role == "file":
            write_tree(project, {shown.argument: shown.text})
        elif shown.role == "output":
            assert label in (None, shown.label), output
            check_output(page, shown, output)
        elif shown.role == "reply":
            label, output = apply_reply(shown)
        else:
            if shown.role == "python":
                exec(shown.text, names)
            else:
                if not (project / "reply.txt").exists():
                    write_tree(project, {"reply.txt": block(*EDIT)})
                subprocess.run(["bash", "-e"], input=shown.text.encode(), check=True)
            label, output = None, capfd.readouterr().out
            if shown.role == "python" and "Double the timeout" in shown.text:
                assert (project / "app.py").read_text() == EDIT[2]
    assert example[-1].role != "reply", "A reply needs its result or its feedback."


@pytest.mark.parametrize(
    ("shown", "output", "expected"),
    [
        ("a\nb\n", "a  \nb", True),
        ("id [...]\nb\n", "id 12\nb\n", True),
        ("a\n[...]\nd\n", "a\nb\nc\nd\n", True),
        ("a\n", "a\nb\n", False),
        ("a.c\n", "abc\n", False),
        ("a\n", "  a\n", False),
    ],
)
def test_a_shown_output_must_be_the_whole_output(shown, output, expected):
    assert is_shown_by(shown, output) == expected


def test_the_cost_of_the_move_in_the_readme():
    [pointed] = [shown.text.strip() for shown in blocks(PAGES[0]) if shown.role == "json"]
    files = MemoryFiles({"textwrap.py": Path(textwrap.__file__).read_text("utf-8")})
    Editor(files).apply(edits_from_tool(json.loads(pointed)))
    moved = files["wrapper.py"]
    retyped = [
        {"path": "textwrap.py", "search": moved, "replace": ""},
        {"path": "wrapper.py", "content": moved},
    ]
    assert f"That is {len(pointed)} characters" in PAGES[0].read_text("utf-8")
    assert len(json.dumps({"edits": retyped})) == pytest.approx(30_000, rel=0.05)


def test_each_cause_of_a_refusal_has_a_section():
    headings = re.findall(r"(?m)^### .*", (ROOT / "docs/refusals.md").read_text("utf-8"))
    assert set(re.findall(r"`(\w+)`", "".join(headings))) == set(get_args(Cause))


@pytest.mark.parametrize(
    "code", [shown.text for shown in blocks(ROOT / "docs/mcp.md") if shown.role == "json"]
)
def test_a_hosts_configuration_names_the_command(code):
    [servers] = json.loads(code).values()
    assert shutil.which(servers["search-replace"]["command"], path=os.path.dirname(sys.executable))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
