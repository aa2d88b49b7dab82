"""A whole coding agent for the current folder, in Pydantic AI or in LangChain.

It searches and reads the project, edits it, runs the tests and fixes what fails. The tests run code
that the model wrote. Every write is recorded, so `search-replace undo` can take it back.
"""

import argparse
import shlex
import sys

from search_replace import Account, Editor
from search_replace.agent import ChatOptions


def with_pydantic_ai(model: str, task: str, options: ChatOptions) -> tuple[str, list[Account]]:
    from pydantic_ai import Agent, ModelResponse

    from search_replace_pydantic_ai import SearchReplace

    run = Agent(model, capabilities=[SearchReplace(".", mode="tool", **options)]).run_sync(task)
    notes = [m.metadata or {} for m in run.new_messages() if isinstance(m, ModelResponse)]
    return run.output, [each["search_replace"] for each in notes if "search_replace" in each]


def with_langchain(model: str, task: str, options: ChatOptions) -> tuple[str, list[Account]]:
    from langchain.agents import create_agent

    from search_replace_langchain import SearchReplaceMiddleware

    agent = create_agent(model, middleware=[SearchReplaceMiddleware(".", mode="tool", **options)])
    state = agent.invoke({"messages": [("user", task)]})
    return state["messages"][-1].text, state.get("edits") or []


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as openai:gpt-6.1-sol")
    parser.add_argument("task")
    parser.add_argument("--test", type=shlex.split, help='a command, such as "pytest -q"')
    parser.add_argument("--langchain", action="store_true", help="instead of Pydantic AI")
    given = parser.parse_args()

    options: ChatOptions = {
        "explore": True,
        "verify": given.test,
        "history": True,
        "on_unresolved": "report",
        "on_result": lambda result: print(result.diff),
    }
    editor = Editor(".", history=True)
    earlier = editor.history()
    run = with_langchain if given.langchain else with_pydantic_ai
    answer, results = run(given.model, given.task, options)

    print(answer)
    if writes := [entry for entry in editor.history() if entry not in earlier]:
        print(f"\nTo take it all back: search-replace undo --to {writes[-1].id}")
    last = results[-1] if results else {}
    return "The tests still fail." if last.get("verified") is False else last.get("unresolved")


if __name__ == "__main__":
    sys.exit(main())
