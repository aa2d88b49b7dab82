"""What every adapter shares. An adapter only translates between this and its framework."""

from ..files.paths import confine
from ..files.store import SimpleStore
from ..formats.feedback import Notice
from ..threads import in_thread, resolved
from .flow import Flow
from .options import ChatOptions, EditOptions, Options, Root
from .retry.state import RunState
from .step import Report, Step
from .tools.specs import Exchange, ToolSpec

__all__ = [
    "ChatOptions",
    "EditOptions",
    "Exchange",
    "Flow",
    "Notice",
    "Options",
    "Report",
    "Root",
    "RunState",
    "SimpleStore",
    "Step",
    "ToolSpec",
    "confine",
    "in_thread",
    "resolved",
]
