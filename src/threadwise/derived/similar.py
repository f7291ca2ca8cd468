"""What similar threads are found with: an index of the posts, and weights adapted to their links."""

import numpy as np

from threadwise import progress
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.language import LANGUAGE
from threadwise.derived.links import LINKS
from threadwise.derived.topics import TOPICS
from threadwise.derived.vectors import EMBEDDED
from threadwise.search.similar.archive import Archive
from threadwise.search.similar.index import COLUMNS, Index
from threadwise.search.similar.learning import FEWEST_LESSONS, MOST_LESSONS, adapted
from threadwise.search.similar.lessons import lessons, teaching_links
from threadwise.search.similar.ranker import Ranker, bundled
from threadwise.state import State
from threadwise.store.database import Changes

_BATCH = 10_000
_LEAST_WORTH_SAVING = 500


class _Index(Kind[Index]):
    name = "similar-index"

    def build(self, derived: Derived) -> Index:
        store, index = derived.store, Index(derived.get(LANGUAGE))
        ids = store.posts(["id", "created"]).sort("created", "id")
        with progress.task("Indexing posts, once", ids.height) as advance:
            for batch in ids.iter_slices(_BATCH):
                index = index.with_posts(store.get(batch["id"], COLUMNS))
                advance(batch.height)
        return index

    def take_in(self, derived: Derived, value: Index, changes: Changes) -> Index | None:
        changed = changes.posts["id"].to_list()
        # Past this, building it again costs little more, and what is built is saved.
        is_much = np.isinf(value.posted).sum() + len(changed) > len(value.rows) / 10
        if is_much or value.language != derived.get(LANGUAGE):
            return None
        if not changed and not changes.deleted:
            return value
        return value.without([*changed, *changes.deleted]).with_posts(derived.store.get(changed, COLUMNS))

    def is_worth_saving(self, value: Index) -> bool:
        return len(value.rows) >= _LEAST_WORTH_SAVING

    def to_state(self, value: Index) -> State:
        return value.to_state()

    def from_state(self, derived: Derived, state: State) -> Index:
        return Index.from_state(state)


INDEX = _Index()


def archive_of(derived: Derived, with_vectors: bool, index: Index | None = None) -> Archive:
    meanings = derived.get(EMBEDDED).whole if with_vectors else None
    return Archive(index or derived.get(INDEX), derived.get(LINKS).between_threads, meanings)


class Weights(Kind[Ranker]):
    """Adapted to the community's own links when first used after each fit, so that no fit waits for it."""

    needs = (TOPICS,)

    def __init__(self, model: str) -> None:
        self.name, self.model = f"similar-{model}", model

    def build(self, derived: Derived) -> Ranker:
        archive = archive_of(derived, self.model == "vectors")
        teaching = teaching_links(archive).tail(MOST_LESSONS)
        if teaching.height < FEWEST_LESSONS:
            return bundled(self.model)
        questions = derived.store.get(teaching["thread"], COLUMNS)
        with progress.task("Learning from links"):
            return adapted(bundled(self.model), list(lessons(archive, teaching, questions)))

    def is_worth_saving(self, value: Ranker) -> bool:
        return value.adapted_to > 0

    def to_state(self, value: Ranker) -> State:
        return {"ranker": value.to_json()}

    def from_state(self, derived: Derived, state: State) -> Ranker:
        return Ranker.from_json(state["ranker"])


WORD_WEIGHTS, VECTOR_WEIGHTS = Weights("words"), Weights("vectors")
