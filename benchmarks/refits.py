"""How well topics hold through a year of monthly refits, and whether a new subject earns one.

uv run python benchmarks/refits.py [COMMUNITY...]

The new subject is real: threads of another community whose titles name it, spread over the last six months.
"""

import sys
import time
from datetime import timedelta

import polars as pl
from real_data import real_posts

from threadwise.evaluation.topics import perplexity
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.topics.baselines.tables import TopicTables
from threadwise.topics.continuing import Earlier
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import fit_topics
from threadwise.topics.settings import TopicSettings
from threadwise.topics.users import UserTopics

MONTH, REFITS, PLANTED = timedelta(30), 12, 36
FOREIGN = {"onstartups": ("urho3d", "shader"), "": ("onstartups", "patent")}


def planted_threads(name: str, since, until) -> pl.DataFrame:
    other, word = FOREIGN.get(name, FOREIGN[""])
    posts = real_posts(other)
    ids = posts.filter(IS_QUESTION, pl.col("title").str.to_lowercase().str.contains(word))["id"].head(PLANTED)
    asked = {id: since + (until - since) * place / PLANTED for place, id in enumerate(ids)}
    thread = pl.coalesce("parent_id", "id")
    return posts.filter(thread.is_in(list(asked))).with_columns(
        *(("planted-" + pl.col(column)).alias(column) for column in ("id", "parent_id", "author")),
        created=thread.replace_strict(asked, return_dtype=posts["created"].dtype),
        tags=pl.col("tags").list.head(0),
        category=pl.lit(None, pl.String),
    )


def timed_fit(corpus: Corpus, earlier: Earlier | None = None):
    started = time.process_time()
    return fit_topics(corpus, TopicSettings(), 1, earlier=earlier), time.process_time() - started


for name in sys.argv[1:] or ["urho3d", "redash", "onstartups"]:
    posts = real_posts(name)
    # The newest twentieth of the posts is held out.
    end = posts["created"].sort()[posts.height * 19 // 20]
    posts = in_threads(pl.concat([posts, planted_threads(name, end - 6 * MONTH, end)]))
    model, kept, seconds = None, [], []
    for left in range(REFITS, -1, -1):
        corpus = Corpus.learn(posts.filter(pl.col("posted") < end - left * MONTH))
        last = model
        earlier = last and Earlier(last.posts["id", "topic"], last.topic_count, last.retired, last.labels)
        model, took = timed_fit(corpus, earlier)
        if last:
            both = last.posts.filter(IS_QUESTION).join(model.posts, on="id")
            kept.append((both["topic"] == both["topic_right"]).mean())
            seconds.append(took)
            born = model.labels[last.topic_count :]
            relabelled = sum(old != new for old, new in zip(last.labels, model.labels, strict=False))
            print(f"  kept {kept[-1]:.1%}, {relabelled} labels changed, born {born}, merged {model.merged}")
    fresh, fresh_seconds = timed_fit(corpus)
    known = pl.col("author").is_in(corpus.posts["author"].drop_nulls().unique().implode())
    held_out = corpus.encoder.encode(posts.filter(pl.col("posted") >= end, known))
    ours, afresh = (perplexity(TopicTables.of(UserTopics(one)), held_out) for one in (model, fresh))
    questions = model.posts.filter(IS_QUESTION)
    theirs = questions.filter(pl.col("id").str.starts_with("planted-"))["topic"]
    topic = theirs.mode()[0]
    print(f"{name}: at worst {min(kept):.1%} of threads kept a number; {len(model.shown)} topics")
    print(f"  held-out perplexity {ours:.0f}, {ours / afresh - 1:+.1%} on a fresh fit's")
    print(
        f"  {(theirs == topic).sum()} of {len(theirs)} planted threads are in topic {topic + 1}, "
        f"{model.labels[topic]!r}, which has {(questions['topic'] == topic).sum()}"
    )
    print(f"  past reading, a refit takes {sum(seconds) / REFITS / fresh_seconds:.0%} of a fresh fit's time")
