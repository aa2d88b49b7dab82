"""The parts that need only langchain-core. CI also runs this file without `langchain`."""

import asyncio
import json
import threading
from importlib.util import find_spec

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers import context
from langchain_openai import ChatOpenAI

import search_replace_langchain
from helpers import block
from loopback import BREAK, Reply, call
from search_replace import Editor, EditsUnresolvedError, UsageError
from search_replace_langchain import (
    SearchReplaceParser,
    create_edit_tool,
    few_shot_messages,
    with_edit_retries,
)

A, B = ("a.py", "a = 1\n", "a = 2\n"), ("a.py", "b = 1\n", "b = 2\n")
BAD = ("a.py", "b = 0\n", "b = 2\n")
BEFORE, AFTER = "a = 1\nb = 1\n", "a = 2\nb = 2\n"


@pytest.fixture
def model(server):
    return ChatOpenAI(model="scripted")


def text(root):
    return (root / "a.py").read_text()


@pytest.mark.skipif(find_spec("langchain") is not None, reason="langchain is installed")
def test_the_middleware_says_what_it_needs():
    with pytest.raises(ImportError, match="`agents` extra"):
        _ = search_replace_langchain.SearchReplaceMiddleware


def test_examples_with_braces_pass_through_a_template(model, server):
    examples = [("Fix {this}.", block("a.js", "{}\n", "{a}\n"))]
    prompt = ChatPromptTemplate([*few_shot_messages(examples=examples), ("user", "{task}")])
    server.script("Hi.")
    (prompt | model).invoke({"task": "Go."})
    assert [content for _, content in server.sent()] == [*examples[0], "Go."]


def test_retries(model, server, root, invoke):
    class Counter(BaseCallbackHandler):
        calls = 0

        def on_chat_model_start(self, *args, **kwargs):
            self.calls += 1

    counter = Counter()
    server.script(
        Reply(block(*A), finish="length"),
        f"<think>{block(*B)}</think>{block(*A)}{block(*BAD)}",
        block(*B),
    )
    messages = [("system", "Mine."), *few_shot_messages(mode="tool"), ("user", "Go.")]
    outcome = invoke(with_edit_retries(model, root), messages, {"callbacks": [counter]})
    assert (text(root), outcome.paths, counter.calls) == (AFTER, ("a.py",), 3)
    assert server.sent()[0][1].startswith("Mine.\n\nYou change code")
    assert "the file: b = 1" in server.told()


def test_retries_are_bounded(model, server, root, invoke):
    server.script(block(*A) + block(*BAD), block(*BAD))
    with pytest.raises(EditsUnresolvedError):
        invoke(with_edit_retries(model, root, max_retries=1), "Go.")
    assert text(root) == BEFORE


def test_architect(model, server, root, invoke):
    server.script("Raise a in a.py.", block(*A))
    chain = with_edit_retries(
        model, root, chat_mode="architect", editor_model=ChatOpenAI(model="editor")
    )
    assert invoke(chain, "Go.").reply == "Raise a in a.py."
    assert (server.requests[1]["model"], text(root)) == ("editor", "a = 2\nb = 1\n")


def test_tool(model, server, root, invoke):
    tool = create_edit_tool(root)
    server.script(call(BAD, A))
    missed, applied = (
        invoke(tool, each) for each in model.bind_tools([tool]).invoke("Go.").tool_calls
    )
    assert (missed.status, applied.status) == ("error", "success")
    assert missed.content.endswith("Nothing was written.")
    assert json.loads(json.dumps(applied.artifact))["paths"] == ["a.py"]
    assert "Nothing is written unless" in server.requests[0]["tools"][0]["function"]["description"]


def test_parser(model, server, root, invoke):
    server.script(block(*A), block(*A) + block(*BAD), Reply(block(*A), finish="length"), block(*A))
    plan = invoke(model | SearchReplaceParser(root, commit=False), "Go.")
    chain = model | SearchReplaceParser(root)
    for words in ("Send all of them again", "cut off"):
        with pytest.raises(OutputParserException) as caught:
            invoke(chain, "Go.")
        assert words in caught.value.observation
    assert text(root) == BEFORE
    assert invoke(chain, "Go.").diff == plan.diff


def test_parser_commits_once_when_streamed(model, server, root):
    commits = []
    server.script(block(*A) + "And more words after it.")
    list((model | SearchReplaceParser(root, on_result=commits.append)).stream("Go."))
    assert len(commits) == 1


def test_parser_reads_every_text_block(root):
    message = AIMessage([{"type": "text", "text": block(*edit)} for edit in (A, B)])
    SearchReplaceParser(root).parse_result([ChatGeneration(message=message)])
    assert text(root) == AFTER


