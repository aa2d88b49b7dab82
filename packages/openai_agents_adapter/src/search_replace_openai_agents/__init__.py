"""Let an agent of the OpenAI Agents SDK edit files."""

from .messages import few_shot_messages
from .outcome import run_outcome, run_outcomes
from .tools import EditTools, edit_tools

__all__ = ["EditTools", "edit_tools", "few_shot_messages", "run_outcome", "run_outcomes"]
