"""What is particular to LangChain's agents."""

import asyncio
import json
import re

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ToolCallLimitMiddleware,
    after_model,
)
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from helpers import ROOT, block
from loopback import Reply, call
from search_replace import EditsUnresolvedError, UsageError
from search_replace.agent import RunState
from search_replace_langchain import BackendFiles, SearchReplaceMiddleware

A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
BAD = ("a.py", "b = 0\n", "b = 2\n")
BEFORE, AFTER = "a = 1\nb = 1\n", "a = 2\nb = 2\n"
GO = {"messages": [("user", "Go.")]}
THREAD = {"configurable": {"thread_id": "1"}}


def build(*middleware, **options):
    return create_agent(
        ChatOpenAI(model="scripted"), middleware=middleware, checkpointer=InMemorySaver(), **options
    )


def edits(mode, *each):
    return call(*each) if mode == "tool" else "".join(block(*edit) for edit in each)


def text(root):
    return (root / "a.py").read_text()


@pytest.mark.parametrize("mode", ["text", "tool"])
class TestPause:
    @pytest.fixture
    def paused(self, server, root, mode, invoke):
        self.commits = []
        self.agent = build(
            SearchReplaceMiddleware(root, mode=mode, approve="pause", on_result=self.commits.append)
        )
        server.script(edits(mode, A, BAD), edits(mode, B))
        [interrupt] = invoke(self.agent, GO)["__interrupt__"]
        self.id = interrupt.id
        assert text(root) == BEFORE
        return json.loads(json.dumps(interrupt.value))

    def test_the_diff_shown_is_written_once(self, paused, server, root, mode, invoke):
        server.script("Done.")
        state = invoke(self.agent, Command(resume={self.id: True}))
        assert [commit.diff for commit in self.commits] == [paused["diff"]]
        assert [account["status"] for account in state["edits"]] == ["failed", "applied"]
        assert (text(root), len(server.requests)) == (AFTER, 3 if mode == "tool" else 2)

    def test_a_file_that_changed_meanwhile_is_not_written(self, paused, server, root, invoke):
        (root / "a.py").write_text(BEFORE + "c = 1\n")
        server.script("Done.")
        with pytest.raises(EditsUnresolvedError, match="A file changed"):
            invoke(self.agent, Command(resume={self.id: True}))
        assert self.commits == []

    @pytest.mark.parametrize(
        "answer", [{"decisions": [{"type": "approve"}]}, {"type": "approve"}], ids=["batch", "one"]
    )
    def test_the_standard_approval_approves(self, paused, server, root, invoke, answer):
        server.script("Done.")
        invoke(self.agent, Command(resume=answer))
        assert text(root) == AFTER

    @pytest.mark.parametrize(
        ("answer", "told"),
        [
            ("Leave a alone.", "Leave a alone."),
            ({"decisions": [{"type": "reject", "message": "Leave a alone."}]}, "Leave a alone."),
            ({"decisions": [{"type": "reject"}]}, "rejected"),
            (False, "rejected"),
        ],
    )
    def test_a_refusal_goes_to_the_model(self, paused, server, root, invoke, answer, told):
        server.script("As you wish.")
        invoke(self.agent, Command(resume={self.id: answer}))
        assert told in server.told()
        assert text(root) == BEFORE

    @pytest.mark.parametrize("by_id", [True, False])
    def test_an_unknown_answer_is_refused_and_the_pause_stays(
        self, paused, server, root, invoke, by_id
    ):
        def resume(answer):
            [pause] = self.agent.get_state(THREAD).interrupts
            invoke(self.agent, Command(resume={pause.id: answer} if by_id else answer))

        both = [{"type": "approve"}, {"type": "reject"}]
        for answer in (1, {"approved": True}, {"decisions": both}, {"type": "edit"}):
            with pytest.raises(UsageError, match="no answer to the pause"):
                resume(answer)
        assert (text(root), len(server.requests)) == (BEFORE, 2)
        server.script("Done.")
        resume(True)
        assert (text(root), len(self.commits)) == (AFTER, 1)

    def test_an_answer_sent_again_after_the_end_does_nothing(self, paused, server, root, invoke):
        server.script("Done.")
        invoke(self.agent, Command(resume={self.id: True}))
        (root / "a.py").write_text(BEFORE)
        requests = len(server.requests)
        invoke(self.agent, Command(resume={self.id: True}))
        assert (text(root), len(server.requests)) == (BEFORE, requests)

    def test_an_answer_sent_again_approves_no_later_diff(self, paused, server, root, mode, invoke):
        server.script(edits(mode, ("a.py", "a = 2\n", "a = 3\n")), "Done.")
        state = invoke(self.agent, Command(resume={self.id: True}))
        [later] = (state if mode == "tool" else invoke(self.agent, GO))["__interrupt__"]
        [still] = invoke(self.agent, Command(resume={self.id: True}))["__interrupt__"]
        assert (still.id, text(root)) == (later.id, AFTER)
        invoke(self.agent, Command(resume={later.id: True}))
        assert text(root) == "a = 3\nb = 2\n"

    def test_a_new_request_drops_the_proposal(self, paused, server, root, invoke):
        server.script("Hello.")
        assert "__interrupt__" not in invoke(self.agent, GO)
        assert text(root) == BEFORE


