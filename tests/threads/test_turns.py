import pytest

from tests.threads.synthetic import (
    ADVICE,
    DETAILS,
    FAILED,
    ME_TOO,
    MORE_ADVICE,
    QUESTION,
    WORKED,
    judged,
    statuses,
    thread,
)
from threadwise.threads.deciding_words import deciding_words
from threadwise.threads.model import StatusModel
from threadwise.threads.turns import latest

ACCEPTED, ANSWER, NO_ANSWER = {"accepted": True}, {"is_answer": True}, {"is_answer": False}
SHOWCASE = ("ann", "I made a small tile editor and wanted to share it. Enjoy!")


def test_a_thread_passes_from_turn_to_turn():
    given = ("ann", "It is the S200, on version 11.")
    turns = judged(QUESTION, ME_TOO, DETAILS, given, ADVICE, FAILED, MORE_ADVICE, WORKED)
    assert " ".join(turns["status"]) == "open open waiting open answered open answered solved"
    assert turns["decided_by"].to_list() == ["0", "0", *turns["id"][2:]]
    assert turns.filter("answers")["id"].to_list() == ["0.4", "0.6"]
    assert latest(turns)["id"].to_list() == ["0.7"]


@pytest.mark.parametrize(
    "reply",
    [
        "Thanks, I tried it, and it still fails.",
        "Thanks! That didn't solve it though.",
        "Restarting did not fix the scanner.",
        "Thanks, it worked for a minute and then stopped again",
        "Thanks, 还是不行",
    ],
)
def test_a_failure_in_the_words_of_success_stays_open(reply):
    assert statuses(QUESTION, ADVICE, ("ann", reply))[-1] == "open"


def test_a_second_answer_counts_and_chatter_does_not():
    turns = judged(QUESTION, ADVICE, MORE_ADVICE, ME_TOO, ("eve", "Haha, good luck with that!"))
    assert turns["answers"].to_list() == [False, True, True, False, False]
    assert turns.row(-1, named=True)["decided_by"] == "0.2"


def test_an_asker_solves_their_own_question():
    turns = judged(QUESTION, ("ann", "Never mind, I figured it out. The cable was loose."))
    assert turns.select("status", "answers").row(-1) == ("solved", False)


def test_nothing_answers_a_showcase():
    turns = judged(SHOWCASE, ("bob", "Nice work! You could use a grid to line them up."), title="Tile editor")
    assert turns.select("status", "answers", "decided_by").rows() == [("not_a_question", False, "0")] * 2


@pytest.mark.parametrize(
    "call",
    [
        "@bob @cy could you take a look at this question?",
        "staff @bob could you take a look at this question?",
        '<p><a class="mention" href="https://example.org/u/bob">@bob</a> could you take a look?</p>',
        "cc @bob",
        "@bob could you take a look at this question? It has been open for a while.",
        "Hi @bob, can you help with this one? Thanks!",
    ],
)
def test_calling_someone_in_leaves_the_thread_open(call):
    assert judged(QUESTION, ("mod", call)).select("status", "answers", "decided_by").row(-1) == (
        "open",
        False,
        "0",
    )


@pytest.mark.parametrize(
    "reply", ["+1", "Any update?", "Welcome to the forum!", "Moved to the Hardware category."]
)
def test_chatter_leaves_the_thread_open(reply):
    assert judged(QUESTION, ("cy", reply)).select("status", "answers").row(-1) == ("open", False)


def test_a_mention_can_open_an_answer():
    assert (
        statuses(QUESTION, ("bob", "@ann take a look at this: https://example.org/drivers"))[-1] == "answered"
    )


def test_an_accepted_reply_solves_the_thread_from_then_on():
    turns = judged(QUESTION, DETAILS, (*ME_TOO, ACCEPTED), FAILED)
    assert turns["status"].to_list() == ["open", "waiting", "solved", "solved"]
    assert turns.select("decided_by", "confidence").row(-1) == ("0.2", 1.0)
    assert turns["answers"][2]


