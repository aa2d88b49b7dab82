"""Record a result in git."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable
from functools import partial

from ..errors import StorageError, UsageError
from ..types import ApplyResult
from .paths import folders_of

__all__ = ["git_commit"]

_FAILURE = "The edits were written, but not committed"
_index_lock = threading.Lock()


def git_commit(result: ApplyResult, *, message: str | None = None) -> str | None:
    """Commit the files that `result` touched, and leave other staged work as it is.

    Made for `on_result=`. Returns the commit's id, or None if git sees no change in those files.
    Files that git ignores are left out, with a warning. If git cannot see any other, such as one
    in a submodule, nothing is committed and `StorageError` is raised. Without a `message`, one is
    made from the files' names.
    """
    if not result.paths:
        return None
    if result.root is None:
        raise UsageError("Only a result that was written to a folder can be committed to git.")
    git = partial(_git, result.root)
    with _index_lock:
        touched = _literal(result.paths)
        marked = _names(git("ls-files", "-z", "--cached", "-v", "--", *touched))
        tracked = [entry[2:] for entry in marked if entry[0] in "HM"]
        untracked = _names(git("ls-files", "-z", "--others", "--exclude-standard", "--", *touched))
        _account_for_the_rest(git, result, {*tracked, *untracked})
        paths = untracked + (_changed(git, tracked) if tracked else [])
        if not paths:
            return None
        if untracked:
            git("add", "--intent-to-add", "--", *_literal(untracked))
        try:
            subject = message or _subject(sorted(paths))
            git("commit", "--quiet", "--only", "-m", subject, "--", *_literal(paths))
        except StorageError:
            if untracked:
                git("rm", "--quiet", "--cached", "--", *_literal(untracked))
            raise
        return git("rev-parse", "HEAD").strip()


def _literal(paths: Iterable[str]) -> list[str]:
    # Not --literal-pathspecs, which hooks inherit, so that their own globs match nothing.
    return [f":(literal){path}" for path in paths]


def _names(output: str) -> list[str]:
    return output.split("\0")[:-1]


def _changed(git: Callable[..., str], tracked: list[str]) -> list[str]:
    """Those that differ from the last commit, whatever the index holds."""
    if not git("rev-list", "-n1", "--ignore-missing", "HEAD", "--"):
        return tracked
    flags = ("-z", "--name-only", "--relative", "--no-renames")
    return _names(git("diff", *flags, "HEAD", "--", *_literal(tracked)))


def _account_for_the_rest(git: Callable[..., str], result: ApplyResult, seen: set[str]) -> None:
    for change in (change for change in result.changes if change.path not in seen):
        path = _literal([change.path])
        if git("ls-files", "--others", "--ignored", "--exclude-standard", "--", *path):
            warnings.warn(f"{change.path} is not committed: git ignores it.", stacklevel=3)
        elif _is_in_other_repository(result.root or "", change.path) or git("ls-files", *path):
            raise StorageError(
                f"{_FAILURE}: {change.path} is in a submodule or another repository, or git has "
                "been told to overlook its changes."
            )


def _is_in_other_repository(root: str, path: str) -> bool:
    return any(os.path.lexists(os.path.join(root, folder, ".git")) for folder in folders_of(path))


def require_repository(root: str) -> None:
    try:
        _git(root, "rev-parse", "--show-toplevel")
    except StorageError as error:
        raise UsageError(f"{root} is not in a git repository, or git cannot be run.") from error


def _subject(paths: list[str]) -> str:
    return f"Edit {', '.join(paths)}" if len(paths) <= 3 else f"Edit {len(paths)} files"


def _git(root: str, *arguments: str) -> str:
    import subprocess

    command = ["git", "-C", root, *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise StorageError(f"{_FAILURE}: cannot run git ({error})") from error
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise StorageError(f"{_FAILURE}: git {arguments[0]} said: {said}")
    return done.stdout.decode(errors="surrogateescape")
