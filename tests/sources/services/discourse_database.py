"""An imitation forum as Discourse's tables, and their backup by a real pg_dump.

To make the tests' backup again, with PostgreSQL installed:

uv run python -m tests.sources.services.discourse_database
"""

import csv
import os
import socket
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.sources.services.mock_discourse import STAFF, MockDiscourse

SYNTHETIC_BACKUP = Path(__file__).with_name("synthetic_discourse.sql.gz")
URL = "https://forum.example.org"
# It stands in every cell that must never be stored.
PLANTED = "plantedsecret"
COLUMNS = {
    "backup_metadata": "name text, value text",
    "categories": "id int, name text, topic_id int, slug text, read_restricted bool",
    "discourse_solved_solved_topics": "topic_id int, answer_post_id int",
    "posts": "id int, user_id int, topic_id int, post_number int, raw text, cooked text, "
    "created_at timestamp, reply_to_post_number int, deleted_at timestamp, like_count int, post_type int, "
    "hidden bool, user_deleted bool, raw_email text, action_code text",
    "site_settings": "name text, data_type int, value text",
    "tag_group_memberships": "tag_id int, tag_group_id int",
    "tag_group_permissions": "tag_group_id int, group_id int",
    "tags": "id int, name text",
    "topic_custom_fields": "topic_id int, name text, value text",
    "topic_tags": "topic_id int, tag_id int",
    "topics": "id int, title text, category_id int, visible bool, closed bool, archived bool, "
    "bumped_at timestamp, archetype text, slug text, deleted_at timestamp",
    "user_emails": "user_id int, email text",
    "users": "id int, username text, name text, password_hash text, ip_address text, "
    "suspended_till timestamp, silenced_till timestamp",
}


def fill(forum):
    """A synthetic forum with one of everything, whose last 24 threads span three weeks."""
    awkward = "<pre>C:\\new\\table\t\\N\r\n\\.\nCOPY public.users (id) FROM stdin;\n\x0c é 日本 🙂</pre>"
    first = forum.add_topic(2, tags=["one", "two"], closed=True, title='Tabs\tand "quotes" \\ too')
    forum.add_post(first, cooked=awkward, reply_to_post_number=3, accepted_answer=True)
    forum.add_post(first, created_at="2024-01-02T03:04:05.678Z", actions_summary=[{"id": 2, "count": 4}])
    forum.add_post(first, user_id=-1, username="system")
    forum.add_post(first, user_id=None, username=None)
    forum.add_post(first, user_id=40, username="ada", name="Synthetic Name")
    plant(forum, first, STAFF)
    for _ in range(24):
        forum.add_topic(3)
    forum.bans = {"suspended": {2: "3024-01-01", 4: "2020-01-01"}, "silenced": {3: "2099-01-01"}}


def plant(forum, public, restricted):
    """Posts in a public thread, and whole threads, that must never be stored."""
    for fields in (
        *({"post_type": kind} for kind in (2, 3, 4)),
        *({"hidden": True}, {"user_deleted": True}, {"deleted_at": "2024-02-01T00:00:00Z"}),
    ):
        forum.add_post(public, cooked=PLANTED, user_id=9999, username=PLANTED, **fields)
    for fields in (
        *({"category_id": restricted}, {"visible": False}, {"gone": True}),
        {"archetype": "private_message", "category_id": None},
    ):
        for post in forum.topics[forum.add_topic(title=PLANTED, slug=PLANTED, **fields)]["posts"]:
            post.update(cooked=f"{PLANTED} {next(iter(fields))}", user_id=9999, username=PLANTED)


