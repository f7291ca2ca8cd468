"""What is saved and kept up to date gives what the posts alone give."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.derived.test_contract import MARKER, change_something, fitted
from threadwise import Community
from threadwise.derived import census, courses, keyed_rows, question_topics, questions, registry, routed
from threadwise.derived.keyed_rows import KeyedRows
from threadwise.derived.kind import MODELS
from threadwise.derived.kinds import KINDS
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.routing.live.adviser import Adviser
from threadwise.services import candidates, fitting, reviews
from threadwise.services.activity import Activities
from threadwise.services.statuses import Statuses
from threadwise.store import model_files
from threadwise.store.database import Store
from threadwise.threads.turns import latest

DAYS = 45


@pytest.fixture(scope="module", autouse=True)
def as_if_large():
    with pytest.MonkeyPatch.context() as patch:
        for module in (census, courses, question_topics, questions):
            patch.setattr(module, "LEAST_ROWS_SAVED", 1)
        patch.setattr(keyed_rows, "BLOCK_ROWS", 40)
        patch.setattr(model_files, "LARGE_BYTES", 0)
        patch.setattr(registry, "_MOST_TAKEN_IN", 5)
        patch.setattr(routed, "_LEAST_WORTH_SAVING", 1)
        patch.setattr(candidates, "ALWAYS_EXACT", 0)
        patch.setattr(fitting, "LEAST_POSTS", 1)
        patch.setattr(reviews, "_THREADS_A_ROW", 1)
        yield


@pytest.fixture(scope="module")
def original(as_if_large, tmp_path_factory):
    community = fitted(tmp_path_factory.mktemp("kept"))
    community.store.close()
    return community.folder


@pytest.fixture
def community(original, tmp_path):
    return Community(shutil.copytree(original, tmp_path / "copy"))


def plain(value):
    if isinstance(value, pl.DataFrame):
        return value.to_dicts()
    return {name: plain(part) for name, part in vars(value).items()} if hasattr(value, "notes") else value


def daily(community):
    status, health = community.status(), community.health()
    queue = community.queue(DAYS, at=community.now()).questions
    parts = [*vars(status).values(), *vars(health.long_run).values(), *list(vars(health).values())[:-1]]
    return list(
        map(plain, [*parts, queue["id", "topic", "words", "mention"], community.unmarked_solutions(3)])
    )


def from_nothing(community, folder):
    community.store.close()
    for file in shutil.copytree(community.folder, folder).glob("models/*"):
        if file.stem.rpartition("-")[0] not in MODELS:
            file.unlink()
    return Community(folder)


def test_after_a_fit_no_daily_command_reads_every_post(community, monkeypatch):
    community.add_posts([{"id": "new", "title": "Why is my radiator cold?", "created": community.now()}])
    for scan in ("posts", "batches", "questions"):
        monkeypatch.delattr(Store, scan)
    fresh = Community(community.folder)
    assert fresh.status().questions == fresh.store.counts().questions
    assert "new" in fresh.queue().questions["id"] and fresh.health().overall.questions
    assert fresh.unmarked_solutions(1).height == 1


def test_saved_results_equal_those_from_nothing_after_changes_and_an_erasure(community, tmp_path):
    chance, before = random.Random(1), daily(community)
    for number in range(9):
        change_something(community, chance, number)
        if number == 5:
            daily(Community(community.folder))
    orphan = {"id": "orphan", "parent_id": "later", "author": "new", "created": community.now()}
    community.add_posts([orphan, orphan | {"id": "another", "parent_id": "never"}])
    assert community.status().orphans == 2
    community.add_posts([orphan | {"id": "later", "parent_id": None, "title": "Why?", "tags": ["rare"]}])
    expected = daily(from_nothing(community, tmp_path / "changed"))
    assert before != daily(Community(community.folder)) == expected
    counts = vars(community.store.counts())
    assert counts == {name: getattr(community.status(), name) for name in counts}
    Community(community.folder).forget(f"{MARKER} Name")
    assert expected != daily(community) == daily(from_nothing(community, tmp_path / "erased"))


def answerers(community):
    return community.derived.read(lambda: community.services[Activities].answers_in(community.now(), 9_999))[
        "user"
    ]


def test_a_first_name_that_is_a_bots_takes_their_answers_out(community):
    user, post = "cy", "m1.2"
    for number in range(12):
        community.label(f"m{number}.2", True)
    assert user in answerers(community)
    assert not community.store.users.names([user])
    community.add_posts([{"id": post, "author_name": "helper-bot"}])
    assert user not in answerers(community)


def test_the_newest_unmarked_threads_lead_the_whole_list(community):
    whole = community.unmarked_solutions()
    community.mark_reviewed("solved", whole["thread"][1])
    assert whole.height > 4
    for n in (0, 1, 3, 1_000):
        assert community.unmarked_solutions(n).equals(community.unmarked_solutions().head(n))


def test_where_every_reply_is_an_answer_no_solved_thread_is_passed_over(community, tmp_path):
    posts = community.store.posts().with_columns(body=None, accepted=None, is_answer=None)
    plain_site = Community(tmp_path / "plain")
    plain_site.import_(posts)
    first, second = in_threads(posts).filter(~IS_QUESTION)["thread"].unique(maintain_order=True)[:2]
    plain_site.add_posts([{"id": first, "title": "[Solved] Why?"}])
    plain_site.set_status(second, "solved")
    solved = latest(plain_site.services[Statuses].turns(None)).filter(status="solved")["thread"]
    assert plain_site.replies_are_all_answers()
    assert {*solved} == {*plain_site.derived.get(questions.UNACCEPTED)["id"]} == {first, second}


@pytest.fixture
def routings(monkeypatch):
    ids, route = [], Adviser.candidates
    monkeypatch.setattr(
        Adviser,
        "candidates",
        lambda self, some, *more: ids.extend(one.id for one in some) or route(self, some, *more),
    )
    return ids


def suggested(community):
    questions = Community(community.folder).queue(DAYS).questions.filter("due")
    return {id: {one["user"]: one for one in users} for id, users in questions["id", "users"].rows()}


def test_one_post_routes_one_question_and_nothing_wrong_is_kept(community, routings):
    before, now = suggested(community), community.now()
    assert suggested(community) == before and len(routings) == len(set(routings))
    thread, user = next((id, user) for id, users in before.items() for user in users)
    reply = {"id": "new", "parent_id": thread, "author": user, "body": "Me too", "is_answer": False}
    community.add_posts([reply | {"created": now + timedelta(minutes=30)}])
    routings.clear()
    after = suggested(community)
    assert routings == [thread] and user not in after[thread]
    for name, one in (pair for users in after.values() for pair in users.items()):
        fact = one["facts"][-1]
        assert fact["at"] == community.store.posts_by([name])["created"].max()
        assert fact["value"] == pytest.approx((community.now() - fact["at"]) / timedelta(1), abs=1e-9)
    other = next(name for users in after.values() for name in users)
    community.exclude(other)
    assert all(other not in users for users in suggested(community).values())
    later = {"id": "later", "title": "Why?", "created": now + timedelta(minutes=91)}
    for change in (lambda: community.add_posts([later]), lambda: community.delete_post("new")):
        routings.clear()
        change()
        assert {*suggested(community)} == {*routings}


def test_a_reader_is_not_shown_a_thread_that_another_took_in_meanwhile(community):
    def read():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(
                community.add_posts, [{"id": "new", "title": "Why?", "created": community.now()}]
            ).result()
            assert "new" in pool.submit(community.queue).result().questions["id"]
        return community.queue()

    assert "new" not in community.derived.read(read).questions["id"]


def test_a_damaged_model_is_not_listed_and_the_overview_does_without_it(community):
    (file,) = community.folder.glob("models/topics-*")
    file.write_bytes(file.read_bytes()[:-8] + b"damaged!")
    assert "topics" not in [model.name for model in community.status().models]
    assert community.overview().outlook is None


def test_every_model_is_a_kind():
    assert {*MODELS} <= {kind.name for kind in KINDS}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sets(st.integers(0, 60), max_size=20), st.integers(0, 9)), max_size=6))
def test_keyed_rows_are_a_dictionary_of_lists(steps):
    schema, expected = {"key": pl.String, "place": pl.Int64}, {}
    table = KeyedRows.of("key", pl.DataFrame(schema=schema))
    for numbers, count in steps:
        rows = {str(key): [(str(key), place) for place in range(count * key % 23)] for key in numbers}
        added = pl.DataFrame([row for some in rows.values() for row in some], schema, orient="row")
        table = KeyedRows.from_state(table.replaced(pl.Series(list(rows), dtype=pl.String), added).to_state())
        expected |= rows
    assert table.height == table.all().height == sum(map(len, expected.values()))
    assert {key: table.rows(pl.Series([key])).rows() for key in expected} == expected
