"""Run the manual's code blocks, each in a small project, against a scripted model."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT, block, git, write_tree
from loopback import Reply, call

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
    return tmp_path


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code, project, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
    server.respond = respond
    exec(code, {"__name__": "__main__"})
    if "Double the timeout" in code:
        assert (project / "app.py").read_text() == EDIT[2]


@pytest.mark.parametrize("code", blocks("sh"))
def test_shell(code, project):
    write_tree(project, {"reply.txt": block(*EDIT)})
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    subprocess.run(["bash", "-e"], input=code.encode(), env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("code", [p for p in blocks("json") if p.id.startswith("docs/mcp.md")])
def test_a_hosts_configuration_names_the_command(code):
    [servers] = json.loads(code).values()
    assert shutil.which(servers["search-replace"]["command"], path=os.path.dirname(sys.executable))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
