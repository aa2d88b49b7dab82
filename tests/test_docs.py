"""Run the manual's code blocks, each in a small project, against a scripted model."""

import os
import re
import subprocess
import sys

import pytest

from helpers import ROOT, block, git, write_tree
from loopback import call

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("packages/*/README.md")),
]
EDIT = ("app.py", "TIMEOUT = 30\n", "TIMEOUT = 60\n")
# .ci/run runs the make targets and the install lines. Benchmarks are run by hand.
RUN_ELSEWHERE = ("make ", "pip install ", "uv run ")


def blocks(language):
    return [
        pytest.param(code, id=f"{page.relative_to(ROOT)}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text("utf-8"))
        )
        if not code.startswith(RUN_ELSEWHERE)
    ]


def respond(request):
    messages = request["messages"]
    if "You design changes" in str(messages):
        return "In app.py, set TIMEOUT to 60."
    if request.get("tools"):
        return "Done." if messages[-1]["role"] == "tool" else call(EDIT)
    return block(*EDIT)


@pytest.fixture
def project(tmp_path, monkeypatch):
    write_tree(tmp_path, {"app.py": EDIT[1], "net.py": "def retry(call):\n    pass\n"})
    git(tmp_path, "init", "-q")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code, project, server):
    server.respond = respond
    exec(code, {"__name__": "__main__"})
    if "Double the timeout" in code:
        assert (project / "app.py").read_text() == EDIT[2]


@pytest.mark.parametrize("code", blocks("sh"))
def test_shell(code, project):
    write_tree(project, {"reply.txt": block(*EDIT)})
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    subprocess.run(["bash", "-e"], input=code.encode(), env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
