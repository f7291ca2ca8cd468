"""The queue, as a person reads it."""

from typing import TYPE_CHECKING, Any

from threadwise.cli.options import Format
from threadwise.cli.output import print_frame, print_line, say
from threadwise.present.words import ago, counted, percent, waited, who_exactly

if TYPE_CHECKING:
    import polars as pl

    from threadwise.services.queue import Queue

Row = dict[str, Any]


def print_queue(queue: "Queue", most: int | None) -> None:
    from threadwise.present.queue import not_due, week_load

    questions = queue.questions
    print_line(f"{counted(questions.height, 'question')} in the queue, {_period(queue)}", "bold")
    load = queue.load.rows_by_key("user", named=True, unique=True)
    for question in questions[:most].iter_rows(named=True):
        _print_entry(question)
        if not question["due"]:
            print_line(f"  {not_due(question['ask_from'], question['held_out'], queue.now)}", "dim")
        for one in question["users"]:
            standing = filter(None, [one["role"], percent(one["chance"]), week_load(load[one["user"]])])
            who = who_exactly(one["user"], one["name"])
            print_line(f"  ask {who} ({', '.join(standing)}): {'; '.join(one['reasons'])}".rstrip(": "))
    if questions.height:
        print_line()
    if most and questions.height > most:
        say(f"These are the {most} that have waited longest. --all prints the rest.")
    if queue.load["suggested"].sum():
        say("A percentage is the user's chance of being the one to answer, if anyone does unasked.")
    if questions.height:
        say("Clear a question with --asked ID USER, --snooze ID or --dismiss ID.")
        say("If it needs no reply, correct it with `threadwise threads ID --set-status S`.")
    if queue.waiting.height:
        say(f"--waiting lists the {queue.waiting.height:,} where it is the asker's turn.")


def print_waiting(queue: "Queue") -> None:
    print_line(f"{counted(queue.waiting.height, 'question')} waiting for the asker, {_period(queue)}", "bold")
    for question in queue.waiting.iter_rows(named=True):
        _print_entry(question)


def print_queue_csv(queue: "Queue") -> None:
    """A row for each suggestion, or for a question that has none."""
    rows = queue.questions.explode("users", empty_as_null=True).unnest("users")
    print_frame(rows.drop("facts"), Format.csv)


def _period(queue: "Queue") -> str:
    return f"from the {queue.days} days to {queue.now:%F} ({ago(queue.now)})"


def _print_entry(question: Row) -> None:
    print_line(f"\n{question['id']}  {' '.join((question['title'] or '').split())}", "bold")
    asked = ", ".join(question.get("already_asked", ()))
    facts = [waited(question["waiting_days"]), question["state"], question["category"]]
    print_line(
        "  " + " · ".join(filter(None, [*facts, asked and f"already asked {asked}", question["url"]])), "dim"
    )
    if question["words"]:
        print_line(f"  “{question['words']}”")


def say_of_queue(queue: "Queue", categories: "pl.DataFrame") -> None:
    if queue.left_out:
        say(f"Not listed: {', '.join(f'{count:,} {why}' for why, count in queue.left_out.items())}.")
    elif queue.questions.is_empty():
        say("Nothing was asked in that time. Try more --days.")
    if (others := categories.filter(for_questions=False)).height:
        how = "Guessed to be" if others["guessed"].any() else "Set as"
        say(
            f"{how} not for questions: {', '.join(others['category'])}. Change that with --add-category NAME."
        )
    for note in queue.notes:
        say(note)
