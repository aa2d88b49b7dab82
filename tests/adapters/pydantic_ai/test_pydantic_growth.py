"""Each request starts with the whole of the one before, and the model's view is never stale."""

import asyncio

import pytest
from pydantic_ai import Agent, CompactionPart, ModelHTTPError, ModelRequest, RetryModelRequest
from pydantic_ai.capabilities import Hooks, ProcessHistory

from helpers import write_tree
from loopback import Reply
from loopback.clients import MODELS
from pydantic_runs import BAD, BEFORE, MODEL, A, B, arun, closing, edits, model, stored, text
from search_replace import EditsUnresolvedError
from search_replace_pydantic_ai import SearchReplace

FILLER = "".join(f"filler_{n} = {n}\n" for n in range(40))


def everything(server, request=-1):
    return "\n".join(content for _, content in server.sent(request))


@pytest.mark.parametrize("mode", ["text", "tool"])
@pytest.mark.parametrize("provider", MODELS)
def test_three_turns_with_edits_by_the_model_and_by_the_user(server, root, provider, mode):
    write_tree(root, {"a.py": BEFORE + FILLER})
    capability = SearchReplace(root, mode=mode, files=["a.py"], explore=True)
    agent = Agent(model(provider, server), system_prompt="Be terse.", capabilities=[capability])
    search = Reply(calls=[("search_files", {"pattern": "a = "})], thinking="Where?")

    async def main():
        miss, fix = edits(mode, A, BAD, thinking="So."), edits(mode, B, thinking="Oh.")
        server.script(search, miss, fix, *closing(mode))
        history = stored(await arun(agent, "Set both."))
        write_tree(root, {"a.py": text(root) + "by_hand = 1\n"})
        server.script(edits(mode, ("a.py", "a = 2\n", "a = 3\n"), thinking="So."), *closing(mode))
        history = stored(await arun(agent, "Again.", streamed=True, message_history=history))
        server.script("You are welcome.")
        await arun(agent, "Thanks.", message_history=history)

    asyncio.run(main())
    server.assert_only_grew()
    assert (everything(server).count("filler_20 "), everything(server).count("+by_hand")) == (1, 1)
    assert server.told() == "Thanks."
    assert text(root) == f"a = 3\nb = 2\n{FILLER}by_hand = 1\n"


@pytest.mark.parametrize("mode", ["text", "tool"])
def test_a_conversation_that_the_server_keeps_goes_on(server, root, mode):
    agent = Agent(
        model("responses", server),
        system_prompt="Be terse.",
        model_settings={"openai_previous_response_id": "auto"},
        capabilities=[SearchReplace(root, mode=mode, files=["a.py"])],
    )
    server.script(edits(mode, A, BAD), edits(mode, B), *closing(mode), "I see.", "Bye.")
    history = stored(agent.run_sync("Go."))
    write_tree(root, {"a.py": "by_hand = 1\n"})
    history = stored(agent.run_sync("Look.", message_history=history))
    assert "by_hand" in str(server.bodies[-1])
    agent.run_sync("Bye.", message_history=history)
    chain = [body.get("previous_response_id") for body in server.bodies]
    assert chain == [None, *(f"resp_{n}" for n in range(1, len(chain)))]


def test_a_listing_is_stored_once_and_marked(server, root):
    server.script("Hi.")
    result = Agent(MODEL, capabilities=[SearchReplace(root, files=["a.py"])]).run_sync("Go.")
    _, listing, _ = stored(result)
    [content] = listing.parts[0].content
    assert (BEFORE in content.content, list(content.metadata)) == (True, ["search_replace"])
    assert len(result.new_messages()) == 3


@pytest.mark.parametrize("loss", ["trimming", "a summary"])
def test_a_listing_that_was_lost_is_shown_again_at_once(server, root, loss):
    trimmers = [ProcessHistory(lambda messages: messages[-1:])] * (loss == "trimming")
    agent = Agent(MODEL, capabilities=[SearchReplace(root, files=["a.py"]), *trimmers])
    server.script("Hi.", "Hi.")
    summary = [ModelRequest([CompactionPart("We said hello.")])] * (loss == "a summary")
    agent.run_sync("Again.", message_history=[*stored(agent.run_sync("Go.")), *summary])
    assert BEFORE in server.told()


def test_a_second_attempt_sends_the_listing_and_stores_no_copy(server, root):
    def again(ctx, *, request_context, error):
        assert isinstance(error, ModelHTTPError)
        server.script("Hi.")
        raise RetryModelRequest

    capabilities = [SearchReplace(root, files=["a.py"]), Hooks(model_request_error=again)]
    result = Agent(MODEL, capabilities=capabilities).run_sync("Go.")
    assert [everything(server, n).count(BEFORE) for n in (0, 1)] == [1, 1]
    assert len(result.all_messages()) == 3


def test_two_capabilities_keep_their_own_listings(server, root, tmp_path):
    other = write_tree(tmp_path / "other", {"a.py": "other = 1\n"})
    both = [SearchReplace(r, id=r.name, chat_mode="ask", files=["a.py"]) for r in (root, other)]
    agent = Agent(MODEL, capabilities=both)
    server.script("Hi.", "Hi.")
    agent.run_sync("Again.", message_history=stored(agent.run_sync("Go.")))
    assert [everything(server).count(shown) for shown in (BEFORE, "other = 1")] == [1, 1]


@pytest.mark.parametrize(("setting", "announced"), [(None, True), ("never", False)])
def test_the_users_own_framing_announcement_stands(server, root, setting, announced):
    settings = {"framing_announcement": setting} if setting else {}
    server.script("Hi.")
    agent = Agent(model("gemini", server), capabilities=[SearchReplace(root)])
    agent.run_sync("Go.", model_settings=settings)
    assert ("<system" in server.sent()[0][1]) == announced


@pytest.mark.parametrize("kind", ["tool", "toolset"])
class TestOverwriting:
    VIEW = ("view_file", {"path": "a.py"})
    OVERWRITE = ("apply_edits", {"edits": [{"path": "a.py", "content": "a = 3\nb = 3\n"}]})

    def test_a_file_read_in_an_earlier_turn_may_be_overwritten(self, server, root, editing, kind):
        agent = Agent(MODEL, **editing(kind, explore=True))
        server.script(Reply(calls=[self.VIEW]), edits(kind, A), "Done.")
        history = stored(agent.run_sync("Look."))
        server.script(Reply(calls=[self.OVERWRITE]), "Done.")
        agent.run_sync("Go.", message_history=history)
        assert text(root) == "a = 3\nb = 3\n"

    def test_a_read_in_the_same_reply_does_not_count(self, server, root, editing, kind):
        server.script(Reply(calls=[self.VIEW, self.OVERWRITE]), "Done.")
        with pytest.raises(EditsUnresolvedError):
            Agent(MODEL, **editing(kind, explore=True)).run_sync("Go.")
        assert text(root) == BEFORE
