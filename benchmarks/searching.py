"""Search: whether six words of a reply find its thread, and its speed beside plain tantivy and SQLite's FTS5.

uv run python benchmarks/searching.py found [COMMUNITY...]
uv run python benchmarks/searching.py speed [POSTS...]

A large community is the three real forums, repeated under new ids. Times are of the processor.
"""

import random
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import polars as pl
import tantivy
from real_data import real_posts

from threadwise import Community
from threadwise.derived.search_index import SEARCH_INDEX
from threadwise.search.matching import matches
from threadwise.search.queries import read_query

FORUMS = ["redash", "urho3d", "onstartups"]
# Not the product's own reading of markup, so that a fault there shows.
TEXT = pl.col("body").fill_null("").str.replace_all(r"</?[a-zA-Z][^<>]*>|&#?\w+;", " ")


def runs(posts: pl.DataFrame, length: int, chance: random.Random):
    """Without end, a reply's thread and some consecutive words of it."""
    replies = posts.drop_nulls("parent_id").head(100_000).select("parent_id", TEXT)
    while True:
        thread, text = replies.row(chance.randrange(replies.height))
        if len(words := text.replace('"', " ").split()) >= length:
            start = chance.randrange(len(words) - length + 1)
            yield thread, " ".join(words[start : start + length])


def six_words_found(community: Community, posts: pl.DataFrame, trials: int, chance: random.Random) -> float:
    """The share of runs, each in no other thread, whose thread is among the first three."""
    texts = posts.select(thread=pl.coalesce("parent_id", "id"), text=TEXT.str.replace_all(r'[\s"]+', " "))
    texts, hits = texts.with_columns(pl.col("text").str.to_lowercase()), []
    for thread, words in runs(posts, 6, chance):
        holders = texts.filter(pl.col("text").str.contains(words.lower(), literal=True))["thread"]
        if set(holders) == {thread}:
            hits.append(thread in community.search(words, n=3)["id"])
        if len(hits) == trials:
            break
    return statistics.mean(hits)


def repeated(size: int) -> pl.DataFrame:
    forums, parts = [real_posts(name).drop("url") for name in FORUMS], []
    for copy in count():
        parts.append(forums[copy % 3].with_columns(pl.col("id", "parent_id") + f"-{copy}"))
        if sum(map(len, parts)) >= size:
            break
    return pl.concat(parts).head(size)


def seconds(work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def plain_tantivy(texts: list[str], folder: Path):
    folder.mkdir()
    schema = tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="en_stem").build()
    index = tantivy.Index(schema, str(folder))
    with index.writer(num_threads=1) as writer:
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
    index.reload()
    searcher = index.searcher()

    def search(words):
        query = index.parse_query(" ".join(words), conjunction_by_default=True)
        snippets = tantivy.SnippetGenerator.create(searcher, query, schema, "text")
        hits = searcher.search(query, 10, count=False).hits
        return [snippets.snippet_from_doc(searcher.doc(address)).fragment() for _, address in hits]

    return search


def plain_fts5(texts: list[str], file: Path):
    database = sqlite3.connect(file)
    database.execute("CREATE VIRTUAL TABLE posts USING fts5(text, tokenize = porter)")
    with database:
        database.executemany("INSERT INTO posts VALUES (?)", zip(texts))
    query = "SELECT snippet(posts, 0, '', '', '', 30) FROM posts WHERE posts MATCH ? ORDER BY rank LIMIT 10"
    return lambda words: database.execute(query, [" ".join(words)]).fetchall()


def speed(size: int, scratch: Path) -> None:
    posts, community = repeated(size), Community(scratch / "community")
    community.import_(posts)
    texts = posts.select(pl.col("title").fill_null("") + " " + TEXT).to_series().to_list()
    typed = [text for length in (2, 6) for _, text in islice(runs(posts, length, random.Random(0)), 30)]
    queries = [words for text in typed if (words := re.findall(r"[a-z0-9]+", text.lower()))]

    def ours():
        community.derived.get(SEARCH_INDEX)
        return lambda words: community.search(" ".join(words))

    def ranking_alone():
        index = community.derived.get(SEARCH_INDEX)
        ranked = lambda words: matches(index.searcher, read_query(" ".join(words), index.analyser))  # noqa: E731
        return lambda words: list(zip(range(10), ranked(words), strict=False))

    print(f"{size:,} posts{'index, s':>22}{'median, ms':>12}{'95th, ms':>10}")
    for name, build in {
        "Threadwise": ours,
        "  its ranking alone": ranking_alone,
        "tantivy": lambda: plain_tantivy(texts, scratch / "tantivy"),
        "FTS5": lambda: plain_fts5(texts, scratch / "fts5"),
    }.items():
        started = time.process_time()
        search = build()
        built = time.process_time() - started
        for words in queries:
            search(words)
        times = [1000 * seconds(lambda: search(words)) for words in queries]  # noqa: B023
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"{name:24}{built:10.1f}{statistics.median(times):12.1f}{slow:10.1f}", flush=True)
    community.add_posts([{"id": "new", "title": "A new question", "created": community.now()}])
    print(f"One new post: {1000 * seconds(lambda: community.derived.get(SEARCH_INDEX)):.0f} ms")
    print(f"Index: {sum(file.stat().st_size for file in community.folder.glob('search/*/*')) / 1e6:.0f} MB")


if __name__ == "__main__":
    is_speed = sys.argv[1:2] == ["speed"]
    for given in sys.argv[2:] or ([40_000, 1_000_000] if is_speed else FORUMS):
        with tempfile.TemporaryDirectory() as scratch:
            if is_speed:
                speed(int(given), Path(scratch))
            else:
                (community := Community(scratch)).import_(posts := real_posts(given))
                print(f"{given}: {six_words_found(community, posts, 300, random.Random(0)):.1%} of 300")
