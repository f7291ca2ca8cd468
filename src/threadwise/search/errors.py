"""The error messages in a question, as keys that two reports of one error share."""

import re
from collections.abc import Iterator

from threadwise.search.terms import Analyser, words_of
from threadwise.text.markup import Body

# Every branch begins with a letter, and those that begin alike are joined, which makes the search quick.
_CUE = re.compile(
    r"e(?:rr(?:or|eur|(?<!\werr)o?\b)|xception)|f(?:ail|atal|ehler)|c(?:annot|an.t\b|ould ?n.t|rash)|panic"
    r"|un(?:able to|defined|resolved|expected)|no(?:t found| such)|denied|refused|invalid|timed out"
    r"|ошибк|错误|报错|エラー|오류"
)
# Such as ORA-00942, LNK2019, 0x80070005, ERR_CERT_INVALID and KeyboardError.
_CODE = re.compile(
    r"\b(?:[A-Z]{1,8}(?:[-_][A-Z]+)*[-_]?\d{3,6}|0x[0-9A-Fa-f]{4,8}|E(?:RR(?:OR)?)?(?:_[A-Z0-9]+)+"
    r"|[A-Z]\w{1,50}(?:Error|Exception))\b",
    re.A,
)
# What every code has. It is far quicker to look for, as the cues are in lower case.
_CODE_SIGN = re.compile(r"\d\d\d|0x|_|Error|Exception")
_QUOTED = re.compile(r"""(?<!\w)["“'‘«„「]([^"“”«»「」\n]{10,200}?)["”'’»“」](?!\w)""")
_SENTENCE_END = re.compile(r"\n|(?<=[a-z][.?!])\s+(?=[A-Z])")
# Paths, addresses, times and long numbers differ between two reports of one error.
_PARTICULAR = re.compile(r"(?<!\S)\S*[/\\]\S*|\b\d[\d.:,-]{5,}\b")
_LINES_AT_EACH_END, _LONGEST_LINE, _RUN = 4, 300, 3


def telling_lines(text: str) -> list[str]:
    """Those that tell of an error. A traceback says most at its end, and a compiler at its start."""
    lines = (line.strip()[:_LONGEST_LINE] for line in _SENTENCE_END.split(text))
    told = [
        line
        for line in lines
        if _CUE.search(line.lower()) or (_CODE_SIGN.search(line) and _CODE.search(line))
    ]
    return list(dict.fromkeys([*told[:_LINES_AT_EACH_END], *told[-_LINES_AT_EACH_END:]]))


def error_lines(title: str | None, body: Body) -> list[str]:
    """A question's `telling_lines`, and its short quotations."""
    told = telling_lines("\n".join([title or "", body.text, *body.quotes, *body.code]))
    shown = [
        *_QUOTED.findall(body.text),
        *(part for part in (*body.quotes, *body.code) if "\n" not in part.strip()),
    ]
    return [*told, *(line.strip()[:_LONGEST_LINE] for line in shown[:_LINES_AT_EACH_END])]


def error_keys(line: str, analyser: Analyser) -> Iterator[str]:
    """Its codes, and each run of three words of which at most one is a common word."""
    yield from _CODE.findall(line)
    words = [word[0] for word in words_of(_PARTICULAR.sub(" ", line))]
    telling = [len(word) > 1 and not analyser.is_common(word) if word.isascii() else True for word in words]
    terms = list(map(analyser.term, words))
    for start in range(len(words) - _RUN + 1):
        if sum(telling[start : start + _RUN]) >= _RUN - 1:
            yield " ".join(terms[start : start + _RUN])
