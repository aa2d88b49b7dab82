"""Checks against outside references: git, and the OpenAI Agents SDK."""

import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import git, read_tree, write_tree
from search_replace import ApplyError, Editor, MemoryFiles
from search_replace.parser import edits_from_openai

NAMES = ["a.py", "b/c.txt", "with space.md", "é.txt", 'q"uote', "tab\there", "b/a/back\\slash"]
LINES = ["x", "x", "", "  y", "-- z", "++ z", "@@ q", "```", "é", "...", "# rest unchanged", "\x0c"]


@st.composite
def contents(draw):
    endings = draw(st.sampled_from([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]]))
    line = st.tuples(st.sampled_from(LINES), st.sampled_from(endings)).map("".join)
    return draw(st.lists(line, max_size=20))


@st.composite
def tree_pairs(draw):
    def saved(lines):
        text = draw(st.sampled_from(["", "", "", "\ufeff"])) + "".join(lines)
        return (text + draw(st.sampled_from(["", "", "end"]))).encode()

    names = draw(st.permutations(NAMES))
    before, after = {}, {}
    for name, other in zip(names[:3], names[3:], strict=False):
        old = draw(contents())
        new = list(old)
        for _ in range(draw(st.integers(0, 2))):
            at = draw(st.integers(0, len(new)))
            new[at : at + draw(st.integers(0, 2))] = draw(contents())[:2]
        fate = draw(st.sampled_from(["edit", "edit", "create", "delete", "rename"]))
        before |= {} if fate == "create" else {name: saved(old)}
        after |= {} if fate == "delete" else {other if fate == "rename" else name: saved(new)}
    return before, after


def files_of(root):
    return {path: data for path, data in read_tree(root, skip=[".git"]).items() if data is not None}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("git")
    git(root, "init", "-q")
    return root


def stage(root, files):
    for path in root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    write_tree(root, files)
    git(root, "read-tree", "--empty")
    git(root, "add", "-A")
    return git(root, "write-tree").strip()


@settings(max_examples=settings().max_examples // 2)
@given(tree_pairs(), st.sampled_from(["-U0", "-U1", "-U3"]), st.sampled_from(["udiff", "auto"]))
@example(({"a.py": "\ufeff".encode()}, {"a.py": b""}), "-U3", "udiff")
def test_git_diff_applies_and_git_applies_our_diff(repository, trees, context, format):
    before, after = trees
    new, old = stage(repository, after), stage(repository, before)
    files = MemoryFiles(before)
    result = Editor(files, format=format).apply(git(repository, "diff", "-M", context, old, new))
    assert {path: files.read_bytes(path) for path in files} == after
    git(repository, "apply", "--allow-empty", input=result.diff.encode())
    assert files_of(repository) == after


def both(text, body):
    """What this kit and the SDK make of one update."""
    apply_diff = pytest.importorskip("agents").apply_diff
    files = MemoryFiles({"f": text})
    try:
        Editor(files).apply(edits_from_openai({"type": "update_file", "path": "f", "diff": body}))
    except ApplyError:
        return None, apply_diff(text, body)
    return files["f"], apply_diff(text, body)


@given(st.lists(st.sampled_from("kkkdri"), min_size=1, max_size=12), st.booleans())
def test_patch_bodies_agree_with_the_openai_sdk(fates, anchored):
    text, body = "top\nfirst\n", "@@ top\n first\n" if anchored else "@@\n first\n"
    for n, fate in enumerate(fates):
        text += f"line {n}\n"
        body += {"k": " {0}\n", "d": "-{0}\n", "r": "-{0}\n+{0}!\n", "i": "+new {0}\n {0}\n"}[
            fate
        ].format(f"line {n}")
    ours, theirs = both(text, body)
    assert ours == theirs


@pytest.mark.parametrize(
    ("text", "body", "ours", "theirs"),
    [
        ("a\na\n", "-a\n+b", None, "b\na\n"),
        ("a\n", "@@ missing\n-a\n+b", None, "b\n"),
        ("a\n", "@@\n+b", "a\nb\n", "b\na\n"),
        ("  a\n", "-a\n+b", "  b\n", "b\n"),
        ("a\nb\n", " a\n+b", "a\nb\n", "a\nb\nb\n"),
    ],
)
def test_where_we_differ_from_the_sdk_on_purpose(text, body, ours, theirs):
    assert both(text, body) == (ours, theirs)
