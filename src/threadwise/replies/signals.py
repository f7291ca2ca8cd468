"""What the context ranker knows of a reply. Votes, accepted marks and labels are never among it."""

import numpy as np

from threadwise.replies.cues import QUESTION_KINDS, question_kinds
from threadwise.replies.likeness import Likeness
from threadwise.replies.parsed_threads import ParsedThreads
from threadwise.replies.protocol import Floats
from threadwise.replies.wording import plain_words

# Each has a value for every row of `ParsedThreads`, though a question's means nothing.
Signals = dict[str, Floats]
# The trait that an answer to each kind of question tends to have.
_EXPECTED = {
    "where": "place",
    "when": "time",
    "how_much": "numbers",
    "how": "advice",
    "why": "explanation",
    "which": "names",
    "yes_or_no": "verdict",
}
_QUOTED_WORDS = 6


def signals_on_arrival(parsed: ParsedThreads, likeness: Likeness) -> Signals:
    """Those known as soon as the reply is posted."""
    traits, by_asker, question = parsed.traits, parsed.by_asker, parsed.question
    minutes = parsed.posts["posted"].to_physical().to_numpy() / 60_000
    rows = np.arange(len(question))
    kinds = _question_kinds(parsed)
    expected = sum(kinds[f"asks_{kind}"] * traits[trait] for kind, trait in _EXPECTED.items())
    success = traits["solved"] * (1 - traits["stuck"])
    signals = traits | kinds | {
        "short": np.maximum(np.log(8) - traits["length"], 0),
        "long": np.maximum(traits["length"] - np.log(40), 0),
        "empty": (traits["length"] + traits["links"] + traits["code"]) == 0,
        "like_question": np.sqrt(likeness.to(question)),
        "like_previous": np.sqrt(likeness.to(rows - parsed.is_reply)) * (parsed.position > 1),
        "fits_question": np.minimum(expected, 1),
        "question_length": traits["length"][question],
        "question_asks": traits["question_marks"][question],
        "by_asker": by_asker,
        "asker_solves": by_asker * success,
        "asker_explains": by_asker * success * (traits["length"] + traits["code"]),
        "returns": (parsed.voice != rows) & ~by_asker,
        "follows_self": parsed.is_reply & (parsed.voice == np.roll(parsed.voice, 1)),
        "follows_asker": parsed.previous(by_asker) * ~by_asker,
        "position": np.log(parsed.position.clip(1)),
        "first": parsed.position == 1,
        "delay": np.log1p(minutes - minutes[question]),
        "pause": np.log1p((minutes - np.roll(minutes, 1)).clip(0)) * parsed.is_reply,
        "already_solved": parsed.before(by_asker * success) > 0,
    }  # fmt: skip
    return {name: np.asarray(values, np.float64) for name, values in signals.items()}


def all_signals(parsed: ParsedThreads, likeness: Likeness) -> Signals:
    """Those too that need the rest of the thread."""
    signals = signals_on_arrival(parsed, likeness)
    traits, by_asker = parsed.traits, parsed.by_asker
    rows = np.arange(len(by_asker))
    replies = parsed.total(parsed.is_reply).clip(1)
    response, responds = parsed.next_where(by_asker)
    # The asker's next post most likely speaks to the reply just before it.
    heard = (responds & ~by_asker) / (response - rows).clip(1)
    like_others, shared = likeness.to_others()
    success = traits["solved"] * (1 - traits["stuck"])
    askers_left = parsed.after(by_asker)
    later = {
        "like_others": np.sqrt(like_others.clip(0)),
        "shared_words": shared,
        "most_like_question": parsed.above_mean(signals["like_question"]),
        "longest": parsed.above_mean(traits["length"]),
        "replies": np.log(replies),
        "last": parsed.position == replies,
        "place_in_thread": parsed.position / replies,
        "author_replies": np.log(np.bincount(parsed.voice, parsed.is_reply)[parsed.voice].clip(1))
        * ~by_asker,
        "voices": parsed.total(parsed.voice == rows) / replies,
        "asker_responds": heard,
        "asker_thanks": heard * traits["thanks"][response],
        "asker_confirms": heard * success[response],
        "asker_stuck": heard * traits["stuck"][response],
        "asker_asks_more": heard * (traits["question_marks"][response] > 0),
        "asker_says_much": heard * traits["length"][response],
        "asker_echoes": np.sqrt(likeness.to(response)) * (heard > 0),
        "asker_done": heard * (askers_left == 1),
        "asker_last_word": by_asker & (askers_left == 0),
        "asker_posts_left": np.log1p(askers_left),
        "credited": _credited(parsed),
        "others_thank": parsed.following(np.maximum(traits["thanks"], success) * ~by_asker),
        "next_banter": parsed.following(np.maximum(traits["banter"], traits["smiley"])),
    }
    return signals | {name: np.asarray(values, np.float64) for name, values in later.items()}


def _question_kinds(parsed: ParsedThreads) -> Signals:
    found = question_kinds([parsed.texts[row] for row in np.flatnonzero(~parsed.is_reply).tolist()])
    return {
        f"asks_{kind}": values[parsed.thread] * 1.0
        for kind, values in zip(QUESTION_KINDS, found, strict=True)
    }


def _credited(parsed: ParsedThreads) -> Floats:
    """1 for a reply that a later, grateful post quotes, or whose author it names."""
    credited = np.zeros(len(parsed.texts))
    known_as = parsed.posts["author_name"].fill_null(parsed.posts["author"]).fill_null("").to_list()
    first_names = {name: name.lower().partition(" ")[0] for name in set(known_as)}
    voices, questions = parsed.voice.tolist(), parsed.question.tolist()
    grateful = (parsed.traits["thanks"] + parsed.traits["solved"] > 0) & parsed.is_reply
    for row in np.flatnonzero(grateful).tolist():
        said, quoted = set(parsed.said.of_text(row)[1:]), parsed.quotes[row]
        quoted = quoted and " ".join(plain_words(quoted)[-_QUOTED_WORDS:])
        for earlier in range(row - 1, max(questions[row], row - 20), -1):
            name = first_names[known_as[earlier]]
            named = name in said and len(name) > 2 and not name.isdigit()
            if voices[earlier] != voices[row] and (
                named or (quoted and quoted in " ".join(parsed.said.of_text(earlier)[1:]))
            ):
                credited[earlier] = 1
                break
    return credited
