"""What is particular to Pydantic AI."""

import asyncio
import json
import subprocess
import sys

import pytest
from openai import AsyncOpenAI
from pydantic import TypeAdapter
from pydantic_ai import (
    Agent,
    AgentStreamEvent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelHTTPError,
    ModelRetry,
    Tool,
    ToolDenied,
    UnexpectedModelBehavior,
)
from pydantic_ai.capabilities import HandleDeferredToolCalls, Hooks, LocalWorkspace, ProcessHistory
from pydantic_ai.models import infer_model
from pydantic_ai.models.test import TestModel
from pydantic_ai.providers.deepseek import DeepSeekProvider

from helpers import block
from loopback import Reply, call
from pydantic_runs import AFTER, BAD, BEFORE, MODEL, A, B, account, run_stream, stored, text
from search_replace import Editor, EditsUnresolvedError, UsageError, check_syntax
from search_replace_pydantic_ai import (
    EditEvent,
    SearchReplace,
    SearchReplaceToolset,
    WorkspaceFiles,
    edit_output,
    few_shot_messages,
    unresolved_edits,
)


def test_few_shot_messages_go_over_the_wire(server, root):
    for mode, toolsets, roles in (
        ("text", [], ["user", "assistant"]),
        ("tool", [SearchReplaceToolset(root)], ["user", "assistant", "tool", "assistant"]),
    ):
        server.script("Hi.")
        agent = Agent(MODEL, toolsets=toolsets)
        agent.run_sync("Go.", message_history=few_shot_messages(mode=mode))
        rules = ["system"] if toolsets else []
        assert [role for role, _ in server.sent()] == [*rules, *roles * 2, "user"]


@pytest.mark.parametrize("mode", ["text", "tool"])
def test_the_frameworks_test_model_still_calls_the_agents_tools(root, mode):
    tools, model = [Tool(lambda: "noon", name="clock")], TestModel(call_tools=["clock"])
    agent = Agent(model, tools=tools, capabilities=[SearchReplace(root, mode=mode)])
    assert agent.run_sync("Go.").output == '{"clock":"noon"}'


def test_deepseek_gets_the_field_that_it_demands_of_each_example_call(server, root):
    provider = DeepSeekProvider(openai_client=AsyncOpenAI())
    model = infer_model("deepseek:deepseek-v4-pro", provider_factory=lambda name: provider)
    server.script("Hi.")
    Agent(model, capabilities=[SearchReplace(root, mode="tool")]).run_sync("Go.")
    calls = [message for message in server.bodies[0]["messages"] if message.get("tool_calls")]
    assert [message.get("reasoning_content") for message in calls] == ["", ""]


def test_history_processors_neither_see_nor_store_the_examples(server, root):
    seen = []
    server.script("Hi.")
    capabilities = [
        SearchReplace(root),
        ProcessHistory(lambda messages: seen.extend(messages) or messages[-1:]),
    ]
    result = Agent(MODEL, capabilities=capabilities).run_sync("Go.")
    assert "garden" in str(server.sent())
    assert "garden" not in str([seen, result.all_messages()])


@pytest.mark.parametrize("kind", ["capability", "output"])
def test_run_stream_commits_once_on_the_final_text(server, root, kind):
    commits = []
    server.script(block(*A) + "That is all there is to it.")
    if kind == "capability":
        agent = Agent(MODEL, capabilities=[SearchReplace(root, on_result=commits.append)])
    else:
        agent = Agent(MODEL, output_type=edit_output(root, on_result=commits.append))

    async def main():
        async with agent.run_stream("Go.") as stream:
            assert len([_ async for _ in stream.stream_output(debounce_by=None)]) > 5
            await stream.get_output()

    asyncio.run(main())
    assert len(commits) == 1


def test_run_stream_does_not_write_a_cut_off_reply(server, root):
    server.script(Reply(block(*A), finish="length"))

    async def main():
        async with Agent(MODEL, capabilities=[SearchReplace(root)]).run_stream("Go.") as stream:
            await stream.get_output()

    with pytest.raises(UnexpectedModelBehavior) as caught:
        asyncio.run(main())
    assert "cut off" in str(unresolved_edits(caught.value))
    assert text(root) == BEFORE


