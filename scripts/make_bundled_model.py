"""Make src/threadwise/replies/bundled/, the reply models that need no community.

    uv run python scripts/make_bundled_model.py DUMP...

It learns from the synthetic threads beside this script, and from Stack Exchange dumps (folders or .7z
files with comments), whose answers count as answers and whose comments do not.
"""

import json
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import py7zr
from lxml import etree

from threadwise.posts import Post, in_threads, to_table, to_time
from threadwise.replies.evidence import Evidence
from threadwise.replies.linear import Linear
from threadwise.replies.regression import Regression, label_loss
from threadwise.replies.terms import Bag
from threadwise.text.embeddings import Embedder
from threadwise.text.markup import read_body

SYNTHETIC = Path(__file__).with_name("synthetic_threads.txt")
OUTPUT = Path(__file__).parents[1] / "src/threadwise/replies/bundled"
# A dump's reply counts for this much of a synthetic one: comments are only roughly a forum's chatter.
DUMP_WEIGHT = 0.05
FREEDOM = {"bias": 5.0, "site": 5.0, "signals": 0.1, "wording": 1.5, "meaning": 0.7}
LEAST_WEIGHT = 0.1
# A term is common, and so nobody's name or sentence, if this many threads use it on every site.
COMMON = 2
# Synthetic threads have no real times, and the order of a dump's comments is not a conversation's.
UNLEARNABLE = {"delay", "pause"}


def synthetic_posts() -> list[Post]:
    posts, question = [], ""
    for number, line in enumerate(SYNTHETIC.read_text("utf-8").splitlines()):
        created = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
        if line.startswith("Q "):
            question = str(number)
            title, body = line[2:].split(" | ")
            posts.append(Post(question, None, "a", created, title=title, body=body))
        elif not line.startswith("#"):
            posts.append(
                Post(str(number), question, line[0], created, body=line[3:], is_answer=line[1] == "+")
            )
    return posts


def dump_posts(dump: Path) -> list[Post]:
    """A dump's threads as a forum would have them: answers and comments together, in order of time."""
    if dump.is_file():
        with tempfile.TemporaryDirectory() as folder, py7zr.SevenZipFile(dump) as archive:
            archive.extract(folder, ["Posts.xml", "Comments.xml"])
            return dump_posts(Path(folder))
    files = {path.name.lower(): path for path in dump.iterdir()}
    chance = random.Random(0)
    posts, thread_of = [], {}
    for row in etree.parse(files["posts.xml"]).getroot():
        id, parent, body = row.get("Id"), row.get("ParentId") or None, row.get("Body")
        if row.get("PostTypeId") in ("1", "2"):
            thread_of[id] = parent or id
            author, created = row.get("OwnerUserId") or None, to_time(row.get("CreationDate"))
            body = shortened(body, chance) if parent else body
            posts.append(Post(id, parent, author, created, title=row.get("Title"), body=body, is_answer=True))
    for row in etree.parse(files["comments.xml"]).getroot():
        if thread := thread_of.get(row.get("PostId")):
            author, created = row.get("UserId") or None, to_time(row.get("CreationDate"))
            posts.append(
                Post(f"c{row.get('Id')}", thread, author, created, body=row.get("Text"), is_answer=False)
            )
    return posts


def shortened(answer: str, chance: random.Random) -> str:
    """An answer cut to a forum reply's size. Otherwise length alone would tell it from a comment."""
    body = read_body(answer)
    sentences = re.split(r"(?<=[.!?])\s+", body.text)[: chance.choice([1, 2, 2, 3, 4, 6])]
    return "\n".join([" ".join(sentences), *body.links[:1], *(["```\ncode\n```"] if body.code else [])])


def common_terms(evidence: Evidence) -> set[str]:
    parsed = evidence.parsed
    sites = parsed.posts["site"].to_list()
    uses = {
        (term, site, thread)
        for terms, site, thread in zip(
            evidence.bags["wording"].sets(), sites, parsed.thread.tolist(), strict=True
        )
        if site
        for term in terms
    }
    threads = Counter((term, site) for term, site, _ in uses)
    widespread = Counter(term for (term, _), count in threads.items() if count >= COMMON)
    return {term for term, count in widespread.items() if count == max(sites)}


def learn(evidence: Evidence) -> dict:
    """One regression over all sources. Each dump has an intercept of its own, which is then dropped."""
    posts, replies = evidence.parsed.posts, evidence.parsed.is_reply
    site = posts["site"].to_numpy()
    usual = {name: values[replies & (site == 0)].mean() for name, values in evidence.signals.items()}
    vocabulary = common_terms(evidence)
    # The other terms stay, as terms that occur once, so that they still count in a text's length.
    wording = [
        {term if term in vocabulary else f"{row} {term}." for term in terms}
        for row, terms in enumerate(evidence.bags["wording"].sets())
    ]
    evidence = replace(
        evidence,
        bags={
            "wording": Bag.of_sets(wording),
            "site": Bag.of_sets([{str(number)} - {"0"} for number in site]),
        },
    )
    loss = label_loss(posts["is_answer"].filter(replies).to_numpy(), np.where(site, DUMP_WEIGHT, 1)[replies])
    model, _ = Regression(evidence, Linear(usual=usual), FREEDOM, UNLEARNABLE).solve(replies, loss)
    telling = sorted(model.bags["wording"].items(), key=lambda pair: -pair[1])
    return {
        "bias": round(model.bias, 3),
        "signals": {name: round(model.signals[name], 3) for name in model.signals},
        "usual": {name: round(usual[name], 3) for name in model.signals},
        "bags": {
            "wording": {term: round(weight, 2) for term, weight in telling if abs(weight) >= LEAST_WEIGHT}
        },
        "meaning": [round(weight, 3) for weight in model.meaning],
    }


def read_sources(dumps: list[Path]) -> pl.DataFrame:
    """All threads in one frame. `site` is 0 for the synthetic ones."""
    tables = [to_table(posts) for posts in [synthetic_posts(), *map(dump_posts, dumps)]]
    return pl.concat(
        in_threads(table.with_columns(pl.col("id", "parent_id") + f"@{site}", site=site))
        for site, table in enumerate(tables)
    )


def main(dumps: list[Path]) -> None:
    posts = read_sources(dumps)
    embed = Embedder(Path(tempfile.gettempdir()) / "threadwise-bundled-embeddings.sqlite")
    for name, gather in {
        "whole_thread": Evidence.of,
        "with_embeddings": partial(Evidence.of, embed=embed),
    }.items():
        model = json.dumps(learn(gather(posts)), indent=1, ensure_ascii=False)
        (OUTPUT / f"{name}.json").write_text(model + "\n", "utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(f"{__doc__}\nGive two dumps or more, so that common words can be told from their subjects.")
    main([Path(dump) for dump in sys.argv[1:]])
