"""Warm `similar` beside bm25s and beside the sentence encoder alone, in processor time.

    uv run python benchmarks/similar.py FOLDER [--queries 200]

The folder is a community. The queries are its newest questions, typed in as text. bm25s indexes the same
posts, and gives only the numbers of the best five: no chance, status or answer.
"""

import argparse
import time
from statistics import median

import bm25s
import Stemmer

from threadwise import Community
from threadwise.derived.similar import INDEX
from threadwise.derived.vectors import texts_to_embed
from threadwise.text.encoder import encode, is_on_disk
from threadwise.text.markup import own_text


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def main(folder, count):
    community, stemmer, peer = Community(folder), Stemmer.Stemmer("english"), bm25s.BM25()
    store = community.store

    def tokens(texts):
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)

    def index_peer():
        texts = [own_text(*post) for batch in store.batches(["title", "body"]) for post in batch.iter_rows()]
        peer.index(tokens(texts), show_progress=False)

    ours, theirs = seconds(INDEX.build, community.derived), seconds(index_peer)
    print(f"{store.posts(['id']).height:,} posts. Indexing: {ours:.1f} s, and bm25s {theirs:.1f} s.")
    words_only = community.prepare_similar()
    works = {
        "similar": lambda title, body: community.similar(f"{title}\n{body}"),
        "similar, again": lambda title, body: community.similar(f"{title}\n{body}"),
        "bm25s": lambda *post: peer.retrieve(tokens([own_text(*post)]), k=5, show_progress=False),
    }
    if is_on_disk():
        works["encoder"] = lambda *post: encode(texts_to_embed(*post))
    queries = store.get(store.questions(["id"])["id"].tail(count), ["title", "body"]).fill_null("").rows()
    times = [[seconds(work, *query) for work in works.values()] for query in queries]
    medians = dict(zip(works, map(median, zip(*times, strict=True)), strict=True))
    print(f"On words alone: {words_only}." if words_only else "With vectors.")
    for name, taken in medians.items():
        ratios = (f"{taken / medians[peer]:.1f} × {peer}" for peer in ("bm25s", "encoder") if peer in medians)
        print(f"{name:15} {1000 * taken:6.1f} ms  {', '.join(ratios)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--queries", type=int, default=200)
    given = parser.parse_args()
    main(given.folder, given.queries)
