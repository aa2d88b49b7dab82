"""A conversation or a pause that release 0.1.0 stored still opens, and goes on.

That release wrote each sample in this folder, with scripted replies and `files=["a.py"]`. Never
write one again: add the samples of a later release beside them.

In each, the first reply set `a` to 2 and missed `b`, and the second fixed the miss. A pause waits
for approval there. A conversation has a second turn, which set `a` to 3. A `.msgpack` file is
LangGraph's last checkpoint, its metadata and its pending writes.
"""

import json
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelMessagesTypeAdapter

from helpers import block
from loopback import call
from loopback.clients import langchain_model, pydantic_model
from search_replace_langchain import SearchReplaceMiddleware
from search_replace_pydantic_ai import SearchReplace

HERE = Path(__file__).parent
SYSTEM = "You are terse."
THREAD = {"configurable": {"thread_id": "1", "checkpoint_ns": ""}}
BEFORE, APPROVED = "a = 1\nb = 1\n", "a = 2\nb = 2\n"
both_modes = pytest.mark.parametrize("mode", ["text", "tool"])
both_verdicts = pytest.mark.parametrize(("verdict", "text"), [(True, APPROVED), (False, BEFORE)])


def pydantic_agent(server, root, mode, **options):
    return Agent(
        pydantic_model("openai", server, model="scripted"),
        system_prompt=SYSTEM,
        output_type=[str, DeferredToolRequests] if options else str,
        capabilities=[SearchReplace(root, mode=mode, files=["a.py"], **options)],
    )


def langchain_agent(server, root, mode, sample, **options):
    saver = InMemorySaver()
    stored = (HERE / f"langchain_{mode}_{sample}.msgpack").read_bytes()
    checkpoint, metadata, writes = saver.serde.loads_typed(("msgpack", stored))
    place = saver.put(THREAD, checkpoint, metadata, checkpoint["channel_versions"])
    for task in {task for task, _, _ in writes}:
        saver.put_writes(place, [write[1:] for write in writes if write[0] == task], task)
    return create_agent(
        langchain_model("openai", server, model="scripted"),
        system_prompt=SYSTEM,
        checkpointer=saver,
        middleware=[SearchReplaceMiddleware(root, mode=mode, files=["a.py"], **options)],
    )


@both_modes
@pytest.mark.parametrize("framework", ["pydantic_ai", "langchain"])
def test_a_conversation_takes_a_third_turn(server, root, framework, mode):
    (root / "a.py").write_text("a = 3\nb = 2\nc = 'by hand'\n")
    edit = ("a.py", "b = 2\n", "b = 4\n")
    server.script(call(edit) if mode == "tool" else block(*edit), "Done.")
    if framework == "langchain":
        agent = langchain_agent(server, root, mode, "conversation")
        agent.invoke({"messages": [("user", "Set b to 4.")]}, THREAD)
    else:
        stored = (HERE / f"pydantic_ai_{mode}_conversation.json").read_bytes()
        history = ModelMessagesTypeAdapter.validate_json(stored)
        pydantic_agent(server, root, mode).run_sync("Set b to 4.", message_history=history)

    sent = "\n".join(text for _, text in server.sent(0))
    for once in (SYSTEM, "Set both to 2.", "Set a to 3.", "c = 'by hand'"):
        assert sent.count(once) == 1
    assert (root / "a.py").read_text() == "a = 3\nb = 4\nc = 'by hand'\n"


@both_verdicts
@pytest.mark.parametrize("with_metadata", [True, False])
def test_a_pydantic_ai_pause_is_resumed(server, root, verdict, text, with_metadata):
    stored = json.loads((HERE / "pydantic_ai_tool_pause.json").read_text())
    results = DeferredToolResults(
        approvals=dict.fromkeys(stored["metadata"], verdict),
        metadata=stored["metadata"] if with_metadata else {},
    )
    server.script("Done.")
    result = pydantic_agent(server, root, "tool", approve="pause").run_sync(
        message_history=ModelMessagesTypeAdapter.validate_python(stored["messages"]),
        deferred_tool_results=results,
    )
    assert (result.output, (root / "a.py").read_text()) == ("Done.", text)


@both_verdicts
@both_modes
def test_a_langchain_pause_is_resumed(server, root, mode, verdict, text):
    agent = langchain_agent(server, root, mode, "pause", approve="pause")
    [pause] = agent.get_state(THREAD).interrupts
    assert "+a = 2\n+b = 2\n" in pause.value["diff"]
    server.script("Done.")
    state = agent.invoke(Command(resume={pause.id: verdict}), THREAD)
    assert ("__interrupt__" in state, (root / "a.py").read_text()) == (False, text)
