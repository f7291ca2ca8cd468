"""What a message's words tell of its place: whether it only greets, whether it asks, and a title for it."""

import re
import textwrap

from threadwise.sources.chat.messages import ATTACHED
from threadwise.text.markup import read_body
from threadwise.text.mentions import with_mentions_as

TITLE_CHARACTERS = 80
LEAST_TITLE = 35
# A title and a greeting are both at a message's start, so the rest of a long one is not read.
OPENING_CHARACTERS = 2_000
_HELLO = (
    r"h+i+|he+y+a?|hel+o+|hiya|howdy|yo|gm|greetings|(?:good )?(?:morning|afternoon|evening)|good day"
    r"|hola|hallo|moin|bonjour|salut|ciao|ol[aá]|привет|здравствуйте|こんにちは|你好|大家好|안녕하세요"
)
_EVERYONE = (
    r"there|all|y'?all|team|every(?:one|body)|folks|guys|people|friends|community|again|experts?"
    r"|a todos|zusammen|à tous|всем"
)
_GREETS = rf"(?:{_HELLO})(?![\w'-])(?:[\s,]+(?:{_EVERYONE})\b)*"
_GREETING = re.compile(rf"\W*{_GREETS}\W*", re.I)
# Up to two more words are whom it greets, if a mark ends them.
_OPENS_WITH_GREETING = re.compile(rf"[^\w`]*{_GREETS}(?:(?: [\w-]+){{1,2}}(?= ?[,!\n]))?[^\w`\"'(\[]*", re.I)
_PLEASANTRY = re.compile(
    r"\W*(?:(?:thanks?(?: you)?(?: (?:so|very) much| a lot)?|thx|ty|cheers|welcome(?: aboard)?|ok(?:ay)?|cool"
    r"|nice|great|awesome|lol|(?:ha){2,}|\+?1|yes|no|yep|np|bye|how are you(?: doing)?|i'?m new here"
    rf"|(?:glad|happy|excited|nice) to (?:be here|join|meet you)|{_HELLO}|{_EVERYONE})\b\W*)*",
    re.I,
)
_SEEKS_HELP = re.compile(
    r"\b(?:any ?(?:one|body)|some ?(?:one|body)|how (?:do|can|to)|is there|help|question"
    r"|(?:i|we)(?:'m|'re| am| are|'ve| have| keep)? (?:trying|getting|seeing|having|facing|get|got|need|want"
    r"|can'?t|cannot|have an?)|(?:my|our) .{1,60}(?:fail|crash|broke|error|n't|not))",
    re.I,
)
_SUBSTANCE = re.compile(f"(?m)^>|<blockquote|`|<pre|<code|://|<a |{ATTACHED}")
_QUESTION_MARK = re.compile("[?？؟]")
_OF_ONESELF = re.compile(r"\b(?:i|my|we|our)\b", re.I)
_OF_ANOTHER = re.compile(r"\byour?\b", re.I)
_FILE = re.compile(f"^{ATTACHED}.*", re.M)
_SHORTCODE = re.compile(r"(?<!\w):[a-z][\w+-]*:")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\.)[.!?](?=\s)|[。！？\n]")


def words_of(body: str, mention: str = "") -> str:
    """The sender's own prose, without mentions or the names of files."""
    text = _FILE.sub("", read_body(with_mentions_as(body, mention)[:OPENING_CHARACTERS]).text)
    return _SHORTCODE.sub("", text).replace("’", "'").strip()


def only_greets(words: str) -> bool:
    return _GREETING.fullmatch(words) is not None


def is_small_talk(body: str, words: str) -> bool:
    """Greetings, thanks and emoji, with no code, quotation, link or file."""
    return len(words) < 100 and _PLEASANTRY.fullmatch(words) is not None and not _SUBSTANCE.search(body)


def seeks_help(words: str) -> bool:
    return _SEEKS_HELP.search(words) is not None


def asks(words: str) -> bool:
    """Whether it may raise a matter of its sender's own. "Which version do you have?" does not."""
    if _OPENS_WITH_GREETING.match(words) or seeks_help(words):
        return True
    return bool(_QUESTION_MARK.search(words) and (_OF_ONESELF.search(words) or not _OF_ANOTHER.search(words)))


def title_from(body: str) -> str | None:
    """The first words after any greeting: a sentence or two, or as much as fits."""
    # A name in someone else's title would outlast `forget`.
    words = words_of(body, "@…")
    if greeting := _OPENS_WITH_GREETING.match(words):
        words = words[greeting.end() :] or words
    if not any(map(str.isalnum, words)):
        parts = read_body(with_mentions_as(body, "")[:OPENING_CHARACTERS])
        words = next(iter([*parts.code, *parts.links]), parts.text)
    words = re.sub(r"^(?:@…|[\s,:;–—-])+", "", words)
    if re.match(r"[a-z]+[ ']", words):
        words = words[0].upper() + words[1:]
    ends = (end.end() for end in _SENTENCE_END.finditer(words, LEAST_TITLE, TITLE_CHARACTERS + 1))
    lines = textwrap.wrap(" ".join(words[: next(ends, 2 * TITLE_CHARACTERS)].split()), TITLE_CHARACTERS)
    return "".join(lines[:1]).rstrip(".,:;") + "…" * (len(lines) > 1) or None
