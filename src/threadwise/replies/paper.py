"""Joshi et al.'s classifiers: Naive Bayes or a linear SVM over a reply's own terms."""

import heapq
import re
import string
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl
import Stemmer

from threadwise.errors import NotFittedError
from threadwise.posts import IS_QUESTION
from threadwise.replies.protocol import Floats
from threadwise.replies.terms import Weights, from_frame, term_matrix, to_frame, total_weight, unit_scale
from threadwise.state import State
from threadwise.text.language import stop_words
from threadwise.text.markup import own_text

PRICE_TERM = "PRICE_TERM"
_AMOUNT = r"\d[\d,.]{0,20}"
_CURRENCY = r"(?:usd|eur|gbp|inr|rs|qa?r|dollars?|bucks|euros?|rupees?|ri[ay]+ls?)"
_PRICE = re.compile(
    rf"(?:[$£€¥₹]|\b{_CURRENCY}\.?) ?{_AMOUNT}k?|\b{_AMOUNT}(?:k\b| ?[$£€¥₹]| ?{_CURRENCY}\b)"
)
_SVM_COST = 0.25


@dataclass(frozen=True)
class Preprocessing:
    """The paper's steps. Its two experiments each turn one of these off."""

    keep_stop_words: bool = True
    join_pairs: bool = True

    def terms(self, bodies: pl.Series) -> list[list[str]]:
        stemmer = Stemmer.Stemmer("en")
        dropped = {""} if self.keep_stop_words else {"", *stop_words("en")}
        texts = []
        for body in bodies:
            # Prices go first, since most currency signs are not ASCII.
            text = _PRICE.sub(f" {PRICE_TERM} ", own_text(None, body).lower())
            words = (
                word.strip(string.punctuation) for word in text.encode("ascii", "ignore").decode().split()
            )
            stems = stemmer.stemWords([word for word in words if word not in dropped])
            texts.append(stems + list(map("".join, pairwise(stems))) if self.join_pairs else stems)
        return texts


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
        if labelled["is_answer"].n_unique() < 2 or not any(texts):
            raise NotFittedError(
                f"The {method} method needs replies in ASCII text labelled both as answers and as not. "
                "Label some with `threadwise label` and run `threadwise fit`, or use --method context."
            )
        learn = _naive_bayes if method == "nb" else _svm
        terms, weights, bias = learn(texts, labelled["is_answer"].to_numpy().astype(np.float64))
        return cls(method, dict(zip(terms, weights.tolist(), strict=True)), bias, preprocessing)

    def judge(self, posts: pl.DataFrame, *, explain: bool = False) -> pl.DataFrame:
        replies = posts.filter(~IS_QUESTION)
        texts: Sequence[Collection[str]] = self.preprocessing.terms(replies["body"])
        if self.method == "nb":
            log_odds = self.bias + total_weight(texts, self.weights)
        else:
            texts = [dict.fromkeys(terms) for terms in texts]
            log_odds = self.bias + total_weight(texts, self.weights) * unit_scale(texts)
        judged = replies.select("id", "parent_id", log_odds=log_odds)
        if not explain:
            return judged
        reasons = [self._reasons(terms, odds > 0) for terms, odds in zip(texts, log_odds, strict=True)]
        return judged.with_columns(facts=pl.Series(reasons, dtype=pl.List(pl.String)))

    def to_state(self) -> State:
        return vars(self) | {"weights": to_frame(self.weights), "preprocessing": asdict(self.preprocessing)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        preprocessing = Preprocessing(**state["preprocessing"])
        return cls(state["method"], from_frame(state["weights"]), state["bias"], preprocessing)

    def _reasons(self, terms: Collection[str], is_answer: bool) -> list[str]:
        side = 1 if is_answer else -1
        telling = {term: push for term in terms if (push := side * self.weights.get(term, 0.0)) > 0}
        kind = "answer_term" if is_answer else "other_term"
        return [f"{kind}:{term}" for term in heapq.nlargest(3, telling, key=telling.__getitem__)]


def _naive_bayes(texts: list[list[str]], labels: Floats) -> tuple[list[str], Floats, float]:
    """The logarithm of Equation 4's ratio, term by term, with add-one smoothing."""
    terms, counts = term_matrix(texts, np.ones(len(texts)))
    answers, others = counts.T @ labels + 1, counts.T @ (1 - labels) + 1
    weights = np.log(answers / answers.sum()) - np.log(others / others.sum())
    return terms, weights, float(np.log(labels.sum() / (1 - labels).sum()))


def _svm(texts: list[list[str]], labels: Floats) -> tuple[list[str], Floats, float]:
    from sklearn.svm import LinearSVC

    distinct = [set(terms) for terms in texts]
    terms, rows = term_matrix(distinct, unit_scale(distinct))
    svm = LinearSVC(C=_SVM_COST, random_state=0).fit(rows, labels)
    # Under the squared hinge loss a margin m estimates 2p - 1, whose log-odds are about 2m.
    return terms, 2 * svm.coef_[0], 2 * float(svm.intercept_[0])
