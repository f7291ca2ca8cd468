"""Fills an Askbot with synthetic posts, and writes them to posts.json. It runs in Askbot's own shell."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from askbot.models import User

QUESTIONS, LONG_THREAD = 35, 23
WORDS = ["kettle", "gasket", "valve", "spout", "filter", "handle", "lid", "cord", "fuse", "scale"]

chance, posts = random.Random(0), []
users = [
    User.objects.create_user(f"user{number}", f"user{number}@example.org")
    for number in range(LONG_THREAD + 1)
]
for user in users:
    user.set_status("m")


def sentences(most):
    return " ".join(
        "The {} sticks to the {} whenever the {} is warm.".format(*chance.sample(WORDS, 3))
        for _ in range(chance.randint(1, most))
    )


def write(user, method, thread, **fields):
    created = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(hours=7 * len(posts))
    body = f"Post {len(posts)} says this. {sentences(6)}"
    post = getattr(user, method)(body_text=body, timestamp=created, **fields)
    posts.append({"thread": thread, "author": user.username, "created": created.isoformat(), "body": body})
    return post


for number in range(QUESTIONS):
    title = f"Why does the {chance.choice(WORDS)} of model {number} stick?"
    asker, *helpers = chance.sample(users, 1 + (LONG_THREAD if number == 2 else number % 4))
    question = write(asker, "post_question", title, title=title, tags=" ".join(chance.sample(WORDS, 2)))
    for place, helper in enumerate(helpers):
        answer = write(helper, "post_answer", title, question=question)
        if place == 1 and number % 2:
            asker.accept_best_answer(answer, force=True)
            posts[-1]["accepted"] = True
        if number % 5 == 0:
            asker.post_comment(answer, body_text="A comment, which is no post of its own.")
        if number % 7 == 3:
            posts[-1]["body"] += " Someone else added this later."
            asker.edit_answer(answer, body_text=posts[-1]["body"], force=True)
        if number == 11 and place == 2:
            asker.upvote(answer, force=True)
Path("posts.json").write_text(json.dumps(posts), encoding="utf-8")
