"""The middleware on each provider's real client: growth, endings, and the vendors' own tools."""

import json
from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelFallbackMiddleware
from langgraph.checkpoint.memory import InMemorySaver

from helpers import block
from loopback import BREAK, Reply, Server, call, openai_responses
from loopback.clients import MODELS, endings, langchain_model
from search_replace import EditsUnresolvedError, MemoryFiles
from search_replace_langchain import SearchReplaceMiddleware, with_edit_retries

A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
BAD = ("a.py", "b = 0\n", "b = 2\n")
BEFORE = "a = 1\nb = 1\n"
TAIL = "".join(f"line{n} = {n}\n" for n in range(30))
PATCH = "*** Begin Patch\n*** Update File: a.py\n-a = 1\n+a = 2\n*** End Patch"
EDITOR = "str_replace_based_edit_tool"
THREAD = {"configurable": {"thread_id": "1"}}

each_provider = pytest.mark.parametrize("provider", MODELS)
both_modes = pytest.mark.parametrize("mode", ["text", "tool"])
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


def build(model, root, **options):
    middleware = [SearchReplaceMiddleware(root, **options)]
    return create_agent(model, middleware=middleware, checkpointer=InMemorySaver())


def run(agent, request="Go.", *, streamed=False):
    given = {"messages": [("user", request)]}
    list(agent.stream(given, THREAD, stream_mode="messages" if streamed else "values"))


def reply(mode, *edits, **fields):
    if mode == "tool":
        return call(*edits, **fields)
    return Reply("".join(block(*edit) for edit in edits), **fields)


def three_turns(model, server, mode):
    """The user edits between two turns, and again while the model reads a file."""
    files = MemoryFiles({"a.py": BEFORE + TAIL, "other.py": "x = 1\n"})
    agent = build(model, files, mode=mode, files=["a.py"], view_file=True)
    done = ["Done."] * (mode == "tool")
    view = Reply(calls=[("view_file", {"path": "other.py"})], thinking="Hm.")
    server.script(reply(mode, A, thinking="Hm."), *done, view)
    server.script(reply(mode, BAD, thinking="Hm."), reply(mode, B), *done, "Welcome.")

    def respond(request):
        if server.replies[0] is view:
            files["a.py"] += "during = 1\n"
        return server.replies.pop(0)

    server.respond = respond
    run(agent)
    files["a.py"] += "between = 1\n"
    run(agent, "Now b.", streamed=True)
    run(agent, "Thanks.")

    server.assert_only_grew()
    sent = "\n".join(text for _, text in server.sent())
    assert [sent.count(once) for once in ("line9 = 9", "+between = 1", "+during = 1")] == [1, 1, 1]
    assert server.told() == "Thanks."
    assert '"owner"' not in json.dumps(server.bodies)
    assert files["a.py"].startswith("a = 2\nb = 2\n")


@both_modes
@each_provider
def test_the_conversation_only_grows(server, provider, mode):
    three_turns(langchain_model(provider, server), server, mode)


@both_modes
def test_the_server_may_keep_the_conversation(server, mode):
    three_turns(langchain_model("responses", server, use_previous_response_id=True), server, mode)
    assert all(body.get("previous_response_id") for body in server.bodies[1:])


@both_modes
@both_ways
@each_provider
def test_only_a_finished_reply_is_written(server, provider, streamed, mode):
    files, words = MemoryFiles({"a.py": BEFORE}), endings("langchain", provider)
    agent = build(langchain_model(provider, server), files, mode=mode, max_retries=0)
    for ending in (*words.bad, *[BREAK] * streamed):
        server.replies[:] = [reply(mode, A, finish=ending)]
        # Two clients raise by themselves for some endings.
        with pytest.raises((EditsUnresolvedError, ValueError, ConnectionError)):
            run(agent, streamed=streamed)
        assert (files["a.py"], server.replies) == (BEFORE, []), ending
    for ending in words.good:
        files["a.py"], server.replies[:] = BEFORE, [reply(mode, A, finish=ending), "Done."]
        run(agent, streamed=streamed)
        assert files["a.py"] == "a = 2\nb = 1\n", ending
    assert not server.refusals