def test_labels_overrule_the_model():
    assert statuses(QUESTION, (*ADVICE, NO_ANSWER), (*WORKED, NO_ANSWER)) == ["open"] * 3
    assert statuses(QUESTION, (*ADVICE, NO_ANSWER | ACCEPTED), title="[SOLVED] Scanner")[-1] == "open"
    assert statuses(QUESTION, DETAILS, (*ADVICE, NO_ANSWER))[-1] == "waiting"
    assert judged(QUESTION, (*ME_TOO, ANSWER)).select("status", "answers").row(-1) == ("answered", True)
    assert statuses(SHOWCASE, (*ME_TOO, ANSWER))[-1] == "answered"
    assert not judged(QUESTION, MORE_ADVICE, (*ADVICE, NO_ANSWER | ACCEPTED))["answers"][-1]


@pytest.mark.parametrize("title", ["[SOLVED] A", "A (solved)", "FIXED: A", "A - resolved", "[ Gelöst ] A"])
def test_a_title_says_solved(title):
    turns = judged(QUESTION, ADVICE, title=title)
    assert turns.select("status", "decided_by", "answers").row(-1) == ("solved", "0", True)


@pytest.mark.parametrize("title", ["Fixed time step", "[Not solved] A", "[UNSOLVED] A", "Can it be solved?"])
def test_a_title_only_seems_to(title):
    assert statuses(QUESTION, title=title) == ["open"]


def test_a_title_says_that_it_announces():
    assert statuses(("ann", "It is out."), title="[ANN] Version 2") == ["not_a_question"]
    assert statuses(QUESTION, title="[News] Why is the feed empty?") == ["open"]


def test_bots_change_nothing_and_ask_nothing():
    turns = judged(QUESTION, ("help-bot", ADVICE[1]), ("7", ADVICE[1], {"author_name": "HelperBot"}))
    assert turns.select("status", "answers").rows() == [("open", False)] * 3
    assert statuses(("discobot", QUESTION[1]), ADVICE) == ["not_a_question"] * 2
    assert statuses(QUESTION, ("Talbot", ADVICE[1]))[-1] == "answered"


@pytest.mark.parametrize("status", ["waiting", "answered", "solved", "not_a_question"])
@pytest.mark.parametrize("next_post", [FAILED, ("ann", "Any news?")])
def test_a_correction_holds_until_the_next_post(status, next_post):
    turns = judged(QUESTION, ("system", "This topic is now listed."), next_post, corrected={"0": status})
    assert turns["status"].to_list() == [status, status, "open"]
    assert turns["confidence"][:2].to_list() == [1, 1]


def test_a_correction_beats_a_mark_and_lasts_as_a_belief():
    assert statuses(QUESTION, (*ADVICE, ACCEPTED), corrected={"0.1": "open"})[-1] == "open"
    assert statuses(QUESTION, ADVICE, ME_TOO, corrected={"0.1": "open"})[-1] == "open"
    assert statuses(SHOWCASE, ADVICE, corrected={"0": "open"})[-1] == "answered"


def test_replies_posted_as_answers_are_not_read():
    turns = judged(SHOWCASE, ME_TOO, FAILED, ("Mr Bot", "?", ACCEPTED), answers_only=["0"])
    assert turns["status"].to_list() == ["open", "answered", "answered", "solved"]
    assert turns["answers"].to_list() == [False, True, False, True]
    assert statuses(("ann", None), ("bob", None), title="Release notes") == ["open", "answered"]


def test_without_authors_the_words_tell_who_asked():
    turns = judged(*((None, body) for _, body in (QUESTION, ADVICE, FAILED, MORE_ADVICE, WORKED)))
    assert " ".join(turns["status"]) == "open answered open answered solved"
    assert turns["answers"].to_list() == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (
            "open",
            "<p>Hi all, and thanks for the quick reply.</p><blockquote>It works?</blockquote>"
            "<p>Sadly I still get the <b>same error</b> after a restart. I am off to lunch for now.</p>",
            "Sadly I still get the same error after a restart.",
        ),
        (
            "solved",
            "I was away all week. In the end, reinstalling the driver solved it, thanks! It is grey.",
            "In the end, reinstalling the driver solved it, thanks!",
        ),
        ("open", "```\nerror 12\n```", "error 12"),
        ("open", '<img src="screen.png">', QUESTION[1]),
        ("solved", None, ""),
    ],
)
def test_the_deciding_words_are_the_authors_own(status, body, words):
    posts = thread(QUESTION, ADVICE, ("ann", body))
    assert deciding_words(StatusModel.bundled(), posts, [("0", "open"), ("0.2", status)])[1] == words