def test_held_edits_and_the_budget_end_with_the_turn(server, root, invoke):
    agent = build(SearchReplaceMiddleware(root, max_retries=1))
    server.script(call(A, BAD), "Done.", call(BAD), call(B), "Done.")
    with pytest.raises(EditsUnresolvedError):
        invoke(agent, GO)
    state = invoke(agent, GO)
    assert text(root) == "a = 1\nb = 2\n"
    assert state["messages"][-2].artifact["paths"] == ["a.py"]
    assert "search_replace" not in state


@pytest.mark.parametrize("ours_first", [True, False])
def test_a_validator_objects_before_the_write_in_either_order(server, root, invoke, ours_first):
    @after_model(can_jump_to=["model"])
    def validator(state, runtime):
        if "a = 2" in state["messages"][-1].text:
            return {"messages": [HumanMessage("Not a.")], "jump_to": "model"}
        return None

    middleware = [SearchReplaceMiddleware(root, mode="text"), validator]
    server.script(block(*A), block(*B), "I leave a.")
    state = invoke(build(*middleware[:: 1 if ours_first else -1]), GO)
    assert "were not applied" in server.told(1)
    assert "a = 1" in server.told(2)
    assert state["edits"][-1]["notes"]
    assert text(root) == "a = 1\nb = 2\n"


class TestACallThatIsBlocked:
    def decide(self, root, invoke, *verdicts):
        guard = HumanInTheLoopMiddleware({"apply_edits": True})
        agent = build(SearchReplaceMiddleware(root, on_unresolved="report"), guard)
        [pause] = invoke(agent, GO)["__interrupt__"]
        answer = {"decisions": [{"type": verdict} for verdict in verdicts]}
        return invoke(agent, Command(resume={pause.id: answer}))

    def test_it_stops_the_others_of_its_reply(self, server, root, invoke):
        server.script(call(A, B), "Done.")
        state = self.decide(root, invoke, "reject", "approve")
        assert "stopped before it ran" in server.told()
        assert (text(root), "unresolved" in state["edits"][-1]) == (BEFORE, True)

    @pytest.mark.parametrize(("verdict", "after"), [("approve", AFTER), ("reject", BEFORE)])
    def test_one_verdict_on_all_leaves_nothing_open(self, server, root, invoke, verdict, after):
        server.script(call(A, B), "Done.")
        state = self.decide(root, invoke, verdict, verdict)
        assert (text(root), "unresolved" in str(state["edits"])) == (after, False)

    @pytest.mark.parametrize("order", [1, -1])
    @pytest.mark.parametrize("behavior", ["continue", "end"])
    def test_a_limit_on_calls(self, server, root, order, behavior):
        limit = ToolCallLimitMiddleware(run_limit=1, exit_behavior=behavior)
        server.script(call(A, B), "Done.")
        with pytest.raises(EditsUnresolvedError):
            build(*[SearchReplaceMiddleware(root), limit][::order]).invoke(GO, THREAD)
        assert text(root) == BEFORE

    def test_a_call_that_only_reads_is_not_waited_for(self, server, root):
        change = {"command": "str_replace", "old_str": "a = 1", "new_str": "a = 2"}
        calls = [{"path": "a.py", **each} for each in (change, {"command": "view"})]
        server.script(Reply(calls=[("str_replace_based_edit_tool", c) for c in calls]), "Done.")
        build(SearchReplaceMiddleware(root, edit_tool="str_replace")).invoke(GO, THREAD)
        assert text(root) == "a = 2\nb = 1\n"


