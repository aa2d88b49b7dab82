"""What the middleware does with each option that needs to see the run."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    wrap_model_call,
)
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from helpers import block, write_tree
from loopback import Reply, call
from search_replace import Editor, EditsUnresolvedError
from search_replace_langchain import SearchReplaceMiddleware, with_edit_retries

A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
BAD = ("a.py", "b = 0\n", "b = 2\n")
BEFORE, AFTER = "a = 1\nb = 1\n", "a = 2\nb = 2\n"
GO = {"messages": [("user", "Go.")]}
THREAD = {"configurable": {"thread_id": "1"}}
VIEW = ("view_file", {"path": "a.py"})
OVERWRITE = ("apply_edits", {"edits": [{"path": "a.py", "content": AFTER}]})

both_modes = pytest.mark.parametrize("mode", ["text", "tool"])


def build(root, *ahead, tools=(), **options):
    middleware = [*ahead, SearchReplaceMiddleware(root, **options)]
    return create_agent(
        ChatOpenAI(model="x"), tools, middleware=middleware, checkpointer=InMemorySaver()
    )


def edits(mode, *each):
    return call(*each) if mode == "tool" else "".join(block(*edit) for edit in each)


def ending_on(mode, *each):
    return [edits(mode, *each), *["Done."] * (mode == "tool")]


def text(root):
    return (root / "a.py").read_text()


def statuses(state):
    return [account["status"] for account in state["edits"]]


def changing_requests(change):
    """Middleware that changes what is sent, and leaves the state whole."""
    return wrap_model_call(
        lambda request, handler: handler(request.override(messages=change(request.messages)))
    )


class TestWhatTheModelHasSeen:
    def test_a_listing_is_stored_once_and_marked(self, server, root, invoke):
        agent = build(root, files=["a.py"])
        server.script("Hi.", "Hi.")
        invoke(agent, GO)
        messages = invoke(agent, GO)["messages"]
        assert server.sent(0)[-2:] == [("user", m.text) for m in messages[:2]]
        assert [m.type for m in messages] == ["human", "human", "ai", "human", "ai"]
        assert [BEFORE in m.text for m in messages if "search_replace" in m.additional_kwargs] == [
            True
        ]

    def test_a_listing_that_was_trimmed_is_shown_again(self, server, root):
        agent = build(root, changing_requests(lambda messages: messages[-1:]), files=["a.py"])
        server.script("Hi.", "Hi.")
        agent.invoke(GO, THREAD)
        agent.invoke(GO, THREAD)
        assert BEFORE in server.told()

    def test_each_instance_has_its_own_marks(self, server, root, tmp_path):
        other = write_tree(tmp_path / "other", {"a.py": "other = 1\n"})
        reader = SearchReplaceMiddleware(other, chat_mode="ask", files=["a.py"], name="reader")
        agent = build(root, reader, files=["a.py"])
        server.script("Hi.", "Hi.")
        agent.invoke(GO, THREAD)
        agent.invoke(GO, THREAD)
        assert server.told() == "Go."
        server.assert_only_grew()

    def test_a_file_that_was_read_may_be_overwritten(self, server, root, invoke):
        server.script(Reply(calls=[VIEW]), call(A), Reply(calls=[OVERWRITE]), "Done.")
        state = invoke(build(root, explore=True), GO)
        assert (text(root), statuses(state)) == (AFTER, ["applied", "applied"])
        assert "search_replace_marks" not in state

    def test_a_read_in_the_same_reply_does_not_count(self, server, root):
        server.script(Reply(calls=[VIEW, OVERWRITE]), Reply(calls=[OVERWRITE]), "Done.")
        assert statuses(build(root, explore=True).invoke(GO, THREAD)) == ["failed", "applied"]

    def test_a_result_that_was_cleared_does_not_count(self, server, root):
        def cleared(messages):
            empty = {"content": "[gone]"}
            return [m.model_copy(update=empty) if m.type == "tool" else m for m in messages]

        server.script(Reply(calls=[VIEW]), Reply(calls=[OVERWRITE]), "Done.")
        with pytest.raises(EditsUnresolvedError):
            build(root, changing_requests(cleared), explore=True).invoke(GO, THREAD)
        assert text(root) == BEFORE

    @pytest.mark.parametrize("is_cleared", [False, True])
    def test_the_agents_own_tool_may_have_shown_the_file(self, server, root, is_cleared):
        def cat():
            """Read a.py."""
            return text(root)

        def sent(messages):
            update = {"content": "[gone]"} if is_cleared else {}
            return [m.model_copy(update=update) if m.type == "tool" else m for m in messages]

        server.script(Reply(calls=[("cat", {})]), Reply(calls=[OVERWRITE]), "Done.")
        build(root, changing_requests(sent), tools=[cat], on_unresolved="report").invoke(GO, THREAD)
        assert text(root) == (BEFORE if is_cleared else AFTER)

    def test_the_user_may_have_shown_the_file(self, server, root):
        server.script(Reply(calls=[OVERWRITE]), "Done.")
        build(root).invoke({"messages": [("user", f"Here is a.py:\n{BEFORE}")]}, THREAD)
        assert text(root) == AFTER


@pytest.mark.parametrize("way", ["text", "tool", "runnable"])
@pytest.mark.parametrize("max_retries", [0, 2])
def test_max_retries_is_how_many_failures_get_feedback(server, root, way, max_retries):
    def run(failures):
        server.replies[:] = [*[edits(way, BAD)] * failures, *ending_on(way, B)]
        if way == "runnable":
            with_edit_retries(ChatOpenAI(model="x"), root, max_retries=max_retries).invoke("Go.")
        else:
            build(root, mode=way, max_retries=max_retries).invoke(GO, THREAD)

    with pytest.raises(EditsUnresolvedError, match="ran out"):
        run(max_retries + 1)
    assert len(server.requests) == max_retries + 1
    run(max_retries)
    assert text(root) == "a = 1\nb = 2\n"


@both_modes
class TestUnresolved:
    def test_the_error_has_the_question_and_the_conversation(self, server, root, mode, invoke):
        agent = create_agent(
            ChatOpenAI(model="x"), middleware=[SearchReplaceMiddleware(root, mode=mode)]
        )
        server.script(edits(mode, BAD), "Which b?", *ending_on(mode, B))
        with pytest.raises(EditsUnresolvedError) as caught:
            invoke(agent, GO)
        assert caught.value.reply == "Which b?"
        invoke(agent, {"messages": [*caught.value.messages, ("user", "The only one.")]})
        server.assert_only_grew()

    def test_a_report_keeps_the_answer(self, server, root, mode, invoke):
        server.script(edits(mode, A, BAD), "Which b?")
        state = invoke(build(root, mode=mode, on_unresolved="report"), GO)
        assert (state["messages"][-1].text, text(root)) == ("Which b?", BEFORE)
        assert "b = 0" in state["edits"][-1]["unresolved"]

    def test_a_model_that_never_stops_is_stopped(self, server, root, mode, invoke):
        server.respond = lambda request: edits(mode, BAD)
        state = invoke(build(root, mode=mode, on_unresolved="report", max_retries=1), GO)
        assert len(server.requests) == (3 if mode == "tool" else 2)
        assert "unresolved" in state["edits"][-1]

    def test_a_run_that_other_middleware_ends_is_reported(self, server, root, mode):
        server.script(edits(mode, BAD))
        limit = ModelCallLimitMiddleware(run_limit=1)
        state = build(root, limit, mode=mode, on_unresolved="report").invoke(GO, THREAD)
        assert "unresolved" in state["edits"][-1]

    def test_refusals_spend_no_retry(self, server, root, mode):
        server.script(*[edits(mode, A)] * 3, "As you wish.")
        agent = build(root, mode=mode, approve=lambda plan: "Another way.", max_retries=1)
        assert agent.invoke(GO, THREAD)["messages"][-1].text == "As you wish."


class TestMalformedArguments:
    @pytest.mark.parametrize("stream_mode", ["values", "messages"])
    def test_readable_ones_apply(self, server, root, stream_mode):
        as_text = {"edits": json.dumps(call(A).calls[0][1]["edits"])}
        raw_newlines = json.dumps(call(B).calls[0][1]).replace("\\n", "\n")
        server.script(Reply(calls=[("apply_edits", as_text), ("apply_edits", raw_newlines)]), "Ok.")
        list(build(root).stream(GO, THREAD, stream_mode=stream_mode))
        assert text(root) == AFTER

    def test_one_that_is_unreadable_fails_the_whole_reply(self, server, root, invoke):
        server.script(Reply(calls=[*call(A).calls, ("apply_edits", "{oops")]), call(B), "Done.")
        invoke(build(root), GO)
        assert "not valid JSON" in server.told(1)
        assert text(root) == "a = 1\nb = 2\n"

    def test_raw_text_does_not_pass_by_a_guard(self, server, root):
        server.script(Reply(calls=[("apply_edits", "{oops")]))
        agent = build(root, HumanInTheLoopMiddleware({"apply_edits": True}))
        assert "__interrupt__" in agent.invoke(GO, THREAD)


def test_a_failed_read_is_an_error_result(server, root):
    server.script(Reply(calls=[("view_file", {"path": "missing.py"}), VIEW]), "Done.")
    messages = build(root, explore=True).invoke(GO, THREAD)["messages"]
    assert [m.status for m in messages if m.type == "tool"] == ["error", "success"]


def test_a_call_that_other_middleware_removes_from_a_stream_stays_out(server, root):
    @wrap_model_call
    def guard(request, handler):
        response = handler(request)
        del response.result[0].tool_calls[:1]
        return response

    server.script(call(A, B), "Done.")
    agent = create_agent(ChatOpenAI(model="x"), middleware=[SearchReplaceMiddleware(root), guard])
    list(agent.stream(GO, stream_mode="messages"))
    assert text(root) == "a = 1\nb = 2\n"


@both_modes
class TestVerify:
    @pytest.fixture
    def verify(self, root):
        return lambda result: None if text(root) == AFTER else "b is still 1."

    def test_a_failure_goes_back_and_the_turn_rewinds(self, server, root, mode, verify, invoke):
        agent = build(root, mode=mode, verify=verify, history=True)
        server.script(*ending_on(mode, A), *ending_on(mode, B))
        assert invoke(agent, GO)["edits"][-1]["verified"] is True
        assert "b is still 1." in str(server.sent())
        server.script(*ending_on(mode, ("new.py", "", "x = 1\n")))
        invoke(agent, GO)
        server.assert_only_grew()

        editor = Editor(root, history=True)
        last, second, first = (entry.label for entry in editor.history())
        assert last != second == first
        editor.rewind(first)
        assert text(root) == BEFORE

    def test_it_runs_after_a_pause(self, server, root, mode, verify, invoke):
        agent = build(root, mode=mode, verify=verify, approve="pause")
        server.script(*ending_on(mode, A), *ending_on(mode, B))
        [first] = invoke(agent, GO)["__interrupt__"]
        [second] = invoke(agent, Command(resume={first.id: True}))["__interrupt__"]
        assert invoke(agent, Command(resume={second.id: True}))["edits"][-1]["verified"] is True


def test_verify_runs_when_other_middleware_ends_the_run_on_a_call(server, root):
    server.script(call(A))
    agent = build(root, ModelCallLimitMiddleware(run_limit=1), verify=lambda result: "No.")
    assert agent.invoke(GO, THREAD)["edits"][-1]["verified"] is False


@both_modes
@pytest.mark.parametrize("streams", [True, False])
def test_an_async_preview_of_any_model(server, root, mode, invoke, streams):
    diffs = []

    async def on_preview(diff):
        diffs.append((diff, text(root)))

    middleware = [SearchReplaceMiddleware(root, mode=mode, on_preview=on_preview)]
    model = ChatOpenAI(model="x", disable_streaming=not streams)
    server.script(*ending_on(mode, A, B))
    state = invoke(create_agent(model, middleware=middleware), GO)
    assert (len(diffs), diffs[-1]) == (2 if streams else 1, (state["edits"][0]["diff"], BEFORE))


@both_modes
def test_a_model_with_callbacks_of_its_own_is_heard_once(server, root, mode):
    diffs = []
    model = ChatOpenAI(model="x").with_config(callbacks=[UsageMetadataCallbackHandler()])
    middleware = [SearchReplaceMiddleware(root, mode=mode, on_preview=diffs.append)]
    server.script(*ending_on(mode, A, B))
    state = create_agent(model, middleware=middleware).invoke(GO)
    assert diffs[1:] == [state["edits"][0]["diff"]]


def test_a_fake_model_goes_through_its_replies(root):
    model, diffs = FakeListChatModel(responses=[block(*BAD), block(*B)]), []
    middleware = [SearchReplaceMiddleware(root, mode="text", on_preview=diffs.append)]
    state = create_agent(model, middleware=middleware).invoke(GO)
    assert diffs == [state["edits"][-1]["diff"]]
