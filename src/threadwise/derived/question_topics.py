"""Each question's topic, and what the topics are called, without the model's row for every post."""

from dataclasses import dataclass, field, replace

import polars as pl

from threadwise.derived.fit import FitOptions
from threadwise.derived.keyed_rows import KeyedRows
from threadwise.derived.kind import LEAST_ROWS_SAVED, Derived, Kind
from threadwise.derived.topics import TOPICS
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.state import State
from threadwise.store.database import Changes
from threadwise.topics.arranging import arranged
from threadwise.topics.model import TopicModel


@dataclass(frozen=True)
class QuestionTopics:
    # The model as it was fitted, with only the `topic` of its posts.
    tables: TopicModel
    options: FitOptions
    # By `id`: its `topic`, before any merge.
    questions: KeyedRows
    # The latest of the tables' arranged forms, by arrangement. Taking in posts leaves it as it is.
    views: dict[str, TopicModel] = field(default_factory=dict, compare=False, repr=False)

    def shown_topics(self, ids: pl.Series) -> pl.DataFrame:
        """`id` and `topic`, from 1, of those of these questions whose topic is not hidden."""
        model = self.tables
        into = [model.merged.get(topic, topic) for topic in range(model.topic_count)]
        numbers = pl.Series([None if topic in model.hidden else topic + 1 for topic in into], dtype=pl.Int64)
        found = self.questions.rows(ids)
        return found.with_columns(topic=numbers.gather(found["topic"])).drop_nulls()


class _QuestionTopics(Kind[QuestionTopics]):
    name = "question-topics"
    needs = (TOPICS,)

    def build(self, derived: Derived) -> QuestionTopics:
        fitted = derived.get(TOPICS)
        questions = fitted.as_fitted.posts.lazy().filter(IS_QUESTION).select("id", "topic").collect()
        return QuestionTopics(fitted.tables, fitted.options, KeyedRows.of("id", questions))

    def take_in(self, derived: Derived, value: QuestionTopics, changes: Changes) -> QuestionTopics:
        """Only a question that itself changed can get another topic."""
        changed = pl.Series([*changes.posts["id"], *changes.deleted], dtype=pl.String)
        asked = changes.posts.filter(IS_QUESTION)["id"]
        new = value.questions.rows(asked.clear())
        if len(asked):
            posts = in_threads(derived.store.get(asked)).filter(value.options.window)
            new = value.tables.with_likeliest(posts)["id", "topic"]
        return replace(value, questions=value.questions.replaced(changed, new))

    def as_arranged(self, derived: Derived, value: QuestionTopics, arrangement: str) -> QuestionTopics:
        if (view := value.views.get(arrangement)) is None:
            value.views.clear()
            view = value.views[arrangement] = arranged(value.tables, derived.store.topics.arrangement())
        return replace(value, tables=view)

    def is_worth_saving(self, value: QuestionTopics) -> bool:
        return value.questions.height >= LEAST_ROWS_SAVED

    def to_state(self, value: QuestionTopics) -> State:
        parts = {"tables": value.tables.to_state(), "questions": value.questions.to_state()}
        return parts | {"options": value.options.to_json()}

    def from_state(self, derived: Derived, state: State) -> QuestionTopics:
        tables, options = TopicModel.from_state(state["tables"]), FitOptions.from_json(state["options"])
        return QuestionTopics(tables, options, KeyedRows.from_state(state["questions"]))


QUESTION_TOPICS = _QuestionTopics()
