"""A notebook is shown and edited as text with a marker above each cell."""

import json
from contextlib import suppress

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import block
from search_replace import ApplyError, Editor, MemoryFiles, check_syntax
from search_replace.agent import Toolbox
from search_replace.parser import edits_from_tool
from search_replace.types import Hunk, MoveFile, WriteFile

PATH = "tides.ipynb"
KERNEL = '"kernelspec": {"name": "python3"}'
IMAGE = "iVBORw0KGgo" * 20


def cell(id, source, kind="code"):
    picture = {"data": {"image/png": IMAGE}, "metadata": {}, "output_type": "display_data"}
    run = {"execution_count": 1, "outputs": [picture]} if kind == "code" else {}
    lines = source.splitlines(keepends=True)
    return {"cell_type": kind, "id": id, "metadata": {"tags": [id]}, **run, "source": lines}


def notebook(*cells, minor=5, **layout):
    whole = {"cells": cells, "metadata": {"title": "Marées"}, "nbformat": 4}
    layout = {"indent": 1, "ensure_ascii": False} | layout
    return json.dumps(whole | {"nbformat_minor": minor}, **layout) + "\n"


CELLS = TITLE, LOAD, PLOT = (
    cell("title", "# Tides", "markdown"),
    cell("load", 'port = "Brest"\ndays = 7'),
    cell("plot", "plot(port, days)"),
)
RAW = notebook(*CELLS)
TEXT = """\
# %% [markdown]
# Tides
# %% [code]
port = "Brest"
days = 7
# %% [code]
plot(port, days)
"""
LOAD_CHANGED = LOAD | {"source": ['port = "Brest"\n', "days = 14"]}


def applied(reply, raw=RAW, **options):
    files = MemoryFiles({PATH: raw})
    Editor(files, **options).apply(reply)
    return files.read_bytes(PATH).decode()


def valid_cells(raw):
    whole = json.loads(raw)
    assert not list(nbformat.validator.iter_validate(whole))
    ids = [each["id"] for each in whole["cells"] if "id" in each]
    assert len(set(ids)) == len(ids)
    return whole["cells"]


def sources(raw):
    return ["".join(each["source"]) for each in valid_cells(raw)]


HUNK = ' port = "Brest"\n-days = 7\n+days = 14\n'
PATCH = f"*** Begin Patch\n*** Update File: {PATH}\n@@\n{HUNK}*** End Patch\n"
REPLIES = {
    "editblock": block(PATH, "days = 7\n", "days = 14\n"),
    "udiff": f"```diff\n--- {PATH}\n+++ {PATH}\n@@ -4,2 +4,2 @@\n{HUNK}```\n",
    "patch": PATCH,
    "whole": f"{PATH}\n```\n{TEXT.replace('7', '14')}```\n",
}
CALLS = {
    "search": ("apply_edits", {"edits": [{"path": PATH, "search": "7", "replace": "14"}]}),
    "content": ("apply_edits", {"edits": [{"path": PATH, "content": TEXT.replace("7", "14")}]}),
    "patch": ("apply_patch", {"input": PATCH}),
    "str_replace": (
        "str_replace",
        {"command": "str_replace", "path": PATH, "old_str": "= 7", "new_str": "= 14"},
    ),
}


@pytest.mark.parametrize("format", REPLIES)
def test_each_format_changes_one_cell_and_no_other_byte(format):
    after = applied(REPLIES[format], format=format)
    assert after == notebook(TITLE, LOAD_CHANGED, PLOT)
    assert len(valid_cells(after)) == 3


@pytest.mark.parametrize(("tool", "arguments"), CALLS.values(), ids=CALLS)
def test_each_tool_changes_one_cell_and_no_other_byte(tool, arguments):
    toolbox = Toolbox(files := MemoryFiles({PATH: RAW}), edit_tool=tool, explore=True)
    assert TEXT in toolbox.call("view_file", {"path": PATH}).message
    assert not toolbox.call(toolbox.tools[-1].name, arguments).is_error
    assert files[PATH] == notebook(TITLE, LOAD_CHANGED, PLOT)


LAYOUTS = {
    "four spaces": lambda *cells: notebook(*cells, indent=4),
    "tabs": lambda *cells: notebook(*cells, indent="\t"),
    "one line": lambda *cells: notebook(*cells, indent=None),
    "escaped": lambda *cells: notebook(*cells, ensure_ascii=True),
    "CRLF": lambda *cells: notebook(*cells).replace("\n", "\r\n"),
    "BOM": lambda *cells: "\ufeff" + notebook(*cells),
    "no final newline": lambda *cells: notebook(*cells).rstrip(),
    "source as one string": lambda *cells: notebook(
        *(each | {"source": "".join(each["source"])} for each in cells)
    ),
}


