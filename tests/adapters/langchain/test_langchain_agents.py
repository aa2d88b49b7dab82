"""What is particular to LangChain's agents."""

import json
import re

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    after_model,
)
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from helpers import ROOT, block
from loopback import Reply, call
from search_replace import EditsUnresolvedError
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
        assert text(root) == BEFORE
        return json.loads(json.dumps(interrupt.value))

    def test_the_diff_shown_is_written_once(self, paused, server, root, mode, invoke):
        server.script("Done.")
        state = invoke(self.agent, Command(resume=True))
        assert [commit.diff for commit in self.commits] == [paused["diff"]]
        assert [account["status"] for account in state["edits"]] == ["failed", "applied"]
        assert (text(root), len(server.requests)) == (AFTER, 3 if mode == "tool" else 2)

    def test_a_file_that_changed_meanwhile_is_not_written(self, paused, server, root, invoke):
        (root / "a.py").write_text(BEFORE + "c = 1\n")
        server.script("Done.")
        with pytest.raises(EditsUnresolvedError, match="A file changed"):
            invoke(self.agent, Command(resume=True))
        assert self.commits == []

    def test_a_refusal_goes_to_the_model(self, paused, server, root, invoke):
        server.script("As you wish.")
        invoke(self.agent, Command(resume="Leave a alone."))
        assert "Leave a alone." in server.told()
        assert text(root) == BEFORE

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
    server.script(block(*A), block(*B))
    invoke(build(*middleware[:: 1 if ours_first else -1]), GO)
    assert text(root) == "a = 1\nb = 2\n"


def test_a_call_that_the_frameworks_own_guard_rejects_is_not_applied(server, root, invoke):
    agent = build(HumanInTheLoopMiddleware({"apply_edits": True}), SearchReplaceMiddleware(root))
    server.script(call(A, B), "Done.")
    invoke(agent, GO)
    invoke(agent, Command(resume={"decisions": [{"type": "reject"}, {"type": "approve"}]}))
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
        invoke(agent, {**GO, "files": {"/a.py": {"content": BEFORE, "encoding": "utf-8"}}})
        assert invoke(agent, Command(resume=True))["files"]["/a.py"]["content"] == AFTER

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
