"""The SEARCH/REPLACE prompts under the names that search-replace-py gave them."""

from typing import ClassVar, NamedTuple

from ..prompts import examples, templates
from ..types import DEFAULT_FENCE, Fence


class FewShotExampleMessages(NamedTuple):
    """Two sample requests and their replies, to put before the real conversation."""

    first_user_message: str
    first_assistant_message: str
    second_user_message: str
    second_assistant_message: str


class EditBlockFencedPrompts:
    """Templates for `render_prompt`."""

    main_system: ClassVar[str] = templates.CODER
    system_reminder: ClassVar[str] = (
        templates.DIFF_FENCED + "{quad_backtick_reminder}{final_reminders}"
    )
    example_messages: ClassVar[list[dict[str, str]]] = [
        {"role": role, "content": content}
        for example in examples.written_in(examples.diff_fenced, ("{fence[0]}", "{fence[1]}"))
        for role, content in zip(("user", "assistant"), example, strict=True)
    ]


def render_prompt(
    template: str,
    *,
    fence: Fence = DEFAULT_FENCE,
    final_reminders: str = "",
    quad_backtick_reminder: str = "",
) -> str:
    """Fill in one of the templates of `EditBlockFencedPrompts`."""
    return template.format(
        fence=fence, final_reminders=final_reminders, quad_backtick_reminder=quad_backtick_reminder
    )


def render_system_prompt(
    *, fence: Fence = DEFAULT_FENCE, final_reminders: str = "", quad_backtick_reminder: str = ""
) -> str:
    """The system prompt that teaches SEARCH/REPLACE blocks. `final_reminders` goes at its end."""
    return render_prompt(
        f"{EditBlockFencedPrompts.main_system}\n{EditBlockFencedPrompts.system_reminder}",
        fence=fence,
        final_reminders=final_reminders,
        quad_backtick_reminder=quad_backtick_reminder,
    )


def get_example_messages(*, fence: Fence = DEFAULT_FENCE) -> FewShotExampleMessages:
    """The examples that go with `render_system_prompt`, written with this fence."""
    messages = EditBlockFencedPrompts.example_messages
    return FewShotExampleMessages(*(render_prompt(m["content"], fence=fence) for m in messages))
