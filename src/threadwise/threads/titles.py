"""What people add to a title, to say that its thread is over or asks nothing."""

import polars as pl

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
