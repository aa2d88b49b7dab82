"""The SDK's real runner and clients, against a scripted model on loopback."""

import asyncio
import json
from pathlib import Path

import pytest
from agents import (
    Agent,
    AgentHooks,
    ModelBehaviorError,
    ModelSettings,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    RunState,
    ToolGuardrailFunctionOutput,
    function_tool,
    tool_input_guardrail,
)
from openai import AsyncOpenAI

from helpers import block, read_tree
from loopback import BREAK, Reply, call, openai_responses
from search_replace import Editor, EditsUnresolvedError, UsageError
from search_replace_openai_agents import edit_tools, few_shot_messages

OLD, NEW = "a = 1\nb = 1\n", "a = 2\nb = 2\n"
A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
MISS = ("a.py", "nothing like this\n", "c = 3\n")


def calls(name, *arguments):
    return Reply(calls=tuple((name, each) for each in arguments))


def patch(*edits):
    sections = "".join(f"*** Update File: {path}\n@@\n-{old}+{new}" for path, old, new in edits)
    return f"*** Begin Patch\n{sections}*** End Patch\n"


def text(root):
    return (root / "a.py").read_text()


def run(agent, input="Go.", *, stream=False, **options):
    async def go():
        if not stream:
            return await Runner.run(agent, input, **options)
        result = Runner.run_streamed(agent, input, **options)
        async for _ in result.stream_events():
            pass
        return result

    return asyncio.run(go())


@pytest.fixture
def coder(root, server):
    def make(api=OpenAIResponsesModel, *, agent=None, name="gpt-6.1-sol", **options):
        model = api(name, AsyncOpenAI(base_url=server.url, api_key="none", max_retries=0))
        tools = edit_tools(root, model=model, **options)
        return Agent(name="coder", model=model, tools=tools, **agent or {})

    return make


@pytest.fixture
def custom_calls(monkeypatch):
    """The server calls a tool that was declared as custom in the way that OpenAI does."""
    read, whole = openai_responses.read, openai_responses.whole

    def as_function(item):
        kind = item.get("type", "").replace("custom_tool", "function")
        return {"arguments": item.get("input"), **item, "type": kind}

    def with_custom_calls(answer):
        response = whole(answer)
        for item in response["output"]:
            if item.get("name") == "apply_patch" and "arguments" in item:
                item.update(type="custom_tool_call", input=item.pop("arguments"))
        return response

    monkeypatch.setattr(openai_responses, "whole", with_custom_calls)
    monkeypatch.setattr(
        openai_responses,
        "read",
        lambda body, path: read(body | {"input": [*map(as_function, body["input"])]}, path),
    )


