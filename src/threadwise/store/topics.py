"""What lets topics outlast their model: the topic that the last fit gave each post, and what people decided.

Topics count from 0 here.
"""

import json
import secrets
from dataclasses import dataclass, field, replace

import polars as pl

from threadwise.store.connections import Connections
from threadwise.store.lineage import Lineage


@dataclass
class Arrangement:
    """The names, the hidden topics and the merges that people chose."""

    # Each name's topic, or None while it has none, and the words by which that is known again.
    names: dict[str, int | None] = field(default_factory=dict)
    signatures: dict[str, list[str]] = field(default_factory=dict)
    hidden: set[int] = field(default_factory=set)
    # Each topic that is shown as part of another, with that other, which is itself part of none.
    merged: dict[int, int] = field(default_factory=dict)

    @property
    def named(self) -> dict[int, str]:
        return {topic: name for name, topic in self.names.items() if topic is not None}

    @property
    def waiting(self) -> list[str]:
        return [name for name, topic in self.names.items() if topic is None]

    @property
    def topics(self) -> set[int]:
        """All that it says anything of."""
        return {*self.named, *self.hidden, *self.merged, *self.merged.values()}


class TopicRecords:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def lineage(self) -> Lineage | None:
        for numbering, change, numbers, retired, labels, placements in self._database.rows(
            "SELECT * FROM topic_lineage"
        ):
            lists = json.loads(retired), json.loads(labels)
            return Lineage(numbering, change, numbers, *lists, pl.read_ipc(placements))
        return None

    def numbering(self) -> str:
        return str(self._database.value("SELECT numbering FROM topic_lineage") or "")

    def keep(self, lineage: Lineage) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM topic_lineage")
            self._database.execute("INSERT INTO topic_lineage VALUES (?, ?, ?, ?, ?, ?)", *lineage.row)

    def erase_posts(self, ids: list[str]) -> None:
        if last := self.lineage():
            self.keep(replace(last, placements=last.placements.filter(~pl.col("id").is_in(ids))))

    def erase_labels(self) -> None:
        self._database.execute("UPDATE topic_lineage SET labels = '[]'")

    def arrangement(self) -> Arrangement:
        names = self._database.rows("SELECT name, topic, signature FROM topic_names ORDER BY name")
        choices = self._database.rows("SELECT topic, hidden, merged_into FROM topic_choices")
        return Arrangement(
            {name: topic for name, topic, _ in names},
            {name: json.loads(signature) for name, _, signature in names},
            {topic for topic, hidden, _ in choices if hidden},
            {topic: into for topic, _, into in choices if into is not None},
        )

    def arrange(self, chosen: Arrangement) -> None:
        names = [(name, json.dumps(chosen.signatures[name]), topic) for name, topic in chosen.names.items()]
        choices = [
            (one, one in chosen.hidden, chosen.merged.get(one)) for one in {*chosen.hidden, *chosen.merged}
        ]
        with self._database.transaction() as connection:
            for table, rows in (("topic_names", names), ("topic_choices", choices)):
                connection.execute(f"DELETE FROM {table}")
                connection.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)
            connection.execute("UPDATE community SET arrangement = ?", (secrets.token_hex(8),))