@each_provider
def test_the_runnable_writes_no_broken_stream(server, provider):
    files = MemoryFiles({"a.py": BEFORE})
    server.script(Reply(block(*A), finish=BREAK), block(*B))
    chain = with_edit_retries(langchain_model(provider, server), files, on_preview=lambda _: None)
    with suppress(ConnectionError):  # Bedrock's client raises by itself.
        chain.invoke("Go.")
    assert files["a.py"] == (BEFORE if provider == "bedrock" else "a = 1\nb = 2\n")


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic", "bedrock", "mistral"])
def test_half_a_call_is_not_mended_even_with_a_good_ending(server, provider):
    files = MemoryFiles({"a.py": BEFORE})
    half = json.dumps(call(A).calls[0][1])[:-7]
    server.script(Reply(calls=[("apply_edits", half)]), call(B), "Done.")
    run(build(langchain_model(provider, server), files), streamed=True)
    assert "cut off" in server.told(1)
    assert files["a.py"] == "a = 1\nb = 2\n"


@pytest.mark.filterwarnings("ignore:.*v3")
@pytest.mark.parametrize("provider", ["openai", "mistral"])
def test_no_parallel_call_is_lost_in_an_event_stream(server, provider):
    files = MemoryFiles({"a.py": BEFORE})
    server.script(call(A, B), "Done.")
    agent = build(langchain_model(provider, server), files)
    assert agent.stream_events({"messages": [("user", "Go.")]}, THREAD, version="v3").output
    assert files["a.py"] == "a = 2\nb = 2\n"


@both_modes
@each_provider
def test_the_preview_ends_as_the_diff_that_is_written(server, provider, mode):
    diffs, results = [], []
    options = {"mode": mode, "on_preview": diffs.append, "on_result": results.append}
    server.script(reply(mode, A, B, thinking="Hm."), "Done.")
    run(build(langchain_model(provider, server), MemoryFiles({"a.py": BEFORE}), **options))
    assert (len(diffs), diffs[-1]) == (2, results[0].diff)


@each_provider
def test_the_text_editor_is_native_only_for_anthropic(server, provider):
    files = MemoryFiles({"a.py": BEFORE})
    view, create = {"command": "view"}, {"command": "create", "file_text": "a = 3\nb = 3\n"}
    server.script(*(Reply(calls=[(EDITOR, {"path": "a.py", **a})]) for a in (view, create)), "Ok.")
    run(build(langchain_model(provider, server), files, edit_tool="str_replace"))
    assert ("text_editor_2025" in str(server.bodies[0])) == (provider == "anthropic")
    assert (server.tools(), files["a.py"]) == ([EDITOR], "a = 3\nb = 3\n")


@pytest.mark.parametrize(
    ("provider", "tool", "arguments"),
    [
        ("anthropic", EDITOR, {"command": "str_replace", "old_str": "a = 1", "new_str": "a = 2"}),
        ("openai", "apply_patch", {"input": PATCH}),
        ("mistral", *call(A).calls[0]),
    ],
)
def test_auto_offers_the_tool_of_the_requests_model(server, provider, tool, arguments):
    files = MemoryFiles({"a.py": BEFORE})
    name = {"model": "gpt-6.1-sol"} if provider == "openai" else {}
    path = {"path": "a.py"} if tool == EDITOR else {}
    server.script(Reply(calls=[(tool, arguments | path)]), "Done.")
    run(build(langchain_model(provider, server, **name), files, edit_tool="auto"))
    assert (server.tools(), files["a.py"]) == ([tool], "a = 2\nb = 1\n")


@pytest.fixture
def custom_calls(monkeypatch):
    """The Responses API sends each call as one of a custom tool."""

    def as_function(item):
        kind = item.get("type", "").replace("custom_tool", "function")
        return {**item, "type": kind, "arguments": item.get("input")}

    def as_custom(item):
        is_call = item["type"] == "function_call"
        return {**item, "type": "custom_tool_call", "input": item["arguments"]} if is_call else item

    read, whole, events = (
        openai_responses.read,
        openai_responses.whole,
        openai_responses.server_sent,
    )

    def custom_events(stream):
        for event in stream:
            kind = event["type"].replace("function_call_arguments", "custom_tool_call_input")
            item = {"item": {**event["item"], "input": ""}} if "item.added" in kind else {}
            yield {**event, "type": kind, **(item if "call_id" in event.get("item", {}) else {})}

    for name, patched in {
        "read": lambda b, path: read({**b, "input": [*map(as_function, b["input"])]}, path),
        "whole": lambda a: {**whole(a), "output": [*map(as_custom, whole(a)["output"])]},
        "server_sent": lambda stream: events(custom_events(stream)),
    }.items():
        monkeypatch.setattr(openai_responses, name, patched)


