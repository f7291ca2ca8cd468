"""The earlier threads worth ranking for a question, and what speaks for each."""

from typing import NamedTuple

import numpy as np

from threadwise.search.similar.archive import Archive, Query
from threadwise.search.similar.index import NOBODY, Part
from threadwise.search.similar.matching import Matches, Matching
from threadwise.search.similar.terms import Floats, Integers

Signals = dict[str, Floats]
# How many threads each way of looking puts forward.
_BY_WORDS, _BY_MEANING, _BY_LINKS = 100, 70, 40
# A link counts fully if it was given in a thread as like the question as the closest few are.
_CLOSEST, _SHARPNESS = 10, {"words": 3, "meaning": 8}


class Candidates(NamedTuple):
    threads: Integers
    signals: Signals


def candidates(archive: Archive, query: Query, apart_from: Integers | None = None) -> Candidates:
    index, matching = archive.index, Matching(archive.index, query)
    count = len(index.threads)
    is_earlier = index.asked < query.time
    if apart_from is not None:
        is_earlier[apart_from] = False

    def totals(found: Matches, weights: Floats | None = None) -> Floats:
        shared = found.weights if weights is None else found.weights * weights[found.places]
        return _sums(found.threads, shared, count)

    title, question, replies = (totals(found, matching.whole) for found in matching.words.values())
    others = {part.name.lower(): totals(found) for part, found in matching.others.items()}
    # By thread, how like the question it is.
    likeness = {"words": question + 0.5 * title}
    worded = likeness["words"] + 0.2 * np.sqrt(replies) + others["phrase"] + others["error"]
    chosen = [_best(worded * is_earlier, _BY_WORDS)]
    if archive.meanings and query.vectors is not None:
        cosines = np.zeros(count + 1)
        cosines[archive.embedded] = archive.meanings.questions @ query.vectors.mean(axis=0)
        likeness["meaning"] = cosines[:-1]
        chosen.append(_best(likeness["meaning"] * is_earlier, _BY_MEANING))
    links = archive.pointers
    seen = links.posted.searchsorted(query.time)
    sources, targets, ages = links.sources[:seen], links.targets[:seen], query.time - links.posted[:seen]
    pull = (likeness["words"][sources] + worded[targets] + 0.1 * np.exp(-ages / 180)) ** 2
    chosen.append(_best(_sums(targets, pull, count) * is_earlier, _BY_LINKS))

    threads = np.unique(np.concatenate(chosen))
    slots = np.full(count, -1)
    slots[threads] = np.arange(len(threads))
    signals = {"title": title[threads], "question": question[threads], "replies": np.sqrt(replies[threads])}
    signals |= {name: np.sqrt(shared[threads]) for name, shared in others.items()}
    signals |= _of_words(matching, slots, len(threads)) | _of_history(archive, query, matching.end, threads)
    signals |= _of_links(slots[targets], sources, ages, likeness, threads)
    signals["links_out"] = np.log1p(np.bincount(slots[sources] + 1, minlength=len(threads) + 1)[1:])
    if "meaning" in likeness:
        signals |= _of_meaning(archive, query, threads, signals)
    return Candidates(threads, signals)


def _best(scores: Floats, most: int) -> Integers:
    """Ties at the edge are all kept, up to a point, so that the choice rests on the scores alone."""
    some = np.flatnonzero(scores > 0)
    if len(some) <= most:
        return some
    return np.asarray(some[scores[some] >= np.partition(scores[some], -most)[-most]][-2 * most :])


def _of_words(matching: Matching, slots: Integers, count: int) -> Signals:
    signals, has = {}, np.zeros((count, len(matching.whole)))
    for part, found in matching.words.items():
        kept = np.flatnonzero((slots[found.threads] >= 0) & (found.weights > 0))
        rows, threads, places, weights = (
            found.rows[kept],
            found.threads[kept],
            found.places[kept],
            found.weights[kept],
        )
        slot, name = slots[threads], part.name.lower()
        signals[f"title_in_{name}"] = np.sqrt(np.bincount(slot, weights * matching.title[places], count))
        # The share of the question that this part and those before it cover.
        has[slot, places] = 1
        signals[f"covered_by_{name}"] = has @ matching.whole**2
        signals[f"title_covered_by_{name}"] = has @ matching.title**2
        if part is Part.REPLY:
            _, first, reply = np.unique(rows, return_index=True, return_inverse=True)
            signals["best_reply"] = _most(
                slot[first], _sums(reply, weights * matching.whole[places], 0), count
            )
    return signals


