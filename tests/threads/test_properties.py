import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from threadwise.posts import Post, in_threads, to_table, to_time
from threadwise.threads import turns
from threadwise.threads.deciding_words import deciding_words
from threadwise.threads.model import StatusModel
from threadwise.threads.status import TURNS, Status
from threadwise.threads.turns import judge_turns

MODEL = StatusModel.bundled()
BODIES = st.sampled_from(
    [
        None,
        "",
        "How do I reset the printer? It will not start.",
        "I am pleased to announce my new game. Enjoy!",
        "Which version are you using?",
        "Update the driver and restart the router, then add it again.",
        "Thanks, that solved it!",
        "I tried that and it still fails.",
        "Same problem here.",
        "Danke, aber es geht immer noch nicht.",
        "@ann could you take a look at this question?",
        "```\nreset --hard\n```",
    ]
) | st.text(max_size=30)
MAYBE = st.sampled_from([None, None, None, None, True, False])
POST = st.tuples(
    st.sampled_from("pqr"),
    st.sampled_from(["ann", "ann", "bob", "cy", "helpBot", None]),
    BODIES,
    MAYBE,
    MAYBE,
)


@st.composite
def communities(draw):
    """Interleaved threads, and corrections after some of their posts."""
    posts = {}
    for place, (thread, author, body, accepted, label) in enumerate(
        draw(st.lists(POST, min_size=1, max_size=14))
    ):
        id, parent = (f"{thread}{place}", thread) if thread in posts else (thread, None)
        created = to_time(f"2024-03-01T{place:02}:00")
        posts[id] = Post(id, parent, author, created, accepted=accepted, body=body, is_answer=label)
    given = draw(st.dictionaries(st.sampled_from(list(posts)), st.sampled_from(Status), max_size=2))
    rows = [(id[0], id, status.value) for id, status in given.items()]
    corrections = pl.DataFrame(rows, dict.fromkeys(["thread", "after", "status"], pl.String), orient="row")
    return in_threads(to_table(posts.values())), {"corrections": corrections, "answers_only": ["r"]}


@settings(max_examples=25)
@given(communities(), st.integers(0, 14))
def test_no_row_depends_on_a_later_post(community, count):
    posts, options = community
    assert_frame_equal(
        judge_turns(MODEL, posts.head(count), **options), judge_turns(MODEL, posts, **options).head(count)
    )


@settings(max_examples=25)
@given(communities())
def test_a_thread_is_judged_alike_alone_and_among_others(community):
    posts, options = community
    together = judge_turns(MODEL, posts, **options)
    for (thread,), alone in posts.group_by("thread"):
        assert_frame_equal(judge_turns(MODEL, alone, **options), together.filter(thread=thread))


@settings(max_examples=25)
@given(communities())
def test_every_row_is_well_formed(community):
    posts, options = community
    judged = judge_turns(MODEL, posts, **options)
    assert judged.schema == TURNS
    assert judged.select("id", "thread").equals(posts.select("id", "thread"))
    assert judged["confidence"].is_between(0, 1).all()
    for place, row in enumerate(judged.iter_rows(named=True)):
        assert row["decided_by"] in judged.head(place + 1).filter(thread=row["thread"])["id"]
    helpers = posts.select(
        pl.col("parent_id").is_not_null() & (pl.col("author") != pl.col("asker")).fill_null(True)
    )
    assert not (judged["answers"] & ~helpers.to_series()).any()
    assert len(deciding_words(MODEL, posts, [(row["decided_by"], row["status"])])[0]) <= 201


def test_batches_change_nothing_on_a_real_forum(real_posts, monkeypatch):
    posts = in_threads(real_posts("redash")).head(1500)
    whole = judge_turns(MODEL, posts)
    monkeypatch.setattr(turns, "_BATCH", 37)
    assert_frame_equal(judge_turns(MODEL, posts), whole)
