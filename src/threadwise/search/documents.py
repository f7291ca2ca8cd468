"""A post as the index holds it, and as an excerpt is taken from it."""

from typing import Any

from tantivy import Document, Schema, SchemaBuilder

from threadwise.search.terms import Analyser
from threadwise.text.markup import read_body

COLUMNS = ["id", "parent_id", "title", "body", "tags", "category"]


def _schema() -> Schema:
    builder = SchemaBuilder()
    for name in ("id", "thread"):
        builder.add_text_field(name, stored=True, tokenizer_name="raw", index_option="basic")
    # `title` is a question's, with its tags. `heading` is the title of a reply's question.
    for name in ("text", "title", "heading"):
        builder.add_text_field(name, tokenizer_name="whitespace")
    # A question's title as it was written, or what the index knows of itself.
    return builder.add_bytes_field("note", stored=True).build()


SCHEMA = _schema()


def searched_text(body: str | None) -> str:
    """Its prose, and then its code, quotations and links."""
    parts = read_body(body)
    return "\n".join([parts.text, *parts.code, *parts.quotes, *parts.links])


def document(post: dict[str, Any], title: str | None, analyser: Analyser) -> Document:
    """`title` is that of the post's thread."""
    texts: list[tuple[str, str | None]] = [("text", searched_text(post["body"]))]
    made = Document()
    made.add_text("id", post["id"])
    made.add_text("thread", post["parent_id"] or post["id"])
    if post["parent_id"] is None:
        made.add_bytes("note", (title or "").encode())
        texts += [("title", text) for text in (title, *post["tags"])] + [("text", post["category"])]
    else:
        texts.append(("heading", title or ""))
    for field, text in texts:
        if text:
            made.add_text(field, analyser.spaced(text))
    return made