class TestEditing:
    @pytest.mark.parametrize("stream", [False, True])
    @pytest.mark.parametrize("api", [OpenAIResponsesModel, OpenAIChatCompletionsModel])
    def test_the_calls_of_a_reply_apply_together_or_not_at_all(
        self, coder, server, root, api, stream
    ):
        seen = []
        server.script(call(A, MISS), call(A, B), "Done.")
        agent = coder(api, on_failure=lambda *_: seen.append(text(root)))
        result = run(agent, stream=stream)
        assert (seen, text(root)) == ([OLD], NEW)
        assert "Send all of them again" in server.told(1)
        accounts = filter(None, (getattr(item, "custom_data", None) for item in result.new_items))
        assert [account["status"] for account in accounts] == ["failed", "applied"]
        server.assert_only_grew()

    def test_they_do_so_when_the_sdk_runs_one_call_at_a_time(self, coder, server, root):
        server.script(call(A, MISS), "I give up.")
        serial = RunConfig(tool_execution={"max_function_tool_concurrency": 1})
        with pytest.raises(EditsUnresolvedError):
            run(coder(), run_config=serial)
        assert text(root) == OLD

    @pytest.mark.parametrize("edits", [(A, B), (B, A)])
    @pytest.mark.parametrize("approve", [None, "pause"])
    def test_a_call_that_a_guardrail_stops_takes_the_others_with_it(
        self, coder, server, root, approve, edits
    ):
        @tool_input_guardrail
        def not_b(data):
            if "b = 2" in data.context.tool_arguments:
                return ToolGuardrailFunctionOutput.reject_content("Leave b alone.")
            return ToolGuardrailFunctionOutput.allow()

        agent = coder(approve=approve)
        agent.tools[-1].tool_input_guardrails = [not_b]
        server.script(call(*edits), "Stopped.")
        if approve:
            TestApproval.resumed(agent, run(agent))
        else:
            with pytest.raises(EditsUnresolvedError, match="was stopped"):
                run(agent)
        assert "none was written" in server.told() or "wrote nothing" in server.told()
        assert text(root) == OLD
        if not approve:
            server.script(call(*edits), call(A), "I left b alone.")
            run(agent)
            assert text(root) == "a = 2\nb = 1\n"

    def test_a_well_formed_call_gets_no_remark(self, coder, server):
        server.script(call(A), "Done.")
        assert run(coder()).new_items[1].custom_data["notes"] == []

    def test_the_model_hears_of_an_edit_in_the_text_beside_its_call(self, coder, server):
        server.script(call(A, text=block("new.py", "", "x = 1\n")), "I leave that one.")
        run(coder())
        assert "new.py" in server.told()

    def test_an_edit_in_the_text_beside_a_view_is_not_lost(self, coder, server, root):
        view = Reply(block(*A), (("view_file", {"path": "a.py"}),))
        server.script(view, "Done.")
        with pytest.raises(EditsUnresolvedError):
            run(coder(explore=True))
        server.script(view, call(A, B), "Done.")
        run(coder(explore=True))
        assert text(root) == NEW

    def test_the_retries_run_out_and_the_next_run_has_its_own(self, coder, server, root):
        agent = coder(max_retries=1)
        server.script(call(MISS), call(MISS))
        with pytest.raises(EditsUnresolvedError, match="retries ran out"):
            run(agent)
        assert len(server.requests) == 2
        server.script(call(MISS), call(A, B), "Done.")
        run(agent)
        assert text(root) == NEW

    def test_a_failure_can_be_reported_and_not_raised(self, coder, server):
        server.script(call(MISS), "I could not.")
        result = run(coder(max_retries=0, on_unresolved="report"))
        assert result.final_output == "I could not."
        assert result.new_items[1].custom_data["unresolved"]

    @pytest.mark.parametrize("stream", [False, True])
    def test_edits_in_the_answer_are_not_passed_over(self, coder, server, stream):
        server.script(block(*A))
        with pytest.raises(EditsUnresolvedError, match="apply_edits"):
            run(coder(), stream=stream)

    def test_a_handoff_does_not_hide_a_failure(self, coder, server):
        server.script(call(MISS), calls("transfer_to_other", {}))
        with pytest.raises(EditsUnresolvedError):
            run(coder(agent={"handoffs": [Agent(name="other")]}))

    def test_an_error_in_a_callback_ends_the_run(self, coder, server):
        server.script(call(A), "Done.")
        with pytest.raises(ZeroDivisionError):
            run(coder(on_result=lambda result: 1 / 0))

    def test_agents_that_run_side_by_side_as_tools_keep_their_replies_apart(
        self, coder, server, root
    ):
        def respond(request):
            last = request["messages"][-1]
            if last["role"] == "tool":
                return "Done."
            tasks = {"Go.": calls("code", {"input": "good"}, {"input": "bad"}), "good": call(A, B)}
            return tasks.get(last["content"]) or call(("new.py", "", "x = 1\n"), MISS)

        server.respond = respond
        inner = coder()
        run(Agent(name="lead", model=inner.model, tools=[inner.as_tool("code", "Edit.")]))
        assert text(root) == NEW
        assert not (root / "new.py").exists()

    def test_the_agents_own_hooks_still_run(self, coder, server):
        class Own(AgentHooks):
            events = ()

        def noting(name):
            async def hook(self, *arguments):
                self.events += (name,)

            return hook

        names = ["on_start", "on_llm_start", "on_llm_end", "on_tool_start", "on_tool_end", "on_end"]
        for name in names:
            setattr(Own, name, noting(name))
        agent = coder(agent={"hooks": Own()})
        server.script(call(A), "Done.", "Hello.")
        run(agent)
        hooks = agent.hooks
        assert list(dict.fromkeys(hooks.events)) == names
        run(agent)
        assert agent.hooks is hooks

    def test_a_file_is_overwritten_only_in_a_conversation_that_has_seen_it(
        self, coder, server, root
    ):
        agent = coder(explore=True)
        overwrite = calls("apply_edits", {"edits": [{"path": "a.py", "content": NEW}]})
        server.script(calls("view_file", {"path": "a.py"}, {"path": ".env"}), "Seen.")
        history = run(agent).to_input_list()
        assert "hidden" not in server.told()
        server.script(overwrite, "Done.", overwrite, "Done.")
        with pytest.raises(EditsUnresolvedError):
            run(agent)
        run(agent, [*history, {"role": "user", "content": "Now write it."}])
        assert text(root) == NEW

    def test_a_run_can_be_rewound(self, coder, server, root):
        server.script(call(A), call(B), "Done.")
        run(coder(history=True))
        editor = Editor(root, history=True)
        editor.rewind(editor.history()[0].label)
        assert text(root) == OLD

    def test_the_examples_are_sent_and_not_applied(self, coder, server, root):
        before = read_tree(root)
        server.script("Hello.")
        run(coder(), [*few_shot_messages(), {"role": "user", "content": "Hello."}])
        assert "tool" in dict(server.sent())
        assert read_tree(root) == before


