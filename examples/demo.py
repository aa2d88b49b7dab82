"""An agent of each framework renames a function in a copy of the sample project.

The model is a script, unless MODEL names a real one. The tools, the check and the rewind are real.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from pydantic_ai import Agent, ToolCallPart
from pydantic_ai.capabilities import Hooks

import search_replace_langchain as langchain_kit
import search_replace_pydantic_ai as pydantic_kit
from search_replace import ApplyResult, Editor, Outcome, check_syntax
from search_replace.agent import ChatOptions
from search_replace_langchain.testing import scripted_model as scripted_for_langchain
from search_replace_pydantic_ai.testing import scripted_model as scripted_for_pydantic_ai

os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")

MODEL = os.environ.get("MODEL")
SAMPLE = Path(__file__).with_name("sample")
TASK = "Rename the function total to amount_due, everywhere."


def renaming(*paths: str) -> dict[str, Any]:
    edit = {"search": "total", "replace": "amount_due", "replace_all": True}
    return {"edits": [{"path": path, **edit} for path in paths]}


# Each reply is a tool call or a text. The first rename forgets a file, as models do.
SCRIPT = (
    ("search_files", {"pattern": "total"}),
    renaming("basket.py", "receipt.py"),
    "Done.",
    renaming("check_basket.py"),
    "I renamed total to amount_due in three files.",
)


def with_pydantic_ai(editor: Editor, options: ChatOptions) -> Outcome:
    def watch(ctx: object, *, call: ToolCallPart, result: object, **_: object) -> object:
        show_search(call.tool_name, call.args_as_dict(), result)
        return result

    model = pydantic_ai_name() or scripted_for_pydantic_ai(*SCRIPT)
    edits = pydantic_kit.SearchReplace(editor, mode="tool", **options)
    agent = Agent(model, capabilities=[edits, Hooks(after_tool_execute=watch)])
    return pydantic_kit.run_outcome(agent.run_sync(TASK))


def pydantic_ai_name() -> str | None:
    """Servers that stand in for OpenAI mostly speak chat completions alone."""
    if MODEL and "OPENAI_BASE_URL" in os.environ:
        return MODEL.replace("openai:", "openai-chat:")
    return MODEL


def with_langchain(editor: Editor, options: ChatOptions) -> Outcome:
    @wrap_tool_call
    def watch(request: Any, handler: Any) -> Any:
        result = handler(request)
        show_search(
            request.tool_call["name"], request.tool_call["args"], getattr(result, "text", "")
        )
        return result

    middleware = [watch, langchain_kit.SearchReplaceMiddleware(editor, mode="tool", **options)]
    agent = create_agent(MODEL or scripted_for_langchain(*SCRIPT), middleware=middleware)
    return langchain_kit.run_outcome(agent.invoke({"messages": [("user", TASK)]}))


def show(title: str, text: str = "") -> None:
    print(f"{title}\n{textwrap.indent(text, '    ')}".rstrip())


def show_search(tool: str, arguments: dict[str, Any], result: object) -> None:
    if tool == "search_files":
        found = getattr(result, "return_value", result)
        show(f"The model searches for {arguments.get('pattern')!r}:", str(found))


def show_write(result: ApplyResult) -> None:
    changed = re.findall(r"(?m)^(?!--- |\+\+\+ )[-+].*", result.diff)
    show(f"It edits {', '.join(result.paths)} in one write:", "\n".join(changed))


def contents(root: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in root.glob("*.py")}


def demonstrate(run: Callable[[Editor, ChatOptions], Outcome], folder: Path) -> bool:
    root = shutil.copytree(SAMPLE, folder / "sample")
    editor = Editor(root, history=folder / "history")

    def check(_: ApplyResult) -> str | None:
        command = [sys.executable, "-B", "check_basket.py"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=60)
        if done.returncode == 0:
            return show("The check passes.")
        error = done.stderr.strip().rpartition("\n")[2]
        show("It wants to stop, but the check fails. The error goes back to it:", error)
        return f"check_basket.py failed:\n{done.stderr}"

    options: ChatOptions = {
        "explore": True,
        "checks": [check_syntax],
        "verify": check,
        "require_edits": True,
        "on_result": show_write,
    }
    outcome = run(editor, options)
    show(f"It answers: {outcome.reply}")
    if not outcome.paths:
        return False
    restored = editor.rewind(outcome.label).paths
    is_as_before = contents(root) == contents(SAMPLE)
    show(f"We rewind the run, which restores {', '.join(restored)}.")
    show(f"Every byte is as it was before: {is_as_before}")
    return bool(outcome.verified) and is_as_before


def main() -> int:
    print(f"Model: {MODEL or 'a script, not an LLM. For a real one: make demo MODEL=openai:...'}")
    print(f"Task: {TASK}")
    worked = []
    for name, run in (("Pydantic AI", with_pydantic_ai), ("LangChain", with_langchain)):
        print(f"\n===== {name} =====")
        with tempfile.TemporaryDirectory() as folder:
            try:
                worked.append(demonstrate(run, Path(folder)))
            except Exception as error:  # Most often a missing key, or a provider's package.
                show("The run failed:", f"{type(error).__name__}: {error}")
                worked.append(False)
    return 0 if all(worked) else 1


if __name__ == "__main__":
    sys.exit(main())