@pytest.mark.parametrize("mode", ["text", "tool"])
def test_a_guard_that_ends_the_run_leaves_only_edits_unresolved(server, root, mode):
    guard = after_model(can_jump_to=["end"])(lambda state, runtime: {"jump_to": "end"})
    agent = build(SearchReplaceMiddleware(root, mode=mode), guard)
    server.script("Hello.", edits(mode, A))
    assert agent.invoke(GO, THREAD)["edits"] == []
    with pytest.raises(EditsUnresolvedError, match="never reached"):
        agent.invoke(GO, THREAD)
    assert text(root) == BEFORE


@pytest.mark.parametrize(("beside", "is_told"), [(block(*A), True), ("Now b.", False)])
def test_the_model_hears_of_an_edit_in_the_text_beside_its_call(server, root, beside, is_told):
    server.script(call(B, text=beside), "Done.")
    result = build(SearchReplaceMiddleware(root)).invoke(GO, THREAD)["messages"][-2]
    assert (result.status, "a = 1" in result.text) == ("success", is_told)
    assert text(root) == "a = 1\nb = 2\n"


@pytest.mark.parametrize("streaming", [False, True])
def test_half_a_tool_call_is_never_applied(server, root, streaming):
    half = json.dumps(call(A).calls[0][1])[:-8]
    server.script(Reply(calls=[("apply_edits", half)], finish="length"), call(B), "Done.")
    agent = build(SearchReplaceMiddleware(root))
    list(agent.stream(GO, THREAD, stream_mode="messages" if streaming else "values"))
    assert "cut off" in server.told(1)
    assert text(root) == "a = 1\nb = 2\n"


def test_feedback_on_blocks_beside_a_tool_call_follows_its_result(server, root, invoke):
    @tool
    def clock():
        """Tell the time."""
        return "noon"

    server.script(Reply(block(*A) + block(*BAD), [("clock", {})]), block(*B))
    invoke(build(SearchReplaceMiddleware(root, mode="text"), tools=[clock]), GO)
    assert [role for role, _ in server.sent()[-2:]] == ["tool", "user"]
    assert text(root) == AFTER


