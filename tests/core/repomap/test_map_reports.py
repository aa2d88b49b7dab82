"""Ranking from a bug report, with no focus."""

import pytest

from search_replace.repomap.mentions import PathIndex
from search_replace.repomap.request import parse_request

FILLER = {f"app/filler_{n:02}.py": f"def chore_{n}(value): ...\n" for n in range(30)}
TWINS = {f"app/{name}/core.py": "def run(job): ...\n" for name in ("east", "west")}
PARCELS = FILLER | {
    "app/post.py": "def track(parcel): ...\n",
    "tests/test_post.py": "def test_track_late_parcel():\n    track(late_parcel)\n",
    "examples/post.py": "def track_late_parcel():\n    track(late_parcel)\n",
}
PATHS = [
    "run.py",
    "shop/__init__.py",
    "shop/cart.py",
    "shop/pay/__init__.py",
    "shop/pay/card.py",
    "src/com/shop/Till.java",
    "web/cart.js",
    "web/view.js",
]


def mentioned(text):
    """For each kind of mention, the paths, surest first."""
    kinds = PathIndex(PATHS).mentions(text)._asdict().items()
    return {
        kind: [PATHS[index] for index in sorted(found, key=found.get, reverse=True)]
        for kind, found in kinds
        if found
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See cart.py.", {"paths": ["shop/cart.py"]}),
        ("https://example.com/blob/main/shop/cart.py#L7", {"paths": ["shop/cart.py"]}),
        (r"C:\work\shop\pay\card.py", {"paths": ["shop/pay/card.py"]}),
        ("/home/me/project/run.py", {"paths": ["run.py"]}),
        ("请修改shop/cart.py的运费", {"paths": ["shop/cart.py"]}),
        ("shop.pay.card.Card.charge fails", {"modules": ["shop/pay/card.py"]}),
        ("shop::pay::refund fails", {"modules": ["shop/pay/__init__.py"]}),
        (
            'File "/venv/shop/cart.py", line 3, in add\nFile "/venv/shop/pay/card.py", line 9',
            {"frames": ["shop/pay/card.py", "shop/cart.py"]},
        ),
        (
            "  at draw (/srv/web/view.js:3:1)\n  at add (/srv/web/cart.js:9:1)",
            {"frames": ["web/view.js", "web/cart.js"]},
        ),
        (
            "\tat com.shop.Till.open(Till.java:12)",
            {"modules": ["src/com/shop/Till.java"], "frames": ["src/com/shop/Till.java"]},
        ),
        ('File "/usr/lib/other/cart.py", line 3', {}),
        ("from shop.cart import Cart", {}),
        ("self.cart.total is 1.5, e.g. and/or", {}),
    ],
)
def test_what_a_request_points_at(text, expected):
    assert mentioned(text) == expected


@pytest.mark.parametrize(("outer", "inner"), [("east", "west"), ("west", "east")])
def test_the_innermost_frame_comes_first(mapped, outer, inner):
    frames = "".join(f'  File "/x/app/{side}/core.py", line 1, in run\n' for side in (outer, inner))
    files = mapped(FILLER | TWINS).build(f"It crashes\n{frames}").files
    assert files[:2] == (f"app/{inner}/core.py", f"app/{outer}/core.py")


def test_a_quoted_message_beats_the_same_words_in_another_order(mapped):
    message = "the account was closed before its last payment had cleared"
    shuffled = " ".join(sorted(message.split()))
    files = {"app/a.py": f"def f(): fail('{shuffled}')", "app/b.py": f"def f(): fail('{message}')"}
    assert mapped(FILLER | files).build(f"Error: {message}").files[0] == "app/b.py"


@pytest.mark.parametrize(("title", "body"), [("east", "west"), ("west", "east")])
def test_the_title_counts_for_more_than_the_body(mapped, title, body):
    files = mapped(FILLER | TWINS).build(f"Crash in {title}\n\n{body} and {body}").files
    assert files[0] == f"app/{title}/core.py"


def test_the_file_that_defines_a_name_beats_those_that_use_it(mapped):
    files = {"app/a.py": "def f(): Q(Q(Q()))", "app/b.py": "class Q: ..."}
    assert mapped(FILLER | files).build("Q objects cannot be pickled").files[0] == "app/b.py"


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("Tracking a late parcel fails", "app/post.py"),
        ("Tracking a late parcel fails in my tests", "app/post.py"),
        ("Tests crash when tracking a late parcel", "app/post.py"),
        ("Test that we track a late parcel", "tests/test_post.py"),
        ("Tests: tracking a late parcel", "tests/test_post.py"),
        ("Add a test for tracking a late parcel", "tests/test_post.py"),
        ("Update the example of tracking a late parcel", "examples/post.py"),
        ("Look at tests/test_post.py", "tests/test_post.py"),
    ],
)
def test_source_comes_before_tests_and_examples_unless_they_are_asked_for(mapped, words, first):
    assert mapped(PARCELS).build(words).files[0] == first


