"""What every registered kind of derived data must do."""

import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.community.forums import ANSWER, ME_TOO, question, reply, table, traces
from threadwise import Community
from threadwise.derived.census import CENSUS
from threadwise.derived.courses import COURSES
from threadwise.derived.kinds import KINDS
from threadwise.derived.links import Links
from threadwise.derived.question_topics import QUESTION_TOPICS
from threadwise.derived.questions import QUESTIONS
from threadwise.derived.recurring import FINDINGS
from threadwise.derived.routed import ROUTED
from threadwise.derived.search_index import SEARCH_INDEX
from threadwise.derived.similar import archive_of
from threadwise.derived.statuses import DECIDING_WORDS, TURNS_TABLE
from threadwise.derived.thread_table import ThreadTable
from threadwise.derived.topics import TOPICS, FittedTopics
from threadwise.derived.vectors import Embedded
from threadwise.posts import IS_QUESTION
from threadwise.routing.protocol import Question
from threadwise.search.similar.index import Index
from threadwise.search.similar.signals import candidates
from threadwise.sources.sample import sample_posts
from threadwise.text.embeddings import Embedder

MARKER = "zqxmark"
BODIES = [
    ANSWER,
    ME_TOO,
    "That worked, thanks!",
    "Which model do you have?",
    "I tried that, and it still fails.",
]
every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)


def use(community, kind):
    """All that can be seen of a kind's value, as plain data."""
    derived = community.derived
    if isinstance(kind, ThreadTable):
        return plain(kind.rows(derived, derived.get(QUESTIONS)["id"]).sort("id"))
    if kind is DECIDING_WORDS:
        return kind.of(derived, community.threads()["id", "decided_by", "status"].sort("id").rows()[::5])
    if kind is COURSES:
        courses = kind.posted_in(derived, community.now() - timedelta(200), community.now())
        return plain({"threads": courses.threads, "answers": courses.answers.sort("post")})
    if kind is ROUTED:
        return plain(community.queue(45, at=community.now()).questions["id", "mention"])
    value = derived.get(kind)
    if kind is CENSUS:
        tables = {"posts": value.posts.all(), "users": value.users.all(), "tags": value.tags}
        return {name: Counter(map(str, rows.rows())) for name, rows in tables.items()}, +value.counts
    if kind is QUESTION_TOPICS:
        topics = derived.get(TOPICS).model.posts.filter(IS_QUESTION)["id", "topic"].sort("id")
        assert value.questions.all().sort("id").equals(topics)
        return plain(topics)
    if hasattr(value, "rank") and not hasattr(value, "judge") and not hasattr(value, "calibration"):
        asked = Question(community.now() + timedelta(hours=1), "Why is my radiator cold?", tags=["heating"])
        ranking = value.rank(asked, 500)
        return dict(zip(ranking.users, plain(ranking.scores), strict=True))
    if kind is FINDINGS:
        return plain(community.recurring()["label", "threads", "open"])
    if kind is SEARCH_INDEX:
        texts = ["radiator", "bleed valve", '"still fails"', "radiator worked", MARKER]
        found = [community.search(text, n=10_000) for text in texts]
        return [sorted(one["id", "title", "has_every_word"].rows()) for one in found]
    if isinstance(value, FittedTopics):
        return plain(value.model.posts.sort("id"))
    if isinstance(value, Index):
        asked = {
            "title": "Why is my radiator cold?",
            "body": None,
            "tags": [],
            "category": None,
            "author": None,
        }
        archive = archive_of(derived, False)
        found = candidates(archive, archive.query(asked, 1e6))
        replies = dict(zip(found.threads, found.signals["reply_count"], strict=True))
        alike = found.threads[found.signals["title"] > 0]
        posts = value.ids.filter(np.isfinite(value.posted)).sort().to_list()
        return posts, {value.threads[thread]: replies[thread] for thread in alike}
    if isinstance(value, Links):
        return plain({"rows": value.rows, "addresses": value.addresses.sort("key", "target")})
    if isinstance(value, str | Embedded):
        return plain(value)
    if isinstance(value, Embedder):
        return plain(vars(value).values())
    return plain(value if isinstance(value, pl.DataFrame) else kind.to_state(value))


def plain(value):
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, pl.DataFrame):
        return value.with_columns(pl.selectors.float().round(4)).rows()
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return [pytest.approx(number, abs=1e-3) for number in value.ravel()[:2_000].tolist()]
    return value.tolist() if isinstance(value, np.ndarray) else str(value)


