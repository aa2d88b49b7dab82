"""A whole coding agent for the current folder, in Pydantic AI or in LangChain.

It searches and reads the project, edits it, runs the tests and fixes what fails. The tests run code
that the model wrote. Every write is recorded, so `search-replace undo` can take it back.
"""

import argparse
import shlex
import sys

from search_replace import Outcome, check_syntax
from search_replace.agent import ChatOptions


def with_pydantic_ai(model: str, task: str, options: ChatOptions) -> Outcome:
    from pydantic_ai import Agent

    from search_replace_pydantic_ai import SearchReplace, run_outcome

    agent = Agent(model, capabilities=[SearchReplace(".", mode="tool", **options)])
    return run_outcome(agent.run_sync(task))


def with_langchain(model: str, task: str, options: ChatOptions) -> Outcome:
    from langchain.agents import create_agent

    from search_replace_langchain import SearchReplaceMiddleware, run_outcome

    agent = create_agent(model, middleware=[SearchReplaceMiddleware(".", mode="tool", **options)])
    return run_outcome(agent.invoke({"messages": [("user", task)]}))


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as openai:gpt-6.1-sol")
    parser.add_argument("task")
    parser.add_argument("--test", type=shlex.split, help='a command, such as "pytest -q"')
    parser.add_argument("--langchain", action="store_true", help="instead of Pydantic AI")
    given = parser.parse_args()

    options: ChatOptions = {
        "explore": True,
        "checks": [check_syntax],
        "verify": given.test,
        "on_unresolved": "report",
        "on_result": lambda result: print(result.diff),
    }
    run = with_langchain if given.langchain else with_pydantic_ai
    outcome = run(given.model, given.task, options)

    print(outcome.reply)
    if outcome.paths:
        print(f"\nTo take it all back: search-replace undo --to {outcome.label}")
    return "The tests still fail." if outcome.verified is False else outcome.unresolved


if __name__ == "__main__":
    sys.exit(main())
