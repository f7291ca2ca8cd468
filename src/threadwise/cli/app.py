"""The `threadwise` command."""

import gc
import os
import sys
from io import TextIOWrapper

import typer

from threadwise import audience, progress
from threadwise.cli import (
    evaluate,
    fitting,
    impact,
    importing,
    insights,
    notifying,
    pages,
    recurring,
    replies,
    report,
    roster,
    routing,
    safekeeping,
    search,
    serve,
    similar,
    start,
    threads,
    topics,
)
from threadwise.cli.output import progress_bar, say
from threadwise.errors import ThreadwiseError

app = typer.Typer(
    help="Who should answer, which replies do, and what a Q&A community is talking about.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (
    *(start, importing, pages, fitting, insights, roster, notifying, impact),
    *(threads, search, recurring, similar, routing, replies),
    *(topics, evaluate, serve, report, safekeeping),
):
    app.add_typer(group.commands)


def main() -> None:
    # Posts are in every script, whatever a pipe's or a Windows console's default encoding can spell.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # Loading libraries and reading rows make many objects and few cycles, which Python looks for too often.
    gc.set_threshold(100_000)
    progress.reporter.set(progress_bar)
    audience.current.set(audience.Audience.COMMAND_LINE)
    try:
        app(prog_name="threadwise")
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ThreadwiseError, OSError) as error:
        say(f"Error: {error}", "red")
        sys.exit(1)
    finally:
        # Otherwise Python would search all that the libraries made for cycles, just before it exits.
        gc.freeze()
