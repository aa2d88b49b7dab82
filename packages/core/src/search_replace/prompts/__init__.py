"""Rules, few-shot examples and file listings."""

from .classic import (
    EditBlockFencedPrompts,
    FewShotExampleMessages,
    get_example_messages,
    render_prompt,
    render_system_prompt,
)
from .examples import Example
from .listing import choose_fence, list_files

__all__ = [
    "EditBlockFencedPrompts",
    "Example",
    "FewShotExampleMessages",
    "choose_fence",
    "get_example_messages",
    "list_files",
    "render_prompt",
    "render_system_prompt",
]
