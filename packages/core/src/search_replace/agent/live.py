"""Tell `on_preview` the diff so far, while a reply streams."""

from collections.abc import Callable, Hashable

from ..editor.preview import Preview
from ..threads import resolved


class LivePreview:
    """For one reply: `feed` each chunk, `publish` when that returns True, and `finish` at the end.

    `feed` is quick. The other two read files and call `on_preview`, so they block.
    """

    def __init__(
        self, preview: Preview, on_preview: Callable[[str], object], *, of_calls: bool
    ) -> None:
        self._preview, self._on_preview, self._of_calls = preview, on_preview, of_calls
        self._published = ""

    def feed(self, chunk: str, call: Hashable = None) -> bool:
        """Add text, or with `call` the arguments of that edit call. Returns whether to publish."""
        return self._of_calls == (call is not None) and self._preview.feed(chunk, call)

    def publish(self) -> None:
        """Call `on_preview`, if the diff has changed."""
        self._publish(self._preview.diff)

    def finish(self) -> None:
        """The reply has ended, so publish its whole diff."""
        self._publish(self._preview.finish())

    def _publish(self, diff: str) -> None:
        if diff != self._published:
            self._published = diff
            resolved(self._on_preview(diff))
