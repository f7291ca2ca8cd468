"""Whether an asker is done, in a language that the model has not learned. In doubt, they are not."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from threadwise.threads.language import asks
from threadwise.threads.post_text import Forms

# A longer post has more to say than thanks, or than that it works.
_LONGEST_THANKS, _LONGEST_SUCCESS = 300, 600
# Thanks for a reply come first, or after a greeting. Later ones only close a request politely.
_THANKS_WITHIN = 40
_BARE_THANKS = re.compile(r"\W*(?:ok(?:ay)?\W+)?(?:thanks|thank you|thx)\W*")
_QUESTION_MARK = re.compile("[?？؟¿]")


def closing(text: str, forms: Forms) -> Literal["success", "thanks"] | None:
    """What the asker's post reports, if it has no sign that they need more."""
    if len(text) > _LONGEST_SUCCESS:
        return None
    text, said = " ".join(text.lower().split()), _patterns()
    if _QUESTION_MARK.search(text) or asks(text) or said["trouble"].search(text):
        return None
    if said["success"].search(text) and not said["doubt"].search(text):
        return "success"
    # Code and pictures are likelier to show what went wrong.
    if len(text) > _LONGEST_THANKS or forms.code or forms.pictures:
        return None
    thanks = said["thanks"].search(text) or _BARE_THANKS.fullmatch(text)
    return "thanks" if thanks and thanks.start() <= _THANKS_WITHIN else None


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    listed = tomllib.loads(files(__package__).joinpath("closings.toml").read_text("utf-8"))
    patterns = {}
    for kind in ("thanks", "success", "doubt", "trouble"):
        spaced, unspaced = (
            "|".join(language[kind] for language in listed[script].values() if kind in language)
            for script in ("spaced", "unspaced")
        )
        patterns[kind] = re.compile(rf"\b(?:{spaced})\b|{unspaced}")
    return patterns
