"""Signatures, which are kept after a `-- ` line and not counted as the sender's words."""

import re
from itertools import groupby

_SIGNATURE_MARK = re.compile(r"--[ \xa0?]?")
_CONTACT = re.compile(
    r"\b(?:Universi|Depart|Dipart|Institut|School of|Facult|Professor|Division of|Cent(?:er|re)\b|Ph\.? ?D"
    r"|Fakult|Profesor|Abteilung|Départ|Centro\b|Универс|Институт)|株式会社|有限公司|大学|대학교"
    r"|(?i:\b(?:tel|tél|tlfn?o?|tel[eé]fono?e?|m[oó]vil|mobil|cel|тел|phone|fax|mobile|cell|office"
    r"|e-?mail)\b\W*[\w+(].*[\d@.])"
)
PROSE_OR_CODE = re.compile(r"<-|[={}]|[a-z]\(|\?\s*$|(?:\b[a-z]+ ){5}")
_LONGEST_SIGNATURE = 12


def _start_of_contact_details(lines: list[str]) -> int:
    """Where a signature with no mark begins: last paragraphs that are all titles, places and numbers."""
    start, contacts, counted = len(lines), 0, 1
    for index in reversed(range(max(len(lines) - 2 * _LONGEST_SIGNATURE, 1), len(lines))):
        if PROSE_OR_CODE.search(lines[index][:200]):
            break
        contacts += bool(_CONTACT.search(lines[index][:200]))
        if contacts > counted and not lines[index - 1].strip():
            start, counted = index, contacts
    return start


def with_signature_last(lines: list[str]) -> list[str]:
    """All after `-- ` is read as a signature, so the mark must be exact, and must not hide a later answer."""
    kept: list[str] = []
    signature: list[str] = []
    for quoted, group in groupby(lines, key=lambda line: line.startswith(">")):
        run = list(group)
        remaining = sum(bool(line.strip()) for line in run)
        start = len(run)
        for index, line in enumerate(() if quoted else run):
            if line == "-- " or (remaining <= _LONGEST_SIGNATURE and _SIGNATURE_MARK.fullmatch(line)):
                start = index
                break
            remaining -= bool(line.strip())
        end = start if quoted else _start_of_contact_details(run[:start])
        kept += run[:end]
        signature += run[end:start] + run[start + 1 :]
    return [*kept, "", "-- ", *signature] if any(signature) else kept
