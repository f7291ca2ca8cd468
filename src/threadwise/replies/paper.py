"""Joshi et al.'s classifiers: Naive Bayes or a linear SVM over a reply's own terms."""

import string
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import Stemmer
from numpy.typing import NDArray

from threadwise.errors import NotFittedError
from threadwise.posts import IS_QUESTION
from threadwise.replies.protocol import Floats, as_lists
from threadwise.replies.terms import (
    Bag,
    Keys,
    TermTable,
    Weights,
    from_frame,
    term_matrix,
    to_frame,
    word_keys,
)
from threadwise.state import State
from threadwise.text.hashes import Rows, is_first
from threadwise.text.language import stop_words
from threadwise.text.markup import own_text
from threadwise.text.numbering import numbered
from threadwise.text.word_stream import END, WordStream, as_bytes

PRICE_TERM = "PRICE_TERM"
_AMOUNT = r"\d[\d,.]{0,20}"
_CURRENCY = r"(?:usd|eur|gbp|inr|rs|qa?r|dollars?|bucks|euros?|rupees?|ri[ay]+ls?)"
# Polars is many times slower at finding the edges of words in every script, and only ASCII words are kept.
_EDGE = r"(?-u:\b)"
_PRICE = (
    rf"(?:[$£€¥₹]|{_EDGE}{_CURRENCY}\.?) ?{_AMOUNT}k?"
    rf"|{_EDGE}{_AMOUNT}(?:k{_EDGE}| ?[$£€¥₹]| ?{_CURRENCY}{_EDGE})"
)
_SVM_COST = 0.25
_SPACES = bytes(32 if chr(code).isspace() and code < 128 else code for code in range(256))
_NOT_ASCII = bytes(range(128, END[0]))
_MOST_REASONS = 3


class Terms(NamedTuple):
    """Each use of a term: all the stems in order, and then all the pairs."""

    texts: int
    text: Rows
    key: Keys
    # Spells the terms at some of these places.
    spell: Callable[[Rows], pl.Series]

    def distinct(self) -> Bag:
        return Bag.of(self.texts, self.text, self.key, self.spelled)

    def spelled(self) -> pl.Series:
        return self.spell(np.arange(len(self.key)))


@dataclass(frozen=True)
class Preprocessing:
    """The paper's steps. Its two experiments each turn one of these off."""

    keep_stop_words: bool = True
    join_pairs: bool = True

    def terms(self, bodies: pl.Series) -> Terms:
        texts = pl.Series([own_text(None, body) for body in bodies.to_list()], dtype=pl.String)
        # Prices go first, since most currency signs are not ASCII.
        texts = texts.str.to_lowercase().str.replace_all(_PRICE, f" {PRICE_TERM} ")
        pieces = WordStream.split(as_bytes(texts.to_list()).translate(_SPACES, _NOT_ASCII))
        bare = [piece.strip(string.punctuation) for piece in pieces.vocabulary]
        words, numbers = numbered(bare)
        dropped = {""} if self.keep_stop_words else {"", *stop_words("en")}
        numbers = numbers.take(pieces.numbers)
        kept = np.flatnonzero(np.array([word not in dropped for word in words], np.bool_).take(numbers))
        # Each word is stemmed once, so the stemmer's own cache would only cost time.
        stems = pl.Series([*Stemmer.Stemmer("en", 0).stemWords(words), ""], dtype=pl.String)
        text, numbers = pieces.text.take(kept), numbers.take(kept)
        pairs = np.flatnonzero(text[1:] == text[:-1]) if self.join_pairs else kept[:0]
        # A stem alone is a pair whose second half is the empty stem.
        firsts = np.append(numbers, numbers.take(pairs))
        seconds = np.append(np.full(len(numbers), len(words)), numbers.take(pairs + 1))

        def spell(places: Rows) -> pl.Series:
            return stems.gather(firsts[places]) + stems.gather(seconds[places])

        keys = np.append(
            word_keys(stems).take(numbers), word_keys(spell(np.arange(len(numbers), len(firsts))))
        )
        return Terms(len(texts), np.append(text, text.take(pairs)), keys, spell)


