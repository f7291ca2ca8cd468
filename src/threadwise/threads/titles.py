"""What a title says of its thread, such as that it is over, and what stands in for a missing title."""

import polars as pl

from threadwise.text.markup import read_body

_STAND_IN_LENGTH = 80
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
ANNOUNCES_IN_TITLE = (
    pl.col("title")
    .str.contains(
        r"(?i)^[^?？]*\[(?:ann|announce(?:ment)?|news|showcase|jobs?|hiring|for hire|for sale|cfp)\][^?？]*$"
        r"|^(?:ann|announcement|showcase|hiring|psa)\s*:[^?？]*$"
    )
    .fill_null(False)
)


def stand_in_title(body: str | None) -> str | None:
    """A question's opening words. They run on past the first line, which may be only a greeting."""
    return " ".join(read_body(body).text.split())[:_STAND_IN_LENGTH] or None