@pytest.mark.parametrize("planned", [False, True])
def test_validators_and_other_capabilities_object_before_the_write(server, root, planned):
    objections = ["Again.", None, "Once more."]

    def check(output):
        if objections and (objection := objections.pop(0)):
            raise ModelRetry(objection)
        return output

    hooks = Hooks(after_output_process=lambda ctx, *, output_context, output: check(output))
    output = edit_output(root, commit=False) if planned else str
    agent = Agent(
        MODEL, output_type=output, retries={"output": 3}, capabilities=[hooks, SearchReplace(root)]
    )
    agent.output_validator(check)
    server.script(block(*A), block(*A), block(*B), "I leave a as it is.")
    result = agent.run_sync("Go.")
    assert ("not applied" in server.told(1), "a = 1" in server.told(3)) == (True, True)
    assert "a.py" in account(result)["notes"][0]
    assert text(root) == "a = 1\nb = 2\n"


def test_our_error_is_in_the_frameworks(server, root):
    server.script(block(*BAD))
    with pytest.raises(UnexpectedModelBehavior) as caught:
        run_stream(Agent(MODEL, capabilities=[SearchReplace(root)]))
    assert unresolved_edits(caught.value).failures[0].cause == "not_found"
    assert unresolved_edits(ValueError()) is None


def test_blocks_beside_a_tool_call_do_not_vanish(server, root):
    agent = Agent(
        MODEL, tools=[Tool(lambda: "noon", name="clock")], capabilities=[SearchReplace(root)]
    )
    server.script(Reply(block(*A), [("clock", {})]), block(*A))
    agent.run_sync("Go.")
    assert "noon" in server.told()
    assert "were not applied" in server.told()
    assert text(root) == "a = 2\nb = 1\n"


def test_results_come_as_events_and_metadata(server, root):
    events = []

    async def watch(ctx, stream):
        events.extend([event async for event in stream if isinstance(event, EditEvent)])

    server.script(call(BAD), call(B), "Done.")
    agent = Agent(MODEL, capabilities=[SearchReplace(root, mode="tool")])
    result = agent.run_sync("Go.", event_stream_handler=watch)
    assert [event.status for event in events] == ["failed", "applied"]
    assert events[0].failures[0]["cause"] == "not_found"
    assert stored(result)[-2].parts[0].metadata["diff"] == events[1].diff
    assert "diff" not in server.told()
    adapter = TypeAdapter(AgentStreamEvent)
    assert adapter.validate_json(adapter.dump_json(events[0])) == events[0]


def test_edit_output(server, root):
    server.script(block(*A) + block(*BAD), block(*B), block(*A) + block(*BAD), block(*B))
    plan = Agent(MODEL, output_type=edit_output(root, commit=False)).run_sync("Go.").output
    assert text(root) == BEFORE
    outcome = Agent(MODEL, output_type=edit_output(root)).run_sync("Go.").output
    assert (text(root), outcome.diff, len(outcome.failures)) == (AFTER, plan.diff, 1)


def test_toolset(server, root):
    agent = Agent(MODEL, toolsets=[SearchReplaceToolset(root)])
    server.script(call(A, BAD), "All done!")
    with pytest.raises(EditsUnresolvedError):
        agent.run_sync("Go.")
    assert text(root) == BEFORE
    server.script(call(A, BAD), call(B), "Done.")
    agent.run_sync("Go.")
    assert "Nothing is written unless" in server.sent()[0][1]
    assert text(root) == AFTER


