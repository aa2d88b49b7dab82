"""An agent of each framework mends a copy of the sample project. Set MODEL to use a real model."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from pydantic_ai import Agent, ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from search_replace.agent import ChatOptions
from search_replace_langchain import SearchReplaceMiddleware
from search_replace_pydantic_ai import SearchReplace

os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")

MODEL = os.environ.get("MODEL")
TASK = "The discount in basket.py is a percentage, but is taken off as an amount. Fix that."
REPLY = """basket.py
```python
<<<<<<< SEARCH
    subtotal = sum(prices)
    return subtotal - {quoted}
=======
    subtotal = sum(prices)
    return subtotal * (100 - discount_percent) / 100
>>>>>>> REPLACE
```"""
# The first reply misquotes the file, as models do.
SCRIPT = [REPLY.format(quoted="discount_amount"), REPLY.format(quoted="discount_percent")]


def with_pydantic_ai(root: Path, options: ChatOptions) -> None:
    replies = iter(SCRIPT)
    script = FunctionModel(lambda messages, info: ModelResponse([TextPart(next(replies))]))
    edits = SearchReplace(root, **options)
    Agent(pydantic_ai_name() or script, retries={"output": 3}, capabilities=[edits]).run_sync(TASK)


def pydantic_ai_name() -> str | None:
    """Servers that stand in for OpenAI mostly speak chat completions alone."""
    if MODEL and "OPENAI_BASE_URL" in os.environ:
        return MODEL.replace("openai:", "openai-chat:")
    return MODEL


def with_langchain(root: Path, options: ChatOptions) -> None:
    model = MODEL or GenericFakeChatModel(messages=iter(SCRIPT))
    agent = create_agent(model, middleware=[SearchReplaceMiddleware(root, mode="text", **options)])
    agent.invoke({"messages": [("user", TASK)]})


def show(title: str, text: str) -> None:
    print(f"\n{title}\n\n{textwrap.indent(text.rstrip(), '    ')}")


def sample_passes(root: Path) -> bool:
    done = subprocess.run([sys.executable, "-B", "check_basket.py"], cwd=root, capture_output=True)
    print(f"\nThe sample's test: {'red (fails)' if done.returncode else 'green (passes)'}")
    return done.returncode == 0


def main() -> int:
    print(f"Model: {MODEL or 'a script, not an LLM. For a real one: make demo MODEL=openai:...'}")
    options: ChatOptions = {
        "files": ["basket.py"],
        "require_edits": True,
        "on_failure": lambda text, _: show("The reply missed. The feedback to the model:", text),
        "on_result": lambda result: show("The edit landed:", result.diff),
    }
    mended = []
    for name, run in (("Pydantic AI", with_pydantic_ai), ("LangChain", with_langchain)):
        print(f"\n===== {name} =====\n\nTask: {TASK}")
        with tempfile.TemporaryDirectory() as folder:
            root = shutil.copytree(Path(__file__).with_name("sample"), Path(folder, "sample"))
            sample_passes(root)
            try:
                run(root, options)
            except Exception as error:  # Most often a missing key, or a provider's package.
                show("The run failed:", f"{type(error).__name__}: {error}")
            mended.append(sample_passes(root))
    return 0 if all(mended) else 1


if __name__ == "__main__":
    sys.exit(main())
