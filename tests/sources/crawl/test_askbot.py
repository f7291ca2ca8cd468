"""A real Askbot on loopback, with synthetic posts. It takes about a minute, so it runs only when asked."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from threadwise.community import Community
from threadwise.retrying import retried

CONTENT = Path(__file__).with_name("askbot_content.py")


class Askbot:
    def __init__(self, programs, folder):
        self.folder, self._manage = folder, [programs / "python", "manage.py"]
        options = "--noinput -e sqlite --proj-name forum --admin-name admin --admin-email admin@example.org"
        places = ["-r", folder, "-d", folder / "db.sqlite"]
        no_mail = ["--email-backend", "django.core.mail.backends.dummy.EmailBackend"]
        subprocess.run([programs / "askbot-setup", *options.split(), *places, *no_mail], check=True)
        self.manage("migrate")
        self.manage("collectstatic", "--noinput")

    def manage(self, *arguments):
        subprocess.run([*self._manage, *arguments, "-v0"], cwd=self.folder, check=True)

    def serve(self):
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.address = unused.getsockname()
        self.url = "http://{}:{}/".format(*self.address)
        return subprocess.Popen(
            [*self._manage, "runserver", str(self.address[1]), "--noreload"], cwd=self.folder
        )


@pytest.fixture
def askbot(tmp_path):
    if not (environment := os.environ.get("THREADWISE_ASKBOT")):
        pytest.skip("set THREADWISE_ASKBOT to a virtual environment in which askbot is installed")
    askbot = Askbot(Path(environment).absolute() / "bin", tmp_path / "askbot_site")
    askbot.manage("shell", "-c", f"import runpy; runpy.run_path({str(CONTENT)!r})")
    with askbot.serve() as server:
        try:
            retried(
                lambda _: socket.create_connection(askbot.address).close(),
                when=lambda error: isinstance(error, ConnectionError),
                seconds=60,
                wait=0.2,
            )
            yield askbot
        finally:
            server.kill()


def stored(community, tmp_path):
    community.export(file := tmp_path / "posts.jsonl")
    posts = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    titles = {post["id"]: post["title"] for post in posts}
    return sorted(
        (
            post["body"],
            titles[post["parent_id"] or post["id"]],
            post["author"],
            post["created"][:16],
            bool(post["accepted"]),
        )
        for post in posts
    )


def test_askbot_is_crawled_completely_and_a_deletion_is_followed(askbot, tmp_path):
    written = sorted(
        (post["body"], post["thread"], post["author"], post["created"][:16], post.get("accepted", False))
        for post in json.loads((askbot.folder / "posts.json").read_bytes())
    )
    community = Community(tmp_path / "community")
    tally = community.import_(askbot.url)
    assert (tally.added, tally.problems) == (107, [])
    assert stored(community, tmp_path) == written

    question = "Post.objects.get(text__startswith='Post 1 says')"
    askbot.manage("shell", "-c", f"from askbot.models import *; User.objects.first().delete_post({question})")
    tally = community.import_()
    assert (tally.added, tally.updated, tally.deleted, tally.problems) == (0, 0, 2, [])
