"""Record a result in git."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from tempfile import TemporaryDirectory

from ..errors import StorageError, UsageError
from ..text.codec import fingerprint
from ..text.diff import section_of
from ..types import ApplyResult, Outcome
from .disk import syscalls
from .paths import folders_of

__all__ = ["git_commit"]

_FAILURE = "The edits were written, but not committed"
_index_lock = threading.Lock()


def git_commit(result: ApplyResult, message: str | None = None) -> str | None:
    """Commit what a write or a whole run changed, and none of the user's other work.

    Returns the commit's id, or None if git sees no change in those files. Where a file also has
    the user's uncommitted changes, only the result's diff is committed. Files that git ignores are
    left out, with a warning. If the diff cannot be parted from the user's changes, or git cannot
    see a file, nothing is committed and `StorageError` is raised. Without a `message`, one is made
    from the files' names.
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
            _commit(result, paths, message or _subject(sorted(paths)))
        except StorageError:
            if untracked:
                git("rm", "--quiet", "--cached", "--", *_literal(untracked))
            raise
        return git("rev-parse", "HEAD").strip()


def _commit(result: ApplyResult, paths: list[str], message: str) -> None:
    assert result.root
    git = partial(_git, result.root)
    sections = {}
    for path in paths:
        if own := _own_part(result, path):
            sections[path] = own
    if not sections:
        git("commit", "--quiet", "--only", "-m", message, "--", *_literal(paths))
        return
    git("commit", "--dry-run", "--only", "--", *_literal(paths))  # It refuses during a merge.
    patch, whole = "".join(sections.values()), [path for path in paths if path not in sections]
    prefix = git("rev-parse", "--show-prefix").removesuffix("\n")
    apply = ("apply", "--cached", "--ignore-whitespace", "-C1", f"--directory={prefix}")
    with TemporaryDirectory() as folder:
        in_own_index = partial(git, index=os.path.join(folder, "index"))
        in_own_index("read-tree", "HEAD")
        try:
            git(*apply, "--check", given=patch)
            in_own_index(*apply, given=patch)
        except StorageError as error:
            raise StorageError(
                f"{_FAILURE}: they cannot be parted from the other uncommitted changes in "
                f"{', '.join(sections)}. Commit those files yourself."
            ) from error
        if whole:
            in_own_index("add", "--force", "--", *_literal(whole))
        in_own_index("commit", "--quiet", "-m", message)
    git(*apply, given=patch)
    if whole:
        git("reset", "--quiet", "--", *_literal(whole))


def _own_part(result: ApplyResult, path: str) -> str:
    """The result's diff of a file that holds other changes too. Otherwise, nothing."""
    assert result.root
    known = {c.path: (fingerprint(c.before), fingerprint(c.after)) for c in result.changes}
    before, after = {**known, **(result._fingerprints if isinstance(result, Outcome) else {})}[path]
    now = syscalls.read(os.path.join(result.root, path))
    try:
        forms = [
            _git(result.root, "cat-file", how, f"HEAD:./{path}") for how in ("blob", "--filters")
        ]
    except StorageError:
        if before and after:
            warnings.warn(f"{path} was not in git before, so all of it is committed.", stacklevel=4)
        return ""
    was_clean = before in (fingerprint(form.encode(errors="surrogateescape")) for form in forms)
    if not (before and after) or (was_clean and after == fingerprint(now)):
        return ""
    return section_of(result.diff, path)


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
    for name in (name for name in result.paths if name not in seen):
        path = _literal([name])
        if git("ls-files", "--others", "--ignored", "--exclude-standard", "--", *path):
            warnings.warn(f"{name} is not committed: git ignores it.", stacklevel=3)
        elif _is_in_other_repository(result.root or "", name) or git("ls-files", *path):
            raise StorageError(
                f"{_FAILURE}: {name} is in a submodule or another repository, or git has "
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


def _git(root: str, *arguments: str, given: str = "", index: str | None = None) -> str:
    import subprocess

    command = ["git", "-C", root, *arguments]
    environment = {**os.environ, "GIT_INDEX_FILE": index} if index else None
    try:
        done = subprocess.run(command, capture_output=True, input=given.encode(), env=environment)
    except OSError as error:
        raise StorageError(f"{_FAILURE}: cannot run git ({error})") from error
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise StorageError(f"{_FAILURE}: git {arguments[0]} said: {said}")
    return done.stdout.decode(errors="surrogateescape")
