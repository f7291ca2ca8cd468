"""Every kind of derived data, in the order in which a fit makes them."""

from typing import Any

from threadwise.derived.answers import ANSWERS
from threadwise.derived.baselines import BASELINES
from threadwise.derived.census import CENSUS
from threadwise.derived.courses import COURSES
from threadwise.derived.kind import Kind
from threadwise.derived.language import LANGUAGE
from threadwise.derived.links import LINKS
from threadwise.derived.question_topics import QUESTION_TOPICS
from threadwise.derived.questions import OUTLINES, QUESTIONS, UNACCEPTED
from threadwise.derived.recurring import FINDINGS, GISTS
from threadwise.derived.replies import JUDGEMENTS, REPLY_MODELS
from threadwise.derived.routed import ROUTED
from threadwise.derived.router import ROUTER
from threadwise.derived.search_index import SEARCH_INDEX
from threadwise.derived.similar import INDEX, VECTOR_WEIGHTS, WORD_WEIGHTS
from threadwise.derived.statuses import DECIDING_WORDS, STATUS_MODEL, TURNS_TABLE
from threadwise.derived.topics import TOPICS
from threadwise.derived.vectors import EMBEDDED

KINDS: tuple[Kind[Any], ...] = (
    TOPICS,
    *REPLY_MODELS,
    STATUS_MODEL,
    TURNS_TABLE,
    DECIDING_WORDS,
    ROUTER,
    ROUTED,
    JUDGEMENTS,
    CENSUS,
    QUESTIONS,
    UNACCEPTED,
    QUESTION_TOPICS,
    COURSES,
    OUTLINES,
    LANGUAGE,
    EMBEDDED,
    LINKS,
    SEARCH_INDEX,
    GISTS,
    FINDINGS,
    INDEX,
    WORD_WEIGHTS,
    VECTOR_WEIGHTS,
    ANSWERS,
    *BASELINES.values(),
)
