"""The command as a subprocess, under real clients. Starting it is slow, so a session does much."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from helpers import block, write_tree
from loopback import call
from search_replace import Editor
from search_replace_mcp import server as protocol
from search_replace_mcp.cli import main

COMMAND = str(Path(sys.executable).with_name("search-replace-mcp"))
READERS = ["view_file", "search_files", "list_files", "map_repo"]
OLD, NEW = "a = 1\nb = 1\n", "a = 2\nb = 1\n"
A, MISS = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "nothing like this\n", "c = 3\n")


def edits(*triples, **more):
    return {"edits": [{"path": p, "search": s, "replace": r} for p, s, r in triples], **more}


def text(root):
    return (root / "a.py").read_text()


def launch(root):
    return {"command": COMMAND, "args": [str(root)], "env": dict(os.environ)}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_session_with_the_sdks_client(root, mode):
    write_tree(root, {"crlf.txt": "x\r\nx\r\né\r\n", "count.txt": "n = 0\n"})

    async def session(client):
        assert (client.protocol_version >= "2026") == (mode == "auto")
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == [*READERS, "apply_edits", "undo"]
        assert [tool.name for tool in tools if tool.annotations.read_only_hint] == READERS
        assert len(json.dumps([[t.name, t.description, t.input_schema] for t in tools])) <= 4800
        assert sum(len(t.model_dump_json(by_alias=True, exclude_none=True)) for t in tools) < 6500

        failed = await client.call_tool("apply_edits", edits(A, ("crlf.txt", "x\n", "y\n")))
        assert failed.is_error
        assert "Send all of them again" in failed.content[0].text
        assert failed.structured_content["message"] == failed.content[0].text

        applied = await client.call_tool("apply_edits", edits(("crlf.txt", "é\n", "è\n")))
        assert applied.structured_content["paths"] == ["crlf.txt"]
        assert (root / "crlf.txt").read_bytes() == "x\r\nx\r\nè\r\n".encode()
        assert text(root) == OLD, "an edit of the failed call was held"

        steps = [edits(("count.txt", f"n = {n}\n", f"n = {n + 1}\n")) for n in range(8)]
        results = await asyncio.gather(
            *(client.call_tool("apply_edits", step) for step in steps),
            client.call_tool("search_files", {"pattern": "n = 8"}),
        )
        assert not any(result.is_error for result in results)
        assert "count.txt" in results[-1].content[0].text, "a search overtook the edits"
        assert not (await client.call_tool("undo")).is_error
        assert (root / "count.txt").read_text() == "n = 7\n"

    async def connect():
        async with Client(StdioServerParameters(**launch(root)), mode=mode) as client:
            await session(client)

    asyncio.run(connect())


def test_nothing_but_the_protocol_reaches_standard_output(root):
    write_tree(root, {"net.py": "def retry(call):\n    pass\n"})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    requests = [
        ("initialize", hello | {"clientInfo": {"name": "test", "version": "1"}}),
        ("tools/call", {"name": "map_repo", "arguments": {"request": "retry"}}),
        ("tools/call", {"name": "apply_edits", "arguments": edits(A)}),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, root], **pipes, text=True) as process:
        results = []
        for id, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            results.append(json.loads(process.stdout.readline())["result"])
        assert process.communicate(timeout=60)[0] == ""
    assert process.returncode == 0
    assert "def retry" in results[1]["content"][0]["text"]
    assert text(root) == NEW


def test_pydantic_ai_shows_the_model_the_feedback(root, server):
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset

    server.script(call(MISS), call(A), "Done.")
    toolset = MCPToolset(StdioTransport(**launch(root), keep_alive=False), init_timeout=60)
    asyncio.run(Agent("openai:gpt-6.1-sol", toolsets=[toolset]).run("Go."))
    assert "Nothing was written" in server.told(1)
    assert text(root) == NEW


def test_the_agents_sdk_shows_the_model_the_feedback(root, server):
    from agents import Agent, OpenAIResponsesModel, Runner
    from agents.mcp import MCPServerStdio
    from openai import AsyncOpenAI

    async def go():
        model = OpenAIResponsesModel("gpt-6.1-sol", AsyncOpenAI())
        async with MCPServerStdio(launch(root), client_session_timeout_seconds=60) as files:
            await Runner.run(Agent(name="coder", model=model, mcp_servers=[files]), "Go.")

    server.script(call(MISS), call(A), "Done.")
    asyncio.run(go())
    assert "Nothing was written" in server.told(1)
    assert text(root) == NEW


@pytest.fixture
def start(root, monkeypatch):
    """What the command would serve with these flags, without the process."""

    def project(*flags):
        served = []

        async def serve(project):
            served.append(project)

        monkeypatch.setattr(protocol, "serve", serve)
        result = CliRunner().invoke(main, [str(root), *flags], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return served[0]

    return project


def test_a_dry_run_shows_the_diff(start, root):
    project = start()
    answer = project.call("apply_edits", edits(A, dry_run=True))
    assert "+a = 2" in answer.message
    assert not answer.is_error
    assert project.call("apply_edits", edits(MISS, dry_run=True)).is_error
    assert text(root) == OLD
    project.call("apply_edits", edits(A, dry_run=False))
    assert text(root) == NEW


@pytest.mark.parametrize("more", [{"dry_run": "false"}, {"dry_run": 0}, {"dryRun": True}])
def test_an_unclear_dry_run_is_refused(start, root, more):
    assert start().call("apply_edits", edits(A, **more)).is_error
    assert text(root) == OLD


def test_a_long_diff_is_cut_and_says_so(start, root):
    write_tree(root, {"min.js": "var a=1;" * 5000 + "var needle=2;\n"})
    answer = start().call("apply_edits", edits(("min.js", "needle=2", "needle=3"), dry_run=True))
    assert len(answer.message) < 11_000
    assert "The diff is cut after 10,000 of 80," in answer.message
    assert "is cut" not in start().call("apply_edits", edits(A, dry_run=True)).message


@pytest.mark.parametrize("filler", [{"wait_for_previous": True}, {"wait_for_previous": False}])
def test_every_tool_takes_gemini_clis_argument(start, root, filler):
    project = start()
    assert project.call("view_file", {"path": "a.py"} | filler).message.count("a = 1") == 1
    assert not project.call("apply_edits", edits(A) | filler).is_error
    assert text(root) == NEW
    assert not project.call("undo", {"random_string": "dummy"} | filler).is_error
    assert text(root) == OLD


def test_an_empty_string_is_an_unset_field(start, root):
    project = start()
    given = {"view_file": {"path": "a.py"}, "search_files": {"pattern": "a = 1"}}
    given |= {"list_files": {}, "map_repo": {"request": "a"}}
    for spec in project.specs[: len(READERS)]:
        filled = dict.fromkeys(spec.schema["properties"], "") | given[spec.name]
        answer = project.call(spec.name, filled)
        assert (answer, answer.is_error) == (project.call(spec.name, given[spec.name]), False)
    fields = project.specs[len(READERS)].schema["properties"]["edits"]["items"]["properties"]
    edit = dict.fromkeys(fields, "") | edits(A)["edits"][0]
    assert not project.call("apply_edits", {"edits": [edit], "dry_run": ""}).is_error
    assert text(root) == NEW


def test_an_argument_with_a_meaning_is_no_filler(start, root):
    project = start()
    assert project.call("apply_edits", edits(A, random_string="only b")).is_error
    project.call("apply_edits", {"path": "a.py", "search": "a = 1\n", "replace": ""})
    assert text(root) == "b = 1\n"


def test_encoding(start, root):
    (root / "ru.txt").write_bytes("да\n".encode("cp1251"))
    start("--encoding", "cp1251").call("apply_edits", edits(("ru.txt", "да\n", "нет\n")))
    assert (root / "ru.txt").read_bytes() == "нет\n".encode("cp1251")
    unknown = CliRunner().invoke(main, [str(root), "--encoding", "no-such"])
    assert unknown.exit_code == 1
    assert "no-such" in unknown.stderr


def test_windows_leaves_a_pattern_as_it_is(root, monkeypatch):
    served = []

    async def serve(project):
        served.append(project)

    monkeypatch.chdir(root)
    monkeypatch.setattr(protocol, "serve", serve)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["search-replace-mcp", ".", "--deny", "a*.py"])
    main(standalone_mode=False)
    assert served[0].call("apply_edits", edits(("another.py", "", "x = 1\n"))).is_error


def test_an_empty_root_is_not_the_working_folder():
    result = CliRunner().invoke(main, [""])
    assert (result.exit_code, result.stdout) == (2, "")


def test_secrets_stay_denied_beside_the_users_own_patterns(start, root):
    project = start("--deny", "a.py")
    for path in (".env", "a.py", "../outside.py"):
        assert project.call("apply_edits", edits((path, "", "x = 1\n"))).is_error
        assert project.call("view_file", {"path": path}).is_error
    assert "hidden" not in project.call("search_files", {"pattern": "KEY"}).message
    assert not project.call("apply_edits", edits(("b.py", "", "x = 1\n"))).is_error


def test_allow(start):
    project = start("--allow", "*.md")
    assert project.call("apply_edits", edits(A)).is_error
    assert not project.call("apply_edits", edits(("b.md", "", "Hello.\n"))).is_error


def test_check(start):
    broken = edits(("a.py", "a = 1\n", "a = (\n"))
    assert start("--check").call("apply_edits", broken).is_error
    assert not start().call("apply_edits", broken).is_error


def test_read_only(start, root):
    project = start("--read-only")
    assert [spec.name for spec in project.specs] == READERS
    assert project.call("apply_edits", edits(A)).is_error
    assert project.call("undo", {}).is_error
    assert text(root) == OLD


def test_no_history(start, root):
    project = start("--no-history")
    project.call("apply_edits", edits(A))
    assert project.call("undo", {}).is_error
    assert Editor(root, history=True).history() == []


def test_a_whole_file_is_replaced_only_after_it_was_viewed(start, root):
    project, overwrite = start(), {"edits": [{"path": "a.py", "content": NEW}]}
    assert project.call("apply_edits", overwrite).is_error
    project.call("view_file", {"path": "a.py"})
    project.call("apply_edits", overwrite)
    assert text(root) == NEW


def test_undo_takes_back_only_this_servers_writes(start, root):
    project, user = start(), Editor(root, history=True)
    user.apply(block("before.py", "", "x = 1\n"))
    project.call("apply_edits", edits(A))
    user.apply(block("after.py", "", "x = 1\n"))
    user.apply(block("a.py", "", "x = 1\n"))
    assert "A later write" in project.call("undo", {}).message
    user.rewind_last()
    assert project.call("undo", {"path": "other.py"}).is_error
    assert project.call("undo", {}).message == "Restored: a.py."
    assert project.call("undo", {}).is_error
    assert text(root) == OLD
    assert (root / "before.py").exists()
    assert (root / "after.py").exists()


def test_undo_leaves_a_file_that_has_changed(start, root):
    project = start()
    project.call("apply_edits", edits(A))
    (root / "a.py").write_text("mine\n")
    assert project.call("undo", {}).is_error
    assert text(root) == "mine\n"


def test_a_missing_root_is_reported_on_standard_error(tmp_path):
    result = CliRunner().invoke(main, [str(tmp_path / "missing")])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "does not exist" in result.stderr
