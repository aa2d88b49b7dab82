"""What a host can do, and which options need that."""

from collections.abc import Mapping
from typing import NamedTuple

from ..errors import UsageError


class Host(NamedTuple):
    """The abilities of whatever runs the model. An option that needs another one is refused."""

    has_editor_model: bool = False
    can_pause: bool = False
    has_tools: bool = True
    """It can offer the model tools that read."""
    sees_run: bool = True
    """It keeps a state from one reply to the next."""
    can_send_back: bool = True
    """It can ask the model again once that has answered."""
    writes_prompt: bool = True
    sees_stream: bool = True


_NEEDS = (
    ("sees_run", ("max_retries", "on_unresolved"), "it sees one call at a time, and not the run"),
    (
        "can_send_back",
        ("require_edits", "verify", "verify_rounds", "verify_timeout"),
        "it cannot send the model back once that has answered, as a capability or a middleware can",
    ),
    ("has_tools", ("explore", "view_file"), "it has no agent to run the tools that read"),
    ("writes_prompt", ("files",), "it writes no prompt. Let the model read with explore=True"),
    ("writes_prompt", ("examples", "editor_retries"), "it writes no prompt"),
    ("sees_stream", ("on_preview",), "it sees no stream. Feed Editor.preview() yourself"),
)


def refuse_unsupported(host: Host, options: Mapping[str, object]) -> None:
    used = {
        name
        for name, value in options.items()
        if value is not False and value not in (None, (), [])
    }
    for ability, names, why in _NEEDS:
        if not getattr(host, ability) and (name := next(filter(used.__contains__, names), None)):
            raise UsageError(f"{name} is not possible with this host: {why}.")
    if host.has_editor_model != (options.get("chat_mode") == "architect"):
        raise UsageError('chat_mode="architect" and editor_model go together.')
    if options.get("approve") == "pause" and not host.can_pause:
        raise UsageError('approve="pause" is not possible here. Pass a function.')
    if options.get("repo_map") == "prompt" and not host.writes_prompt:
        raise UsageError('This host writes no prompt. Use repo_map="tool".')
    if options.get("repo_map") == "tool" and not host.has_tools:
        raise UsageError('repo_map="tool" needs an agent to run the tool, and there is none here.')