def fitted(folder):
    community = Community(folder)
    theirs = [
        post
        for n in range(12)
        for post in (
            question(f"m{n}", n, f"{MARKER}id", f"{MARKER} title", f"{MARKER} " * 9, tags=[f"{MARKER}tag"]),
            reply(f"m{n}.1", f"m{n}", n + 0.1, is_answer=True),
            reply(
                f"m{n}.2",
                f"m{n}",
                n + 0.2,
                "cy",
                f'[quote="{MARKER}id"]{MARKER}[/quote] Me too',
                is_answer=False,
            ),
            reply(
                f"m{n}.3",
                str(n + 1),
                400,
                f"{MARKER}id",
                f"{ANSWER} {MARKER} https://example.org/{MARKER}",
                author_name=f"{MARKER} Name",
            ),
        )
    ]
    community.import_(pl.concat([sample_posts().head(500), table(*theirs)]))
    community.set_status("3", "waiting")
    community.fit(topics=4, sweeps=5)
    return community


def change_something(community, chance, number):
    posts = community.store.posts()
    post = posts.row(chance.randrange(posts.height), named=True)
    thread, other = (
        post["parent_id"] or post["id"],
        chance.choice(community.derived.get(QUESTIONS)["id"].to_list()),
    )
    user, body = chance.choice(posts["author"].drop_nulls().to_list()), chance.choice(BODIES)
    time = chance.choice([post["created"], community.now()]) + timedelta(minutes=number + 1)
    new = {"id": f"new{number}", "author": user, "created": time, "body": body}
    writes = [
        lambda: community.add_posts([new | {"title": "Why is my radiator cold?"}]),
        lambda: community.add_posts([new | {"parent_id": thread}]),
        lambda: community.add_posts([{"id": post["id"], "body": body, "score": 5}]),
        lambda: community.add_posts([{"id": post["id"], "author": user}]),
        lambda: community.add_posts([{"id": post["id"], "parent_id": post["parent_id"] and other}]),
        lambda: community.add_posts([{"id": post["id"], "author_name": "helper-bot"}]),
        lambda: post["parent_id"] and community.label(post["id"], chance.random() < 0.5),
        lambda: community.set_status(other, "solved"),
        lambda: community.delete_post(post["id"]),
    ]
    writes[number % len(writes)]()


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """A community that used every kind all through many changes, and a copy of it that has used none."""
    community, chance = fitted(tmp_path_factory.mktemp("changed") / "kept"), random.Random(0)
    # The papers' baselines stay as they were fitted, and are fitted again after a deletion.
    for number in range(27):
        rare = [kind for kind in KINDS if "baseline" in kind.name] + [ROUTED]
        resting = [] if number % 9 == 0 else rare if number % 2 else [*rare, CENSUS, COURSES, QUESTION_TOPICS]
        for kind in (kind for kind in KINDS if kind not in resting):
            use(community, kind)
        change_something(community, chance, number)
    community.store.close()
    return community, shutil.copytree(community.folder, community.folder.with_name("fresh"))


@every_kind
def test_after_any_changes_it_equals_a_fresh_processes(changed, kind):
    community, copy = changed
    kept = use(community, kind)
    assert kept and (isinstance(community.derived.get(kind), Embedder) or use(Community(copy), kind) == kept)
    if not kind.is_model:
        for file in copy.glob(f"models/{kind.name}-????????????.*"):
            file.unlink()
        assert isinstance(community.derived.get(kind), Embedder) or use(Community(copy), kind) == kept


@pytest.fixture(scope="module")
def forgotten(tmp_path_factory):
    community = fitted(tmp_path_factory.mktemp("forgotten"))
    folder = community.folder
    before = {kind.name: str(use(community, kind)) for kind in KINDS}
    for draft in ("models/.topics-0a1b.safetensors.0a1b", ".checkpoint.safetensors.0a1b"):
        (folder / draft).write_text(MARKER)
    Embedder(folder / "embeddings.sqlite").put("text", [])
    with closing(sqlite3.connect(folder / "embeddings.sqlite")) as vectors, vectors:
        vectors.executemany(
            "INSERT INTO vectors VALUES (?, '', ?, 'text')", [("m1", MARKER), ("m1.3", MARKER)]
        )
    assert len(traces(folder, MARKER)) > 10 and sum(MARKER in seen for seen in before.values()) > 10
    Community(folder).forget(f"{MARKER} Name")
    return community, traces(folder, MARKER)


@every_kind
def test_after_forget_nothing_of_the_user_is_left_on_disk_or_in_another_process(forgotten, kind):
    community, left_at_once = forgotten
    assert MARKER not in str(use(community, kind))
    assert left_at_once == traces(community.folder, MARKER) == set()


def test_one_new_post_is_one_threads_work(tmp_path, monkeypatch):
    community, computed = fitted(tmp_path), []
    community.threads()
    compute = TURNS_TABLE.compute
    monkeypatch.setattr(
        TURNS_TABLE, "compute", lambda derived, threads: computed.extend(threads) or compute(derived, threads)
    )
    community.add_posts([reply("new", "7", 400)._asdict()])
    community.overview()
    community.threads()
    assert computed == ["7"]