def _of_history(archive: Archive, query: Query, end: int, threads: Integers) -> Signals:
    index, count = archive.index, len(threads)
    questions = index.rows[index.questions[threads]]
    rows, slot, _ = index.postings.find(Part.THREAD, threads, end)
    is_seen = index.posted[rows] < query.time
    replies, slot = index.rows[rows[is_seen]], slot[is_seen]
    age, starter = query.time - questions["posted"], questions["author"]
    is_own = replies["author"] == starter[slot]
    is_known = query.asker != NOBODY
    return {
        "age": np.log(age + 1),
        "is_new": np.exp(-age / 7),
        "age_in_years": np.minimum(age / 365, 8),
        "quiet": np.log1p(age - _most(slot, replies["posted"] - questions["posted"][slot], count)),
        "reply_count": np.log1p(np.bincount(slot, minlength=count)),
        "has_help": np.sign(np.bincount(slot, ~is_own, count)),
        "own_replies": np.log1p(np.bincount(slot, is_own, count)),
        "longest_reply": np.log1p(_most(slot, replies["size"], count) / 100),
        "length": np.log1p(questions["size"] / 100),
        "standing": np.log1p(index.postings.count(Part.AUTHOR, starter.clip(0), end) * (starter != NOBODY)),
        "same_asker": (starter == query.asker) * float(is_known),
        "asker_was_there": np.sign(np.bincount(slot, replies["author"] == query.asker, count)) * is_known,
    }


def _of_links(
    slot: Integers, sources: Integers, ages: Floats, likeness: Signals, threads: Integers
) -> Signals:
    """How often and how lately each was linked, and from threads how like this one."""
    slot, sources, ages = slot[slot >= 0], sources[slot >= 0], ages[slot >= 0]
    count = len(threads)
    links = np.bincount(slot, minlength=count)
    signals = {"links": np.log1p(links), "is_linked": np.sign(links).astype(float)}
    for span in (30, 365):
        signals[f"links_in_{span}"] = np.log1p(np.bincount(slot, np.exp(-ages / span), count))
    for name, alike in likeness.items():
        signals[f"linker_{name}"] = _most(slot, alike[sources], count)
        closest = np.sort(alike[threads])[-_CLOSEST:].sum() / _CLOSEST
        nearness = (alike[sources] / max(closest, 0.02)).clip(0, 2) ** _SHARPNESS[name]
        signals[f"near_linkers_{name}"] = np.log1p(3 * np.bincount(slot, nearness, count))
        signals[f"linkers_{name}"] = np.bincount(slot, alike[sources], count) / (links + 0.5)
    return signals


def _of_meaning(archive: Archive, query: Query, threads: Integers, signals: Signals) -> Signals:
    assert archive.meanings and query.vectors is not None
    places = archive.places[threads]
    has = places >= 0
    titles, questions = archive.meanings.titles[places[has]], archive.meanings.questions[places[has]]
    cosines = np.zeros((len(threads), 6))
    cosines[has, :2], cosines[has, 2:4] = titles @ query.vectors.T, questions @ query.vectors.T
    if has.any():
        # What the closest few are about, and what all of them are, which sets none apart.
        closest = questions[np.argsort(-cosines[has].sum(axis=1), kind="stable")[:5]].mean(axis=0)
        cosines[has, 4:] = questions @ np.stack([closest, questions.mean(axis=0)]).T
    if has.any() and not has.all():
        # A thread too old to have vectors is taken to be as close as its words suggest.
        words = np.column_stack([np.ones(len(threads)), signals["title"], signals["question"]])
        cosines[~has] = words[~has] @ np.linalg.lstsq(words[has], cosines[has])[0]
    names = ("titles", "question_to_title", "title_to_question", "questions", "closest", "commonplace")
    return {f"meaning_{name}": column for name, column in zip(names, cosines.T, strict=True)}


def _sums(slot: Integers, values: Floats, count: int) -> Floats:
    return np.bincount(slot, values, count).astype(float, copy=False)


def _most(slot: Integers, values: Floats, count: int) -> Floats:
    most = np.zeros(count)
    np.maximum.at(most, slot, values.astype(float))
    return most
