"""Take a task, edit the current folder, format, run the tests and make one commit."""

import sys

from pydantic_ai import Agent

from search_replace import Editor, check_syntax, git_commit
from search_replace_pydantic_ai import SearchReplace, run_outcome

model, task = sys.argv[1:]
edits = SearchReplace(
    ".",
    mode="tool",
    explore=True,
    checks=[check_syntax],
    protect=["tests/", "test_*.py", "conftest.py"],
    formatter={"*.py": ["ruff", "format", "--stdin-filename", "{path}", "-"]},
    verify=["pytest", "-q"],
    on_unresolved="report",
)
outcome = run_outcome(Agent(model, capabilities=[edits]).run_sync(task))
print(outcome.reply)
if not outcome.paths:
    sys.exit(outcome.unresolved or "Nothing was changed.")
if outcome.unresolved or not outcome.verified:
    Editor(".").rewind(outcome.label)
    sys.exit(f"The edits were taken back.\n{outcome.unresolved or outcome.verify_output}")
print(outcome.diff)
print("Committed", git_commit(outcome, task))
