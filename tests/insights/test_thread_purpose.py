import polars as pl
import pytest

from threadwise.insights.bots import is_bot
from threadwise.insights.categories import with_categories
from threadwise.insights.thread_purpose import SOLVED_IN_TITLE, Purpose, purpose
from threadwise.posts import IS_QUESTION


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Version 2.1 released", "We are happy to announce 2.1. It fixes a crash on start. Enjoy!"),
        ("[ANN] Winter meeting", None),
        ("Backend role, Lisbon", "We're hiring. Full-time, good salary. Send your CV to the address below."),
        ("Tile editor", "I made a small tile editor and wanted to share it. What do you think?"),
        ("Talk on caching", '<p>Worth a watch: <a href="https://example.org/v?id=3">video</a></p>'),
        ("Tile editor", "Here is a short demo.\n\n> Can it export?\n\n```\nx = a ? b : c\n```\nEnjoy!"),
    ],
)
def test_threads_that_ask_nothing(title, body):
    assert purpose(title, body) is Purpose.tells


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("When will 2.2 be released?", "Thanks."),
        ("Memory is never released", "It grows all day. Any ideas?"),
        ("Hiring a first employee", "We need someone full-time. What salary is fair?"),
        ("Router blinks orange", "It was fine yesterday."),
        ("Layout shifts on phones", "My page: https://example.org"),
        ("Energy released in fission", None),
        ("Drucker druckt nicht", "Seit gestern geht nichts mehr."),
        ("打印机", "为什么不能打印？"),
        (None, None),
    ],
)
def test_questions_and_doubtful_threads_stay(title, body):
    assert purpose(title, body) is not Purpose.tells


def test_few_real_questions_are_hidden(real_posts):
    questions = real_posts("onstartups").filter(IS_QUESTION)
    hidden = sum(purpose(*text) is Purpose.tells for text in questions["title", "body"].rows())
    assert hidden < 0.002 * questions.height


def test_solved_titles():
    solved = [
        "[SOLVED] A",
        "A (solved)",
        "Solved - A",
        "FIXED: A",
        "A - resolved",
        "[ Gelöst ] A",
        "SOLVED A",
    ]
    others = [
        "Fixed time step",
        "[Not solved] A",
        "[UNSOLVED] A",
        "Closed-loop control",
        "Can it be solved?",
        None,
    ]
    marked = pl.DataFrame({"title": solved + others}).filter(SOLVED_IN_TITLE)
    assert marked["title"].to_list() == solved


def test_bots_are_told_from_people():
    names = [
        "ci-bot",
        "renovate[bot]",
        "HelperBot",
        "discobot",
        "system",
        "Talbot",
        "abbot",
        "Botha",
        "robotics",
    ]
    assert [name for name in names if is_bot("7", name)] == names[:5]


def test_a_lone_tag_is_a_category(real_posts):
    assert with_categories(real_posts("urho3d").filter(IS_QUESTION))["category"].n_unique() == 11
    assert with_categories(real_posts("physics").filter(IS_QUESTION))["category"].count() == 0
