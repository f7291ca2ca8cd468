"""A message's text, with all that it quotes in `> ` lines and the list's own additions gone."""

import re
from itertools import filterfalse, groupby

from threadwise.sources.mail.notices import without_notices
from threadwise.sources.mail.phrases import (
    FIELD,
    FIRST_FIELD,
    HAS_ADDRESS,
    HAS_TIME,
    OPENS_ATTRIBUTION,
    TAIL_RULE,
    WROTE,
)
from threadwise.sources.mail.signatures import with_signature_last

_QUOTE = re.compile(r" {0,3}>|\s+>(?:>|\s*$)|\s*[A-Z][A-Za-z]{1,3}> ")
_INDENTED_QUOTE = re.compile(r"\s+>|\|(?: |$)")
_WIDE_QUOTE_MARKS = re.compile(r"^(?:[＞》][ \u3000]?)+", re.M)
_SNIP = re.compile(r"\W*(?:snip\w*|cut)?\W*", re.I)
_RULE = re.compile(r"\s*[-_=]{8,}\s*")
_CODE = re.compile(r"<-|\w\(|\w ?= ?\S|\w[$\[]|^> ?[\w.]+$")
_WRAP_COLUMN = 65


def tidy_body(text: str, *, opens_thread: bool = False) -> str:
    """Attribution lines and quoted headers are dropped too, since they are nobody's words."""
    text = _WIDE_QUOTE_MARKS.sub("> ", text.replace("\r\n", "\n").replace("\0", ""))
    lines = without_notices(text)
    tail = _start_of_tail(lines)
    top = _with_marked_quotes(lines[:tail], opens_thread)
    quoted = [f"> {line}" for line in _without_scaffolding(lines[tail:])]
    lines = [*with_signature_last(top), "", *quoted]
    body = "\n".join(line if line == "-- " else line.rstrip(" \t") for line in lines)
    return re.sub(r"\n{3,}", "\n\n", body).lstrip("\n").rstrip()


def _without_scaffolding(lines: list[str]) -> list[str]:
    dropped: set[int] = set()
    for end, line in enumerate(lines):
        if _is_scaffolding(line.lstrip("> ")):
            start = _attribution_start(lines, end)
            dropped.update(range(end if start is None else start, end + 1))
    return [line for place, line in enumerate(lines) if place not in dropped]


def _is_scaffolding(line: str) -> bool:
    return bool(
        FIELD.match(line) or TAIL_RULE.fullmatch(line) or _RULE.fullmatch(line) or _ends_attribution(line)
    )


def _ends_attribution(line: str) -> bool:
    return line.rstrip(" \t\xa0?").endswith((":", "：")) and WROTE.search(line[-200:]) is not None


def _attribution_start(lines: list[str], end: int) -> int | None:
    """Where the `On DATE, NAME wrote:` that ends on this line begins. Mailers wrap it over up to three."""
    if not _ends_attribution(lines[end]):
        return None
    for start in range(end, max(end - 3, -1), -1):
        if not lines[start].strip() or (start < end and _QUOTE.match(lines[start])):
            break
        if OPENS_ATTRIBUTION.match(lines[start]):
            return start
    return end


def _start_of_tail(lines: list[str]) -> int:
    """The first line of an earlier message that is appended without quote marks."""
    for index, line in enumerate(lines):
        if line.startswith(">"):
            continue
        start: int | None = None
        if TAIL_RULE.fullmatch(line) or _opens_headers(lines, index):
            start = index
        elif (start := _attribution_start(lines, index)) is not None:
            attribution = " ".join(lines[start : index + 1])
            if not (
                HAS_TIME.search(attribution)
                and (OPENS_ATTRIBUTION.match(attribution) or HAS_ADDRESS.search(attribution))
            ):
                continue
        if start is not None:
            # Where marks follow, they tell what is quoted, and the sender may answer between them.
            following = (line for line in lines[index + 1 : index + 20] if not _is_filler(line))
            if not _is_marked(next(following, "")):
                return start - 1 if start and _RULE.fullmatch(lines[start - 1]) else start
    return len(lines)


def _opens_headers(lines: list[str], index: int) -> bool:
    if not FIRST_FIELD.match(lines[index]):
        return False
    return sum(bool(FIELD.match(line)) for line in lines[index : index + 8]) >= 3


def _is_filler(line: str) -> bool:
    return not _is_marked(line) and bool(_SNIP.fullmatch(line[:100]) or FIELD.match(line))


def _is_marked(line: str) -> bool:
    return bool(_QUOTE.match(line) or _INDENTED_QUOTE.match(line))


def _with_marked_quotes(lines: list[str], opens_thread: bool) -> list[str]:
    dropped: set[int] = set()
    for index, line in enumerate(lines):
        if not line or (line[0] == ">" and ":" not in line[-4:]):
            continue
        is_header = _opens_headers(lines, index) or (FIRST_FIELD.match(line) and HAS_ADDRESS.search(line))
        if is_header or TAIL_RULE.fullmatch(line) or (index - 1 in dropped and FIELD.match(line)):
            dropped.add(index)
        elif (start := _attribution_start(lines, index)) is not None and (
            _is_marked(next(filterfalse(_is_filler, lines[index + 1 : index + 8]), "")) or _is_marked(line)
        ):
            dropped.update(range(start, index + 1))
    if opens_thread and not dropped:
        return _with_prompts_as_code(lines)
    # An indented `>` or a `|` is a quote mark only where an attribution has announced one.
    first_quote = min(dropped, default=len(lines))
    marks = {
        line.lstrip()[0]
        for index in dropped
        for line in lines[index + 1 : index + 3]
        if _INDENTED_QUOTE.match(line)
    }
    kept: list[str] = []
    for index, line in enumerate(lines):
        if index in dropped:
            continue
        if _QUOTE.match(line) or (
            index > first_quote and _INDENTED_QUOTE.match(line) and line.lstrip()[0] in marks
        ):
            kept.append(line if line.startswith(">") else f"> {line.lstrip()}")
        else:
            kept.append(f"> {line}" if _is_spilled(lines, index) else line)
    return kept


def _is_spilled(lines: list[str], index: int) -> bool:
    """Whether a line is the end of a quoted one that a mailer wrapped, and left unmarked."""
    if not 0 < index < len(lines) - 1 or not (words := lines[index].split()):
        return False
    before, after = lines[index - 1], lines[index + 1]
    is_full = len(before) + len(words[0]) >= _WRAP_COLUMN
    follows_sentence = before.rstrip().endswith((".", "?", "!")) and words[0][0].isupper()
    return before.startswith(">") and after.startswith(">") and is_full and not follows_sentence


def _with_prompts_as_code(lines: list[str]) -> list[str]:
    """A message that answers nothing quotes nothing: its `> ` lines of code are pasted from a console."""
    kept: list[str] = []
    for marked, group in groupby(lines, key=lambda line: line.lstrip().startswith(">")):
        run = list(group)
        is_code = marked and sum(bool(_CODE.search(line)) for line in run) * 2 >= len(run)
        kept += ["", *(f"    {line}" for line in run), ""] if is_code else run
    return kept