class TestSeen:
    VIEW = calls("view_file", {"path": "a.py"})
    OVERWRITE = calls("apply_edits", {"edits": [{"path": "a.py", "content": NEW}]})

    def test_a_file_in_the_users_message(self, coder, server, root):
        server.script(self.OVERWRITE, "Done.")
        run(coder(), f"Double the numbers in a.py:\n{OLD}")
        assert text(root) == NEW

    def test_a_file_that_the_agents_own_tool_read(self, coder, server, root):
        @function_tool
        def read() -> str:
            return text(root)

        agent = coder()
        agent.tools.append(read)
        server.script(calls("read", {}), self.OVERWRITE, "Done.")
        run(agent)
        assert text(root) == NEW

    def test_a_view_in_a_conversation_that_another_process_stored(self, coder, server, root):
        server.script(self.VIEW, "Seen.", self.OVERWRITE, "Done.")
        history = run(coder(explore=True)).to_input_list()
        run(coder(explore=True), [*history, {"role": "user", "content": "Now write it."}])
        assert text(root) == NEW

    def test_a_view_that_the_server_keeps(self, coder, server, root):
        server.script(self.VIEW, calls("list_files", {}), self.OVERWRITE, "Done.")
        run(coder(explore=True), auto_previous_response_id=True)
        assert server.bodies[-1]["previous_response_id"]
        assert text(root) == NEW

    def test_a_view_that_was_trimmed_does_not_count(self, coder, server, root):
        def trim(data):
            items = data.model_data.input
            data.model_data.input = [items[0], *items[1:][-2:]]
            return data.model_data

        server.script(self.VIEW, calls("list_files", {}), self.OVERWRITE, "Done.")
        with pytest.raises(EditsUnresolvedError):
            run(coder(explore=True), run_config=RunConfig(call_model_input_filter=trim))
        assert text(root) == OLD


class TestCutOff:
    @pytest.mark.parametrize(
        ("settings", "asked"),
        [({"max_tokens": 9}, True), ({"max_tokens": 9, "include_usage": False}, False), ({}, None)],
    )
    def test_a_limit_makes_a_stream_report_its_tokens(self, coder, server, settings, asked):
        server.script("Hello.")
        agent = {"model_settings": ModelSettings(**settings)}
        run(coder(OpenAIChatCompletionsModel, agent=agent), stream=True)
        assert server.bodies[0].get("stream_options", {}).get("include_usage") is asked

    @pytest.mark.parametrize(("stream", "finish"), [(False, "length"), (True, BREAK)])
    def test_the_sdk_stops_at_an_incomplete_response(self, coder, server, root, stream, finish):
        server.script(call(A, finish=finish))
        with pytest.raises(ModelBehaviorError):
            run(coder(), stream=stream)
        assert text(root) == OLD

    def test_half_a_call_takes_the_whole_ones_with_it(self, coder, server, root):
        half = ("apply_edits", json.dumps(call(B).calls[0][1])[:-8])
        server.script(Reply(calls=(*call(A).calls, half), finish="length"), "Done.")
        with pytest.raises(EditsUnresolvedError):
            run(coder(OpenAIChatCompletionsModel))
        assert text(root) == OLD

    def test_a_reply_that_used_up_max_tokens_is_not_written(self, coder, server, root):
        def limited(tokens):
            settings = {"model_settings": ModelSettings(max_tokens=tokens)}
            return coder(OpenAIChatCompletionsModel, agent=settings)

        server.script(call(A, B, finish="length"), "Done.", call(A, B), "Done.")
        with pytest.raises(EditsUnresolvedError, match="cut off"):
            run(limited(1))  # The server counts one token for each reply.
        assert text(root) == OLD
        run(limited(100))
        assert text(root) == NEW


