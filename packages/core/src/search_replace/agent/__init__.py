"""What every host shares. An adapter only translates between this and its framework."""

from ..files.paths import confine
from ..files.store import SimpleStore
from ..formats.notices import Notice
from ..threads import in_thread, resolved
from .endings import is_cut_off
from .events import Calls, Decision, Edits, End, Event, Reply, Unapplied
from .flow import Flow
from .host import Host
from .live import LivePreview
from .options import ChatOptions, EditOptions, LoopOptions, Options, Root
from .prompt import Exchange
from .retry.state import RunState
from .seen import Shown
from .step import Report, Step
from .toolbox import Toolbox
from .tools.specs import ToolSpec, edit_tool_among
from .tools.tool import Tool, decoded

__all__ = [
    "Calls",
    "ChatOptions",
    "Decision",
    "EditOptions",
    "Edits",
    "End",
    "Event",
    "Exchange",
    "Flow",
    "Host",
    "LivePreview",
    "LoopOptions",
    "Notice",
    "Options",
    "Reply",
    "Report",
    "Root",
    "RunState",
    "Shown",
    "SimpleStore",
    "Step",
    "Tool",
    "ToolSpec",
    "Toolbox",
    "Unapplied",
    "confine",
    "decoded",
    "edit_tool_among",
    "in_thread",
    "is_cut_off",
    "resolved",
]
