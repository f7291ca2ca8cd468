"""A row a thread, as lists of similar threads show it: how it stands, and a passage of its best answer."""

from collections import defaultdict

import polars as pl

from threadwise.derived.kind import Derived
from threadwise.derived.replies import JUDGEMENTS, RANKER
from threadwise.derived.statuses import STATUS_MODEL, TURNS_TABLE
from threadwise.derived.thread_table import ThreadTable
from threadwise.posts import SCHEMA, TIME
from threadwise.replies.protocol import as_shown
from threadwise.search.similar.answers import answering_passage
from threadwise.threads.status import Status
from threadwise.threads.titles import stand_in_title

_TEXTS = ("id", "thread", "title", "url", "status", "answer", "answer_id")


class _Answers(ThreadTable):
    name = "answers"
    needs = (STATUS_MODEL, RANKER)
    schema = pl.Schema({**dict.fromkeys(_TEXTS, pl.String()), "created": TIME, "private": pl.Boolean()})
    doing = "Finding answers"

    def compute(self, derived: Derived, threads: pl.Series) -> pl.DataFrame:
        stored = derived.store.threads(threads, [*SCHEMA, "private"])
        posts = {post["id"]: post for post in stored.to_dicts()}
        turns = [turn for turn in TURNS_TABLE.rows(derived, threads).to_dicts() if turn["id"] in posts]
        statuses = {turn["thread"]: turn["status"] for turn in turns}
        answers = defaultdict[str, list[str]](list)
        for turn in turns:
            id, thread = turn["id"], turn["thread"]
            # An asker's own solution is no answer to another, but serves the next asker as well.
            own = posts[id]["author"] is not None and posts[id]["author"] == posts[thread]["author"]
            solves = id != thread and turn["status"] == Status.solved and (own or turn["decided_by"] == id)
            label = posts[id]["is_answer"] if id != thread else None
            is_answer = (turn["answers"] or solves) if label is None else label
            if statuses[thread] == Status.not_a_question:
                serves = id == thread
            else:
                serves = statuses[thread] in (Status.answered, Status.solved) and is_answer
            if serves and posts[id]["body"] and not posts[id]["private"]:
                answers[thread].append(id)
        best = {thread: ids[0] for thread, ids in answers.items()}
        if contested := [thread for thread, ids in answers.items() if len(ids) > 1]:
            ordered = as_shown(JUDGEMENTS.rows(derived, contested), stored)["id", "parent_id"].rows()
            best |= {thread: id for id, thread in reversed(ordered) if id in answers[thread]}
        rows = [
            posts[thread]
            | {"thread": thread, "status": status, "answer_id": best.get(thread)}
            | {"title": posts[thread]["title"] or stand_in_title(posts[thread]["body"])}
            | {"answer": answering_passage(posts[best[thread]]["body"]) if thread in best else None}
            for thread, status in statuses.items()
        ]
        return pl.DataFrame([[row[name] for name in self.schema] for row in rows], self.schema, orient="row")


ANSWERS = _Answers()