def test_a_stream_that_breaks_off_in_a_call_is_not_applied(root):
    class Broken(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    mended = {"name": "apply_edits", "args": call(A).calls[0][1], "id": "1"}
    reply = AIMessage("", tool_calls=[mended], response_metadata={"model_provider": "openai"})
    agent = create_agent(
        Broken(messages=iter([reply, "Done."])), middleware=[SearchReplaceMiddleware(root)]
    )
    with pytest.raises(EditsUnresolvedError, match="cut off"):
        agent.invoke(GO)
    assert text(root) == BEFORE


def test_a_call_is_settled_even_if_another_middleware_ends_the_run(server, root, invoke):
    server.script(call(A, B))
    invoke(build(ModelCallLimitMiddleware(run_limit=1), SearchReplaceMiddleware(root)), GO)
    assert text(root) == AFTER


def test_results_are_streamed(server, root):
    server.script(call(A), "Done.")
    [event] = build(SearchReplaceMiddleware(root)).stream(GO, THREAD, stream_mode="custom")
    assert event["search_replace"]["paths"] == ["a.py"]


def test_the_messages_stream_ends_on_each_calls_real_result(server, root):
    server.script(call(BAD), call(B), "Done.")
    agent = build(SearchReplaceMiddleware(root))
    latest = {m.id: m for m, _ in agent.stream(GO, THREAD, stream_mode="messages")}
    results = [m for m in latest.values() if m.type == "tool"]
    stored = [m for m in agent.get_state(THREAD).values["messages"] if m.type == "tool"]
    assert [m.status for m in results] == ["error", "success"]
    assert [m.text for m in results] == [m.text for m in stored]


def test_a_failed_edit_is_an_error_in_the_trace(server, root, invoke):
    errors = []

    class Trace(BaseCallbackHandler):
        def on_tool_error(self, error, **details):
            errors.append(str(error))

    server.script(call(BAD), call(B), "Done.")
    invoke(build(SearchReplaceMiddleware(root)), GO, {**THREAD, "callbacks": [Trace()]})
    assert errors == [server.told(1)]


def test_a_failed_edit_is_an_error_among_the_events(server, root):
    async def events():
        stream = build(SearchReplaceMiddleware(root)).astream_events(GO, THREAD, version="v2")
        return [event async for event in stream if event["event"] == "on_tool_error"]

    server.script(call(BAD), call(B), "Done.")
    assert [event["name"] for event in asyncio.run(events())] == ["apply_edits"]


def test_the_result_has_the_last_state_of_this_turn_alone(server, root):
    agent = build(SearchReplaceMiddleware(root))
    server.script(call(A), "Done.", "Hello.")
    for has_edited in (True, False):
        [stored] = agent.invoke(GO, THREAD)["search_replace_runs"].values()
        assert RunState.from_json(stored).answered == has_edited


def test_two_instances(server, root, invoke):
    reader = SearchReplaceMiddleware(root, chat_mode="ask", files=["a.py"], name="reader")
    server.script(call(A), "Done.")
    invoke(build(reader, SearchReplaceMiddleware(root)), GO)
    assert text(root) == "a = 2\nb = 1\n"


@pytest.mark.parametrize("mode", ["text", "tool"])
class TestDeepAgents:
    @pytest.fixture
    def deepagents(self):
        return pytest.importorskip("deepagents")

    def run(self, deepagents, invoke, backend, mode, given):
        middleware = [SearchReplaceMiddleware(backend, mode=mode, files=["a.py"])]
        return invoke(
            deepagents.create_deep_agent(
                ChatOpenAI(model="scripted"), backend=backend, middleware=middleware
            ),
            given,
        )

    def test_state(self, deepagents, server, invoke, mode):
        tail = "# more\r\n" * 2500
        content = {"content": "a = 1\r\nb = 1\r\n" + tail, "encoding": "utf-8"}
        server.script(edits(mode, ("/a.py", *A[1:]), BAD), edits(mode, B), "Done.")
        state = self.run(
            deepagents,
            invoke,
            deepagents.backends.StateBackend(),
            mode,
            {**GO, "files": {"/a.py": content}},
        )
        assert state["files"]["/a.py"]["content"] == "a = 2\r\nb = 2\r\n" + tail

    def test_state_with_a_pause(self, deepagents, server, invoke, mode):
        backend = deepagents.backends.StateBackend()
        agent = deepagents.create_deep_agent(
            ChatOpenAI(model="scripted"),
            backend=backend,
            checkpointer=InMemorySaver(),
            middleware=[SearchReplaceMiddleware(backend, mode=mode, approve="pause")],
        )
        server.script(edits(mode, A, B), "Done.")
        files = {"/a.py": {"content": BEFORE, "encoding": "utf-8"}}
        [pause] = invoke(agent, {**GO, "files": files})["__interrupt__"]
        state = invoke(agent, Command(resume={pause.id: True}))
        assert state["files"]["/a.py"]["content"] == AFTER

    @pytest.mark.parametrize("virtual", [True, False])
    def test_disk(self, deepagents, server, root, invoke, mode, virtual):
        (root / "link").symlink_to(".env")
        backend = deepagents.backends.FilesystemBackend(root, virtual_mode=virtual)
        replies = [("link", "KEY=hiden\n", "x\n")], [("link", "x\n", "x\n"), A, B]
        server.script(*(edits(mode, *reply) for reply in replies), "Done.")
        self.run(deepagents, invoke, backend, mode, GO)
        assert "denied" in server.told(1)
        assert "hidden" not in str(server.requests)
        assert text(root) == AFTER


class TestDeepAgentsRecipe:
    """The recipe in the manual, which leaves no way around `approve` and `deny`."""

    @pytest.fixture
    def agent(self, server, root, monkeypatch):
        pytest.importorskip("deepagents")
        page = (ROOT / "docs/langchain.md").read_text("utf-8")
        [code] = re.findall(r"(?ms)^```python\n(from deepagents.*?)^agent\.invoke", page)
        monkeypatch.chdir(root)
        exec(code, names := {})
        return names["agent"]

    @pytest.fixture
    def attempts(self):
        calls = [
            ("write_file", {"file_path": "/new.py", "content": "x\n"}),
            ("edit_file", {"file_path": "/a.py", "old_string": "a = 1", "new_string": "a = 9"}),
            ("delete", {"file_path": "/.env"}),
            ("execute", {"command": "true"}),
            ("read_file", {"file_path": "/.env"}),
            ("grep", {"pattern": "KEY", "output_mode": "content"}),
        ]
        return Reply(calls=calls)

    def test_no_other_tool_writes_or_reads_a_secret(self, agent, server, root, attempts):
        task = {"description": "Do it.", "subagent_type": "general-purpose"}
        server.script(attempts, Reply(calls=[("task", task)]), attempts, "I cannot.", "Done.")
        agent.invoke(GO)
        assert [server.told(n).count("not a valid tool") for n in (1, 3)] == [4, 4]
        assert (text(root), (root / "new.py").exists()) == (BEFORE, False)
        assert "KEY=hidden" not in str(server.requests)

    def test_edits_take_the_backends_paths_and_obey_the_rules(self, agent, server, root, capsys):
        secret, deletion = ("/.env", "", "x\n"), {"edits": [{"path": "/a.py", "delete": True}]}
        server.script(call(secret), "I may not.")
        with pytest.raises(EditsUnresolvedError, match="denied"):
            agent.invoke(GO)
        server.script(Reply(calls=[("apply_edits", deletion)]), call(("/a.py", *A[1:])), "Done.")
        agent.invoke(GO)
        assert "Do not delete files." in server.told(3)
        assert (text(root), "+a = 2" in capsys.readouterr().out) == ("a = 2\nb = 1\n", True)


def test_a_backend_with_no_disk_can_be_explored(server, invoke):
    deepagents = pytest.importorskip("deepagents")
    texts = {"/w/src/a.py": BEFORE, "/w/.ci.py": BEFORE, "/w/.env": BEFORE, "/other.py": BEFORE}
    files = {path: {"content": text, "encoding": "utf-8"} for path, text in texts.items()}
    backend = deepagents.backends.StateBackend()
    ours = SearchReplaceMiddleware(BackendFiles(backend, root="/w"), explore=True)
    agent = deepagents.create_deep_agent(ChatOpenAI(model="x"), backend=backend, middleware=[ours])
    calls = [("list_files", {"path": "/w"}), ("search_files", {"pattern": "b = 1"})]
    server.script(Reply(calls=calls), "Done.")
    invoke(agent, {**GO, "files": files})
    for _, result in server.sent()[-2:]:
        assert [name in result for name in ("src/a.py", ".ci.py")] == [True, True]
        assert [name in result for name in (".env", "other.py")] == [False, False]
