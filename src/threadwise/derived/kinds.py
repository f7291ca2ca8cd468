"""Every kind of derived data, in the order in which a fit makes them."""

from typing import Any

from threadwise.derived.answers import ANSWERS
from threadwise.derived.baselines import BASELINES
from threadwise.derived.kind import Kind
from threadwise.derived.language import LANGUAGE
from threadwise.derived.links import LINKS
from threadwise.derived.questions import OUTLINES, QUESTIONS
from threadwise.derived.recurring import FINDINGS, GISTS
from threadwise.derived.replies import JUDGEMENTS, REPLY_MODELS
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
    JUDGEMENTS,
    QUESTIONS,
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
