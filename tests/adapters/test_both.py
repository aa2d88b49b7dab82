"""What both adapters promise, in both modes, sync and async, through the real OpenAI clients."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic_ai import Agent

from helpers import block, git, write_tree
from loopback import Reply, call
from search_replace import Editor, EditsUnresolvedError, MemoryFiles, format_for, git_commit
from search_replace_langchain import SearchReplaceMiddleware
from search_replace_pydantic_ai import SearchReplace

A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
BAD = ("a.py", "b = 0\n", "b = 2\n")
BEFORE, AFTER = "a = 1\nb = 1\n", "a = 2\nb = 2\n"
SYSTEM = "You are terse."


class Harness:
    """One framework's agent behind a common face."""

    def __init__(self, framework, mode, how, server):
        self.framework, self.mode, self.server = framework, mode, server
        self.how, _, self.api = how.partition("-")
        self.commits = []

    def model(self, name):
        if self.framework == "pydantic":
            return f"openai-{self.api or 'chat'}:{name}"
        return ChatOpenAI(model=name, use_responses_api=self.api == "responses")

    def build(self, root, *, model="scripted", **options):
        options = {"mode": self.mode, "on_result": self.commits.append, **options}
        if self.framework == "pydantic":
            edits = SearchReplace(root, **options)
            self.agent = Agent(self.model(model), system_prompt=SYSTEM, capabilities=[edits])
        else:
            edits = SearchReplaceMiddleware(root, **options)
            self.agent = create_agent(self.model(model), system_prompt=SYSTEM, middleware=[edits])
        return self

    def edits(self, *edits, finish=None):
        if self.mode == "tool":
            return call(*edits, finish=finish)
        return Reply("".join(block(*edit) for edit in edits), finish=finish)

    def run(self, *replies, prompt="Go.", history=None):
        """Returns the stored history. In tool mode the script ends with a word after the tools."""
        self.server.script(*replies, "Done.")
        try:
            if self.how != "sync":
                return asyncio.run(self._arun(prompt, history))
            if self.framework == "pydantic":
                return self.agent.run_sync(prompt, message_history=history).all_messages()
            return self.agent.invoke({"messages": [*(history or []), ("user", prompt)]})["messages"]
        finally:
            self.unused, self.server.replies = self.server.replies, []

    async def _arun(self, prompt, history):
        if self.framework == "pydantic":

            async def watch(ctx, events):
                async for _ in events:
                    pass

            handler = watch if self.how == "stream" else None
            result = await self.agent.run(
                prompt, message_history=history, event_stream_handler=handler
            )
            return result.all_messages()
        given = {"messages": [*(history or []), ("user", prompt)]}
        if self.how == "async":
            return (await self.agent.ainvoke(given))["messages"]
        parts = [
            part async for part in self.agent.astream(given, stream_mode=["messages", "values"])
        ]
        return [value for kind, value in parts if kind == "values"][-1]["messages"]


@pytest.fixture(params=["pydantic", "langchain"])
def framework(request):
    return request.param


@pytest.fixture(params=["text", "tool"])
def mode(request):
    return request.param


@pytest.fixture(params=["sync", "async", "stream", "sync-responses", "stream-responses"])
def agent(request, framework, mode, server):
    return Harness(framework, mode, request.param, server)


def text(root):
    return (root / "a.py").read_text()


def test_a_miss_is_retried_alone_and_everything_lands_once(agent, root, server):
    told = []
    agent.build(root, on_failure=lambda *given: told.append((*given, text(root))))
    agent.run(agent.edits(A, BAD), agent.edits(B))
    [(feedback, [failure], meanwhile)] = told
    assert (failure.cause, meanwhile, text(root)) == ("not_found", BEFORE, AFTER)
    assert "the file: b = 1" in feedback
    assert "the file: b = 1" in server.told(1)
    assert [commit.paths for commit in agent.commits] == [("a.py",)]
    assert len(server.requests) == (2 if agent.mode == "text" else 3)


