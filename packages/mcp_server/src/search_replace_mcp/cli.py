"""The command that a host starts."""

import asyncio
import shlex
from typing import Any

import click

from search_replace import Editor, SearchReplaceError, check_syntax

from .tools import Project


class _Command(click.Command):
    def main(self, *arguments: Any, **options: Any) -> Any:
        """On Windows click would expand a pattern into paths, which then deny nothing."""
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)


@click.command(cls=_Command)
@click.argument("root", type=click.Path(exists=True, file_okay=False))
@click.option("--allow", multiple=True, metavar="PATTERN", help="Only these files. Repeatable.")
@click.option("--deny", multiple=True, metavar="PATTERN", help="Never these files. Repeatable.")
@click.option("--protect", multiple=True, metavar="PATTERN", help="Only read these. Repeatable.")
@click.option("--encoding", metavar="NAME", help="The encoding of the files that are not UTF-8.")
@click.option("--check", is_flag=True, help="Refuse an edit that adds a syntax error.")
@click.option("--read-only", is_flag=True, help="Offer only the tools that read.")
@click.option(
    "--formatter",
    "formatters",
    nargs=2,
    multiple=True,
    metavar="GLOB COMMAND",
    help="Format the edited lines, as in '*.go' gofmt. Repeatable.",
)
@click.option("--no-history", is_flag=True, help="Keep no record, and offer no undo tool.")
@click.version_option(package_name="search-replace-mcp")
def main(
    root: str,
    allow: tuple[str, ...],
    deny: tuple[str, ...],
    protect: tuple[str, ...],
    encoding: str | None,
    check: bool,
    read_only: bool,
    formatters: tuple[tuple[str, str], ...],
    no_history: bool,
) -> None:
    """Serve the files under ROOT to an MCP host, over standard input and output.

    Patterns are written as in .gitignore. Files that usually hold secrets are always denied.
    """
    history = not (no_history or read_only)
    try:
        editor = Editor(
            root,
            allow=allow or None,
            deny=deny,
            protect=protect,
            formatter={glob: shlex.split(command) for glob, command in formatters} or None,
            encoding=encoding,
            checks=[check_syntax] if check else [],
            history=history,
        )
        project = Project(editor, read_only=read_only, can_undo=history)
    except SearchReplaceError as error:
        raise click.ClickException(str(error)) from error
    from .server import serve  # The SDK takes a second to import, which --help need not wait for.

    asyncio.run(serve(project))
