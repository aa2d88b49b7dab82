"""The front door: `Editor`, its preview, and the steps behind it that the agents share."""

from .editor import Editor

__all__ = ["Editor"]
