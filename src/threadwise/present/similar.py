"""The wording of similar threads."""

from threadwise.present.words import web_address

NONE_LIKELY = "No earlier thread is likely to answer this."
_WORDS_ONLY = {
    "turned_off": "vectors are turned off",
    "sample": "the sample downloads no model",
    "language": "the sentence model reads only English",
    "no_model": "the sentence model could not be downloaded",
    "not_yet": "the questions have not all been embedded yet",
}
_POINTERS = {
    "solved": "This may have been solved before, in",
    "answered": "This may have been answered before, in",
    "not_a_question": "This thread may help:",
}


def words_only_text(reason: str | None) -> str | None:
    return reason and f"Compared by words alone, since {_WORDS_ONLY[reason]}."


def reply_text(title: str | None, status: str, url: str | None, answer: str | None) -> str | None:
    """For a manager to paste under the new question. With no address to give, it quotes the answer."""
    if not (pointer := web_address(url) or answer):
        return None
    opening = _POINTERS.get(status, "Someone else may have the same problem, in")
    return f"{opening} {f'“{title}”' if title else 'an earlier thread'} – {pointer}"
