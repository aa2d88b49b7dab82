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
from typing import Any, Self

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolCall
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.capabilities import Hooks
from pydantic_ai.models.function import FunctionModel

from search_replace import ApplyResult, Editor
from search_replace.agent import ChatOptions
from search_replace_langchain import SearchReplaceMiddleware
from search_replace_pydantic_ai import SearchReplace

os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")

MODEL = os.environ.get("MODEL")
SAMPLE = Path(__file__).with_name("sample")
TASK = "Rename the function total to amount_due, everywhere."


def renaming(*paths: str) -> tuple[str, dict[str, Any]]:
    edit = {"search": "total", "replace": "amount_due", "replace_all": True}
    return "apply_edits", {"edits": [{"path": path, **edit} for path in paths]}


# Each reply is a tool call or a text. The first rename forgets a file, as models do.
SCRIPT = [
    ("search_files", {"pattern": "total"}),
    renaming("basket.py", "receipt.py"),
    "Done.",
    renaming("check_basket.py"),
    "I renamed total to amount_due in three files.",
]


def with_pydantic_ai(editor: Editor, options: ChatOptions) -> str:
    parts = (TextPart(r) if isinstance(r, str) else ToolCallPart(*r) for r in SCRIPT)
    model = pydantic_ai_name() or FunctionModel(lambda *_: ModelResponse([next(parts)]))

    def watch(ctx: object, *, call: ToolCallPart, result: object, **_: object) -> object:
        show_search(call.tool_name, call.args_as_dict(), result)
        return result

    capabilities = [SearchReplace(editor, mode="tool", **options), Hooks(after_tool_execute=watch)]
    return Agent(model, capabilities=capabilities).run_sync(TASK).output


def pydantic_ai_name() -> str | None:
    """Servers that stand in for OpenAI mostly speak chat completions alone."""
    if MODEL and "OPENAI_BASE_URL" in os.environ:
        return MODEL.replace("openai:", "openai-chat:")
    return MODEL


class ScriptedChatModel(GenericFakeChatModel):
    def bind_tools(self, *_: object, **__: object) -> Self:
        return self


def tool_call(reply: tuple[str, dict[str, Any]], id: str) -> ToolCall:
    return ToolCall(name=reply[0], args=reply[1], id=id)


def with_langchain(editor: Editor, options: ChatOptions) -> str:
    replies = (
        r if isinstance(r, str) else AIMessage("", tool_calls=[tool_call(r, f"call_{number}")])
        for number, r in enumerate(SCRIPT)
    )

    @wrap_tool_call
    def watch(request: Any, handler: Any) -> Any:
        result = handler(request)
        show_search(
            request.tool_call["name"], request.tool_call["args"], getattr(result, "text", "")
        )
        return result

    middleware = [watch, SearchReplaceMiddleware(editor, mode="tool", **options)]
    agent = create_agent(MODEL or ScriptedChatModel(messages=replies), middleware=middleware)
    return agent.invoke({"messages": [("user", TASK)]})["messages"][-1].text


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


def demonstrate(run: Callable[[Editor, ChatOptions], str], folder: Path) -> bool:
    root = shutil.copytree(SAMPLE, folder / "sample")
    editor = Editor(root, history=folder / "history")
    passes = []

    def check(_: ApplyResult) -> str | None:
        command = [sys.executable, "-B", "check_basket.py"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=60)
        passes.append(done.returncode == 0)
        if passes[-1]:
            return show("The check passes.")
        error = done.stderr.strip().rpartition("\n")[2]
        show("It wants to stop, but the check fails. The error goes back to it:", error)
        return f"check_basket.py failed:\n{done.stderr}"

    options: ChatOptions = {
        "explore": True,
        "verify": check,
        "require_edits": True,
        "on_result": show_write,
    }
    show(f"It answers: {run(editor, options)}")
    if not (writes := editor.history()):
        return False
    restored = editor.rewind(writes[0].label).paths
    is_as_before = contents(root) == contents(SAMPLE)
    show(f"We rewind the turn, which restores {', '.join(restored)}.")
    show(f"Every byte is as it was before: {is_as_before}")
    return passes[-1:] == [True] and is_as_before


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