def test_the_prompt_is_stable_and_the_history_clean(agent, root, server):
    agent.build(root)
    history = agent.run(agent.edits(BAD), agent.edits(B))
    history = agent.run(history=history, prompt="Thanks.")
    first = server.requests[0]["messages"][:-1]
    assert all(request["messages"][: len(first)] == first for request in server.requests)
    system = "".join(content for role, content in server.sent(0) if role == "system")
    assert SYSTEM in system
    assert "Nothing is written unless" in system
    assert next(role for role, _ in server.sent(0) if role != "system") == "user"
    assert sum("tool_calls" in message for message in first) == (2 if agent.mode == "tool" else 0)
    assert str(server.sent()).count("An example") == 1
    assert "garden" not in str(history)


def test_own_examples_or_none(agent, root, server):
    agent.build(root, examples=()).run()
    assert {role for role, _ in server.sent()} == {"system", "user"}
    agent.build(root, examples=[("Rename x.", block("q.py", "x\n", "y\n"))]).run()
    assert "q.py" in str(server.requests[-1])
    assert "garden" not in str(server.requests[-1])
    assert server.sent()[-2][1] == (
        "Done." if agent.mode == "tool" else block("q.py", "x\n", "y\n")
    )


@pytest.mark.parametrize("more", [0, 2])
def test_an_unresolved_failure_is_an_error_and_does_not_leak(agent, root, more):
    agent.build(root, max_retries=2)
    with pytest.raises(EditsUnresolvedError) as caught:
        agent.run(agent.edits(A, BAD), *[agent.edits(BAD)] * more)
    assert [failure.path for failure in caught.value.failures] == ["a.py"]
    assert (text(root), agent.unused) == (BEFORE, ["Done."] if more else [])
    agent.run(agent.edits(B))
    assert text(root) == "a = 1\nb = 2\n"


def test_a_cut_off_reply_writes_nothing(agent, root, server):
    agent.build(root).run(agent.edits(A, finish="length"), agent.edits(B))
    assert "cut off" in server.told(1)
    assert text(root) == "a = 1\nb = 2\n"


def test_a_plain_answer_costs_no_retry_unless_edits_are_required(agent, root, server):
    agent.build(root).run()
    assert (len(server.requests), agent.commits) == (1, [])
    agent.build(root, require_edits=True).run("It is fine.", agent.edits(A))
    assert "no edits" in server.told(2)
    assert len(agent.commits) == 1


def test_approval_by_callback(agent, root, server):
    diffs, verdicts = [], ["Leave a alone.", True]
    agent.build(root, approve=lambda plan: diffs.append(plan.diff) or verdicts.pop(0))
    agent.run(agent.edits(A), agent.edits(B))
    assert "Leave a alone." in server.told(1)
    assert [commit.diff for commit in agent.commits] == diffs[1:]
    assert text(root) == "a = 1\nb = 2\n"


def test_a_model_may_stop_after_a_refusal(agent, root):
    agent.build(root, approve=lambda plan: False).run(agent.edits(A))
    assert text(root) == BEFORE


def test_files_are_shown_fresh_and_secrets_never(agent, root, server):
    agent.build(Editor(root), files=["a.py", ".env"], view_file=True)
    view = Reply(
        calls=[("view_file", {"path": ".env"}), ("view_file", {"path": "a.py", "start_line": 2})]
    )
    agent.run(
        view,
        agent.edits((".env", "KEY=hiden\n", "x\n")),
        agent.edits((".env", "x", "x"), A)
        if agent.mode == "tool"
        else agent.edits((".env", "x\n", "x\n"), A),
    )
    agent.run()
    assert BEFORE in "".join(content for _, content in server.sent(0))
    assert "a = 2\nb = 1\n" in "".join(content for _, content in server.sent())
    assert "Lines 2-2 of 2" in server.told(1)
    assert "denied" in server.told(2)
    assert "hidden" not in str(server.requests)


def test_ask_can_never_write(agent, root, server):
    agent.build(root, chat_mode="ask").run(block(*A))
    assert (text(root), server.tools(), len(server.requests)) == (BEFORE, [], 1)
    assert "SEARCH" not in str(server.requests)


