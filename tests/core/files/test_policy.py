"""One path policy, with git's meaning. Git itself is the reference."""

import os
import subprocess

import pytest

from helpers import git, write_tree
from search_replace import SECRET_FILES, ApplyError, EditBlock, Editor, MemoryFiles
from search_replace.agent import Toolbox
from search_replace.files.paths import PathRules
from search_replace.files.tree import Tree
from systems import WINDOWS

PATHS = [
    *("a.py", "readme.md", "tmp1.py", "tmpx.py", "secrets/readme.md", "vendor/lib/setup.py"),
    *("src/a.py", "src/gen/b.py", "private/.env.example", ".env.example", ".ssh/id_rsa.pub"),
]
PATTERNS = {
    "a negation below a denied folder": ["secrets/", "*.md", "!readme.md"],
    "a negation deep below a denied folder": ["vendor/", "*.py", "!setup.py"],
    "a folder before the secrets": ["private/", *SECRET_FILES],
    "everything but one kind": ["*", "!*/", "!*.py"],
    "a folder's contents but one": ["src/*", "!src/gen"],
    "a POSIX class": ["tmp[[:digit:]].py"],
    "two stars": ["src/**/b.py", "/a.py"],
}


@pytest.mark.parametrize("patterns", PATTERNS.values(), ids=PATTERNS)
def test_deny_and_the_walker_agree_with_git(tmp_path, patterns):
    write_tree(tmp_path, dict.fromkeys(PATHS, "") | {".gitignore": "\n".join(patterns)})
    git(tmp_path, "init", "-q")
    kept = set(git(tmp_path, "ls-files", "-o", "--exclude-standard").split())
    assert set(Tree(tmp_path, PathRules()).paths()) == kept
    assert set(filter(PathRules(deny=patterns).permits, PATHS)) == kept - {".gitignore"}


def test_a_negation_narrows_an_allowed_folder():
    rules = PathRules(allow=["src/", "!src/gen/"])
    assert list(filter(rules.permits, PATHS)) == ["src/a.py"]


def test_a_negation_in_one_list_does_not_undo_another():
    rules = PathRules(deny=["vendor/*", "!vendor/*.py"]).narrowed(deny=["secret_*"])
    assert rules.permits("vendor/a.py")
    assert not rules.permits("vendor/secret_keys.py")


def test_a_linked_worktree_has_its_repositorys_excludes_and_letter_case(tmp_path):
    main, linked = write_tree(tmp_path / "main", {"a.py": ""}), tmp_path / "linked"
    for command in ("init -q", "add -A", "commit -qm start", "config core.ignoreCase true"):
        git(main, *command.split())
    write_tree(main, {".git/info/exclude": "scratch/\n"})
    git(main, "worktree", "add", "-q", linked)
    write_tree(linked, {"Scratch/x.py": ""})
    assert list(Tree(linked, PathRules(), lambda name: name.endswith(".py")).paths()) == ["a.py"]


@pytest.mark.skipif(WINDOWS, reason="by default, Windows has no paths over 260 characters")
def test_near_names_are_sought_in_a_tree_of_any_depth(tmp_path):
    path = str(tmp_path)
    for _ in range(1100):
        os.mkdir(path := path + "/d")
    try:
        with pytest.raises(ApplyError, match="does not exist"):
            Editor(tmp_path).plan([EditBlock("nope.py", "a\n", "b\n")])
    finally:
        subprocess.run(["rm", "-rf", tmp_path / "d"], check=True)  # shutil would recurse.


@pytest.mark.parametrize(
    ("deny", "shown"),
    [(["a.txt"], []), (["!.env"], [".env", "a.txt"]), ((), [".env", ".npmrc", "a.txt"])],
)
def test_an_agents_own_patterns_add_to_the_secret_files(deny, shown):
    files = MemoryFiles(dict.fromkeys([".env", ".npmrc", "a.txt"], "x\n"))
    toolbox = Toolbox(files, explore=True, deny=deny)
    assert [
        path for path in files if not toolbox.call("view_file", {"path": path}).is_error
    ] == shown
