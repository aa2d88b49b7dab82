"""Usage: pydantic_ai_agent.py MODEL TASK. Edits the files under the current folder."""

import sys

from pydantic_ai import Agent

from search_replace_pydantic_ai import SearchReplace

model, task = sys.argv[1:]
edits = SearchReplace(".", mode="tool", view_file=True, on_result=lambda result: print(result.diff))
print(Agent(model, capabilities=[edits]).run_sync(task).output)
