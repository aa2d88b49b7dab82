"""Rules, few-shot examples and file listings."""

from typing import TYPE_CHECKING

from ..lazy import loader
from .examples import Example
from .listing import choose_fence, list_files

if TYPE_CHECKING:
    from ..compat.prompts import (
        EditBlockFencedPrompts,
        FewShotExampleMessages,
        get_example_messages,
        render_prompt,
        render_system_prompt,
    )
else:
    __getattr__ = loader(
        __name__,
        {
            "compat.prompts": "EditBlockFencedPrompts FewShotExampleMessages get_example_messages "
            "render_prompt render_system_prompt"
        },
    )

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