@pytest.mark.parametrize("saved", LAYOUTS.values(), ids=LAYOUTS)
def test_the_files_own_layout_stays(saved):
    assert applied(REPLIES["editblock"], saved(*CELLS)) == saved(TITLE, LOAD_CHANGED, PLOT)


def test_a_cell_with_windows_line_ends_can_be_edited():
    raw = notebook(cell("load", "a = 1\r\nb = 2\r\nc = 3"))
    after = applied(block(PATH, "a = 1\nb = 2\n", "a = 1\nb = 5\n"), raw)
    assert sources(after) == ["a = 1\r\nb = 5\r\nc = 3"]


class TestCells:
    def test_added(self):
        reply = block(PATH, "days = 7\n", "days = 7\n\n# %% [markdown]\nA chart.\n")
        title, load, new, plot = valid_cells(applied(reply))
        assert (title, load, plot) == CELLS
        assert (new["cell_type"], new["source"]) == ("markdown", ["A chart."])

    def test_added_twice_with_the_same_text(self):
        after = applied(block(PATH, "", "# %% [code]\nshow()\n" * 2))
        assert sources(after)[3:] == ["show()", "show()"]

    def test_added_to_a_version_that_has_no_ids(self):
        old = notebook({key: TITLE[key] for key in TITLE if key != "id"}, minor=4)
        assert sources(applied(block(PATH, "", "# %%\nshow()\n"), old)) == ["# Tides", "show()"]

    def test_added_beside_one_that_changes(self):
        reply = block(PATH, "days = 7\n", "days = 14\n# %% [code]\nshow()\n")
        title, load, _, plot = valid_cells(applied(reply))
        assert (title, load, plot) == (TITLE, LOAD_CHANGED, PLOT)

    def test_removed(self):
        reply = block(PATH, '# %% [code]\nport = "Brest"\ndays = 7\n', "")
        assert applied(reply) == notebook(TITLE, PLOT)

    def test_all_removed(self):
        assert applied(block(PATH, TEXT, "")) == notebook()

    def test_moved(self):
        last = "# %% [code]\nplot(port, days)\n"
        reply = [WriteFile(PATH, last + TEXT.removesuffix(last), overwrite=True)]
        assert applied(reply) == notebook(PLOT, TITLE, LOAD)

    def test_turned_into_another_kind(self):
        old = "# %% [code]\nplot(port, days)\n"
        reply = block(PATH, old, old.replace("code", "markdown"))
        assert valid_cells(applied(reply))[2] == cell("plot", "plot(port, days)", "markdown")

    @pytest.mark.parametrize("changed", [0, 1])
    def test_of_two_equal_cells_the_other_keeps_its_output(self, changed):
        twins = [cell("first", "show()"), cell("second", "show()")]
        texts = ["# %% [code]\nshow()\n"] * 2
        texts[changed] = "# %% [code]\nshow(1)\n"
        after = applied([WriteFile(PATH, "".join(texts), overwrite=True)], notebook(*twins))
        assert [each["id"] for each in valid_cells(after)] == ["first", "second"]
        assert valid_cells(after)[1 - changed] == twins[1 - changed]

    def test_source_that_looks_like_a_marker_stays_source(self):
        raw = notebook(cell("odd", "# %%\na = 1\n# %%% [markdown]\nb = 2"))
        after = applied(block(PATH, "b = 2\n", "b = 3\n"), raw)
        assert sources(after) == ["# %%\na = 1\n# %%% [markdown]\nb = 3"]

    def test_words_after_a_marker_are_not_dropped_in_silence(self):
        files = MemoryFiles({PATH: RAW})
        try:
            result = Editor(files).apply(block(PATH, "", "# %% [markdown] Results\nAll good.\n"))
        except ApplyError:
            assert files[PATH] == RAW
        else:
            assert "Results" in files[PATH] or result.notes

    @pytest.mark.parametrize("line", ["show()", '"""Draw it."""', '{"port": port}'])
    def test_a_line_is_inserted_by_the_number_that_was_shown(self, line):
        toolbox = Toolbox(files := MemoryFiles({PATH: RAW}), edit_tool="str_replace")
        insert = {"command": "insert", "path": PATH, "insert_line": 6, "insert_text": line}
        toolbox.call("str_replace_based_edit_tool", insert)
        assert sources(files[PATH])[2] == f"{line}\nplot(port, days)"

    @pytest.mark.parametrize("name", ["code", "markdown"])
    def test_a_rename_never_touches_the_markers(self, name):
        def with_variable(name):
            return notebook(cell("set", f"{name} = 1"), TITLE, cell("use", f"print({name})"))

        files = MemoryFiles({PATH: with_variable(name)})
        rename = {"path": PATH, "search": name, "replace": "status", "replace_all": True}
        refused = Toolbox(files).call("apply_edits", {"edits": [rename]}).is_error
        assert sources(files[PATH]) == sources(with_variable(name if refused else "status"))

    @pytest.mark.parametrize("marker", ["# %% [python]", "# %% [Markdown]", "#%% [code]"])
    def test_a_misspelt_marker_does_not_become_source(self, marker):
        files = MemoryFiles({PATH: RAW})
        with suppress(ApplyError):
            Editor(files).apply(block(PATH, "", f"{marker}\nshow()\n"))
        assert sources(files[PATH])[:3] == sources(RAW)

    def test_text_above_the_first_marker_is_refused(self):
        with pytest.raises(ApplyError, match="must start with"):
            applied(block(PATH, "# %% [markdown]\n# Tides\n", "import os\n"))


