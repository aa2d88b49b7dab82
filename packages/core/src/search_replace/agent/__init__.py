"""What every adapter shares. An adapter only translates between this and its framework."""

from ..feedback import Notice
from ..files.paths import confine
from ..files.store import SimpleStore
from ..retry.state import RunState
from ..threads import in_thread, resolved
from .briefing import Exchange, ToolSpec
from .flow import Flow
from .options import ChatOptions, EditOptions, Options, Root
from .step import Report, Step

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
