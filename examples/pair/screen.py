"""What the user sees: lines that stay, and below them a live view of the reply that is arriving."""

from markdown_it import MarkdownIt
from rich.console import Console, Group
from rich.live import Live
from rich.markdown import Markdown
from rich.spinner import Spinner
from rich.text import Text

_COLOURS = {("diff ", "--- ", "+++ "): "bold", ("+",): "green", ("-",): "red", ("@@",): "cyan"}
# rich drops HTML, and with it the <div> of "wrap it in a <div>".
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Screen:
    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._live: Live | None = None
        self._spinner = Spinner("dots", Text("Ctrl-C stops", "dim"))
        self._words = self._diff = ""

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(_printable(text), style), soft_wrap=True)

    def markdown(self, text: str) -> None:
        page = Markdown("", hyperlinks=False)
        page.parsed = _MARKDOWN.parse(_printable(text))
        self._console.print(page)

    def diff(self, diff: str) -> None:
        self._console.print(_coloured(diff), soft_wrap=True)

    def start(self) -> None:
        """Show the live view, until `stop`."""
        self._live = Live(console=self._console, get_renderable=self._view, transient=True)
        self._live.start()

    def stop(self) -> None:
        self.keep_words()
        self._diff = ""
        if self._live:
            self._live.stop()
            self._live = None

    def add_words(self, words: str) -> None:
        self._words += words

    def keep_words(self) -> None:
        """Move the model's words from the live view to the lines that stay."""
        words, self._words = self._words, ""
        if words.strip():
            self._refresh()
            self.markdown(words)

    def preview(self, diff: str) -> None:
        self._diff = diff
        self._refresh()

    def _refresh(self) -> None:
        if self._live:
            self._live.refresh()

    def _view(self) -> Group:
        """Only the last rows, since what scrolls off the screen could not be erased."""
        height, width = max(1, self._console.height - 3), self._console.width
        words = Text(_printable(_last_lines(self._words, height)))
        parts = [part for part in (words, _coloured(_last_lines(self._diff, height))) if part]
        rows = [row for part in parts for row in part.wrap(self._console, width)]
        return Group(*rows[-height:], self._spinner)


def _last_lines(text: str, count: int) -> str:
    return "\n".join(text.rsplit("\n", count)[-count:])


def _coloured(diff: str) -> Text:
    lines = _printable(diff).removesuffix("\n").split("\n")
    return Text("\n").join(Text(line, _colour(line)) for line in lines)


def _colour(line: str) -> str:
    return next((colour for start, colour in _COLOURS.items() if line.startswith(start)), "")


def _printable(text: str) -> str:
    """Neither a model nor a file gets to send the terminal a control character."""
    text = text.replace("\r\n", "\n")
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
