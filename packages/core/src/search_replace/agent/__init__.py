"""What every host shares. An adapter only translates between this and its framework."""

from ..files.paths import confine
from ..files.store import SimpleStore
from ..formats.feedback import Notice
from ..threads import in_thread, resolved
from .endings import is_cut_off
from .flow import Flow
from .live import LivePreview
from .options import ChatOptions, EditOptions, LoopOptions, Options, Root
from .prompt import Exchange
from .retry.state import RunState
from .seen import Shown
from .step import Report, Step
from .toolbox import Toolbox
from .tools.specs import ToolSpec
from .tools.tool import Tool

__all__ = [
    "ChatOptions",
    "EditOptions",
    "Exchange",
    "Flow",
    "LivePreview",
    "LoopOptions",
    "Notice",
    "Options",
    "Report",
    "Root",
    "RunState",
    "Shown",
    "SimpleStore",
    "Step",
    "Tool",
    "ToolSpec",
    "Toolbox",
    "confine",
    "in_thread",
    "is_cut_off",
    "resolved",
]