def test_architect(agent, root, server):
    def design(words):
        return words if agent.mode == "text" else Reply(calls=[("request_edits", {"text": words})])

    agent.build(root, chat_mode="architect", editor_model=agent.model("editor"), editor_retries=1)
    agent.run(
        design("In a.py, raise b."),
        block(*BAD),
        block(*BAD),
        design("In `a.py`, b = 2."),
        block(*BAD),
        block(*B),
    )
    models = [request["model"] for request in server.requests]
    assert models[:6] == ["scripted", "editor", "editor"] * 2
    assert "The editor could not" in server.told(3)
    assert BEFORE in "".join(content for _, content in server.sent(1))
    assert SYSTEM not in str(server.sent(1))
    assert (text(root), len(agent.commits)) == ("a = 1\nb = 2\n", 1)


@pytest.fixture
def once(framework, mode, server):
    return Harness(framework, mode, "sync", server)


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        ({"format": "diff"}, block(*A)),
        ({"format": "udiff"}, "```diff\n--- a.py\n+++ a.py\n@@\n-a = 1\n+a = 2\n```"),
        (
            {"format": "patch"},
            "*** Begin Patch\n*** Update File: a.py\n-a = 1\n+a = 2\n*** End Patch",
        ),
        (
            {"format": format_for, "model": "gpt-4o-mini"},
            "REWRITE a.py\n\na.py\n```\na = 2\nb = 1\n```",
        ),
    ],
)
def test_formats_in_memory(once, options, reply):
    files = MemoryFiles({"a.py": BEFORE})
    once.build(files, **options).run(
        reply if once.mode == "text" else Reply(calls=[("apply_edits", {"text": reply})])
    )
    assert files["a.py"] == "a = 2\nb = 1\n"


def test_concurrent_runs_of_one_agent_hold_their_own_edits(once, root, server):
    write_tree(root, {"f": "".join(f"x{n} = 1\ny{n} = 1\n" for n in range(4))})
    all_failed = threading.Barrier(4, timeout=30)

    def respond(request):
        messages = request["messages"]
        start = next(i for i, m in enumerate(messages) if str(m.get("content")).isdigit())
        n, turn = (
            messages[start]["content"],
            sum(m["role"] == "assistant" for m in messages[start:]),
        )
        if turn == 0:
            return once.edits(
                ("f", f"x{n} = 1\n", f"x{n} = 2\n"), ("f", f"y{n} = 0\n", f"y{n} = 2\n")
            )
        if turn == 1:
            all_failed.wait()
        return (
            once.edits(("f", f"y{n} = 1\n", f"y{n} = 2\n")) if turn == 1 and n != "0" else "Done."
        )

    server.respond = respond
    once.build(root)
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(once.run, prompt=str(n)) for n in range(4)]
    assert [type(run.exception()) for run in runs] == [EditsUnresolvedError, *[type(None)] * 3]
    assert (root / "f").read_text() == "x0 = 1\ny0 = 1\n" + "".join(
        f"x{n} = 2\ny{n} = 2\n" for n in (1, 2, 3)
    )


def test_secrets_can_be_allowed_and_results_committed(once, root):
    git(root, "init", "-q")
    once.build(root, deny=(), on_result=git_commit).run(
        once.edits((".env", "KEY=hidden\n", "KEY=\n"))
    )
    assert git(root, "show", "HEAD:.env") == "KEY=\n"


def test_the_map_in_the_prompt_or_as_a_tool(once, root, server):
    write_tree(
        root,
        {"ferry.py": "def sail(boat):\n    return 1\n", "private.py": "def sail_away(): pass\n"},
    )
    editor = Editor(root, deny=["private.py"])
    once.build(editor, repo_map="prompt").run(prompt="Make it sail.")
    assert "def sail(boat)" in str(server.sent())
    once.build(editor, repo_map="tool").run(Reply(calls=[("map_repo", {"request": "sail"})]))
    assert "def sail(boat)" in server.told()
    assert "sail_away" not in str(server.requests)


def test_tool_mode_mistakes_are_sent_back(framework, root, server):
    agent = Harness(framework, "tool", "sync", server).build(root)
    agent.run(block(*A), Reply(calls=[("apply_edits", {"edits": [{"path": "a.py"}]})]), call(A))
    assert "by calling `apply_edits`" in server.told(1)
    assert "is required" in server.told(2)
    assert json.loads(json.dumps(agent.commits[0].to_dict()))["paths"] == ["a.py"]
