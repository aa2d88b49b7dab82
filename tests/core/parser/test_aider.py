"""The Aider-compatible parser, quirks included. These run without the transcript fixture."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import block, read_tree, write_tree
from search_replace import (
    DEFAULT_FENCE,
    EditBlock,
    MissingFilenameError,
    ParseError,
    all_fences,
    apply_edits,
    find_original_update_blocks,
    parse_edit_blocks,
)
from search_replace.parser import find_filename, strip_filename

BODY = "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n"
NEW_FILE = "<<<<<<< SEARCH\n=======\nnew\n>>>>>>> REPLACE\n"
EDIT = ("a.py", "old\n", "new\n")


def read(reply, *arguments, **options):
    return list(find_original_update_blocks(reply, *arguments, **options))


def paths(reply, *arguments, **options):
    return [path for path, _, _ in read(reply, *arguments, **options)]


class TestMarkers:
    @pytest.mark.parametrize("reply", ["", "Nothing to change.\n", "=======\n>>>>>>> REPLACE\n"])
    def test_a_reply_that_opens_no_block_has_none(self, reply):
        assert read(reply) == []

    @pytest.mark.parametrize(
        ("width", "expected"), [(4, []), (5, [EDIT]), (7, [EDIT]), (9, [EDIT]), (10, [])]
    )
    def test_a_marker_is_five_to_nine_wide(self, width, expected):
        reply = f"a.py\n{'<' * width} SEARCH\nold\n{'=' * width}\nnew\n{'>' * width} REPLACE\n"
        assert read(reply) == expected

    @pytest.mark.parametrize(
        "body",
        [
            "<<<<< SEARCH\nold\n=========\nnew\n>>>>>> REPLACE\n",
            "<<<<<<< SEARCH>\nold\n=======\nnew\n>>>>>>> REPLACE\n",
            "  <<<<<<< SEARCH \nold\n\t=======\nnew\n  >>>>>>> REPLACE  \n",
            BODY.rstrip("\n"),
        ],
        ids=["mixed widths", "closed like a tag", "spaces around", "no final newline"],
    )
    def test_forms_that_are_accepted(self, body):
        assert read(f"a.py\n{body}") == [EDIT]

    @pytest.mark.parametrize("opener", ["<<<<<<< search", "<<<<<<<SEARCH", "------- SEARCH"])
    def test_other_openers_are_prose(self, opener):
        assert read("a.py\n" + BODY.replace("<<<<<<< SEARCH", opener)) == []

    def test_a_second_divider_ends_the_block(self):
        assert read("a.py\n" + BODY.replace("new\n", "new\n=======\nlost\n")) == [EDIT]

    def test_markers_out_of_their_turn_are_content(self):
        search, replace = "<<<<<<< SEARCH\n>>>>>>> REPLACE\n", "<<<<<<< SEARCH\n"
        assert read(block("a.py", search, replace)) == [("a.py", search, replace)]


class TestText:
    @pytest.mark.parametrize(
        ("search", "replace"),
        [("", "new\n"), ("old\n", ""), ("", ""), ("\n\told  \n", "```\nnew\n```\n")],
    )
    def test_both_sides_are_as_sent(self, search, replace):
        assert read(block("a.py", search, replace)) == [("a.py", search, replace)]

    def test_windows_line_ends_are_kept(self):
        assert read(f"a.py\n{BODY}".replace("\n", "\r\n")) == [("a.py", "old\r\n", "new\r\n")]

    def test_a_form_feed_ends_a_line(self):
        assert read("a.py\n" + BODY.replace("old\n", "old\f")) == [("a.py", "old\f", "new\n")]

    LINES = st.lists(st.text("ab =<>`#\t", max_size=4), max_size=3).map(
        lambda lines: "".join(f"{line}\n" for line in lines)
    )

    @given(st.lists(st.tuples(st.sampled_from(["a.py", "src/b.c"]), LINES, LINES), max_size=3))
    def test_blocks_come_back_whole_and_in_order(self, blocks):
        assert read("Then:\n\n".join(block(*each) for each in blocks)) == blocks


class TestNames:
    @pytest.mark.parametrize(
        "above",
        [
            "a.py\n",
            "a.py\n```python\n",
            "```python\na.py\n",
            "```a.py\n",
            "a.py\n```\n```python\n",
            "Change this:\n\n## `a.py`:\n```\n",
            "**a.py**\n```\n",
        ],
    )
    def test_where_a_name_may_stand(self, above):
        assert read(above + BODY) == [EDIT]

    @pytest.mark.parametrize("above", ["", "```\n", "a.py\n\n", "a.py\n```\n```\n```\n", "...\n"])
    def test_where_it_is_not_found(self, above):
        with pytest.raises(MissingFilenameError, match="Bad/missing filename"):
            read(above + BODY)

    def test_a_block_without_a_name_continues_the_last_file(self):
        assert paths(f"a.py\n{BODY}\n{BODY}b.py\n{BODY}\n{BODY}") == ["a.py"] * 2 + ["b.py"] * 2

    def test_a_name_with_a_dot_wins_over_a_nearer_one_without(self):
        assert paths(f"a.py\n```src/python\n{BODY}") == ["a.py"]

    @pytest.mark.parametrize("fence", all_fences, ids=lambda fence: fence[0])
    def test_the_name_is_found_above_each_fence(self, fence):
        assert read(f"a.py\n{fence[0]}\n{BODY}{fence[1]}\n", fence) == [EDIT]

    def test_backticks_are_a_fence_whatever_was_taught(self):
        assert read(f"a.py\n```python\n{BODY}```\n", ("<source>", "</source>")) == [EDIT]

    @pytest.mark.parametrize(
        ("sent", "known", "expected"),
        [
            ("cart.py", ["src/cart.py", "cart.py"], "cart.py"),
            ("cart.py", ["carts.py", "src/cart.py"], "src/cart.py"),
            ("src/crat.py", ["src/cart.py"], "src/cart.py"),
            ("notes.txt", ["src/cart.py"], "notes.txt"),
        ],
        ids=["equal", "the end of a path", "similar", "unknown"],
    )
    def test_a_name_becomes_the_closest_known_path(self, sent, known, expected):
        assert paths(f"{sent}\n{BODY}", valid_fnames=known) == [expected]

    def test_a_new_file_keeps_its_name(self):
        assert paths(f"src/cart2.py\n{NEW_FILE}", valid_fnames=["src/cart.py"]) == ["src/cart2.py"]

    @pytest.mark.parametrize(
        ("line", "name"),
        [
            ("  a.py \n", "a.py"),
            ("# `a.py`:", "a.py"),
            ("__init__.py", "__init__.py"),
            ("Makefile", "Makefile"),
            ("```src/Makefile", "src/Makefile"),
            ("```Makefile", None),
            ("...", None),
            ("\n", ""),
        ],
    )
    def test_strip_filename(self, line, name):
        assert strip_filename(line, DEFAULT_FENCE) == name

    def test_find_filename_looks_no_further_than_the_first_line_that_is_no_fence(self):
        assert find_filename(["a.py", "Makefile", "```"], DEFAULT_FENCE, None) == "Makefile"
        assert find_filename([], DEFAULT_FENCE, ["a.py"]) is None


class TestShell:
    @pytest.mark.parametrize("language", ["bash", "sh", "zsh", "powershell", "cmd"])
    def test_commands_come_in_order_and_only_if_asked_for(self, language):
        reply = f"```{language}\ncd src\nmake\n```\na.py\n{BODY}"
        assert read(reply, shell=True) == [(None, "cd src\nmake\n"), EDIT]
        assert read(reply) == [EDIT]

    def test_other_languages_are_prose(self):
        assert read("```python\nprint(1)\n```\n", shell=True) == []

    @pytest.mark.parametrize("above", ["run.sh\n```bash\n", "```bash\nrun.sh\n"])
    def test_an_edit_of_a_script_is_no_command(self, above):
        assert read(f"{above}{BODY}```\n", shell=True) == [("run.sh", "old\n", "new\n")]

    def test_an_open_fence_runs_to_the_end(self):
        assert read("```sh\nmake\n", shell=True) == [(None, "make\n")]


class TestErrors:
    @pytest.mark.parametrize(
        ("cut", "expected"),
        [("=======", "`=======`"), (">>>>>>>", "`>>>>>>> REPLACE` or `=======`")],
    )
    def test_an_unfinished_block_repeats_the_reply_and_says_what_is_missing(self, cut, expected):
        reply = "a.py\n" + BODY.partition(cut)[0]
        with pytest.raises(ParseError) as caught:
            read(reply)
        assert str(caught.value) == f"{reply}\n^^^ Expected {expected}"

    def test_a_missing_name_repeats_the_reply_up_to_its_block(self):
        with pytest.raises(MissingFilenameError) as caught:
            read(f"Hello.\n\n{BODY}", ("<code>", "</code>"))
        assert str(caught.value).startswith("Hello.\n\n<<<<<<< SEARCH\n\n^^^ Bad/missing filename")
        assert str(caught.value).endswith("<code>")

    def test_earlier_blocks_are_yielded_before_the_error(self):
        blocks = find_original_update_blocks(f"a.py\n{BODY}b.py\n<<<<<<< SEARCH\n")
        assert next(blocks) == EDIT
        with pytest.raises(ParseError):
            next(blocks)


class TestWithTheRestOfTheApi:
    def test_both_parsers_read_a_well_formed_reply_alike_and_it_applies(self, tmp_path):
        reply = block(*EDIT) + "And a new file:\n\n" + block("docs/b.txt", "", "hello\n")
        blocks = [EditBlock(*each) for each in read(reply)]
        assert blocks == parse_edit_blocks(reply).edits
        apply_edits(blocks, write_tree(tmp_path, {"a.py": "old\n"}))
        assert read_tree(tmp_path) == {"a.py": b"new\n", "docs/b.txt": b"hello\n"}

    def test_only_this_parser_takes_a_sentence_for_a_path(self):
        reply = f"Here is the change.\n{BODY}"
        assert paths(reply) == ["Here is the change."]
        with pytest.raises(MissingFilenameError):
            parse_edit_blocks(reply)

    def test_only_this_parser_reads_a_draft_in_the_reasoning(self):
        reply = f"<think>\ndraft.py\n{BODY}</think>\na.py\n{BODY}"
        assert paths(reply) == ["draft.py", "a.py"]
        assert parse_edit_blocks(reply).edits == [EditBlock(*EDIT)]

    def test_only_this_parser_keeps_the_indentation_of_a_whole_block(self):
        reply = "".join(f"  {line}\n" for line in f"a.py\n{BODY}".splitlines())
        assert read(reply) == [("a.py", "  old\n", "  new\n")]
        assert parse_edit_blocks(reply).edits == [EditBlock(*EDIT)]