@pytest.mark.parametrize(
    "metadata",
    [
        {"stop_reason": "max_tokens"},
        {"incomplete_details": {"reason": "max_output_tokens"}},
        {"finish_reason": "lengthlength"},
        {"finish_reason": "stop", "normalized_finish_reason": "refusal"},
        {"model_provider": "google_genai", "finish_reason": "A_NEW_WORD"},
        {"model_provider": "mistralai"},
    ],
)
def test_other_providers_say_cut_off_in_other_words(root, metadata):
    with pytest.raises(OutputParserException, match="cut off"):
        SearchReplaceParser(root).invoke(AIMessage(block(*A), response_metadata=metadata))


@pytest.mark.parametrize(
    "metadata",
    [
        {},
        {"model_provider": "openai", "finish_reason": "eos"},
        {"model_provider": "groq", "finish_reason": "stopstop"},
        {"model_provider": "bedrock", "stop_reason": "FINISH"},
    ],
)
def test_unknown_endings_of_unknown_servers_are_finished(root, metadata):
    SearchReplaceParser(root).invoke(AIMessage(block(*A), response_metadata=metadata))
    assert text(root) == "a = 2\nb = 1\n"


def test_a_reply_with_no_reason_is_cut_off_only_if_it_was_streamed(server, root):
    server.script(Reply(block(*A), finish=BREAK), Reply(block(*B), finish=BREAK))
    (ChatOpenAI(model="lax") | SearchReplaceParser(root)).invoke("Go.")
    with pytest.raises(OutputParserException, match="cut off"):
        list((ChatOpenAI(model="lax") | SearchReplaceParser(root)).stream("Go."))
    assert text(root) == "a = 2\nb = 1\n"


def test_the_outcomes_messages_carry_the_conversation_on(model, server, root, invoke):
    chain = with_edit_retries(model, root, files=["a.py"], history=True)
    server.script(block(*A), block(*BAD), block(*B), "Welcome.")
    first = invoke(chain, [("system", "Mine."), ("user", "Go.")])
    (root / "a.py").write_text("a = 2\nb = 1\nc = 'by hand'\n")
    stored = json.loads(json.dumps(first.messages))
    second = invoke(chain, [*stored, HumanMessage("Now b.", name="ann")])
    invoke(chain, [*second.messages, ("user", "Thanks.")])
    server.assert_only_grew()
    assert "by hand" in str(server.sent(1))
    assert len({entry.label for entry in Editor(root, history=True).history()}) == 2


def test_the_error_has_the_question_and_the_conversation(model, server, root):
    server.script(block(*BAD), "Which b?", block(*B))
    chain = with_edit_retries(model, root)
    with pytest.raises(EditsUnresolvedError) as caught:
        chain.invoke("Go.")
    assert caught.value.reply == "Which b?"
    chain.invoke([*caught.value.messages, ("user", "The only one.")])
    server.assert_only_grew()


def test_waiting_for_the_model_holds_no_thread(root):
    async def converse(count):
        all_wait, threads = asyncio.Barrier(count), []

        async def model(messages):
            await all_wait.wait()
            threads.append(threading.active_count())
            return "Hello."

        chain = with_edit_retries(RunnableLambda(model), root)
        await asyncio.gather(*(chain.ainvoke("Hi.") for _ in range(count)))
        return threads[0]

    assert asyncio.run(converse(100)) - threading.active_count() < 50


def test_the_runnable_previews(model, server, root, invoke):
    diffs = []
    server.script(block(*A) + block(*B))
    outcome = invoke(with_edit_retries(model, root, on_preview=diffs.append), "Go.")
    assert (len(diffs), diffs[-1]) == (2, outcome.diff)


def test_the_lone_tool_can_be_the_text_editor(root):
    tool = create_edit_tool(root, edit_tool="str_replace")
    assert "b = 1" in tool.invoke({"command": "view", "path": "a.py"})
    tool.invoke({"command": "create", "path": "a.py", "file_text": AFTER})
    assert text(root) == AFTER


def test_what_the_lone_tool_showed_counts_only_in_its_thread(root):
    tool = create_edit_tool(root, edit_tool="str_replace", deny=iter(["b.py"]))
    one, other = ({"configurable": {"thread_id": name}} for name in "12")
    create = {"command": "create", "path": "a.py", "file_text": AFTER}
    tool.invoke({"command": "view", "path": "a.py"}, one)
    tool.invoke(create, other)
    assert "denied" in tool.invoke({**create, "path": "b.py"}, other)
    assert text(root) == BEFORE
    tool.invoke(create, one)
    assert text(root) == AFTER


@pytest.mark.parametrize("part", [create_edit_tool, SearchReplaceParser])
@pytest.mark.parametrize(
    "option", [{"explore": True}, {"view_file": True}, {"repo_map": "tool"}, {"max_retries": 1}]
)
def test_a_lone_part_refuses_what_it_cannot_honour(root, part, option):
    with pytest.raises(UsageError):
        part(root, **option)


def test_no_hook_is_registered_for_the_whole_process(model, server, root):
    server.script(block(*A))
    with_edit_retries(model, root).invoke("Go.")
    assert not [hook for hook in context._configure_hooks if "search_replace" in hook[0].name]