@both_ways
def test_apply_patch_is_a_custom_tool_in_the_responses_api(server, custom_calls, streamed):
    files, diffs = MemoryFiles({"a.py": BEFORE}), []
    patches = PATCH.replace("-a = 1", "-nothing like it"), PATCH
    server.script(*(Reply(calls=[("apply_patch", patch)]) for patch in patches), "Done.")
    options = {"on_preview": diffs.append} if streamed else {}
    run(build(langchain_model("responses", server), files, edit_tool="apply_patch", **options))
    body = server.bodies[-1]
    assert (body["tools"][0]["type"], files["a.py"]) == ("custom", "a = 2\nb = 1\n")
    kinds = [item["type"] for item in body["input"][-4:]]
    assert kinds == ["custom_tool_call", "custom_tool_call_output"] * 2
    assert ("+a = 2" in "".join(diffs)) == streamed
    server.assert_only_grew()


@pytest.mark.parametrize("order", [1, -1], ids=["ours_first", "ours_last"])
class TestFallback:
    def run(self, order, first, second, **options):
        files = MemoryFiles({"a.py": BEFORE})
        middleware = [SearchReplaceMiddleware(files, **options), ModelFallbackMiddleware(second)]
        run(create_agent(first, middleware=middleware[::order]))
        return files["a.py"]

    @pytest.mark.parametrize("provider", [name for name in MODELS if name != "responses"])
    def test_from_a_custom_tool(self, server, custom_calls, order, provider):
        server.script(Reply(calls=[("apply_patch", PATCH.replace("-a = 1", "-nothing like it"))]))
        with Server() as other:
            other.script(Reply(calls=[("apply_patch", {"input": PATCH})]), "Done.")
            models = langchain_model("responses", server), langchain_model(provider, other)
            assert self.run(order, *models, edit_tool="apply_patch") == "a = 2\nb = 1\n"
        sent = json.dumps(other.bodies[0])
        assert (other.tools(), other.refusals) == (["apply_patch"], [])
        assert [word in sent for word in ("custom", "__arg1")] == [False, False]
        assert '"input"' in json.dumps(other.requests[0]["tools"])

    def test_to_a_custom_tool(self, server, custom_calls, order):
        server.script(Reply(calls=[("apply_patch", PATCH)]), "Done.")
        with Server() as down:
            models = langchain_model("anthropic", down), langchain_model("responses", server)
            assert self.run(order, *models, edit_tool="apply_patch") == "a = 2\nb = 1\n"
        assert server.bodies[-1]["tools"][0]["type"] == "custom"
        assert server.bodies[-1]["input"][-1]["type"] == "custom_tool_call_output"

    def test_to_mistral_after_a_result_and_feedback(self, server, order):
        server.script(Reply(block(*BAD), [("view_file", {"path": "a.py"})]), block(*B))
        with Server() as down:
            models = langchain_model("openai", down), langchain_model("mistral", server)
            assert self.run(order, *models, mode="text", view_file=True) == "a = 1\nb = 2\n"

    def test_deepseek_gets_no_example_calls(self, server, order):
        server.script(call(A), "Done.")
        with Server() as down:
            deepseek = langchain_model("openai", server, model="deepseek-v4-pro")
            self.run(order, langchain_model("openai", down), deepseek)
        assert [role for role, _ in server.sent(0)] == ["system", "user"]
        assert "tool" in dict(down.sent(0))
        server.assert_only_grew()


def test_deepseek_keeps_the_examples_in_text(server, root):
    server.script("Hello.")
    run(build(langchain_model("openai", server, model="deepseek-v4-pro"), root, mode="text"))
    assert "assistant" in dict(server.sent())
