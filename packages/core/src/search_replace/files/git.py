"""Record a result in git."""

import threading
from functools import partial

from ..errors import StorageError, UsageError
from ..types import ApplyResult

__all__ = ["git_commit"]

_index_lock = threading.Lock()


def git_commit(result: ApplyResult, *, message: str | None = None) -> str | None:
    """Commit the files that `result` touched, and leave other staged work as it is.

    Made for `on_result=`. Returns the commit's id, or None if git sees no change in those files.
    """
    if not result.paths:
        return None
    if result.root is None:
        raise UsageError("Only a result that was written to a folder can be committed to git.")
    git = partial(_git, result.root)
    with _index_lock:
        # These leave out what git ignores, and deleted files that it never knew.
        known = git("ls-files", "-z", "--cached", "--", *result.paths)
        new = git("ls-files", "-z", "--others", "--exclude-standard", "--", *result.paths)
        paths = (known + new).split("\0")[:-1]
        if not paths or not git("status", "--porcelain", "--untracked-files=all", "--", *paths):
            return None
        untracked = new.split("\0")[:-1]
        if untracked:
            git("add", "--intent-to-add", "--", *untracked)
        try:
            git("commit", "--quiet", "--only", "-m", message or _subject(paths), "--", *paths)
        except StorageError:
            if untracked:
                git("rm", "--quiet", "--cached", "--", *untracked)
            raise
        return git("rev-parse", "HEAD").strip()


def require_repository(root: str) -> None:
    try:
        _git(root, "rev-parse", "--show-toplevel")
    except StorageError as error:
        raise UsageError(f"{root} is not in a git repository, or git cannot be run.") from error


def _subject(paths: list[str]) -> str:
    return f"Edit {', '.join(paths)}" if len(paths) <= 3 else f"Edit {len(paths)} files"


def _git(root: str, *arguments: str) -> str:
    import subprocess

    failure = "The edits were written, but not committed"
    command = ["git", "--literal-pathspecs", "-C", root, *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise StorageError(f"{failure}: cannot run git ({error})") from error
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise StorageError(f"{failure}: git {arguments[0]} said: {said}")
    return done.stdout.decode(errors="surrogateescape")