@dataclass(frozen=True)
class PaperClassifier:
    """Either method comes down to a weight for each term. Naive Bayes counts repeats; the SVM does not."""

    method: str
    weights: Weights
    bias: float
    preprocessing: Preprocessing

    @classmethod
    def fit(cls, posts: pl.DataFrame, method: str, preprocessing: Preprocessing | None = None) -> Self:
        preprocessing = preprocessing or Preprocessing()
        labelled = posts.filter(~IS_QUESTION, pl.col("is_answer").is_not_null())
        texts = preprocessing.terms(labelled["body"])
        if labelled["is_answer"].n_unique() < 2 or not len(texts.key):
            raise NotFittedError(
                f"The {method} method needs replies in ASCII text labelled both as answers and as not. "
                "Label some with `threadwise label` and run `threadwise fit`, or use --method context."
            )
        learn = _naive_bayes if method == "nb" else _svm
        terms, weights, bias = learn(texts, labelled["is_answer"].to_numpy().astype(np.float64))
        return cls(method, dict(zip(terms, weights.tolist(), strict=True)), bias, preprocessing)

    def judge(self, posts: pl.DataFrame, *, explain: bool = False) -> pl.DataFrame:
        replies = posts.filter(~IS_QUESTION)
        terms = self.preprocessing.terms(replies["body"])
        (weights,) = self._table.weights(terms.key)
        if self.method == "nb":
            log_odds = self.bias + np.bincount(terms.text, weights, terms.texts)
        else:
            log_odds = self.bias + self._table.totals(terms.distinct())[0]
        judged = replies["id", "parent_id"].hstack([pl.Series("log_odds", log_odds, pl.Float64)])
        return judged.hstack([_reasons(terms, weights, log_odds > 0)]) if explain else judged

    def to_state(self) -> State:
        return vars(self) | {"weights": to_frame(self.weights), "preprocessing": asdict(self.preprocessing)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        preprocessing = Preprocessing(**state["preprocessing"])
        return cls(state["method"], from_frame(state["weights"]), state["bias"], preprocessing)

    @cached_property
    def _table(self) -> TermTable:
        return TermTable(to_frame(self.weights))


def _reasons(terms: Terms, weights: Floats, is_answer: NDArray[np.bool_]) -> pl.Series:
    """The terms that pushed each reply furthest towards its verdict. Of equals, the earlier comes first."""
    pushes = weights * np.where(is_answer, 1, -1).take(terms.text)
    telling = np.flatnonzero(pushes > 0)
    telling = telling.take(np.argsort(terms.text.take(telling), kind="stable"))
    text, pushes, keys = terms.text.take(telling), pushes.take(telling), terms.key.take(telling)
    starts = np.flatnonzero(is_first(text))
    sizes, chosen = np.diff(starts, append=len(text)), []
    for _ in range(_MOST_REASONS):
        tops = np.flatnonzero(pushes == np.repeat(np.maximum.reduceat(pushes, starts), sizes))
        tops = tops[is_first(text[tops])]
        chosen.append(tops[pushes[tops] > 0])
        pushes[keys == np.repeat(keys[tops], sizes)] = 0
    places = telling[np.concatenate(chosen)]
    kinds, facts = np.where(is_answer, "answer_term:", "other_term:").tolist(), [""] * terms.texts
    for row, term in zip(terms.text[places].tolist(), terms.spell(places).to_list(), strict=True):
        facts[row] += f" {kinds[row]}{term}"
    return as_lists("facts", map(str.lstrip, facts))


def _naive_bayes(texts: Terms, labels: Floats) -> tuple[list[str], Floats, float]:
    """The logarithm of Equation 4's ratio, term by term, with add-one smoothing."""
    uses = pl.DataFrame({"term": texts.spelled(), "answers": labels[texts.text]})
    terms, *counts = (
        uses.group_by("term").agg(pl.sum("answers"), others=(1 - pl.col("answers")).sum()).sort("term")
    )
    answers, others = (count.to_numpy() + 1 for count in counts)
    weights = np.log(answers / answers.sum()) - np.log(others / others.sum())
    return terms.to_list(), weights, float(np.log(labels.sum() / (1 - labels).sum()))


def _svm(texts: Terms, labels: Floats) -> tuple[list[str], Floats, float]:
    from sklearn.svm import LinearSVC

    terms, rows = term_matrix(texts.distinct())
    svm = LinearSVC(C=_SVM_COST, random_state=0).fit(rows, labels)
    # Under the squared hinge loss a margin m estimates 2p - 1, whose log-odds are about 2m.
    return terms, 2 * svm.coef_[0], 2 * float(svm.intercept_[0])
