import pytest

from helpers import git, write_tree
from search_replace import Editor, MemoryFiles, StorageError, UsageError, git_commit
from search_replace.types import DeleteFile, Hunk, WriteFile


@pytest.fixture
def repository(tmp_path):
    write_tree(
        tmp_path, {"sub/a": "a\n", "sub/b": "b\n", "sub/mine": "1\n", ".gitignore": "*.log\n"}
    )
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-qm", "Start")
    write_tree(tmp_path, {"sub/mine": "2\n"})
    git(tmp_path, "add", "sub/mine")
    return tmp_path


def test_only_the_touched_files_are_committed(repository):
    edits = [
        Hunk("a", "a\n", "A\n"),
        DeleteFile("b"),
        WriteFile("m[i]ne", "new"),
        WriteFile("x.log", ""),
    ]
    with pytest.warns(UserWarning, match="x.log is not committed"):
        commit = git_commit(Editor(repository / "sub").apply(edits))
    assert (
        git(repository, "show", "--name-status", "--format=", commit)
        == "M\tsub/a\nD\tsub/b\nA\tsub/m[i]ne\n"
    )
    assert git(repository, "status", "--short") == "M  sub/mine\n"


def test_nothing_to_commit(repository):
    back_to_the_last_commit = Editor(repository).apply([Hunk("sub/mine", "2\n", "1\n")])
    assert git_commit(back_to_the_last_commit) is None


def test_a_hooks_globs_still_match(repository):
    hook = "#!/bin/sh\n! git diff --cached --name-only -- '*/a' | grep -q .\n"
    write_tree(repository, {".git/hooks/pre-commit": hook})
    (repository / ".git/hooks/pre-commit").chmod(0o755)
    with pytest.raises(StorageError):
        git_commit(Editor(repository).apply([Hunk("sub/a", "a\n", "A\n")]))


def test_half_a_reply_is_never_committed(repository):
    git(write_tree(repository / "lib", {"k": "k\n"}), "init", "-q")
    result = Editor(repository).apply([Hunk("sub/a", "a\n", "A\n"), Hunk("lib/k", "k\n", "K\n")])
    with pytest.raises(StorageError, match="lib/k is in a submodule"):
        git_commit(result)
    assert git(repository, "rev-list", "--count", "HEAD") == "1\n"


def test_a_failed_commit_leaves_the_index_as_it_was(repository):
    write_tree(repository, {".git/hooks/pre-commit": "#!/bin/sh\necho no >&2; exit 1\n"})
    (repository / ".git/hooks/pre-commit").chmod(0o755)
    with pytest.raises(StorageError, match="written, but not committed"):
        git_commit(Editor(repository).apply([WriteFile("new", "x")]))
    assert git(repository, "status", "--short") == "M  sub/mine\n?? new\n"


def test_memory_cannot_be_committed():
    with pytest.raises(UsageError):
        git_commit(Editor(MemoryFiles()).apply([WriteFile("a", "")]))


class TestAFileWithTheUsersOwnChanges:
    LINES = "".join(f"line {n}\n" for n in range(20))

    @pytest.fixture
    def sub(self, repository):
        write_tree(repository, {"sub/a": self.LINES})
        git(repository, "commit", "-qm", "Lines", "sub/a")
        return write_tree(repository / "sub", {"a": self.LINES.replace("line 2\n", "mine\n")})

    def test_only_the_edit_is_committed(self, sub):
        edits = [Hunk("a", "line 15\n", "new\n"), WriteFile("c", "c\n"), DeleteFile("b")]
        git_commit(Editor(sub).apply(edits), "Edit")
        assert git(sub, "show", "HEAD:sub/a") == self.LINES.replace("line 15\n", "new\n")
        assert git(sub, "ls-tree", "--name-only", "HEAD").split() == ["a", "c", "mine"]
        assert git(sub, "status", "--short").splitlines() == [" M a", "M  mine"]
        assert "mine\n" in (sub / "a").read_text()

    def test_it_is_committed_only_once(self, sub):
        result = Editor(sub).apply([Hunk("a", "line 15\n", "line 15\nnew\n")])
        assert (bool(git_commit(result)), git_commit(result)) == (True, None)

    def test_an_edit_that_was_taken_back_is_not(self, sub):
        result = Editor(sub).apply([Hunk("a", "line 15\n", "new\n")])
        Editor(sub).undo(result)
        assert git_commit(result) is None

    def test_an_edit_of_those_very_lines_is_not(self, sub):
        head, result = (
            git(sub, "rev-parse", "HEAD"),
            Editor(sub).apply([Hunk("a", "mine\n", "x\n")]),
        )
        with pytest.raises(StorageError, match="cannot be parted"):
            git_commit(result)
        assert git(sub, "rev-parse", "HEAD") == head


def test_a_file_that_the_user_had_not_added_is_committed_whole_with_a_warning(repository):
    result = Editor(write_tree(repository, {"new": "1\n2\n"})).apply([Hunk("new", "2\n", "3\n")])
    with pytest.warns(UserWarning, match="all of it"):
        git_commit(result)
    assert git(repository, "show", "HEAD:new") == "1\n3\n"
