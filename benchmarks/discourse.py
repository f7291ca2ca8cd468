"""Importing a Discourse forum: requests to an imitation of its API, and a real pg_dump beside a bare gunzip.

The forum has the 300 real saved threads. For the larger backups PostgreSQL copies them, with their users,
under new ids. It needs PostgreSQL's programs and THREADWISE_DATA.

uv run python benchmarks/discourse.py [POSTS...]
"""

import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import THREADWISE, measure

sys.path.append(str(Path(__file__).parents[1]))

COPY_THEM = """
INSERT INTO users SELECT id + n * 10000, username || n, name, password_hash, ip_address
FROM users, generate_series({first}, {last}) AS n WHERE id BETWEEN 1 AND 9999 AND n % 2 = 0;
INSERT INTO topics
SELECT id + n * 10000, title, category_id, visible, closed, archived, bumped_at, archetype, slug, deleted_at
FROM topics, generate_series({first}, {last}) AS n WHERE id < 10000;
INSERT INTO posts SELECT id + n * 100000, user_id + n / 2 * 20000, topic_id + n * 10000, post_number, raw,
    cooked, created_at, reply_to_post_number, deleted_at, like_count, post_type, hidden, user_deleted
FROM generate_series({first}, {last}) AS n, posts WHERE id < 100000 ORDER BY n"""


def prepare(scratch: Path, sizes: list[int]) -> None:
    """Count the requests, check that every way stores the same posts, and write the backups."""
    from real_data import DATA

    from tests.sources.services.discourse_database import PLANTED, database, plant, tables_of
    from tests.sources.services.mock_discourse import MockDiscourse
    from threadwise import Community
    from threadwise.store.rows import COLUMNS

    def stored(source: object, name: str) -> list[dict]:
        (community := Community(scratch / name)).import_(source)
        files = (file for file in community.folder.rglob("*") if file.is_file())
        assert not any(PLANTED.encode() in file.read_bytes() for file in files)
        posts = community.store.posts(list(COLUMNS)).sort("id").to_dicts()
        return [post | {"url": post["url"].partition("/t/")[2]} for post in posts]

    os.environ["THREADWISE_REQUESTS_PER_SECOND"] = "1000"
    with MockDiscourse() as forum, database() as postgres:
        forum.page_size = 100
        forum.add_saved(DATA / "discourse" / "topics")
        found = []
        for name, settings in {
            "a thread at a time": {"lists_posts": False},
            "in bulk": {"lists_posts": True},
            "in bulk, with no marks on the posts": {"lists_marks": False},
        }.items():
            vars(forum).update(settings, requests=[])
            found.append(stored(forum.url, name))
            print(f"{len(forum.requests):5} requests {name}")
        plant(forum, min(forum.topics), forum.add_category(99, read_restricted=True))
        postgres.load(tables_of(forum))
        postgres.back_up(scratch / "0.sql.gz")
        found.append(stored(scratch / "0.sql.gz", "backup"))
        assert all(posts == found[0] for posts in found)
        print(f"Each way, and the backup, stores the same {len(found[0]):,} posts and nothing planted.")
        forum.requests.clear()
        stored(forum.url, "backup")
        print(f"{len(forum.requests):5} requests for the first sync after the backup", flush=True)
        copies = 0
        for size in sizes:
            postgres.run(COPY_THEM.format(first=copies + 1, last=(copies := size // len(found[0]))))
            postgres.back_up(scratch / f"{size}.sql.gz")


def cost(*command: object) -> tuple[float, float, float]:
    """Seconds, seconds of processor time and peak megabytes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, megabytes = measure(*command)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, megabytes


def main(sizes: list[int]) -> None:
    with TemporaryDirectory() as scratch:
        # In a process of its own, because a command's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(prepare, Path(scratch), sizes).result()
        print("     posts  gunzip s  import s   CPU s  x gunzip  posts/s    MB")
        for size in sizes:
            backup = Path(scratch, f"{size}.sql.gz")
            bare = cost("gunzip", "-c", backup)[0]
            seconds, busy, megabytes = cost(THREADWISE, "import", backup, "-C", Path(scratch, str(size)))
            print(
                f"{size:10,} {bare:9.1f} {seconds:9.1f} {busy:7.1f} {seconds / bare:9.1f} "
                f"{size / seconds:8,.0f} {megabytes:5.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main(sorted(int(size) for size in sys.argv[1:]) or [200_000, 1_000_000])
