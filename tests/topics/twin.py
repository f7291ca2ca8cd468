"""Equation 1 in plain Python, and small synthetic corpora to try it on."""

import math
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np

from threadwise.posts import Post, in_threads, to_table
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import fitted_levels, text_alphabets, time_bins

START = datetime(2020, 1, 1, tzinfo=UTC)


def word(number):
    """A made-up word that no stemmer or stop list touches."""
    return "zq" + "".join("bcdfghjkmn"[int(digit)] for digit in str(number)) + "x"


def corpus_of(posts):
    return Corpus.learn(in_threads(to_table(posts)))


def random_corpus(seed, posts=40, words=25, longest=12):
    """Questions with repeated words, and some with no words, tags, author or score."""
    random = np.random.default_rng(seed)
    return corpus_of(
        Post(
            str(number),
            None,
            random.choice(["ann", "bo", "cy", "di", None]),
            START + timedelta(int(random.integers(120))),
            score=random.choice([None, -2, 0, 1, 3, 9, 40]),
            body=" ".join(map(word, random.zipf(1.3, random.integers(longest + 1)) % words)),
            tags=list(random.choice(["a", "b", "c", "d"], random.integers(3), replace=False)),
        )
        for number in range(posts)
    )


def log_bag(bag, others, priors):
    """log DM(bag | the other items of its topic)."""
    counts, mass = Counter(others), sum(priors)
    above = sum(
        math.log(counts[item] + priors[item] + i) for item, n in Counter(bag).items() for i in range(n)
    )
    return above - sum(math.log(len(others) + mass + i) for i in range(len(bag)))


class Twin:
    def __init__(self, corpus, settings):
        self.settings = settings
        bins = time_bins(corpus, settings).tolist()
        self.alphabets = [
            ([bags[post].tolist() for post in range(len(corpus))], priors.tolist())
            for bags, priors in text_alphabets(corpus, settings)
        ] + [([[bin] for bin in bins], [settings.priors.time] * (max(bins) + 1))]
        self.users = corpus.posts["author"].to_list()
        self.levels = fitted_levels(corpus, settings).tolist()

    def log_weight(self, post, peers):
        """Equation 1 for a post, in a topic that holds the posts `peers`."""
        priors = self.settings.priors
        weight = sum(
            log_bag(bags[post], [item for peer in peers for item in bags[peer]], item_priors)
            for bags, item_priors in self.alphabets
        )
        if self.users[post] is not None:
            own = [self.levels[peer] for peer in peers if self.users[peer] == self.users[post]]
            weight += math.log(len(own) + priors.habit)
            if self.levels[post] >= 0:
                scored = [level for level in own if level >= 0]
                weight += log_bag([self.levels[post]], scored, [priors.level] * self.settings.levels)
        return weight

    def conditional(self, post, topics):
        peers = [
            [n for n, topic in enumerate(topics) if topic == k and n != post]
            for k in range(self.settings.topics)
        ]
        return softmax([self.log_weight(post, others) for others in peers])

    def log_joint(self, topics):
        """By the chain rule: each post given those before it."""
        return sum(
            self.log_weight(post, [n for n in range(post) if topics[n] == topic])
            for post, topic in enumerate(topics)
        )


def softmax(logs):
    weights = np.exp(np.array(logs) - max(logs))
    return weights / weights.sum()
