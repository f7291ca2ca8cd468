"""Cutting quotations and mentions of forgotten users from other people's posts, stored or arriving."""

from collections.abc import Iterable

import polars as pl

from threadwise.store.changes import next_change
from threadwise.store.connections import Connections
from threadwise.store.digests import Digests
from threadwise.store.erased_digests import Trace, keep, known
from threadwise.store.rows import AMONG, BODY, as_json
from threadwise.text.markup import read_body
from threadwise.text.mentions import without_mentions
from threadwise.text.quotations import SIGNS_OF_QUOTING, blocks, phrases, without_blocks, without_quotations

# A post's id, thread and body.
Written = tuple[str, str, str | None]
_SIGNS = [*SIGNS_OF_QUOTING, "@"]


class ErasedQuotations:
    def __init__(self, database: Connections) -> None:
        self._database = database
        self._digests = Digests(database)

    def note_stored(self, posts: list[str]) -> None:
        """Before these posts are erased, find where their threads quote them without saying whom."""
        columns, listed = f"SELECT id, ifnull(parent_id, id), {BODY} FROM posts", as_json(posts)
        theirs = self._database.rows(f"{columns} WHERE id {AMONG}", listed)
        threads = as_json({thread for _, thread, _ in theirs})
        self.note(theirs, self._database.rows(f"{columns} WHERE parent_id {AMONG}", threads))

    def note(self, theirs: Iterable[Written], others: Iterable[Written]) -> None:
        """The same for posts that are given."""
        quoting = [(id, thread, quoted) for id, thread, body in others if (quoted := blocks(body or ""))]
        written: dict[str, set[tuple[str, ...]]] = {thread: set() for _, thread, _ in quoting}
        own = set()
        for id, thread, body in theirs:
            own.add(id)
            if thread in written:
                written[thread] |= phrases(read_body(body).text)
        for id, thread, quoted in quoting:
            if written[thread] and id not in own:
                self._keep(id, [block for block in quoted if not written[thread].isdisjoint(phrases(block))])

    def cut_from_stored(self) -> int:
        """Returns how many posts that changed."""
        database = self._database
        signs = " OR ".join(["instr(char(10) || lower(body), ?)"] * len(_SIGNS))
        query = f"SELECT position, id, body FROM bodies JOIN posts USING (position) WHERE {signs}"
        with database.reading() as connection:
            quoting = connection.execute(query, _SIGNS)
            cut = [
                (position, text) for position, id, body in quoting if (text := self._cut(id, body)) != body
            ]
        change = next_change(database) if cut else 0
        for position, body in cut:
            database.execute("UPDATE bodies SET body = nullif(?, '') WHERE position = ?", body, position)
            database.execute("UPDATE posts SET changed = ? WHERE position = ?", change, position)
        return len(cut)

    def cut_from(self, posts: pl.DataFrame, answering_them: pl.DataFrame) -> pl.Series:
        """The bodies of arriving posts. All `>` lines go from those that are new and are `answering_them`."""
        stored = set(
            self._database.column(f"SELECT id FROM posts WHERE id {AMONG}", as_json(answering_them["id"]))
        )
        for id, body in answering_them.select("id", "body").drop_nulls().iter_rows():
            if id not in stored:
                self._keep(id, blocks(body))
        bodies = posts["body"]
        rows = ("\n" + bodies).str.contains_any(_SIGNS, ascii_case_insensitive=True).arg_true()
        cut = [self._cut(id or "", body) or None for id, body in posts[rows].select("id", "body").iter_rows()]
        return bodies.clone().scatter(rows, pl.Series(cut, dtype=pl.String)) if cut else bodies

    def _cut(self, post: str, body: str) -> str:
        database, digests = self._database, self._digests

        def is_their_name(name: str) -> bool:
            return not name.isdigit() and bool(known(database, [digests.name(name), digests.user(name)]))

        body = without_blocks(body, lambda block: bool(known(database, [digests.quotation(post, block)])))
        return without_mentions(without_quotations(body, is_their_name), is_their_name)

    def _keep(self, post: str, quoted: list[str]) -> None:
        keep(self._database, Trace.quotation, (self._digests.quotation(post, block) for block in quoted))
