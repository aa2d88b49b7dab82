"""The Pydantic AI adapter beside pydantic-ai-harness. `make test-harness` runs this file."""

import pytest
from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.capabilities import HandleDeferredToolCalls, Hooks, LocalWorkspace
from pydantic_ai_harness import FileSystem, PlanMode, RequireVerification, Shell
from pydantic_ai_harness.permissions import (
    PermissionDecision,
    PermissionRule,
    Permissions,
    approval_ask,
    permission_requests,
)

from helpers import write_tree
from loopback import Reply, call
from pydantic_runs import AFTER, BEFORE, KINDS, MODEL, A, B, closing, edits, stored, text
from search_replace_pydantic_ai import SearchReplace, SearchReplaceToolset, edit_output

NOTES = ("notes.md", "", "Notes.\n")
every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "root", {"a.py": BEFORE})


def agent(root, kind, *capabilities, **options):
    capabilities = [LocalWorkspace(root), *capabilities]
    if kind == "output":
        return Agent(MODEL, output_type=edit_output(**options), capabilities=capabilities)
    toolsets = [SearchReplaceToolset(**options)] if kind == "toolset" else []
    capabilities += [] if toolsets else [SearchReplace(mode=kind, **options)]
    output_type = [str, DeferredToolRequests]
    return Agent(MODEL, output_type=output_type, toolsets=toolsets, capabilities=capabilities)


def approve(agent, paused):
    results = paused.output.build_results(approve_all=True)
    return agent.run_sync(message_history=stored(paused), deferred_tool_results=results)


@every_kind
def test_plan_mode_stops_a_write_until_the_plan_is_approved(server, root, kind):
    leave = Reply(calls=[("exit_plan_mode", {})])
    server.script(edits(kind, A), leave, edits(kind, B), *closing(kind))
    yes = HandleDeferredToolCalls(lambda ctx, requests: requests.build_results(approve_all=True))
    agent(root, kind, PlanMode(), yes).run_sync("Go.")
    assert "file writes are disabled" in server.told(1)
    assert text(root) == "a = 1\nb = 2\n"


@every_kind
@pytest.mark.parametrize("mode", ["auto", "full"])
def test_guards_that_allow_a_write_do_not_stop_it(server, root, kind, mode):
    server.script(edits(kind, A, B), *closing(kind))
    agent(root, kind, PlanMode(active=False), Permissions(mode=mode)).run_sync("Go.")
    assert text(root) == AFTER


@every_kind
@pytest.mark.parametrize("approved", [True, False])
def test_read_only_mode_asks_the_approver(server, root, kind, approved):
    asked = []

    async def approver(request):
        asked.append((request.action, request.subject, text(root)))
        return PermissionDecision(approved=approved)

    server.script(edits(kind, A), "Done.")
    handler = HandleDeferredToolCalls(approval_ask(approver))
    agent(root, kind, Permissions(mode="read-only"), handler).run_sync("Go.")
    assert (asked, text(root) != BEFORE) == ([("write", "a.py", BEFORE)], approved)


@pytest.mark.parametrize("kind", ["text", "output"])
def test_with_no_one_to_ask_a_text_reply_is_refused(server, root, kind):
    server.script(edits(kind, A), "I may not.")
    agent(root, kind, Permissions(mode="read-only")).run_sync("Go.")
    assert ("approval" in server.told(), text(root)) == (True, BEFORE)


@pytest.mark.parametrize("kind", ["tool", "toolset"])
def test_with_no_one_to_ask_a_call_pauses_for_all_its_files(server, root, kind):
    coder = agent(root, kind, Permissions(mode="read-only", protected_paths=["notes.md"]))
    server.script(call(A, NOTES, B), "Done.")
    paused = coder.run_sync("Go.")
    [request] = permission_requests(paused.output)
    assert (request.subject, request.person_only, text(root)) == ("a.py, notes.md", True, BEFORE)
    approve(coder, paused)
    assert (text(root), (root / "notes.md").exists()) == (AFTER, True)


@pytest.mark.parametrize("kind", ["tool", "toolset"])
def test_a_denial_of_several_calls_leaves_nothing_unresolved(server, root, kind):
    coder = agent(root, kind, Permissions(mode="read-only"))
    server.script(call(A, B), "I will not.")
    paused = coder.run_sync("Go.")
    results = paused.output.build_results(
        approvals={paused.output.approvals[0].tool_call_id: False}
    )
    result = coder.run_sync(message_history=stored(paused), deferred_tool_results=results)
    assert (result.output, text(root)) == ("I will not.", BEFORE)


@every_kind
def test_a_rule_on_the_harnesss_edit_tool_stops_the_whole_reply(server, root, kind):
    server.script(edits(kind, A, NOTES), "I may not.")
    rule = PermissionRule("deny", tools=["edit_file"])
    agent(root, kind, Permissions(rules=[rule])).run_sync("Go.")
    assert ("rule denied" in server.told(), text(root)) == (True, BEFORE)


@every_kind
@pytest.mark.parametrize(("edit", "is_sent_back"), [(A, True), (NOTES, False)])
def test_require_verification_sees_a_write(server, root, kind, edit, is_sent_back):
    server.script(edits(kind, edit), *closing(kind), "I cannot run the tests.")
    agent(root, kind, Shell(), RequireVerification()).run_sync("Go.")
    assert (server.replies == []) == is_sent_back


def test_it_sees_a_write_from_before_a_pause(server, root):
    coder = agent(root, "tool", Shell(), RequireVerification(), approve="pause")
    server.script(call(A), call(NOTES), "Done.", "I cannot run the tests.")
    approve(coder, approve(coder, coder.run_sync("Go.")))
    assert "no verification has passed" in str(server.bodies[-1])


def test_other_hooks_see_only_the_models_calls(server, root):
    seen = []
    hooks = Hooks(
        before_tool_execute=lambda ctx, *, call, tool_def, args: seen.append(call) or args
    )
    server.script(call(A), "Done.")
    agent(root, "tool", hooks, Permissions(mode="auto")).run_sync("Go.")
    assert [each.tool_name for each in seen] == ["apply_edits"]


@pytest.mark.parametrize("kind", ["text", "tool", "toolset"])
@pytest.mark.parametrize("tools", [["read_file", "search_files"], ["read_file"]])
def test_there_is_one_search_files_beside_the_file_system(server, root, kind, tools):
    server.script(Reply(calls=[("search_files", {"pattern": "b = "})]), "Done.")
    agent(root, kind, FileSystem(read_only=True, tools=tools), explore=True).run_sync("Go.")
    assert (server.tools().count("search_files"), "b = 1" in server.told()) == (1, True)
