import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput

from helpers import block
from pydantic_runs import AFTER, A, B, arun, call_of, text
from search_replace import UsageError
from search_replace_pydantic_ai import SearchReplaceToolset
from search_replace_pydantic_ai.testing import scripted_model


class Summary(BaseModel):
    words: str


class Question(BaseModel):
    words: str


@pytest.mark.parametrize("streamed", [False, True])
def test_it_reads_edits_and_then_is_done(root, editing, streamed):
    model = scripted_model(("view_file", {"path": "a.py"}), ["Both.", call_of(A), call_of(B)])
    agent = Agent(model, **editing("tool", explore=True))
    result = asyncio.run(arun(agent, streamed=streamed))
    assert (text(root), result.output, result.usage.requests) == (AFTER, "Done.", 3)


@pytest.mark.parametrize("streamed", [False, True])
def test_it_edits_in_text(root, editing, streamed):
    agent = Agent(scripted_model(block(*A) + block(*B)), **editing("text"))
    asyncio.run(arun(agent, streamed=streamed))
    assert text(root) == AFTER


def test_it_finds_an_edit_tool_that_was_renamed(root):
    tools = SearchReplaceToolset(root).prefixed("web")
    Agent(scripted_model(call_of(A, B)), toolsets=[tools]).run_sync("Go.")
    assert text(root) == AFTER


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("output", [Summary, NativeOutput(Summary), [Question, Summary]])
def test_it_gives_a_structured_answer(editing, output, streamed):
    model = scripted_model(call_of(A), Summary(words="Raised."))
    agent = Agent(model, output_type=output, **editing("tool"))
    assert asyncio.run(arun(agent, streamed=streamed)).output == Summary(words="Raised.")


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("reply", "error"), [(TimeoutError(), TimeoutError), (call_of(A), UsageError), (3, UsageError)]
)
def test_it_raises_an_error_and_refuses_what_it_cannot_send(editing, reply, error, streamed):
    with pytest.raises(error):
        asyncio.run(arun(Agent(scripted_model(reply), **editing("text")), streamed=streamed))
