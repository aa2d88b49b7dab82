"""The commands of `search-replace`."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import click

from ..agent.tools.reading import Reader
from ..checks.syntax import check_syntax
from ..editor.editor import Editor, apply, engine_of, history_of
from ..errors import (
    ApplyError,
    LimitError,
    ParseError,
    PathEscapeError,
    SearchReplaceError,
    TargetError,
    UsageError,
)
from ..files.git import git_commit, require_repository
from ..formats.registry import NAMES, get_format
from ..plan.plan import Plan
from ..prompts import list_files
from ..types import ApplyResult, Edit, Limits, as_block, printable
from .terminal import decode_reply, progress_bar, say, show_diff

_EXIT_CODES = {ApplyError: 1, UsageError: 2, ParseError: 3, PathEscapeError: 4}
_STORAGE, _NOT_COMMITTED, _INTERRUPTED = 5, 6, 130

root_option = click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    show_default=True,
    help="The project's folder. Nothing outside it is touched.",
)


@contextmanager
def exit_on_error(*, as_json: bool = False, written: ApplyResult | None = None) -> Iterator[None]:
    try:
        yield
    except SearchReplaceError as error:
        if as_json:
            failures = [failure.to_dict() for failure in error.failures]
            _print_json(
                written,
                error=type(error).__name__,
                message=printable(str(error)),
                failures=failures,
            )
        else:
            # Feedback goes to standard output, to be piped back to the model.
            say(str(error) if error.retryable else f"Error: {error}", err=not error.retryable)
        codes = (code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
        sys.exit(_NOT_COMMITTED if written else next(codes, _STORAGE))
    except (KeyboardInterrupt, click.Abort):
        sys.exit(_INTERRUPTED)


def _print_json(result: ApplyResult | None, **more: object) -> None:
    account = (result or ApplyResult([])).to_dict()
    written = bool(result and result.root and result.changes)
    click.echo(json.dumps({"ok": "error" not in more, "written": written, **account, **more}))


class _Group(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        """On Windows click would expand a pattern into paths, which then deny nothing."""
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="search-replace-core", prog_name="search-replace")
def main() -> None:
    """Apply an LLM's edits to files: all or nothing, and never by guesswork."""


@main.command("apply")
@click.argument("file", type=click.File("rb"), default="-")
@root_option
@click.option(
    "--format",
    type=click.Choice(NAMES),
    default="auto",
    show_default=True,
    metavar="NAME",
    help="auto, editblock, udiff, patch or whole.",
)
@click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
@click.option("--review", "-p", is_flag=True, help="Ask about each hunk, like git add -p.")
@click.option("--commit", is_flag=True, help="Commit the changed files to git.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--encoding", help="The encoding of the project's files that are not UTF-8.")
@click.option("--reply-encoding", help="The reply's encoding, if it is not Unicode.")
@click.option("--check", is_flag=True, help="Refuse an edit that adds a syntax error.")
@click.option("--deny", multiple=True, metavar="PATTERN", help="Files not to touch. Repeatable.")
@click.option("--protect", multiple=True, metavar="PATTERN", help="Files to keep as they are.")
@click.option(
    "--formatter",
    "formatters",
    nargs=2,
    multiple=True,
    metavar="GLOB COMMAND",
    help="Format the edited lines, as in '*.go' gofmt. Repeatable.",
)
@click.option("--no-history", is_flag=True, help="Keep no record, so that undo is not possible.")
def apply_command(
    file: IO[bytes],
    root: str,
    format: str,
    dry_run: bool,
    review: bool,
    commit: bool,
    as_json: bool,
    encoding: str | None,
    reply_encoding: str | None,
    check: bool,
    deny: tuple[str, ...],
    protect: tuple[str, ...],
    formatters: tuple[tuple[str, str], ...],
    no_history: bool,
) -> None:
    """Apply the reply in FILE, or on standard input."""
    with exit_on_error(as_json=as_json):
        if commit and dry_run:
            raise UsageError("--commit and --dry-run cannot be used together.")
        if review and (dry_run or as_json or getattr(file, "name", "<stdin>") == "<stdin>"):
            raise UsageError("--review needs the reply in a FILE, and no --dry-run or --json.")
        if commit:
            require_repository(root)
        if file.isatty():
            say("Paste the reply, then press Ctrl-D (Ctrl-Z and Enter on Windows).", err=True)
        checks = [check_syntax] if check else []
        engine = engine_of(
            Editor(
                root,
                format=format,
                encoding=encoding,
                deny=deny,
                protect=protect,
                formatter={glob: shlex.split(command) for glob, command in formatters} or None,
                checks=checks,
            )
        )
        engine = engine._replace(
            settings=engine.settings._replace(note_syntax=True),
            history=history_of(engine.files.store, not no_history, optional=True),
            label=f"apply-{os.urandom(4).hex()}",  # A rewind takes back all that share a label.
        )
        parsed = engine.parse(decode_reply(_read(file), reply_encoding))
        if not parsed.edits:
            raise ParseError(f"No edits found in the reply (format: {format}).")
        if any(printable(text) != text for edit in parsed.edits for text in _texts(edit)):
            raise UsageError(
                "The reply is not saved as UTF-8 or UTF-16, and its edits hold more than ASCII. "
                "Name its encoding, as in --reply-encoding cp1252."
            )
        if review:
            result = engine.commit(_reviewed(engine.plan(parsed)))
        else:
            result = apply(engine, parsed, partial=False, dry_run=dry_run)
    if not as_json:
        _show(result, "Would change" if dry_run else "Changed")
    with exit_on_error(as_json=as_json, written=result):
        commit_id = git_commit(result) if commit else None
    if as_json:
        _print_json(result, commit=commit_id)
    elif commit_id:
        say(f"Committed {commit_id[:12]}.", err=True)