class TestApproval:
    @staticmethod
    def resumed(agent, result, decide=RunState.approve, **options):
        state = asyncio.run(RunState.from_string(agent, result.to_state().to_string()))
        for item in state.get_interruptions():
            decide(state, item, **options)
        return run(agent, state)

    def test_one_question_covers_a_reply_and_only_edits_that_fit(self, coder, server, root):
        agent = coder(approve="pause")
        server.script(call(A, MISS), call(A, B), "Done.")
        result = run(agent)
        [item] = result.interruptions
        assert "+a = 2\n+b = 2\n" in agent.tools.proposal(item)["diff"]
        assert text(root) == OLD
        state = result.to_state()
        state.approve(item)
        assert run(agent, state).final_output == "Done."
        assert text(root) == NEW

    def test_a_rejection_writes_nothing(self, coder, server, root):
        agent = coder(approve="pause")
        server.script(call(A, B), "As you wish.")
        self.resumed(agent, run(agent), RunState.reject)
        assert text(root) == OLD

    def test_only_the_diff_that_was_approved_is_written(self, coder, server, root):
        agent = coder(approve="pause")
        server.script(call(A), "Done.")
        result = run(agent)
        (root / "a.py").write_text("# mine\n" + OLD)
        result = self.resumed(agent, result, lambda state, item: None)
        with pytest.raises(EditsUnresolvedError, match="changed while"):
            self.resumed(agent, result)
        assert text(root) == "# mine\n" + OLD

    def test_another_process_resumes_if_it_has_the_proposals(self, coder, server, root):
        stored = {}
        server.script(call(A, B), "Done.", "Done.")
        result = run(coder(approve="pause", proposals=stored))
        self.resumed(coder(approve="pause"), result, always_approve=True)
        assert text(root) == OLD
        assert "not known here" in server.told()
        self.resumed(coder(approve="pause", proposals=stored), result)
        assert (text(root), stored) == (NEW, {})

    def test_a_proposal_that_release_0_2_0_stored(self, coder, server, root):
        [proposal] = json.loads(
            Path(__file__).with_name("proposals_0.2.0.json").read_text()
        ).items()
        stored = {}
        server.script(call(A), "Done.")
        result = run(coder(approve="pause", proposals=stored))
        [key] = stored
        assert key.partition(":")[2] == proposal[0].partition(":")[2]
        agent = coder(approve="pause", proposals={key: proposal[1]})
        assert "+a = 2" in agent.tools.proposal(result.interruptions[0])["diff"]
        self.resumed(agent, result)
        assert text(root) == "a = 2\nb = 1\n"

    @pytest.mark.parametrize("edit", [A, ("a.py", "", "c = 1\n"), ("a.py", "a = 1\n", "")])
    def test_an_approval_sent_twice_does_nothing_more(self, coder, server, root, edit):
        written = []
        agent = coder(approve="pause", on_result=written.append)
        server.script(call(edit), "Done.", "Done.")
        result = run(agent)
        self.resumed(agent, result)
        once = text(root)
        assert self.resumed(agent, result).final_output == "Done."
        assert (text(root), len(written)) == (once, 1)
        assert "written already" in server.told()

    def test_always_approve_asks_no_more(self, coder, server, root):
        agent = coder(approve="pause")
        server.script(call(A), call(B), "Done.")
        assert not self.resumed(agent, run(agent), always_approve=True).interruptions
        assert text(root) == NEW

    def test_a_malformed_call_has_no_proposal(self, coder, server, root):
        agent = coder(approve="pause")
        server.script(Reply(calls=(("apply_edits", '{"edits": ['), *call(A).calls)), "Done.")
        result = run(agent)
        assert [agent.tools.proposal(item) for item in result.interruptions] == [None]
        with pytest.raises(EditsUnresolvedError):
            self.resumed(agent, result)
        assert text(root) == OLD

    def test_an_async_function_can_decide(self, coder, server, root):
        async def approve(plan):
            return "+b = 2" in plan.diff or "Change b too."

        server.script(call(A), call(A, B), "Done.")
        run(coder(approve=approve))
        assert "Change b too." in server.told(1)
        assert text(root) == NEW


