import pytest

from helpers import after, block, patch
from search_replace import (
    ApplyError,
    ParseError,
)

TWO = "def a():\n    return 0\n\ndef b():\n    return 0\n"
FIRST = TWO.replace("0", "1", 1)


def udiff(hunks):
    return f"```diff\n--- f\n+++ f\n{hunks}```\n"


@pytest.mark.parametrize(
    ("text", "reply", "expected"),
    [
        ("a\n", block("f", "a\n", "b\n"), "b\n"),
        (
            "a\n",
            block("f", "a\n", "--- x\n+++ x\n*** Begin Patch\n"),
            "--- x\n+++ x\n*** Begin Patch\n",
        ),
        ("a\n", patch("-a\n+<<<<<<< SEARCH\n"), "<<<<<<< SEARCH\n"),
        ("a\n", "f\n```\nb\n```\n", "a\n"),
        ("a\n", "f\n```diff\n@@\n-a\n+b\n```\n", "b\n"),
        (
            "a\n",
            "1. Change it:\n   ```diff\n   --- f\n   +++ f\n   @@\n   -a\n   +b\n   ```\n",
            "b\n",
        ),
        ("a\n", "--- f.orig\n+++ f\n@@ -1 +1 @@\n-a\n+b\n-- \n2.39\n", "b\n"),
        ("a\n\nb\n", "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+A\n\n-b\n+B\n", "A\n\nB\n"),
        ("a\nb\nc\n", udiff("@@ ... @@\n-a\n+A\n ...\n-c\n+C\n"), "A\nb\nC\n"),
        ("a\n", udiff("@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n"), "a"),
        (TWO, patch("@@ def a():\n-    return 0\n+    return 1\n"), FIRST),
        (TWO, patch("@@ def a\n-    return 0\n+    return 1\n"), FIRST),
        (TWO, patch("@@ def a():\n def a():\n-    return 0\n+    return 1\n"), FIRST),
        ("x\ny\nx\n", patch("-x\n+z\n*** End of File\n"), "x\ny\nz\n"),
        ("x\ny\nx\n", patch("@@\n-y\n+Y\n@@\n-x\n+z\n"), "x\nY\nz\n"),
        ("a\n", patch("@@\n+b\n"), "a\nb\n"),
        ("a\nc\n", patch("@@\n a\n@@\n+b\n"), "a\nb\nc\n"),
        ("@x\ndef a():\n  1\n", patch("@@ def a():\n-@x\n+@y\n def a():\n"), "@y\ndef a():\n  1\n"),
        (TWO, udiff("@@ ... @@ def a():\n-    return 0\n+    return 1\n"), FIRST),
        ("a\n", udiff("\n-a\n+b\n"), "b\n"),
        ("a:\nc:\n d\n", "--- f\n+++ f\n@@ -1,3 +1,3 @@\n-a:\n+A:\nc:\n- d\n+ D\n", "A:\nc:\n D\n"),
    ],
)
def test_applies(text, reply, expected):
    assert after(text, reply) == expected


@pytest.mark.parametrize(
    ("text", "reply", "words"),
    [
        ("a\n", udiff("@@\n-zzz\n+b\n"), "UnifiedDiffNoMatch"),
        ("a\na\n", udiff("@@ -9 +9 @@\n-a\n+b\n"), "UnifiedDiffNotUnique"),
        ("a\n", patch("-zzz\n+b\n"), "Failed to find expected lines in f"),
        ("a\n", patch("@@ nope\n-a\n+b\n"), "Failed to find context"),
        (FIRST, patch("@@ def a():\n-    return 0\n+    return 1\n"), "already in f"),
        ("item\ngap\nlast\n", udiff("@@ -3 +3 @@\n-item\n+last\n"), "already in f"),
        (FIRST, patch("@@ def a():\n-    return 0\n+    return 5\n"), "Failed to find"),
        ("void f()\n{\n}\n", patch("@@ void f()\n+  log();\n"), "unclear"),
        (TWO, patch("@@ def b():\n+def c():\n+    pass\n"), "unclear"),
        ("a\n", "--- /dev/null\n+++ f\n@@ -0,0 +1 @@\n+b\n", "already exists"),
        ("a\n", "*** Begin Patch\n*** Add File: f\n+b\n*** End Patch\n", "already exists"),
        (
            "a\n",
            "*** Begin Patch\n*** Add File: g\n*** Update File: g\n*** Move to: f\n*** End Patch",
            "already exists",
        ),
    ],
)
def test_feedback_speaks_the_format(text, reply, words):
    with pytest.raises(ApplyError, match=words) as caught:
        after(text, reply)
    assert "SEARCH" not in str(caught.value)


@pytest.mark.parametrize(
    ("format", "reply"),
    [
        ("auto", block("f", "a\n", "b\n") + udiff("@@\n-b\n+c\n")),
        ("udiff", "```diff\n--- f\n+++ f\n@@ ... @@\n-a\n+b\n"),
        ("udiff", udiff("@@\n-a\n+b\n") + "```diff\n--- g"),
        ("udiff", "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+b\n--- g\n+++ g\n"),
        ("udiff", "diff --git a/f b/f\nnew file mode 120000\n"),
        ("patch", "*** Update File: f\n-a\n+b\n"),
        ("udiff", udiff("@@\n-a\n+b\n```\n-c\n+d\n")),
        ("udiff", udiff("@@\n-a\n+b\n") + "Then in b.py:\n```diff\n@@\n-b\n+c\n```\n"),
        ("udiff", "--- /dev/null\n+++ g\n@@ -0,0 +1,3 @@\n+a\nb\nc\n"),
        ("udiff", "--- f\n+++ g\n@@ -1 +1 @@\n-a\n+b\n"),
        ("whole", "a.md\n```markdown\nRun:\n\n```\nmake al"),
        ("whole", 'a.py\n```python\nP = """\n```\nmain.py\n```\n"""\n```\n'),
        ("patch", patch("")),
        ("whole", "f\n```\nb\n"),
        ("whole", block("f", "a\n", "b\n")),
        ("whole", "f\n```\nb\n```\nf\n```\nc\n```\n"),
        ("whole", "a.md\n```\nTitle\n```\ncode\n```\nEnd\n```\n"),
        ("whole", "f\n```\nb\n```\nAnd put this in g.py:\n```python\nc\n```\n"),
    ],
)
def test_malformed(format, reply):
    with pytest.raises(ParseError):
        after("a\n", reply, format)