def test_a_new_notebook_is_made_from_text():
    Editor(files := MemoryFiles()).apply(block(PATH, "", TEXT))
    assert sources(files[PATH]) == sources(RAW)


def test_a_notebook_is_moved_and_edited():
    edits = [MoveFile(PATH, "b.ipynb"), Hunk("b.ipynb", "days = 7\n", "days = 14\n")]
    Editor(files := MemoryFiles({PATH: RAW})).apply(edits)
    assert dict(files) == {"b.ipynb": notebook(TITLE, LOAD_CHANGED, PLOT)}


class TestRawJson:
    def test_an_edit_that_quotes_it_works(self):
        reply = block(PATH, '    "days = 7"\n', '    "days = 14"\n')
        assert applied(reply) == RAW.replace("days = 7", "days = 14")

    def test_one_reply_may_edit_both_the_json_and_the_text(self):
        edits = [
            Hunk(PATH, "days = 7\n", "days = 14\n"),
            Hunk(PATH, '  "title": "Marées"\n', '  "title": "Tides"\n'),
            Hunk(PATH, "# Tides\n", "# Tables\n"),
        ]
        title = TITLE | {"source": ["# Tables"]}
        assert applied(edits) == notebook(title, LOAD_CHANGED, PLOT).replace("Marées", "Tides")

    @pytest.mark.parametrize("new", ['   "cell_type": "markdown"\n', '   "cell_type": "prose",\n'])
    def test_an_edit_that_breaks_it_is_refused(self, new):
        with pytest.raises(ApplyError, match="would not parse"):
            applied(block(PATH, '   "cell_type": "markdown",\n', new))

    @pytest.mark.parametrize("search", ["data", "total = 5"], ids=["a key", "an output"])
    def test_plain_words_that_no_cell_has_are_a_miss(self, search):
        printed = {"output_type": "stream", "name": "stdout", "text": ["total = 5\n"]}
        files = MemoryFiles({PATH: (raw := notebook(LOAD | {"outputs": [printed]}, PLOT))})
        item = {"path": PATH, "search": search, "replace": "other", "replace_all": True}
        assert Toolbox(files).call("apply_edits", {"edits": [item]}).is_error
        assert files[PATH] == raw

    def test_a_broken_notebook_can_be_mended(self):
        broken = RAW.replace('"nbformat": 4,', '"nbformat": 4')
        assert applied(block(PATH, ' "nbformat": 4\n', ' "nbformat": 4,\n'), broken) == RAW


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("view_file", {"path": PATH}),
        ("search_files", {"pattern": ".", "regex": True}),
        ("apply_edits", {"path": PATH, "search": "days = 8", "replace": "days = 9"}),
        ("apply_edits", {"path": PATH, "search": '"data": {', "replace": '"data":{'}),
        ("apply_edits", {"path": PATH, "search": "  days = 7\n", "replace": "  days = 9\n"}),
    ],
    ids=["view", "search", "a miss", "ambiguous in the JSON", "a loose match"],
)
def test_the_model_is_never_shown_an_output(tool, arguments):
    said = Toolbox(MemoryFiles({PATH: RAW}), explore=True).call(tool, arguments).message
    assert IMAGE[:22] not in said
    assert '"outputs"' not in said or "ambiguous" in said


LINES = st.sampled_from(["a = 1", "", " ", "# %%", "# %%% [raw]", "%time", '"\\', "é\u2028\f😀"])
SOURCES = st.lists(st.lists(LINES, max_size=3).map("\n".join), max_size=4)


