"""How well the queue tells questions from other threads, and how long it and the health report take.

uv run python benchmarks/insights.py [COMMUNITY...]
"""

import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from pathlib import Path

from real_data import real_posts

from threadwise.community import Community
from threadwise.insights.categories import with_categories
from threadwise.insights.thread_purpose import Purpose, purpose
from threadwise.posts import IS_QUESTION
from threadwise.store.database import Store


def stored(name: str, scratch: str) -> Community:
    Store.open(Path(scratch, name), create=True).add(real_posts(name))
    return Community(Path(scratch, name))


def recognition(scratch: str) -> None:
    labels = tomllib.loads(Path(__file__).with_name("insights_labels.toml").read_text())
    threads = real_posts("urho3d").filter(IS_QUESTION)
    others = stored("urho3d", scratch).question_categories().filter(for_questions=False)["category"]
    by_category = {id for id, category in with_categories(threads).rows() if category in others}
    by_text = {id for id, *text in threads["id", "title", "body"].rows() if purpose(*text) is Purpose.tells}
    print("urho3d threads with no reply that are left out, against model-labelled ones")
    for name, left_out in (("category", by_category), ("text", by_text), ("both", by_category | by_text)):
        counts = [f"{len(left_out & {*map(str, ids)})} of {len(ids)} {kind}" for kind, ids in labels.items()]
        print(f"  by {name}: {', '.join(counts)}")


def milliseconds(run: Callable[[], object]) -> str:
    started = time.perf_counter()
    run()
    return f"{(time.perf_counter() - started) * 1000:,.0f} ms"


def speed(name: str, scratch: str) -> None:
    fitted = stored(name, scratch)
    fitted.fit()
    fitted.health()
    community = Community(fitted.folder)
    for verb in (community.queue, community.health):
        print(f"{name} {verb.__name__}: first {milliseconds(verb)}, again {milliseconds(verb)}")
    for question in community.queue().questions["id"][:1]:
        community.dismiss(question)
        print(f"{name} queue after a dismissal: {milliseconds(community.queue)}")


with tempfile.TemporaryDirectory() as folder:
    recognition(folder)
    for community_name in sys.argv[1:]:
        speed(community_name, folder)
