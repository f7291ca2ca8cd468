"""How often statuses agree with a community's corrections, or with a file of known ones."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from os import PathLike
from pathlib import Path

import polars as pl

from threadwise.derived.statuses import plain_threads
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.evaluation.statuses import status_figures
from threadwise.posts import SCHEMA, in_threads
from threadwise.services.statuses import Statuses, parse_status
from threadwise.sources.spreadsheet import unguarded
from threadwise.store.database import Store
from threadwise.threads.model import StatusModel
from threadwise.threads.turns import judge_turns, latest

_FOLDS = 5


@dataclass(frozen=True)
class StatusEvaluation:
    # `corrections`, or the name of the file.
    truth: str
    # A row for `all` threads, and one for each column of the file that marks a `sample` of them: `threads`,
    # `accuracy`, each status's F1, and the precision and recall of `open`.
    figures: pl.DataFrame


class StatusEvaluations:
    def __init__(self, store: Store, statuses: Statuses) -> None:
        self._store, self._statuses = store, statuses

    def evaluate_statuses(self, test: str | PathLike[str] | None = None) -> StatusEvaluation:
        """Score the statuses against a CSV file with `id` and `status`, or else against the corrections.

        Corrections are cross-validated by thread, so none is judged by a model that learned from it.
        """
        samples = {"all": self._against_corrections()} if test is None else self._against_file(Path(test))
        rows = [{"sample": name, **status_figures(pairs)} for name, pairs in samples.items() if pairs]
        return StatusEvaluation("corrections" if test is None else Path(test).name, pl.DataFrame(rows))

    def _against_corrections(self) -> list[tuple[str, str | None]]:
        from threadwise.threads.adapting import adapt

        store = self._store
        corrections = store.decisions.corrections()
        posts = in_threads(store.threads(corrections["thread"], [*SCHEMA, "site"]))
        corrections = corrections.filter(pl.col("after").is_in(posts["id"].implode()))
        if corrections.is_empty():
            raise ThreadwiseError(
                "No status has been corrected yet. Correct some with `threadwise threads ID --set-status S`, "
                "or give a file of known ones with --test."
            )
        plain = plain_threads(store, posts)
        threads, judged = corrections["thread"].unique(maintain_order=True), dict[str, str]()
        for fold in range(min(_FOLDS, len(threads))):
            is_held_out = pl.col("thread").is_in(threads.gather_every(_FOLDS, fold).implode())
            model, taught = StatusModel.bundled(), corrections.filter(~is_held_out)
            model = adapt(model, posts.filter(~is_held_out), taught) if taught.height else model
            turns = judge_turns(model, posts.filter(is_held_out), answers_only=plain)
            judged |= dict(turns.select("id", "status").iter_rows())
        return [
            (status, judged[after]) for after, status in corrections.select("after", "status").iter_rows()
        ]

    def _against_file(self, path: Path) -> dict[str, list[tuple[str, str | None]]]:
        from threadwise.sources.tables.cells import CellError, read_marks, without_float_tail

        known = _read_known(path)
        ids = without_float_tail(known["id"], self._store.posts(["id"])["id"])
        judged = dict(latest(self._statuses.turns(ids))["thread", "status"].iter_rows())
        if not judged:
            raise ThreadwiseError(
                f"No id in {path}, such as {ids[0]!r}, is that of a question here. "
                "Import its threads first, and write the ids as `threadwise threads` lists them."
            )
        pairs = [
            (parse_status(status), judged.get(id)) for id, status in zip(ids, known["status"], strict=True)
        ]
        samples: dict[str, list[tuple[str, str | None]]] = {"all": list(pairs)}
        for column in known.drop("id", "status"):
            with suppress(CellError):
                samples[column.name] = list(
                    compress(pairs, read_marks(column.replace("", None), dates_are_true=False))
                )
        return samples


def _read_known(path: Path) -> pl.DataFrame:
    """The rows that have an id, under the file's own column names in lower case."""
    from threadwise.sources.tables.options import TableOptions
    from threadwise.sources.tables.readers import TableReader

    if not path.is_file():
        raise NotFoundError(f"There is no file {path}.")
    header, records = TableReader(path.name, TableOptions()).header_and_records(path) or ([], iter([]))
    places, rows = (
        {name.strip().lower(): place for place, name in enumerate(header) if name.strip()},
        list(records),
    )
    if {"id", "status"} <= set(places) and (rows := [row for row in rows if row[places["id"]].strip()]):
        known = pl.DataFrame({name: [row[place].strip() for row in rows] for name, place in places.items()})
        return known.with_columns(id=unguarded(pl.col("id")))
    raise ThreadwiseError(f"{path} has no rows under the columns id and status. Save it as CSV in UTF-8.")