class TestPause:
    @pytest.fixture(params=["capability", "toolset"])
    def paused(self, request, server, root):
        self.commits = []
        options = {"approve": "pause", "on_result": self.commits.append}
        edits = (
            {"capabilities": [SearchReplace(root, mode="tool", **options)]}
            if request.param == "capability"
            else {"toolsets": [SearchReplaceToolset(root, **options)]}
        )
        self.agent = Agent(MODEL, output_type=[str, DeferredToolRequests], **edits)
        server.script(call(A, BAD), call(B))
        result = self.agent.run_sync("Go.")
        assert text(root) == BEFORE
        return result

    def resume(self, paused, verdict, **more):
        [approval] = paused.output.approvals
        results = DeferredToolResults(approvals={approval.tool_call_id: verdict}, **more)
        return self.agent.run_sync(message_history=stored(paused), deferred_tool_results=results)

    def test_the_diff_shown_is_written_once(self, paused, server, root):
        [shown] = json.loads(json.dumps(paused.output.metadata)).values()
        server.script("Done.", "Done.")
        self.resume(paused, True)
        with pytest.raises(EditsUnresolvedError):
            self.resume(paused, True, metadata=paused.output.metadata)
        assert [commit.diff for commit in self.commits] == [shown["diff"]]
        assert text(root) == AFTER

    def test_a_file_that_changed_meanwhile_is_not_written(self, paused, server, root):
        (root / "a.py").write_text(BEFORE + "c = 1\n")
        server.script(call(B))
        again = self.resume(paused, True)
        assert "A file changed" in server.told()
        assert isinstance(again.output, DeferredToolRequests)
        assert self.commits == []

    def test_a_refusal_goes_to_the_model_and_drops_the_edits(self, paused, server, root):
        server.script(call(B), "Done.")
        again = self.resume(paused, ToolDenied("Leave a alone."))
        assert "Leave a alone." in server.told()
        self.resume(again, True)
        assert text(root) == "a = 1\nb = 2\n"


def test_inline_approval(server, root):
    handler = HandleDeferredToolCalls(
        lambda ctx, requests: requests.build_results(approve_all=True)
    )
    server.script(call(A, B), "Done.")
    Agent(
        MODEL, capabilities=[SearchReplace(root, mode="tool", approve="pause"), handler]
    ).run_sync("Go.")
    assert text(root) == AFTER


@pytest.mark.parametrize("order", [1, -1])
def test_one_invalid_call_fails_its_whole_reply(server, root, order):
    server.script(Reply(calls=[*call(A).calls, ("apply_edits", '{"edits": [')][::order]), "Done.")
    with pytest.raises(EditsUnresolvedError):
        Agent(MODEL, capabilities=[SearchReplace(root, mode="tool")]).run_sync("Go.")
    assert text(root) == BEFORE


def test_structured_output_waits_for_the_edits(server, root):
    final = ("final_result", {"response": 1})
    server.script(Reply(calls=[*call(A, BAD).calls, final]), call(B), Reply(calls=[final]))
    Agent(MODEL, output_type=int, capabilities=[SearchReplace(root, mode="tool")]).run_sync("Go.")
    assert text(root) == AFTER
    with pytest.raises(UsageError, match='mode="tool"'):
        Agent(MODEL, output_type=int, capabilities=[SearchReplace(root)]).run_sync("Go.")


def test_the_models_own_words_are_applied_whatever_a_validator_returns(server, root):
    agent = Agent(MODEL, capabilities=[SearchReplace(root)])
    agent.output_validator(lambda output: "A summary.")
    server.script(block(*A) + block(*B))
    assert (agent.run_sync("Go.").output, text(root)) == ("A summary.", AFTER)


def test_a_callback_may_ask_for_more_after_the_write(server, root):
    commits = []

    def run_tests(result):
        commits.append(result)
        if len(commits) == 1:
            raise ModelRetry("The tests fail.")

    server.script(call(A, BAD), call(B), call(("a.py", "a = 2", "a = 1")), "Done.")
    Agent(MODEL, capabilities=[SearchReplace(root, mode="tool", on_result=run_tests)]).run_sync(
        "Go."
    )
    assert (text(root), len(commits[1].updated_edits)) == ("a = 1\nb = 2\n", 1)


def test_edit_output_cannot_write_past_the_capability(server, root):
    server.script(block(*A))
    agent = Agent(
        MODEL, output_type=edit_output(root), capabilities=[SearchReplace(root, chat_mode="ask")]
    )
    with pytest.raises(UsageError, match="commit=False"):
        agent.run_sync("Go.")
    assert text(root) == BEFORE


def test_the_toolset_hides_no_other_error(server, root):
    server.script(call(BAD))
    with pytest.raises(ModelHTTPError):
        Agent(MODEL, toolsets=[SearchReplaceToolset(root)]).run_sync("Go.")


