"""Usage: langchain_agent.py MODEL TASK. Edits the files under the current folder."""

import sys

from langchain.agents import create_agent

from search_replace_langchain import SearchReplaceMiddleware

model, task = sys.argv[1:]
edits = SearchReplaceMiddleware(".", view_file=True, on_result=lambda result: print(result.diff))
state = create_agent(model, middleware=[edits]).invoke({"messages": [("user", task)]})
print(state["messages"][-1].text)
