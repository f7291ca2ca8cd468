"""What a manager decides about threads and replies. None of it is derived, and all of it outlasts imports."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from threadwise.errors import NotFoundError
from threadwise.posts import TIME
from threadwise.store.changes import next_change, touch_threads
from threadwise.store.connections import Connections
from threadwise.store.outbox import ASKS_SENT
from threadwise.store.rows import clock_milliseconds, to_milliseconds

_MARKS = {"id": pl.String, "mark": pl.String, "user": pl.String, "made": pl.Int64, "until": pl.Int64}
_UNSENT = f"(question, author) NOT IN (SELECT question, author FROM ({ASKS_SENT}))"


class Decisions:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def label(self, id: str, is_answer: bool | None) -> None:
        """Label a reply, over any label from its source. None takes back a label given here."""
        database = self._database
        with database.transaction():
            edit = "UPDATE posts SET changed = ? WHERE id = ? AND parent_id IS NOT NULL"
            if not database.execute(edit, next_change(database), id):
                raise NotFoundError(f"No reply has the id {id!r}. Only replies take labels.")
            database.execute("DELETE FROM labels WHERE id = ?", id)
            if is_answer is not None:
                database.execute("INSERT INTO labels VALUES (?, ?)", id, bool(is_answer))

    def labelled_answers(self) -> dict[str, str]:
        """The replies that were labelled as answers here, each with its thread."""
        query = """SELECT id, parent_id FROM labels CROSS JOIN posts USING (id)
            WHERE labels.is_answer ORDER BY created"""
        return dict(self._database.rows(query))

    def review(self, kind: str, thread: str, state: str | None) -> None:
        """Say how far a thread has got on one of the lists to review. None takes that back."""
        if state is None:
            self._database.execute("DELETE FROM reviews WHERE kind = ? AND thread = ?", kind, thread)
        else:
            self._database.execute("REPLACE INTO reviews VALUES (?, ?, ?)", kind, thread, state)

    def reviews(self, kind: str) -> dict[str, str]:
        return dict(self._database.rows("SELECT thread, state FROM reviews WHERE kind = ?", kind))

    def correct(self, thread: str, after: str, status: str | None) -> None:
        """Say what a thread's status was `after` one of its posts. None takes that back."""
        database = self._database
        with database.transaction():
            database.execute("DELETE FROM corrections WHERE thread = ? AND after = ?", thread, after)
            if status is not None:
                row = thread, after, status, clock_milliseconds()
                database.execute("INSERT INTO corrections VALUES (?, ?, ?, ?)", *row)
            touch_threads(database, next_change(database), "id = ?", thread)

    def corrections(self) -> pl.DataFrame:
        """`thread`, `after` and `status`, the oldest first."""
        rows = self._database.rows("SELECT thread, after, status FROM corrections ORDER BY made")
        return pl.DataFrame(rows, dict.fromkeys(("thread", "after", "status"), pl.String), orient="row")

    def marks(self) -> pl.DataFrame:
        """Dismissals, snoozes and asks, the newest first: `id`, `mark`, `user`, `made` and `until`."""
        rows = self._database.rows(
            """SELECT question, mark, NULL, made, until FROM marks
            UNION ALL SELECT question, 'asked', author, made, until FROM asks ORDER BY 4 DESC, 1, 3"""
        )
        return pl.DataFrame(rows, _MARKS, orient="row").with_columns(pl.col("made", "until").cast(TIME))

    def set_aside(self, question: str, made: datetime, until: datetime | None) -> None:
        """Snooze a question or, with no `until`, dismiss it."""
        mark, end = ("dismissed", None) if until is None else ("snoozed", to_milliseconds(until))
        statement = "REPLACE INTO marks VALUES (?, ?, ?, ?)"
        self._database.execute(statement, question, mark, to_milliseconds(made), end)

    def ask(self, pairs: Sequence[tuple[str, str]], made: datetime, until: datetime) -> None:
        """Record that each question's user was asked, and when the question returns to the queue."""
        times = to_milliseconds(made), to_milliseconds(until)
        with self._database.transaction() as connection:
            connection.executemany("REPLACE INTO asks VALUES (?, ?, ?, ?)", [(*one, *times) for one in pairs])

    def unask(self, question: str, user: str) -> bool:
        """An ask that a message carried cannot be taken back, so only its rest ends."""
        database, theirs = self._database, "question = ?1 AND author = ?2"
        with database.transaction():
            return bool(
                database.execute(f"DELETE FROM asks WHERE {theirs} AND {_UNSENT}", question, user)
                + database.execute(
                    f"UPDATE asks SET until = ?3 - 1 WHERE {theirs} AND until > ?3",
                    question,
                    user,
                    clock_milliseconds(),
                )
            )

    def restore(self, question: str) -> bool:
        """Undo what keeps a question off the queue, and say whether it had anything to undo.

        An ask is undone only if nothing else is, since whoever was asked before a snooze was still asked.
        Nor is one that a message carried: only its rest ends.
        """
        database, now = self._database, clock_milliseconds()
        with database.transaction():
            query = "SELECT 1 FROM marks WHERE question = ? AND ifnull(until > ?, true)"
            is_set_aside = database.value(query, question, now)
            undone = database.execute("DELETE FROM marks WHERE question = ?", question)
            resting = "question = ?1 AND until > ?2"
            if not is_set_aside:
                undone += database.execute(f"DELETE FROM asks WHERE {resting} AND {_UNSENT}", question, now)
            undone += database.execute(f"UPDATE asks SET until = ?2 - 1 WHERE {resting}", question, now)
            return bool(undone)
