"""Whether a thread asks for help or only announces something, and whether its asker has marked it solved.

Hiding a question costs more than showing an announcement, so a thread with no sign either way stays.
"""

import re
import tomllib
from enum import StrEnum
from importlib.resources import files

import polars as pl

from threadwise.text.markup import read_body


class Purpose(StrEnum):
    asks = "asks"
    tells = "tells"
    unclear = "unclear"


_SIGNS = {
    name: re.compile(rf"\b(?:{'|'.join(phrase.strip() for phrase in phrases.split(','))})(?!\w)")
    for name, phrases in tomllib.loads(
        files(__package__).joinpath("thread_purpose.toml").read_text("utf-8")
    ).items()
}
# The start and the end of a long post say what it is for.
_ENDS_READ = 1_500
_CAPTION_WORDS = 25
_QUESTION_MARK = re.compile(r"[?？؟](?![\w=&?])|[？¿]")
_LABELLED = re.compile(
    r"[\[(]\s*(?:ann|announce(?:ment)?|news|released?|showcase|demo|wip|tutorial|guide|job|jobs|hiring"
    r"|for hire|paid|for sale|event|cfp)\s*[\])]"
    r"|^(?:ann|announcement|announcing|showcase|tutorial|snippet|job|hiring|psa|fyi|tip)\s*:"
)
_INVITES_COMMENT = re.compile(r"\b(?:what do you (?:\w+ )?think|feedback|questions)\?")
_ABOUT_ONESELF = re.compile(r"\b(?:im?|my|me|we|our)\b")
_TYPOGRAPHY = str.maketrans({"'": "", "’": "", "“": '"', "”": '"', "…": "...", "–": "-", "—": "-"})

_SOLVED = (
    "solved|resolved|fixed|answered|gelöst|erledigt|résolu|resuelto|solucionado|resolvido|risolto"
    "|opgelost|rozwiązane|решено|已解决|解決済み?|해결"
)
# On a `title` column. Brackets or a colon set the word off from "Fixed time step" or "[Not solved]".
SOLVED_IN_TITLE = (
    pl.col("title")
    .str.contains(
        rf"(?i)[\[(<{{【*]\s*(?:\w+/)?(?:{_SOLVED})[\s!.]*(?:[\])>}}】*/,]|-\s)|^\W*(?:{_SOLVED})\s*(?:[:!]|[-–—]\s)"
        rf"|(?:[:.!?]|\s[-–—])\s*(?:{_SOLVED})[\s!.]*$|(?-i:^(?:RE)?SOLVED\b)|[✅✔☑]"
    )
    .fill_null(False)
)
CLOSED_IN_TITLE = pl.col("title").str.contains(r"(?i)[\[(](?:closed|duplicate)[\])]").fill_null(False)


def purpose(title: str | None, body: str | None) -> Purpose:
    """What a thread's first post is for. Beyond question marks and links, the signs are English."""
    heading = _plain(title or "")
    if _QUESTION_MARK.search(heading):
        return Purpose.asks
    if _LABELLED.search(heading):
        return Purpose.tells
    if _count("title_asks", heading):
        return Purpose.asks
    if not body:
        return Purpose.unclear
    parts = read_body(body)
    text = parts.text
    text = _plain(text if len(text) <= 2 * _ENDS_READ else f"{text[:_ENDS_READ]} {text[-_ENDS_READ:]}")
    marks = min(len(_QUESTION_MARK.findall(_INVITES_COMMENT.sub("", text))), 2)
    asking = 2 * (_count("request", text) + marks) + min(_count("trouble", text), 2)
    telling = 2 * (_count("sharing", text) + bool(_count("title_tells", heading)))
    if recruiting := _count("recruiting", text):
        telling += recruiting + _count("job_terms", text)
    is_caption = len(text.split()) <= _CAPTION_WORDS and text.isascii() and not _ABOUT_ONESELF.search(text)
    telling += bool(parts.links) and not parts.code and is_caption
    if telling > asking:
        return Purpose.tells
    return Purpose.asks if asking >= 2 else Purpose.unclear


def _plain(text: str) -> str:
    return " ".join(text.lower().translate(_TYPOGRAPHY).split())


def _count(sign: str, text: str) -> int:
    return len(set(_SIGNS[sign].findall(text)))