def tables_of(forum):
    topics = list(forum.topics.values())
    posts = [post for topic in topics for post in topic["posts"]]
    tags = [*dict.fromkeys(tag for topic in topics for tag in topic.get("tags", ())), f"{PLANTED}-tag"]
    users = {post["user_id"]: post for post in posts if post["user_id"]}
    return {
        "backup_metadata": [{"name": "base_url", "value": URL}, {"name": "db_name", "value": PLANTED}],
        "categories": forum.categories.values(),
        "discourse_solved_solved_topics": [
            post | {"answer_post_id": post["id"]} for post in posts if post["accepted_answer"]
        ],
        "posts": [
            {"hidden": False, "raw": post["cooked"], "raw_email": PLANTED}
            | {"like_count": sum(one.get("count", 0) for one in post["actions_summary"] if one["id"] == 2)}
            | post
            for post in posts
        ],
        "site_settings": [{"name": "s3_secret_access_key", "value": PLANTED}],
        "tag_group_memberships": [{"tag_id": id, "tag_group_id": min(id, 1)} for id in {0, len(tags) - 1}],
        "tag_group_permissions": [{"tag_group_id": int(len(tags) > 1), "group_id": 3}]
        + [{"tag_group_id": 0, "group_id": 0}] * (len(tags) > 1),
        "tags": [{"id": id, "name": name} for id, name in enumerate(tags)],
        # A mark that was left behind when the marks got a table of their own.
        "topic_custom_fields": [{"name": "accepted_answer_post_id", "value": posts[1]["id"]}],
        "topic_tags": [
            {"topic_id": topic["id"], "tag_id": tags.index(tag)}
            for topic in topics
            for tag in [*topic.get("tags", ()), tags[-1]]
        ],
        "topics": [topic | {"deleted_at": topic.get("gone") and topic["bumped_at"]} for topic in topics],
        "user_emails": [{"user_id": id, "email": f"{PLANTED}@example.org"} for id in users],
        "users": [
            {"id": id, "username": post["username"], "name": post.get("name")}
            | {"password_hash": PLANTED, "ip_address": PLANTED}
            | {f"{kind}_till": ends.get(id) for kind, ends in forum.bans.items()}
            for id, post in users.items()
        ],
    }


class Database:
    def __init__(self, programs, port):
        self._programs, self._login = programs, ["-h", "127.0.0.1", "-p", str(port), "-U", "postgres"]

    def run(self, statement):
        command = [self._programs / "psql", *self._login, "-Xq", "-v", "ON_ERROR_STOP=1", "-c", statement]
        subprocess.run(command, check=True)

    def load(self, tables):
        """As CSV, so that the escapes in a dump are PostgreSQL's own."""
        for table, columns in COLUMNS.items():
            names = [column.split()[0] for column in columns.split(", ")]
            with TemporaryDirectory() as scratch, Path(scratch, "rows").open("w", newline="") as text:
                csv.writer(text).writerows([row.get(name) for name in names] for row in tables[table])
                text.flush()
                Path(scratch).chmod(0o755)
                self.run(f"CREATE TABLE {table} ({columns})")
                self.run(f"COPY {table} FROM '{text.name}' CSV")

    def back_up(self, path):
        """With the options that Discourse gives."""
        options = ["--schema=public", f"--file={path}", "--no-owner", "--no-privileges", "--compress=4"]
        subprocess.run([self._programs / "pg_dump", *self._login, *options], check=True)


@contextmanager
def database():
    """A PostgreSQL of its own, on loopback."""
    programs = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as scratch:
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        Path(scratch).chmod(0o777)
        run = partial(subprocess.run, user=user, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        run([programs / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"])
        settings = f"-h 127.0.0.1 -p {port} -k '' -F"
        run([programs / "pg_ctl", "-D", "data", "-o", settings, "-l", "log", "-w", "start"])
        try:
            yield Database(programs, port)
        finally:
            run([programs / "pg_ctl", "-D", "data", "-m", "immediate", "stop"])


if __name__ == "__main__":
    with MockDiscourse() as forum, database() as postgres:
        fill(forum)
        postgres.load(tables_of(forum))
        postgres.back_up(SYNTHETIC_BACKUP)