class TestEditTool:
    def test_the_patch_tool_is_native_and_whole(self, coder, server, root, custom_calls):
        seen = []
        server.script(calls("apply_patch", patch(A), patch(MISS)))
        server.script(calls("apply_patch", patch(A), patch(B)), "Done.")
        run(coder(edit_tool="auto", on_failure=lambda *_: seen.append(text(root))))
        [declared] = server.bodies[0]["tools"]
        assert (declared["type"], declared["format"]["syntax"]) == ("custom", "lark")
        assert (seen, text(root)) == ([OLD], NEW)

    def test_the_native_tool_pauses_and_runs_out(self, coder, server, root, custom_calls):
        agent = coder(edit_tool="apply_patch", approve="pause", max_retries=0)
        server.script(calls("apply_patch", patch(A), patch(B)), calls("apply_patch", patch(MISS)))
        result = run(agent)
        assert agent.tools.proposal(result.interruptions[0])["paths"] == ["a.py"]
        with pytest.raises(EditsUnresolvedError):
            TestApproval.resumed(agent, result)
        assert text(root) == NEW

    def test_the_native_tool_can_be_approved_for_good(self, coder, server, root, custom_calls):
        agent = coder(edit_tool="apply_patch", approve="pause")
        server.script(calls("apply_patch", patch(A)), calls("apply_patch", patch(B)), "Done.")
        TestApproval.resumed(agent, run(agent), always_approve=True)
        assert text(root) == NEW

    @pytest.mark.parametrize("options", [{"api": OpenAIChatCompletionsModel}, {"native": False}])
    def test_elsewhere_it_is_a_function(self, coder, server, root, options):
        server.script(calls("apply_patch", {"input": patch(A, B)}), "Done.")
        run(coder(edit_tool="apply_patch", **options))
        assert server.bodies[0]["tools"][0]["type"] == "function"
        assert text(root) == NEW

    def test_the_text_editor_views_without_approval(self, coder, server, root):
        view = {"command": "view", "path": "a.py"}
        replace = {"command": "str_replace", "path": "a.py", "old_str": OLD, "new_str": NEW}
        name = "str_replace_based_edit_tool"
        server.script(calls(name, view), calls(name, replace, view), "Done.")
        agent = coder(name="claude-opus-5-5", edit_tool="auto", approve="pause")
        result = run(agent)
        assert "     2\tb = 1" in server.told()
        TestApproval.resumed(agent, result)
        assert text(root) == NEW


@pytest.mark.parametrize(
    "options",
    [
        {"verify": ["pytest"]},
        {"verify_rounds": 2},
        {"require_edits": True},
        {"files": ["a.py"]},
        {"examples": [("a", "b")]},
        {"repo_map": "prompt"},
        {"on_preview": print},
        {"chat_mode": "architect"},
        {"editor_model": "gpt-6.1-sol"},
        {"mode": "text"},
        {"edit_tool": "auto"},
        {"aprove": "pause"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_cannot_work_is_refused(root, options):
    with pytest.raises(UsageError):
        edit_tools(root, **options)


def test_an_option_that_is_switched_off_is_accepted(root):
    tools = edit_tools(root, verify=None, require_edits=False, repo_map="tool")
    assert [tool.name for tool in tools] == ["map_repo", "apply_edits"]
