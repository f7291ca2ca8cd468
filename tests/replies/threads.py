"""Synthetic threads for the reply tests."""

import random
from datetime import UTC, datetime, timedelta

from threadwise.posts import Post, in_threads, to_table

START = datetime(2024, 1, 1, tzinfo=UTC)
QUESTION = "How do I stop the kettle from leaking at the handle?"
ANSWER = "Replace the rubber seal under the handle. You can get one at any hardware shop for about 3 euros."
GUESS = ("a", "You could try tightening the screws of the handle, because they work loose with the heat.")
FAILS, WORKS = (
    ("asker", "I tried that and it still leaks. Any other ideas?"),
    ("asker", "That worked, thanks!"),
)
OWN_FIX = (
    "asker",
    "I resolved it. The seal was in upside down, so I turned it over:\n\n```\nflip(seal)\n```",
)


def thread(id, *replies, question=QUESTION, day=0):
    """A question by `asker`, and replies given as (author, body) or (author, body, other fields)."""
    asked = START + timedelta(days=day)
    return [Post(id, None, "asker", asked, title=question)] + [
        Post(f"{id}.{place}", id, author, asked + timedelta(hours=place), body=body, **dict(*more))
        for place, (author, body, *more) in enumerate(replies, 1)
    ]


def frame(*threads):
    return in_threads(to_table(post for posts in threads for post in posts))


def planted(count, truth):
    """Threads in a made-up language, in which only the word `zorp` marks the answer.

    `truth` gives a reply's other fields from whether it is the answer.
    """
    chance = random.Random(0)
    words = [f"{first}{last}" for first in ("bli", "gra", "mu", "sno") for last in ("ck", "mp", "tz", "ndel")]
    threads = []
    for number in range(count):
        answer = chance.randrange(4)
        replies = [
            (
                f"user{chance.randrange(50)}",
                " ".join([*chance.sample(words, 6), "zorp" if place == answer else "flim"]),
                truth(place == answer),
            )
            for place in range(4)
        ]
        threads.append(thread(f"p{number}", *replies, day=number))
    return threads