def test_a_package_named_example_is_source(mapped):
    files = {"src/main/com/example/post.py": "def track(parcel): ...", "z.py": "def track(): ..."}
    assert mapped(FILLER | files).build("track a parcel").files[0] == "src/main/com/example/post.py"


@pytest.mark.parametrize(
    ("others", "first"), [("test_a test_b", "app/post.py"), ("post sort", "checks/post.py")]
)
def test_a_file_of_tests_is_known_by_what_it_defines(mapped, others, first):
    names = ["track", "test_late_parcel", *others.split()]
    suite = "".join(f"def {name}(): track(late_parcel)\n" for name in names)
    files = FILLER | {"app/post.py": PARCELS["app/post.py"], "checks/post.py": suite}
    assert mapped(files).build("late_parcel cannot be tracked").files[0] == first


def test_source_that_holds_its_own_tests_is_source(mapped):
    tests = "".join(f"#[test] fn test_{name}() {{}}\n" for name in ("late_parcel", "lost_parcel"))
    files = {"app/post.py": "def track(): late_parcel", "src/post.rs": "fn track() {}\n" + tests}
    assert mapped(FILLER | files).build("A lost parcel is not tracked").files[0] == "src/post.rs"


def test_a_file_with_logic_comes_before_its_stub(mapped):
    stub, code = "def track(late, lost, kept): ...", "def track(late):\n    if lost: ..."
    assert mapped(FILLER | {"a.pyi": stub, "b.py": code}).build("track").files[0] == "b.py"


@pytest.mark.parametrize(
    ("body", "share"),
    [
        ("The parcel is lost", 1),
        ("parcel 1.2.3 loses it", 1),
        ("## Why `parcel` fails", 1),
        ("A lone <!-- hides the parcel", 1),
        ("https://example.com/parcel", 1),
        ("```\nparcel = 1.5\n```", 0.5),
        (">>> parcel", 0.5),
        ("<!-- Name your\r\nparcel -->", 0.1),
        ("### Your parcel\r\n", 0.1),
        ("**Parcel:**", 0.1),
        ("- parcel version: 1.2.3rc1", 0.1),
        ("https://parcel.example.com/", 0.1),
        ('File "/home/parcel/site-packages/shop/cart.py"', 0.1),
    ],
)
def test_prose_counts_for_more_than_code_and_code_than_boilerplate(body, share):
    terms = parse_request(f"Crash\n{body}").whole.terms
    assert terms["parcel"] == pytest.approx(share, rel=0.05)


def test_a_word_in_a_heading_alone_still_finds_its_file(mapped):
    assert mapped(PARCELS).build("Please\n## Parcel").files[0] == "app/post.py"


def test_a_filler_word_counts_only_where_it_is_code():
    assert parse_request("only() and `all` should use .get").whole.names == {"only", "all", "get"}


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ("计算订单的运费。", "修改运费的计算方式"),
        ("注文の送料を計算する", "送料の計算を直して"),
        ("주문의 배송비를 계산한다", "배송비가 틀립니다"),
        ("max_weight", "请修改max_weight的值"),
        ("the “freight” of an order", "freight"),
        ("ForeignKey", "foreignkey"),
        ("foreignkey", "a foreign key"),
        ("validator", "validation"),
    ],
)
def test_words_match_across_scripts_and_spellings(mapped, comment, words):
    repo_map = mapped(FILLER | {"zz.py": f"def calc(x):\n    # {comment}\n    return x\n"})
    assert repo_map.build(words).files[0] == "zz.py"


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a/", "-", "\\", " ", "运", "\ud800", "core.py:1 ", "<!--"]
)
def test_a_huge_odd_request_still_gives_a_map(mapped, unit):
    assert mapped(TWINS).build(f"{unit * 10_000}\n" * 2).files


def test_a_helper_of_the_likeliest_file_comes_before_files_that_only_share_a_word(mapped):
    files = {f"app/note_{n:02}.py": f"def note_{n}(total): ...\n" for n in range(20)}
    files["app/cart.py"] = "def cart_total(cart):\n    return round_half(cart)\n"
    files["app/money.py"] = "def round_half(value): ...\n"
    found = mapped(files).build("The cart total is a cent short").files
    assert found[0] == "app/cart.py"
    assert found.index("app/money.py") < found.index("app/note_15.py")