def test_text_mode_cannot_pause(root):
    with pytest.raises(UsageError, match="Pass a function"):
        SearchReplace(root, approve="pause")


@pytest.mark.parametrize("kind", ["capability", "toolset"])
def test_held_edits_survive_another_tools_pause(server, root, kind):
    edits = (
        {"capabilities": [SearchReplace(root, mode="tool")]}
        if kind == "capability"
        else {"toolsets": [SearchReplaceToolset(root)]}
    )
    shell = Tool(lambda: "ok", name="shell", requires_approval=True)
    agent = Agent(MODEL, output_type=[str, DeferredToolRequests], tools=[shell], **edits)
    server.script(call(A, BAD), Reply(calls=[("shell", {})]), call(B), "Done.")
    paused = agent.run_sync("Go.")
    results = paused.output.build_results(approve_all=True)
    agent.run_sync("Go on.", message_history=stored(paused), deferred_tool_results=results)
    assert text(root) == AFTER


@pytest.mark.parametrize("mode", ["text", "tool"])
def test_workspace(server, root, mode):
    (root.parent / "outside").write_text("hidden\n")
    (root / "link").symlink_to("../outside")
    (root / "a.py").write_bytes(b"a = 1\r\n")
    edits = [("link", "hiden\n", "x\n"), ("link", "x\n", "x\n"), A, ("d/new.py", "", "n = 1\n")]
    replies = [edits[:1], edits[1:]]
    server.script(
        *(call(*r) if mode == "tool" else "".join(block(*e) for e in r) for r in replies), "Done."
    )
    editor = Editor(WorkspaceFiles(), checks=[check_syntax])
    Agent(
        MODEL, capabilities=[LocalWorkspace(root), SearchReplace(editor, mode=mode, files=["a.py"])]
    ).run_sync("Go.")
    assert "outside the project's root" in server.told(1)
    assert "hidden" not in str(server.requests)
    assert ((root / "a.py").read_bytes(), (root / "d/new.py").read_text()) == (
        b"a = 2\r\n",
        "n = 1\n",
    )


def test_no_root_and_no_workspace_is_an_error(server):
    server.script(block(*A))
    with pytest.raises(UsageError, match="pass a root"):
        Agent(MODEL, capabilities=[SearchReplace()]).run_sync("Go.")


REPLAY = """
import asyncio, sys
from dbos import DBOS, SetWorkflowID
from pydantic_ai import Agent
from pydantic_ai.capabilities import LocalWorkspace
from pydantic_ai.durable_exec.dbos import DBOSDurability
from search_replace_pydantic_ai import SearchReplace

root, mode, store, database = sys.argv[1:]
DBOS(config={"name": "test", "system_database_url": f"sqlite:///{database}"})
commits = []
files = root if store == "disk" else None
edits = SearchReplace(files, mode=mode, files=["a.py"], on_result=commits.append)
capabilities = [LocalWorkspace(root), edits, DBOSDurability()]
agent = Agent("openai-chat:scripted", name="coder", capabilities=capabilities)

@DBOS.workflow()
async def work():
    return (await agent.run("Go.")).output

async def main():
    with SetWorkflowID("first"):
        first = await work()
    open(f"{root}/a.py", "w").write("a = 1\\nb = 1\\n")
    steps = await DBOS.list_workflow_steps_async("first")
    replay = await DBOS.fork_workflow_async("first", steps[-1]["function_id"] + 1)
    assert await replay.get_result() == first
    print("commits:", len(commits))

DBOS.launch()
asyncio.run(main())
DBOS.destroy()
"""


@pytest.mark.parametrize(
    ("mode", "store"), [("text", "disk"), ("tool", "disk"), ("tool", "workspace")]
)
def test_durable_replay_does_not_write_again(server, root, mode, store):
    server.script(
        *(
            [call(A, BAD), call(B), "Done."]
            if mode == "tool"
            else [block(*A) + block(*BAD), block(*B)]
        )
    )
    command = [sys.executable, "-c", REPLAY, root, mode, store, root.parent / "dbos.sqlite"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "commits: 1" in done.stdout, done.stderr
    assert text(root) == BEFORE
