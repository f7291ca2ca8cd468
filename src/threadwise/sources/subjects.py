"""A subject without what mailers and lists put before it."""

import re
import zlib

_REPLY = (
    "re|aw|sv|antw|antwort|antwoord|odp|odpověď|rif|ynt|yanıt|atb|ats|vá|válasz|bls|balas|rép|resp|trả lời"
    "|ответ|отв|відповідь|відп|отг|απ|σχετ|השב|תשובה|رد|پاسخ|ตอบกลับ|उत्तर|回复|回覆|答复|答覆|返信|답장|회신"
)
_FORWARD = "fwd?|wg|tr|rv|enc|doorst|vb|vl|ilt|İlt|пересл|пересылка|πρθ|הועבר|转发|轉寄|轉發|転送|전달"
_TAG = r"\[[^\[\]]{1,30}\]|【[^【】]{1,30}】(?=\s*re:)"


def _prefix(reply: str, forward: str) -> re.Pattern[str]:
    count = r"(?:\[\d+\]|\(\d+\)|\^\d+)?"
    return re.compile(rf"\s*(?:(?:(?P<reply>{reply}){count}|{forward}) ?[:：]|{_TAG})\s*", re.I)


_SURE_PREFIX = _prefix(_REPLY, _FORWARD)
# These are Italian, Portuguese and Finnish for "Re:" and "Fwd:", but a question may begin "R: how to plot".
_ANY_PREFIX = _prefix(f"{_REPLY}|r|res|vs|ref|réf|на", f"{_FORWARD}|i|pd|fs")
_FORMER_SUBJECT = re.compile(r"[(\[]\s*was\b.*", re.I)


def title_of(subject: str) -> str:
    return _without(_SURE_PREFIX, subject)[0]


def read_subject(subject: str) -> tuple[list[int], bool]:
    """Digests of its words, and whether it says that the message is a reply."""
    title, says_reply = _without(_ANY_PREFIX, subject)
    return subject_words(title), says_reply


def subject_words(title: str) -> list[int]:
    return [
        zlib.crc32(word.encode()) for word in re.findall(r"\w+", _FORMER_SUBJECT.sub("", title).casefold())
    ]


def _without(prefixes: re.Pattern[str], subject: str) -> tuple[str, bool]:
    says_reply = False
    while prefix := prefixes.match(subject):
        subject, says_reply = subject[prefix.end() :], says_reply or bool(prefix["reply"])
    return subject, says_reply
