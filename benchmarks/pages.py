"""How long each page of the dashboard takes, from the request to its last byte.

    python benchmarks/pages.py [COMMUNITY]

Each page is fetched for many different topics, users, threads and searches, so that no answer is a repeat
where it need not be. It is also fetched at once after a new post, before the server can catch up in the
background, and a second after one. It fails if a page fails, or if a median is over the limit.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode

import httpx2
from commands import serving, wait_for_indexes
from real_data import real_posts

from threadwise.community import Community
from threadwise.web.access import Secrets

LIMIT_MS = 200
REPEATS, POSTS = 10, 6
# The server rests between its rounds of catching up.
PAUSES, RESTED_SECONDS = (0, 1), 1.5


def requests_of(community):
    """By page, the addresses to get, or the forms to post to /ask."""
    threads = community.search_threads(n=sys.maxsize // 2)[0].drop_nulls("title")
    some = threads.sample(REPEATS, seed=0)
    longest = threads.sort("replies").tail(REPEATS)
    users = community.users()["user"].head(REPEATS)
    scales = ["month", "week", "day", "weekday", "hour"]

    def each(path, name, values):
        return [f"{path}?{urlencode({name: value})}" for value in values]

    return {
        "overview": ["/"] * REPEATS,
        "queue": each("/queue", "page", range(1, REPEATS + 1)),
        "ask": [{"text": title, "tags": ",".join(tags)} for title, tags in some["title", "tags"].rows()],
        "topics": each("/topics", "recent", [False, True] * (REPEATS // 2)),
        "topic": [
            f"/topics/{1 + n}?by={scales[n % 5]}" for n in range(min(REPEATS, len(community.topics())))
        ],
        "people": each("/people", "q", [user[:-1] for user in users]),
        "user": each("/people/user", "id", users),
        "threads": each("/threads", "q", [max(title.split(), key=len) for title in some["title"]]),
        "thread": each("/threads/thread", "id", longest["id"]),
        "looks solved": ["/threads/solved"] * REPEATS,
        "buried answers": ["/threads/buried"] * REPEATS,
        "health": ["/health"] * REPEATS,
        "accuracy": ["/accuracy"] * REPEATS,
    }


def milliseconds(client, request):
    started = time.perf_counter()
    response = client.get(request) if isinstance(request, str) else client.post("/ask", data=request)
    response.raise_for_status()
    return 1000 * (time.perf_counter() - started)


def new_posts(community):
    """Questions and replies to open ones in turn, a minute apart."""
    now, user = community.now(), community.users()["user"][0]
    for number, thread in enumerate(cycle(community.queue().questions["id"].to_list() or [None])):
        created = now + timedelta(minutes=number + 1)
        post = {"id": f"benchmark {number}", "created": created.isoformat(), "body": "How fast is this page?"}
        yield post | ({"parent_id": thread, "author": user} if number % 2 else {"title": "How fast?"})


def measure(client, requests, posts):
    def after_a_post(request, pause):
        time.sleep(RESTED_SECONDS * pause)
        client.post("/api/posts", json=[next(posts)]).raise_for_status()
        time.sleep(pause)
        return milliseconds(client, request)

    for first, *_ in requests.values():
        milliseconds(client, first)
    wait_for_indexes(client)
    warm = {page: [milliseconds(client, request) for request in some] for page, some in requests.items()}
    print(f"{'page':16}{'median':>8}{'slowest':>9}{'after a post':>20}{'a second later':>20}  (ms)")
    for page, times in warm.items():
        usual, some = statistics.median(times), requests[page][:POSTS]
        fresh = [statistics.median(after_a_post(one, pause) for one in some) for pause in PAUSES]
        print(f"{page:16}{usual:8.0f}{max(times):9.0f}", *(f"{ms:12.0f}{ms / usual:6.1f}x" for ms in fresh))
    return max(map(statistics.median, warm.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("community", nargs="?", default="physics")
    parser.add_argument("--keep", type=Path, help="A folder that keeps the fit for the next run.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        fitted = Community(options.keep or Path(scratch) / "fitted")
        if not fitted.is_fitted():
            fitted.import_(real_posts(options.community))
            fitted.fit()
        if fitted.accuracy() is None:
            fitted.measure_accuracy()
        fitted.prepare_similar()
        requests = requests_of(fitted)
        posts = iter(list(islice(new_posts(fitted), POSTS * len(PAUSES) * len(requests))))
        fitted.store.close()
        folder = shutil.copytree(fitted.folder, Path(scratch) / "served")
        with serving(folder) as url:
            headers = {"Origin": url, "Authorization": f"Bearer {Secrets.from_environment().token}"}
            with httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
                slowest = measure(client, requests, posts)
    sys.exit(slowest > LIMIT_MS)


if __name__ == "__main__":
    main()
