"""Bytes to text."""

from collections.abc import Iterable

# The encodings that people's programs write. Among all that chardet knows, short texts are often misjudged.
USUAL = (
    "utf-8", "cp1252", "cp1250", "iso8859-2", "cp1251", "koi8-r", "cp1253", "iso8859-7", "cp1254", "cp1255",
    "cp1256", "cp1257", "cp874", "cp932", "euc-jp", "iso2022_jp_2004", "gb18030", "big5", "cp949",
)  # fmt: skip


def likeliest(content: bytes, encodings: Iterable[str]) -> str:
    """Which of these encodings the text is in. The first stands where none fits."""
    import chardet

    listed = list(encodings)
    found = chardet.detect(content, include_encodings=listed, no_match_encoding=listed[0], compat_names=False)
    return found["encoding"] or listed[0]
