"""Recurring questions in words, and as a FAQ draft in Markdown in which users' text stays text."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from threadwise.present.escaping import as_link, as_text
from threadwise.present.words import counted, day
from threadwise.text.markup import read_body
from threadwise.text.passages import Passage, passages

WORDS_ALONE = "Questions were compared by their words alone, without sentence vectors, so groups are looser."
_THREADS_LISTED = 5
# At the start of a line, these would begin a list or a rule.
_OPENS_A_BLOCK = re.compile(r"^\d*(?=[-+=.)])")


def asked(row: Mapping[str, Any]) -> str:
    """Such as "Asked 9 times, last on 3 May 2024; 2 still open"."""
    still = f"; {row['open']:,} still open" if row["open"] else ""
    return f"Asked {counted(len(row['threads']), 'time')}, last on {day(row['members'][0]['created'])}{still}"


def burst_text(burst: Mapping[str, Any]) -> str:
    start, end = day(burst["start"]), day(burst["end"])
    days = f"on {end}" if start == end else f"from {start} to {end}"
    usual = "almost none" if burst["usual"] < 0.5 else f"about {burst['usual']:,.0f}"
    return f"{counted(burst['count'], 'thread')} {days}, where {usual} would be usual"


def faq_markdown(recurring: pl.DataFrame, bodies: Mapping[str, str], linked: pl.DataFrame) -> str:
    """`bodies` are those of the answers, by id."""
    blocks = ["# Frequently asked questions", "This is a draft. Check each answer before you publish it."]
    for row in recurring.to_dicts():
        blocks += [f"## {as_text(row['label'])}", f"{asked(row)}."]
        if row["answer_id"]:
            body = bodies[row["answer_id"]]
            blocks += [_quoted(passage) for passage in passages(body) if passage.kind != "quote"]
            if links := read_body(body).links:
                blocks.append(f"It links to {', '.join(as_link(link, link) for link in links)}.")
            blocks.append(f"This answer is {as_link('reply ' + row['answer_id'], row['answer_url'])}.")
        else:
            blocks.append("None of these threads has an answer yet.")
        blocks.append("\n".join(f"- {_thread(member)}" for member in row["members"][:_THREADS_LISTED]))
    if recurring.is_empty():
        blocks.append("No question has been asked three times.")
    for heading, is_outside in (("threads", False), ("pages", True)):
        if rows := linked.filter(pl.col("id").is_null() == is_outside).to_dicts():
            names = (as_link(row["url"], row["url"]) if is_outside else _thread(row) for row in rows)
            lines = (
                f"- {name}, from {row['threads']:,} threads" for name, row in zip(names, rows, strict=True)
            )
            blocks += [f"## Most linked {heading}", "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def _thread(row: Mapping[str, Any]) -> str:
    return f"{as_link(row['title'] or 'Untitled', row['url'])} (thread {as_text(row['id'])})"


def _quoted(passage: Passage) -> str:
    lines = passage.text.splitlines()
    if passage.kind == "code":
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", passage.text))])
        lines = [fence, *lines, fence]
    else:
        lines = [_OPENS_A_BLOCK.sub(r"\g<0>\\", as_text(line)) for line in lines]
    return "\n".join(f"> {line}".rstrip() for line in lines)
