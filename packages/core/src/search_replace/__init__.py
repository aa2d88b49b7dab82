"""Apply an LLM's edits to files: all or nothing, and never by guesswork."""

from .apply import apply_diff, apply_edits
from .editor import Editor
from .errors import *
from .files.memory import MemoryFiles
from .parser import *
from .prompts import *
from .types import *
