"""Reads real commits from a git repository, and cuts their changes into hunks."""

import random
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path, PurePosixPath

RECENT_COMMITS = 3000
SWEEP_FILES, HUGE_FILE_BYTES = 10, 100_000
MAX_FILES, MAX_FILE_BYTES, MAX_CHANGED_LINES, MAX_CONTEXT = 3, 40_000, 120, 8
# Each language's endings of file names, and how it writes a comment.
LANGUAGES = {
    "C": (".c .h .cc .cpp", "/* {} */"),
    "Go": (".go", "// {}"),
    "Java": (".java", "// {}"),
    "JavaScript": (".js .jsx .mjs", "// {}"),
    "JSON": (".json", "// {}"),
    "Makefile": ("Makefile .mk", "# {}"),
    "Markdown": (".md", "<!-- {} -->"),
    "Python": (".py", "# {}"),
    "reST": (".rst", ".. {}"),
    "Ruby": (".rb", "# {}"),
    "Rust": (".rs", "// {}"),
    "Shell": (".sh", "# {}"),
    "TOML": (".toml", "# {}"),
    "TypeScript": (".ts .tsx", "// {}"),
    "YAML": (".yml .yaml", "# {}"),
}
LANGUAGE_OF = {end: name for name, (ends, _) in LANGUAGES.items() for end in ends.split()}

Row = tuple[str, str]  # A diff's mark (" ", "-" or "+"), and a line with its newline.


def lines_of(text: str) -> list[str]:
    return [line + "\n" for line in text.split("\n")[:-1]]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def shared_length(*sequences: Sequence[str]) -> int:
    """How many items they all start with."""
    same = [len(set(items)) == 1 for items in zip(*sequences, strict=False)]
    return [*same, False].index(False)


def places(text: str, quote: str) -> list[int]:
    """Where the quote stands, overlaps included."""
    found = [text.find(quote)]
    while found[-1] >= 0:
        found.append(text.find(quote, found[-1] + 1))
    return found[:-1]


@dataclass(frozen=True)
class Hunk:
    rows: list[Row]
    old_start: int  # Lines above it, before and after the commit.
    new_start: int
    text: str  # The file once the hunks above are in,
    offset: int  # and where this one starts in that.

    @property
    def old(self) -> str:
        return "".join(line for mark, line in self.rows if mark != "+")

    @property
    def new(self) -> str:
        return "".join(line for mark, line in self.rows if mark != "-")


@dataclass(frozen=True)
class Change:
    path: str
    before: str  # Empty for a new file.
    after: str

    @cached_property
    def rows(self) -> list[Row]:
        old, new = lines_of(self.before), lines_of(self.after)
        rows: list[Row] = []
        for tag, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
            rows += [(" " if tag == "equal" else "-", line) for line in old[i:j]]
            rows += [("+", line) for line in new[k:m] if tag != "equal"]
        return rows

    def hunks(self, above: int, below: int) -> list[Hunk]:
        """The changes with so many lines of context."""
        spans: list[list[int]] = []
        for at in (at for at, (mark, _) in enumerate(self.rows) if mark != " "):
            if not spans or at - above > spans[-1][1]:
                spans.append([max(0, at - above), at])
            spans[-1][1] = at + 1 + below
        hunks = []
        for start, end in spans:
            done = [line for mark, line in self.rows[:start] if mark != "-"]
            rest = [line for mark, line in self.rows[start:] if mark != "+"]
            old_start = self.before.count("\n") - len(rest)
            text, offset = "".join(done + rest), sum(map(len, done))
            hunks.append(Hunk(self.rows[start:end], old_start, len(done), text, offset))
        return hunks

    def unique_hunks(self, above: int, below: int) -> list[Hunk]:
        """The same with more context until each quote stands once, or none if that fails."""
        for more in range(MAX_CONTEXT):
            hunks = self.hunks(above + more, below + more)
            if not self.before or all(
                hunk.old.strip() and len(places(text, hunk.old)) == 1
                for hunk in hunks
                for text in (self.before, hunk.text)
            ):
                return hunks
        return []


@dataclass(frozen=True)
class Commit:
    """What one commit did to the files of one language."""

    repository: Path
    id: str
    language: str
    changes: list[Change]

    def git_diff(self, *options: str) -> str:
        plain = ["--format=", "--no-color", "--no-renames", "--no-ext-diff", "--no-textconv"]
        paths = [change.path for change in self.changes]
        return git(self.repository, "show", *plain, *options, self.id, "--", *paths).decode()


def git(repository: Path, *arguments: str) -> bytes:
    command = ["git", "-C", str(repository), "--literal-pathspecs", *arguments]
    return subprocess.run(command, capture_output=True, check=True).stdout


def sample_commits(repository: Path, count: int, seed: int) -> Iterator[Commit]:
    """Small commits at random. A rare language gets more than its share, so that it is seen."""
    rng, touched = random.Random(seed), _touched_files(repository)
    frequency = Counter(language for _, language in touched)
    order = sorted(touched, key=lambda key: rng.expovariate(frequency[key[1]] ** -0.5))
    for id, language in order:
        changes = [_change(repository, *file) for file in touched[id, language][:MAX_FILES]]
        if usable := [change for change in changes if change and _is_small(change)]:
            yield Commit(repository, id, language, usable)
            if (count := count - 1) <= 0:
                return


def recent_commits(repository: Path, count: int) -> Iterator[tuple[str, list[Change]]]:
    """The newest commits, with all their languages. Sweeps and lock files are left out."""
    touched = defaultdict(list)
    for (id, _), files in _touched_files(repository).items():
        touched[id] += [file for file in files if "-lock." not in file[0]]
    for id, files in touched.items():
        changes = [_change(repository, *file) for file in files if len(files) <= SWEEP_FILES]
        if usable := [change for change in changes if change]:
            yield id, usable
            if (count := count - 1) <= 0:
                return


def _is_small(change: Change) -> bool:
    if max(len(change.before), len(change.after)) > MAX_FILE_BYTES:
        return False
    return sum(mark != " " for mark, _ in change.rows) <= MAX_CHANGED_LINES


def _touched_files(repository: Path) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
    """For each commit and language, the plain files added or modified, with their two blobs."""
    options = ["--raw", "--no-abbrev", "--no-merges", "--no-renames", "--diff-filter=AM"]
    log = git(repository, "log", *options, "--format=%H", f"-{RECENT_COMMITS}")
    touched, id = defaultdict(list), ""
    for line in log.decode(errors="replace").splitlines():
        if not line.startswith(":"):
            id = line or id
            continue
        record, path = line.split("\t")
        _, mode, old, new, _ = record.split()
        language = LANGUAGE_OF.get(PurePosixPath(path).suffix or PurePosixPath(path).name)
        if language and mode.startswith("100"):
            touched[id, language].append((path, old, new))
    return touched


def _change(repository: Path, path: str, *blobs: str) -> Change | None:
    try:
        texts = [git(repository, "cat-file", "blob", b).decode() for b in blobs if b.strip("0")]
    except (subprocess.CalledProcessError, UnicodeDecodeError):
        return None
    # A reply cannot say what becomes of a BOM, a line ending or a missing final newline.
    if any(text[-1:] != "\n" or "\r" in text or "\ufeff" in text for text in texts):
        return None
    if any(len(text) > HUGE_FILE_BYTES or not text.strip() for text in texts):
        return None
    change = Change(path, texts[0] if len(texts) == 2 else "", texts[-1])
    return change if change.before != change.after else None
