"""A LangChain thread that release 0.2.0 stored still opens, and goes on.

That release wrote each `langchain_0.2.0_*` sample, with scripted replies and `files=["a.py"]`. The
conversations and the pauses are as in `test_stored_conversations.py`. In the `guard` sample,
`HumanInTheLoopMiddleware` has paused at a call that overwrites the file.
"""

from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from helpers import block
from loopback import call
from loopback.clients import langchain_model
from search_replace_langchain import SearchReplaceMiddleware

THREAD = {"configurable": {"thread_id": "1", "checkpoint_ns": ""}}
BEFORE, APPROVED = "a = 1\nb = 1\n", "a = 2\nb = 2\n"
both_modes = pytest.mark.parametrize("mode", ["text", "tool"])
both_verdicts = pytest.mark.parametrize(
    ("verdict", "text"), [("approve", APPROVED), ("reject", BEFORE)]
)


def restored(server, root, mode, sample, *others, **options):
    saver = InMemorySaver()
    stored = Path(__file__).with_name(f"langchain_0.2.0_{mode}_{sample}.msgpack").read_bytes()
    checkpoint, metadata, writes = saver.serde.loads_typed(("msgpack", stored))
    place = saver.put(THREAD, checkpoint, metadata, checkpoint["channel_versions"])
    for task in {task for task, _, _ in writes}:
        saver.put_writes(place, [write[1:] for write in writes if write[0] == task], task)
    middleware = [SearchReplaceMiddleware(root, mode=mode, files=["a.py"], **options), *others]
    model = langchain_model("openai", server, model="scripted")
    return create_agent(model, checkpointer=saver, middleware=middleware)


def resume(agent, server, verdict):
    [pause] = agent.get_state(THREAD).interrupts
    server.script("Done.")
    state = agent.invoke(Command(resume={pause.id: {"decisions": [{"type": verdict}]}}), THREAD)
    assert "__interrupt__" not in state


@both_modes
def test_a_conversation_takes_a_third_turn(server, root, mode):
    (root / "a.py").write_text("a = 3\nb = 2\n")
    edit = ("a.py", "b = 2\n", "b = 4\n")
    server.script(call(edit) if mode == "tool" else block(*edit), "Done.")
    agent = restored(server, root, mode, "conversation")
    agent.invoke({"messages": [("user", "Set b to 4.")]}, THREAD)
    assert "Set a to 3." in str(server.sent(0))
    assert server.told(0) == "Set b to 4.", "The stored marks say that the model knows the file."
    assert (root / "a.py").read_text() == "a = 3\nb = 4\n"


@both_modes
@both_verdicts
def test_a_pause_is_resumed(server, root, mode, verdict, text):
    resume(restored(server, root, mode, "pause", approve="pause"), server, verdict)
    assert (root / "a.py").read_text() == text


@both_verdicts
def test_another_middlewares_pause_is_resumed(server, root, verdict, text):
    guard = HumanInTheLoopMiddleware({"apply_edits": True})
    resume(restored(server, root, "tool", "guard", guard), server, verdict)
    assert (root / "a.py").read_text() == text