def _reviewed(plan: Plan) -> Plan:
    hunks, chosen = plan.hunks, list[int]()
    for index, hunk in enumerate(hunks):
        show_diff(hunk.diff)
        question = f"({index + 1}/{len(hunks)}) Write this? Yes, no, all the rest, or quit"
        answer = click.prompt(question, type=click.Choice("ynaq", case_sensitive=False), err=True)
        chosen += {"y": [index], "a": range(index, len(hunks))}.get(answer, [])
        if answer in "aq":
            break
    return plan.only(chosen)


def _show(result: ApplyResult, verb: str) -> None:
    show_diff(result.diff)
    count = f"{len(result.paths)} file{'s' * (len(result.paths) != 1)}"
    say("\n".join([*result.notes, f"{verb} {count}."]), err=True)


def _texts(edit: Edit) -> tuple[str, ...]:
    block = as_block(edit)
    return block.path, block.original, block.updated


def _read(file: IO[bytes]) -> bytes:
    limit = Limits().reply_bytes
    data = file.read(limit + 1)
    if len(data) > limit:
        raise LimitError(f"The reply is over the limit of {limit} bytes.")
    return data


@main.command()
@click.argument("files", nargs=-1)
@root_option
@click.option(
    "--format",
    type=click.Choice(NAMES),
    default="editblock",
    show_default=True,
    metavar="NAME",
    help="The format to teach.",
)
def prompt(files: tuple[str, ...], root: str, format: str) -> None:
    """Print the rules, the examples and FILES, to paste to a model."""
    with exit_on_error():
        reader, texts = Reader(engine_of(Editor(root))), {}
        for path in files:
            try:
                actual, _, text = reader.read(_from_root(path, root))
                texts[actual] = text
            except (TargetError, PathEscapeError) as error:
                raise UsageError(f"Cannot show {path}: {error}") from error
        taught = get_format(format)
        examples = [f"{request}\n\nA good reply:\n\n{reply}" for request, reply in taught.examples]
        listing = [f"The project's files:\n\n{list_files(texts)}"] if texts else []
        say("\n".join([taught.instructions, *examples, *listing]))


def _from_root(path: str, root: str) -> str:
    """A path is taken from the root, or failing that from the shell's own folder."""
    return path if os.path.lexists(os.path.join(root, path)) else os.path.abspath(path)


@main.command("map")
@click.argument("files", nargs=-1)
@root_option
@click.option("--request", default="", help="The task that the map should serve.")
@click.option(
    "--map-tokens",
    type=click.IntRange(min=1),
    default=1024,
    show_default=True,
    help="The map's budget.",
)
def map_command(files: tuple[str, ...], root: str, request: str, map_tokens: int) -> None:
    """Print the definitions that matter most, with FILES in focus."""
    from ..repomap import RepoMap

    with exit_on_error():
        focus = [_from_root(path, root) for path in files]
        if missing := [path for path in focus if not os.path.lexists(os.path.join(root, path))]:
            raise UsageError(f"{missing[0]} does not exist.")
        with progress_bar("Reading") as progress:
            found = RepoMap(root).build(request, focus, max_tokens=map_tokens, progress=progress)
        say(found.text)
        for note in found.notes:
            say(note, err=True)


@main.command()
@root_option
def recover(root: str) -> None:
    """Roll back a write that was killed midway."""
    with exit_on_error():
        say("\n".join(Editor(root).recover()) or "Nothing to recover.")


@main.command()
@root_option
def history(root: str) -> None:
    """List the writes that can be undone, newest first."""
    with exit_on_error():
        lines = [
            f"{id}  {time.astimezone():%Y-%m-%d %H:%M:%S}  {label or '-'}  {', '.join(paths)}"
            for id, time, label, paths in Editor(root, history=True).history()
        ]
        say("\n".join(lines) or "No writes are recorded.")


@main.command()
@root_option
@click.option(
    "--to", metavar="ID", help="Take back this write and all later ones, or a run by its label."
)
def undo(root: str, to: str | None) -> None:
    """Take back the latest write. If a file has changed since, nothing is touched."""
    with exit_on_error():
        editor = Editor(root, history=True)
        _show(editor.rewind_last() if to is None else editor.rewind(to), "Restored")


@main.command()
@root_option
def redo(root: str) -> None:
    """Restore what the latest undo took back."""
    with exit_on_error():
        _show(Editor(root, history=True).redo(), "Restored")


@main.command()
@root_option
@click.confirmation_option(prompt="Delete this project's history, so that no write can be undone?")
def forget(root: str) -> None:
    """Delete the history, with its copies of the files."""
    with exit_on_error():
        Editor(root).forget()
