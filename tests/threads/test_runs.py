from datetime import timedelta

from threadwise.posts import Post, in_threads, to_table, to_time
from threadwise.threads.model import StatusModel
from threadwise.threads.turns import judge_turns

QUESTION = ("ann", "How do I reset the printer? It will not start.")
ADVICE = ("bob", "Update the driver and restart the router, then add it again.")


def judged(*said, minutes=1):
    start = to_time("2024-03-01T10:00")
    posts = [
        Post(str(place), "0" if place else None, user, start + timedelta(minutes=minutes * place), body=body)
        for place, (user, body) in enumerate(said)
    ]
    return judge_turns(StatusModel.bundled(), in_threads(to_table(posts)))


def test_advice_in_several_messages_is_one_answer():
    said = [QUESTION, ADVICE, ("bob", "You can also try clearing the print queue in the settings.")]
    assert judged(*said).select("answers", "decided_by").rows()[1:] == [(True, "1"), (False, "1")]
    assert judged(*said, minutes=30)["answers"].sum() == 2


def test_thanks_do_not_hide_the_trouble_just_before_them():
    said = [
        QUESTION,
        ADVICE,
        ("ann", "I get another error now, what does E42 mean?"),
        ("ann", "Thanks a lot!"),
    ]
    assert judged(*said)["status"][-1] == "open"
    assert judged(*said, minutes=30)["status"][-1] != "open"


def test_a_question_may_come_in_a_later_message_of_its_run():
    said = [
        ("ann", "I have released my new game today."),
        ("ann", "It crashes on start with an error. How can I fix it?"),
    ]
    assert judged(*said)["status"].to_list() == ["not_a_question", "open"]
    assert judged(*said, minutes=30)["status"][-1] == "not_a_question"


def test_a_call_to_someone_by_their_full_name_changes_nothing():
    assert judged(QUESTION, ("bob", "cc **@Cy van Dam** can you take a look?"))["confidence"].n_unique() == 1
