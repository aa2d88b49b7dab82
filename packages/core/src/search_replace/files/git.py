"""Record a result in git."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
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
_LITTLE_CONTEXT = "-C1"  # The user's own lines may be among a diff's context.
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
        known = _fingerprints(result)  # A file that is as it was before has been rewound.
        paths = [path for path in paths if _fingerprint_now(result.root, path) != known[path][0]]
        if not paths:
            return None
        if untracked := [path for path in untracked if path in paths]:
            git("add", "--intent-to-add", "--", *_literal(untracked))
        try:
            is_made = _commit(result, result.root, paths, message or _subject(sorted(paths)))
        except StorageError:
            if untracked:
                git("rm", "--quiet", "--cached", "--", *_literal(untracked))
            raise
        return git("rev-parse", "HEAD").strip() if is_made else None


def _fingerprints(result: ApplyResult) -> Mapping[str, Sequence[str]]:
    """Those of each file before and after."""
    known = {c.path: (fingerprint(c.before), fingerprint(c.after)) for c in result.changes}
    return {**known, **(result._fingerprints if isinstance(result, Outcome) else {})}


def _fingerprint_now(root: str, path: str) -> str:
    return fingerprint(syscalls.read(os.path.join(root, path)))


def _own_part(root: str, path: str, before: str, after: str, diff: str) -> str:
    """The result's diff of a file that holds other changes too. Otherwise, nothing."""
    try:
        forms = [_git(root, "cat-file", how, f"HEAD:./{path}") for how in ("blob", "--filters")]
    except StorageError:
        if before and after:
            warnings.warn(f"{path} was not in git before, so all of it is committed.", stacklevel=4)
        return ""
    was_clean = before in (fingerprint(form.encode(errors="surrogateescape")) for form in forms)
    if not (before and after) or (was_clean and after == _fingerprint_now(root, path)):
        return ""
    return section_of(diff, path)


def _commit(result: ApplyResult, root: str, paths: list[str], message: str) -> bool:
    known, parts = _fingerprints(result), {}
    for path in paths:
        before, after = known[path]
        parts[path] = _own_part(root, path, before, after, result.diff)
    whole = [path for path in paths if not parts[path]]
    if whole == paths:
        _git(root, "commit", "--quiet", "--only", "-m", message, "--", *_literal(paths))
        return True
    _git(root, "commit", "--dry-run", "--only", "--", *_literal(paths))  # It refuses in a merge.
    with TemporaryDirectory() as folder:
        index = os.path.join(folder, "index")
        _git(root, "read-tree", "HEAD", index=index)
        staged = [path for path in paths if parts[path] and _stage(root, path, parts[path], index)]
        if not (staged or whole):
            return False
        if whole:
            _git(root, "add", "--force", "--", *_literal(whole), index=index)
        _git(root, "commit", "--quiet", "-m", message, index=index)
    for path in staged:
        _applies(root, parts[path], _LITTLE_CONTEXT, "--cached")
    if whole:
        _git(root, "reset", "--quiet", "--", *_literal(whole))
    return True


def _stage(root: str, path: str, patch: str, index: str) -> bool:
    """False if the last commit has this change already."""
    if _applies(root, patch, "--cached", "--check", "--reverse", index=index):
        return False
    is_in_file = _applies(root, patch, _LITTLE_CONTEXT, "--check", "--reverse")
    fits = is_in_file and _applies(root, patch, _LITTLE_CONTEXT, "--cached", "--check")
    if fits and _applies(root, patch, _LITTLE_CONTEXT, "--cached", index=index):
        return True
    raise StorageError(
        f"{_FAILURE}: they cannot be parted from the other uncommitted changes in {path}."
    )


def _applies(root: str, patch: str, *options: str, index: str | None = None) -> bool:
    prefix = _git(root, "rev-parse", "--show-prefix").removesuffix("\n")
    command = ("apply", "--ignore-whitespace", f"--directory={prefix}", *options)
    try:
        _git(root, *command, given=patch, index=index)
    except StorageError:
        return False
    return True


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
