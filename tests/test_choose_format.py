"""examples/choose_format.py, over HTTP. Every model here is a script."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from choose_format import main
from helpers import ROOT, block
from loopback import Reply, call
from loopback.server import Refused
from search_replace import list_files
from trials import recording
from trials.tasks import PROJECT, TASKS

MODEL = "openai-chat:scripted"
LIMIT = ("shop.py", "LIMIT = 10\n", "LIMIT = 12\n")
ONE_TRIAL = (MODEL, "--format", "diff", "--task", "1")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


def changed(task):
    return {path: text for path, text in task.expected().items() if text != PROJECT.get(path)}


def as_blocks(task):
    return "".join(block(path, PROJECT.get(path, ""), text) for path, text in changed(task).items())


@pytest.mark.parametrize(
    ("skill", "advice", "row"),
    [
        ("blocks", 'format="diff"', "diff 12 12 0 12 0"),
        ("blocks on the second try", 'format="whole"', "diff 12 12 0 0 12"),
        ("listings only", 'format="whole"', "diff 12 0 0 0 36"),
        ("none", "No format worked", "whole 12 0 12 12 0"),
    ],
)
def test_the_best_format_is_recommended(server, skill, advice, row):
    def respond(request):
        messages = request["messages"]
        [task] = [task for task in TASKS if any(m["content"] == task.request for m in messages)]
        if "SEARCH" not in messages[0]["content"]:
            return list_files({"x.py": "x = 1\n"} if skill in ("blocks", "none") else changed(task))
        is_retry = messages[-1]["content"] != task.request
        knows = skill == "blocks" or (skill == "blocks on the second try" and is_retry)
        return as_blocks(task) if knows else as_blocks(task).replace("=======", "")

    server.respond = respond
    out = run(MODEL, "--format", "diff", "--format", "whole")
    assert advice in out
    assert row in out


def test_every_format_and_tool_is_run_recorded_and_replayed(server, tmp_path):
    path, old, new = LIMIT
    hunk = f"@@\n-{old}+{new}"
    patch = f"*** Begin Patch\n*** Update File: {path}\n{hunk}*** End Patch"
    editor = "str_replace_based_edit_tool"
    replace = {"command": "str_replace", "path": path, "old_str": old, "new_str": new}
    server.script(
        *(block(*LIMIT), block(*LIMIT), f"```diff\n--- {path}\n+++ {path}\n{hunk}```", patch),
        list_files(changed(TASKS[0])),
        *(call((path, "MOST = 99\n", new)), call(LIMIT), "Done."),
        Reply(calls=((editor, {"command": "view", "path": path}),)),
        *(Reply(calls=((editor, replace),)), "Done."),
        *(Reply(calls=(("apply_patch", {"input": patch}),)), "Done."),
    )
    command = [sys.executable, ROOT / "examples/choose_format.py", MODEL, "--task", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "8/8" in done.stderr
    [record] = tmp_path.glob("trials-*.jsonl")
    trials = recording.read(record)
    assert [(trial.is_correct, trial.retries) for trial in trials] == [
        (True, method == "apply_edits") for method in (*recording.FORMATS, *recording.TOOLS)
    ]
    requests = len(server.requests)
    assert sum(len(trial.exchanges) for trial in trials) == requests
    assert [list(exchange.wrote) for exchange in trials[5].exchanges] == [[], [path], []]
    assert "0 of 8 trials end differently" in run("--replay", record.name)
    assert len(server.requests) == requests


def test_a_replay_shows_what_now_ends_differently(server, tmp_path):
    server.script(block(*LIMIT))
    run(*ONE_TRIAL, "--record", "r.jsonl")
    [trial] = recording.read(tmp_path / "r.jsonl")
    trial.exchanges[0].text = "I will not."
    recording.append(tmp_path / "r.jsonl", trial)
    out = run("--replay", "r.jsonl", status=1)
    assert "-LIMIT = 12 +LIMIT = 10" in out
    assert "1 of 2 trials end differently" in out


def test_a_reply_that_was_cut_off_is_replayed_as_one(server):
    server.script(Reply(block(*LIMIT), finish="length"))
    assert "No format worked" in run(*ONE_TRIAL, "--max-retries", "0", "--record", "r.jsonl")
    assert "No format worked" in run("--replay", "r.jsonl")


def test_a_local_server_gets_the_limit_that_it_knows(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server.script(block(*LIMIT))
    run("tiny:1b", *ONE_TRIAL[1:], "--base-url", server.url, "--max-tokens", "99")
    assert (server.bodies[0]["model"], server.bodies[0]["max_tokens"]) == ("tiny:1b", 99)


def test_a_server_without_tools_is_scored_in_its_formats(server):
    def respond(request):
        if request.get("tools"):
            raise Refused("this model has no tools")
        return block(*LIMIT)

    server.respond = respond
    out = run(*ONE_TRIAL, "--tool", "apply_edits")
    assert "Skipping the rest of apply_edits" in out
    assert 'Recommended: format="diff"' in out


def test_what_ended_before_an_error_is_kept(server, tmp_path):
    server.script(block(*LIMIT))
    out = run(*ONE_TRIAL, "--task", "2", "--record", "r.jsonl", status=1)
    assert "diff 1 1 0" in out
    assert "Cannot ask" in out
    assert len(recording.read(tmp_path / "r.jsonl")) == 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "has no trials"),
        ("\nnonsense", "Line 2 of r.jsonl is not a trial"),
        ('{"model": "m", "method": "diff", "request": "Go.", "max_retries": 0}', "no such task"),
    ],
)
def test_a_bad_recording_is_explained(tmp_path, text, complaint):
    (tmp_path / "r.jsonl").write_text(text)
    assert complaint in run("--replay", "r.jsonl", status=1)


def test_bad_arguments_cost_no_request(server):
    assert "Give a MODEL" in run(status=2)
    assert "Cannot ask nope:x" in run("nope:x", status=1)
    assert "missing" in run(MODEL, "--record", "missing/r.jsonl", status=1)
    assert not server.requests
