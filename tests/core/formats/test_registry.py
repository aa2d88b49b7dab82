import pytest

from search_replace import (
    EditBlock,
    Format,
    MemoryFiles,
    edit_with_retries,
    format_for,
    get_format,
)


def test_a_format_of_ones_own():
    def parse(reply):
        return [EditBlock(*line.split("|")) for line in reply.splitlines() if "|" in line]

    pipes = Format("pipes", parse=parse, instructions="Send path|old|new.")
    files, seen = MemoryFiles({"f": "a\n"}), []
    edit_with_retries(lambda messages: seen.extend(messages) or "f|a|b", [], files, format=pipes)
    assert files["f"] == "b\n"
    assert seen == [{"role": "system", "content": "Send path|old|new."}]


@pytest.mark.parametrize(
    ("model", "format"),
    [
        ("anthropic:claude-sonnet-4-5", "diff"),
        ("bedrock/us.anthropic.claude-opus-4-20250514-v1:0", "diff"),
        ("openai:gpt-4o", "diff"),
        ("openai:gpt-4o-mini", "whole"),
        ("azure/gpt-4-turbo-2024-04-09", "udiff"),
        ("o1-mini", "whole"),
        ("openrouter/google/gemini-2.5-pro", "diff-fenced"),
        ("gemini/gemma-3-27b-it", "whole"),
        ("ollama:qwen2.5-coder:32b", "whole"),
        ("Qwen/Qwen2.5-Coder-32B-Instruct", "whole"),
        ("xai/grok-3-mini-beta", "whole"),
        ("never-heard-of-it", "diff"),
    ],
)
def test_routing(model, format):
    assert get_format(format_for(model)).name == format
