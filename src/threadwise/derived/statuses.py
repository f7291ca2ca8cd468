"""The status model, and where it says that each thread stood after each of its posts."""

from dataclasses import dataclass

import polars as pl

from threadwise import progress
from threadwise.ahead import one_ahead
from threadwise.derived.fit import Fit
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.thread_table import THREADS_AT_ONCE, ThreadRows, ThreadTable
from threadwise.posts import HELPS_ANOTHER, IS_QUESTION, SCHEMA, TIME, in_threads
from threadwise.state import State
from threadwise.store.database import Changes, Store
from threadwise.threads.deciding_words import deciding_words
from threadwise.threads.model import StatusModel
from threadwise.threads.status import TURNS, Status
from threadwise.threads.turns import judge_turns

# A thread, the post that decided its status, and that status.
Verdict = tuple[str, str, str]
_LEAST_WORDS_SAVED = 100
_WITHOUT_BODY = [*(name for name in SCHEMA if name != "body"), "site"]


class _StatusModel(Kind[StatusModel]):
    name = "statuses"

    def fit(self, fit: Fit) -> StatusModel | None:
        corrections = fit.store.decisions.corrections()
        posts = in_threads(fit.store.threads(corrections["thread"])).filter(fit.options.window)
        corrections = corrections.filter(pl.col("after").is_in(posts["id"].implode()))
        if corrections.is_empty():
            return None
        fit.notes.append(f"Statuses learned from {corrections.height:,} of your corrections.")
        from threadwise.threads.adapting import adapt

        return adapt(StatusModel.bundled(), posts, corrections)

    def build(self, derived: Derived) -> StatusModel:
        return StatusModel.bundled()

    def to_state(self, value: StatusModel) -> State:
        return {"model": value.to_state()}

    def from_state(self, derived: Derived, state: State) -> StatusModel:
        return StatusModel.from_state(state["model"])


STATUS_MODEL = _StatusModel()


class _Turns(ThreadTable):
    name = "turns"
    needs = (STATUS_MODEL,)
    schema = pl.Schema({**TURNS, "author": pl.String(), "posted": TIME})
    doing = "Reading threads"

    def fit(self, fit: Fit) -> ThreadRows:
        """Of the threads that the router will remember."""
        from threadwise.routing.live.training import MOST_POSTS

        newest = fit.posts.tail(MOST_POSTS).filter(~pl.col("site").is_in(fit.store.sites.answers_only()))
        threads = newest.select(pl.col("thread").unique(maintain_order=True))
        parts = [self.schema.to_frame()]
        batches = one_ahead(
            in_threads(fit.store.threads(some["thread"], [*SCHEMA, "site"]))
            for some in threads.iter_slices(THREADS_AT_ONCE)
        )
        with progress.task(self.doing, threads.height) as advance:
            for posts in batches:
                parts.append(judged_in_fit(fit, posts))
                advance(posts["thread"].n_unique())
        return ThreadRows(pl.concat(parts, rechunk=True))

    def compute(self, derived: Derived, threads: pl.Series) -> pl.DataFrame:
        store = derived.store
        needs_text = not all(site.answers_only for site in store.sites.all())
        posts = store.threads(threads, [*SCHEMA, "site"] if needs_text else _WITHOUT_BODY)
        posts = posts if needs_text else posts.with_columns(body=pl.lit(None, pl.String))
        return _judged(store, derived.get(STATUS_MODEL), in_threads(posts))


TURNS_TABLE = _Turns()


@dataclass
class Words:
    by_verdict: dict[Verdict, str]
    unsaved: int = 0


class _DecidingWords(Kind[Words]):
    """Only for the threads that are shown."""

    name = "deciding-words"
    needs = (STATUS_MODEL,)

    def of(self, derived: Derived, verdicts: list[Verdict]) -> list[str]:
        def fill(known: Words) -> Words:
            if not (new := [verdict for verdict in verdicts if verdict not in known.by_verdict]):
                return known
            model = derived.get(STATUS_MODEL)
            posts = in_threads(derived.store.get({id for verdict in new for id in verdict[:2]}))
            words = deciding_words(model, posts, [verdict[1:] for verdict in new])
            return Words(known.by_verdict | dict(zip(new, words, strict=True)), known.unsaved + len(new))

        known = derived.extend(self, fill).by_verdict
        return [known[verdict] for verdict in verdicts]

    def build(self, derived: Derived) -> Words:
        return Words({})

    def take_in(self, derived: Derived, value: Words, changes: Changes) -> Words:
        changed = set(changes.threads)
        kept = {verdict: words for verdict, words in value.by_verdict.items() if verdict[0] not in changed}
        return Words(kept, value.unsaved + len(changed))

    def is_worth_saving(self, value: Words) -> bool:
        if is_due := value.unsaved >= _LEAST_WORDS_SAVED:
            value.unsaved = 0
        return is_due

    def to_state(self, value: Words) -> State:
        rows = [(*verdict, words) for verdict, words in value.by_verdict.items()]
        return {"rows": pl.DataFrame(rows, ["thread", "decided_by", "status", "words"], orient="row")}

    def from_state(self, derived: Derived, state: State) -> Words:
        return Words({row[:3]: row[3] for row in state["rows"].iter_rows()})


DECIDING_WORDS = _DecidingWords()


def judged_in_fit(fit: Fit, posts: pl.DataFrame) -> pl.DataFrame:
    """The turns that the router needs. Those of a site whose replies are all answers can wait."""
    posts = posts.filter(~pl.col("thread").is_in(plain_threads(fit.store, posts).implode()))
    return _judged(fit.store, STATUS_MODEL.made_in(fit) or StatusModel.bundled(), posts)


def with_answers(derived: Derived, posts: pl.DataFrame) -> pl.DataFrame:
    """Posts that have `id` and `thread`, with whether each `answers` its question."""
    turns = TURNS_TABLE.rows(derived, posts["thread"].unique())
    return posts.join(turns.select("id", "answers"), on="id", how="left", maintain_order="left")


def with_known_answers(posts: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    """The same for a fit's posts. A reply that has no turn is taken as an answer, unless labelled as none."""
    known = posts.join(turns.select("id", "answers"), on="id", how="left", maintain_order="left")
    return known.with_columns(
        pl.col("answers").fill_null(HELPS_ANOTHER & pl.col("is_answer").ne_missing(False))
    )


def plain_threads(store: Store, posts: pl.DataFrame) -> pl.Series:
    """The ids of these posts' questions that are on a site whose replies are all answers."""
    return posts.filter(IS_QUESTION, pl.col("site").is_in(store.sites.answers_only()))["id"]


def _judged(store: Store, model: StatusModel, posts: pl.DataFrame) -> pl.DataFrame:
    corrections = store.decisions.corrections()
    turns = judge_turns(model, posts, answers_only=plain_threads(store, posts), corrections=corrections)
    asks_nothing = corrections.unique("thread", keep="last").filter(status=Status.not_a_question)["thread"]
    return turns.with_columns(
        pl.col("answers") & ~pl.col("thread").is_in(asks_nothing.implode()), posts["author"], posts["posted"]
    )
