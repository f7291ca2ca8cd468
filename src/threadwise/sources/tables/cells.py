"""Ids, numbers, marks and tags from the ways that tables spell them. Each takes a whole column."""

import ast
import csv
import json
import re
from contextlib import suppress

import polars as pl

_TRUE = (
    "true t yes y 1 -1 x on ✓ ✔ ✅ ☑ checked wahr ja vrai oui verdadero sí si sì vero sim verdadeiro waar "
    "sant sand tosi kyllä prawda tak pravda ano igaz igen doğru evet истина да так αληθές ναι כן نعم "
    "是 真 はい ○ 〇 예 네 참 solution solved resolved accepted answer best correct closed locked "
    "lösung gelöst résolu solución resuelto"
)
_FALSE = (
    "false f no n 0 off ✗ ✘ ❌ ☐ unchecked falsch nein faux non falso não onwaar nee nej nei falskt "
    "falsk usann epätosi ei fałsz nie nepravda ne hamis nem yanlış hayır ложь нет ні ψευδές όχι לא لا "
    "否 假 いいえ × 아니요 아니오 거짓 unsolved unresolved unaccepted open offen"
)
_MARKS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
# With the commas and semicolons of Chinese, Japanese and Arabic.
_BETWEEN_TAGS = ",;|\n，；｜、､،؛"
_MARKED_TAGS = rf"^(?:[\[{{<#＃(]|c\()|[{_BETWEEN_TAGS}]"


class CellError(Exception):
    """The first cell of a column that cannot be read, and what to say after quoting it."""

    def __init__(self, index: int, complaint: str) -> None:
        self.index = index
        self.complaint = complaint


def require_all(cells: pl.Series, read: pl.Series, complaint: str) -> pl.Series:
    """`read`, provided that it has a value for every cell that has one."""
    unread = (cells.is_not_null() & read.is_null()).arg_true()
    if len(unread):
        raise CellError(unread[0], complaint)
    return read


def as_text(cells: pl.Series) -> pl.Series:
    """Typed cells as a file would spell them. A whole number is whole even in a column of floats."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        return cells.cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested():
        return pl.Series(
            [None if cell is None else json.dumps(cell, default=str) for cell in cells.to_list()],
            dtype=pl.String,
        )
    return cells.cast(pl.String)


def without_float_tail(cells: pl.Series, ids: pl.Series) -> pl.Series:
    """Ids with gaps, which pandas writes as 12.0, unless the table's ids really look like that."""
    if cells.str.contains(r"^-?\d+\.0$").all() and not ids.str.ends_with(".0").any():
        return cells.str.strip_suffix(".0")
    return cells


def read_whole_numbers(cells: pl.Series) -> pl.Series:
    numbers = cells.cast(pl.Int64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    text = (
        cells.str.normalize("NFKC")
        .str.replace_all(r"[\s'’_]", "")
        .str.replace(r"^[−–]", "-")
        .str.replace(r"^\((.*)\)$|^(.+)-$", "-$1$2")
    )
    # 1.000 is a thousand, unless every cell ends so.
    text = text.str.replace(
        r"[.,]0+$" if text.str.contains(r"[.,]0+$").all() else r"[.,](?:0{1,2}|0{4,})$", ""
    )
    grouped = text.str.contains(r"^[+-]?[1-9]\d{0,2}(?:[.,]\d{2,3})*[.,]\d{3}$").fill_null(False)
    text = text.str.replace_all("[.,]", "").zip_with(grouped, text)
    real = text.cast(pl.Float64, strict=False)
    numbers = real.cast(pl.Int64, strict=False).scatter((real != real.round()).arg_true(), None)
    return require_all(cells, numbers, "is not a whole number. Correct it, or leave it empty.")


def read_marks(cells: pl.Series, *, dates_are_true: bool) -> pl.Series:
    """True or false. A thread is also closed, or a post deleted, by the date on which that happened."""
    text = (
        cells.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace(r"[.,]0+$|[ _-](?:answer|reply)$|\x{fe0f}", "")
    )
    marks = text.replace_strict(_MARKS, default=None, return_dtype=pl.Boolean)
    if dates_are_true and (dated := text.str.contains(r"\d{4}|\d[-/.]\d+[-/.]\d").fill_null(False)).any():
        marks = marks.fill_null(False) | dated
        return require_all(
            cells, marks.scatter((~dated & ~text.is_in(list(_MARKS))).arg_true(), None), _NOT_A_MARK
        )
    return require_all(cells, marks, _NOT_A_MARK)


_NOT_A_MARK = "is neither true nor false. Write true, false, yes, no, 1 or 0, or leave it empty."


def separated_by_spaces(cells: pl.Series) -> bool:
    """Whether tags are written as on Stack Exchange's pages: in lower case, with only spaces between."""
    return bool(cells.str.contains(" ").any() and not cells.str.contains(_MARKED_TAGS + r"|\p{Lu}").any())


def read_tags(cells: pl.Series, separator: str | None) -> pl.Series:
    spellings = cells.drop_nulls().unique()
    tags = [_split(cell, separator) if separator else _tags(cell) for cell in spellings]
    # Polars builds a column of strings far faster than one of lists.
    joined = pl.Series(["\0".join(some) if some else None for some in tags], dtype=pl.String)
    known = pl.DataFrame({"cell": spellings, "tags": joined.str.split("\0")})
    return (
        cells.to_frame("cell").join(known, on="cell", how="left", maintain_order="left")["tags"].fill_null([])
    )


def _split(cell: str, separator: str) -> list[str]:
    return [tag.strip() for tag in cell.split(separator) if tag.strip()]


def _tags(cell: str) -> list[str]:
    if listed_in_r := re.fullmatch(r"""c?\((['"].*)\)|character\(0\)""", cell):
        cell = f"[{listed_in_r[1] or ''}]"
    if cell[0] == "[" and cell[-1] == "]":
        with suppress(ValueError, RecursionError):
            listed = json.loads(cell, parse_float=str, parse_int=str)
            return [str(tag.get("name", tag) if isinstance(tag, dict) else tag) for tag in listed if tag]
        # A list as Python or NumPy prints it.
        if quoted := re.findall(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""", cell):
            with suppress(ValueError, SyntaxError):
                return [ast.literal_eval(tag) for tag in quoted]
        return _split(re.sub(r"[\[\]]", ",", cell), ",")
    if cell[0] == "{" and cell[-1] == "}":
        return [
            tag for row in csv.reader(cell[1:-1].splitlines(), skipinitialspace=True) for tag in row if tag
        ]
    if cell[0] == "<" and cell[-1] == ">":
        return re.findall(r"<([^<>]+)>", cell)
    if cell[0] in "#＃":
        return [tag.lstrip("#＃") for tag in re.findall(rf"[^\s{_BETWEEN_TAGS}]+", cell)]
    return _split(re.sub(f"[{_BETWEEN_TAGS}\u3000]", ",", cell), ",")