@settings(max_examples=100)
@given(SOURCES, SOURCES)
def test_an_edit_of_one_cell_leaves_any_others_as_they_are(above, below):
    def around(middle):
        cells = [cell(f"c{n}", source) for n, source in enumerate(above + below)]
        return notebook(*cells[: len(above)], middle, *cells[len(above) :])

    assert applied(REPLIES["editblock"], around(LOAD)) == around(LOAD_CHANGED)


@pytest.mark.parametrize(
    ("source", "objects"),
    [("days = (", True), ("days = 8", False), ("%time days = (1)", False), ("!ls", False)],
)
def test_check_syntax_reads_python_cells(source, objects):
    def python(text):
        return notebook(cell("a", text)).replace('"title": "Marées"', KERNEL)

    assert bool(check_syntax(PATH, python("days = 7"), python(source))) == objects
    assert check_syntax(PATH, python("was broken ("), python(source)) is None
    assert check_syntax(PATH, None, notebook(cell("a", source))) is None  # Its language is unknown.


class TestWhatTheModelNeverSaw:
    """Each cell's id, tags and outputs are its own, so a mix-up shows."""

    BLOCKS = ('# %% [code]\nport = "Brest"\ndays = 7\n', "# %% [code]\nplot(port, days)\n")

    def owners(self, *edits, raw=RAW):
        cells = valid_cells(
            applied(edits_from_tool({"edits": [{"path": PATH, **e} for e in edits]}), raw)
        )
        return [(each["metadata"].get("tags"), len(each.get("outputs", ()))) for each in cells]

    def test_it_follows_a_cell_that_one_edit_removes_and_another_adds(self):
        load, _ = self.BLOCKS
        owners = self.owners({"search": load, "replace": ""}, {"insert_after": load})
        assert owners == [(["title"], 0), (["plot"], 1), (["load"], 1)]

    def test_it_follows_a_cell_that_is_moved_by_pointing(self):
        owners = self.owners(
            {"search": "# %% [code]\nport", "through": "days = 7", "move_to": PATH}
        )
        assert owners == [(["title"], 0), (["plot"], 1), (["load"], 1)]

    def test_it_follows_cells_that_a_rewrite_reorders_and_changes(self):
        load, plot = self.BLOCKS
        text = TEXT.replace(load + plot, plot + load.replace("7", "14"))
        owners = self.owners({"content": text, "rewrite": True})
        assert owners == [(["title"], 0), (["plot"], 1), (["load"], 1)]

    def test_a_merge_keeps_the_first_cell(self):
        owners = self.owners({"search": "# %% [code]\nplot", "replace": "plot"})
        assert [tags for tags, _ in owners] == [["title"], ["load"]]

    def test_a_split_gives_the_outputs_to_one_half(self):
        owners = self.owners({"search": "days = 7", "insert_before": "# %% [code]"})
        assert owners[1:3] in ([(["load"], 1), (None, 0)], [(None, 0), (["load"], 1)])
        assert owners[3] == (["plot"], 1)

    @pytest.mark.parametrize(
        "edit",
        [
            {"search": "![](attachment:a.png)", "insert_before": "# %% [markdown]"},
            {"search": "# %% [markdown]\nThe harbour", "replace": "The harbour"},
        ],
        ids=["split", "merged"],
    )
    def test_an_attachment_stays_with_the_text_that_shows_it(self, edit):
        attached = {"attachments": {"a.png": {"image/png": IMAGE}}}
        source = "The harbour at low water, as seen from the pier.\n![](attachment:a.png)"
        raw = notebook(TITLE, cell("photo", source, "markdown") | attached)
        cells = valid_cells(applied(edits_from_tool({"path": PATH, **edit}), raw))
        [showing] = [each for each in cells if "attachment:" in "".join(each["source"])]
        assert showing["attachments"] == attached["attachments"]

    def test_equal_cells_that_move_cannot_be_told_apart(self):
        load, plot = self.BLOCKS
        raw = notebook(PLOT, LOAD, cell("again", "plot(port, days)"))
        with pytest.raises(ApplyError, match="unclear which cell"):
            self.owners({"content": load + plot, "rewrite": True}, raw=raw)

    def test_json_without_the_outputs_needs_consent(self):
        bare = notebook(*(each | {"outputs": []} for each in (LOAD, PLOT)))
        with pytest.raises(ApplyError, match="would lose its outputs"):
            applied([WriteFile(PATH, bare, overwrite=True)])
        assert applied([WriteFile(PATH, bare, rewrite=True)]) == bare
