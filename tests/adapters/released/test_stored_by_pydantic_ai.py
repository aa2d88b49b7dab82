"""What release 0.2.0 stored through Pydantic AI still opens, and goes on.

That release wrote each sample, with a scripted model and `files=["a.py"]`. Never write one again.
In each, the first reply set `a` to 2 and missed `b`. In the shell's pause, the next reply called a
tool that needs approval. In the others it fixed the miss, and a conversation then set `a` to 3.
"""

import json
from pathlib import Path

import pytest
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessagesTypeAdapter,
    Tool,
)

from pydantic_runs import AFTER, BEFORE, MODEL, B, closing, edits, text
from search_replace_pydantic_ai import SearchReplace


def sample(name):
    stored = json.loads((Path(__file__).parent / f"pydantic_ai_0.2.0_{name}.json").read_text())
    return ModelMessagesTypeAdapter.validate_python(stored["messages"]), stored["metadata"]


def agent(root, mode, **options):
    return Agent(
        MODEL,
        output_type=[str, DeferredToolRequests],
        tools=[Tool(lambda: "ok", name="shell", requires_approval=True)],
        capabilities=[SearchReplace(root, mode=mode, files=["a.py"], **options)],
    )


def resume(agent, messages, verdict, metadata):
    [waiting] = messages[-1].tool_calls
    results = DeferredToolResults(approvals={waiting.tool_call_id: verdict}, metadata=metadata)
    return agent.run_sync(message_history=messages, deferred_tool_results=results)


@pytest.mark.parametrize("mode", ["text", "tool"])
def test_a_conversation_takes_a_third_turn(server, root, mode):
    (root / "a.py").write_text("a = 3\nb = 2\n")
    messages, _ = sample(f"{mode}_conversation")
    server.script(edits(mode, ("a.py", "b = 2\n", "b = 4\n")), *closing(mode))
    agent(root, mode).run_sync("Set b to 4.", message_history=messages)
    assert server.sent(0)[-1] == ("user", "Set b to 4.")  # The file is known, and not shown again.
    assert text(root) == "a = 3\nb = 4\n"


@pytest.mark.parametrize(("verdict", "expected"), [(True, AFTER), (False, BEFORE)])
@pytest.mark.parametrize("with_metadata", [True, False])
def test_a_proposal_is_decided(server, root, verdict, expected, with_metadata):
    messages, metadata = sample("tool_pause")
    server.script("Done.")
    coder = agent(root, "tool", approve="pause")
    result = resume(coder, messages, verdict, metadata if with_metadata else {})
    assert (result.output, text(root)) == ("Done.", expected)


def test_an_edit_that_was_held_over_another_tools_pause_lands(server, root):
    messages, _ = sample("shell_pause")
    server.script(edits("tool", B), "Done.")
    resume(agent(root, "tool"), messages, True, {})
    assert text(root) == AFTER
