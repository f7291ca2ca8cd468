"""The queue and the health report, as a person reads them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from threadwise.cli.options import Format
from threadwise.cli.output import print_frame, print_line, print_table, say
from threadwise.present.words import ago, counted, percent, wait, waited, who_exactly

if TYPE_CHECKING:
    import polars as pl

    from threadwise.insights.long_run import LongRun
    from threadwise.services.health import Health
    from threadwise.services.queue import Queue

Row = dict[str, Any]
_PEOPLE_SHOWN = 8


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
            print_line(f"  ask {_who(one)} ({', '.join(standing)}): {'; '.join(one['reasons'])}".rstrip(": "))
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


def print_health(health: "Health", days: int) -> None:
    overall, unit = vars(health.overall) | {"top_name": health.top_name}, health.wait_unit
    window = overall["days"]
    print_line(f"The {window} days to {health.now:%F} ({ago(health.now)})", "bold")
    if window != days:
        print_line(f"Widened from {days} days, which had too few questions.")
    measures: dict[str, tuple[str, Callable[[Any], str]]] = {
        "questions": ("questions", "{:,}".format),
        "answered": ("answered", "{:,}".format),
        "share answered": ("share_answered", "{:.0%}".format),
        "median time to first answer": ("median_wait", lambda length: wait(length, unit)),
        "answers": ("answers", "{:,}".format),
        "users who answered": ("answerers", "{:,}".format),
        "bus factor (fewest who gave half)": ("bus_factor", "{:,}".format),
    }
    periods = {"now": "", f"the {window} days before": "_before"}
    if overall["questions_before"] is None:
        periods.popitem()
        print_line("There is too little history to compare with the time before.")
    rows = [
        (
            name,
            *(
                "too few to tell" if (value := overall[key + end]) is None else show(value)
                for end in periods.values()
            ),
        )
        for name, (key, show) in measures.items()
    ]
    print_table(["", *periods], rows)
    if findings := _findings(overall, [fact.kind for fact in health.overall.facts]):
        print_line(f"! The community as a whole: {findings}.", "yellow")
    _print_long_run(health.long_run)
    for kind, groups in (("category", health.categories), ("topic", health.topics)):
        _print_groups(kind, groups, unit)
    if overall["questions_before"] is not None or health.fading.height:
        _print_people("Fading experts", health.fading, "usual", "last_seen")
        _print_people("Rising newcomers", health.rising, "before", "first_seen")


def _print_long_run(long_run: "LongRun") -> None:
    from threadwise.period import Period
    from threadwise.present.counts import plain
    from threadwise.present.long_run import change_figures, change_title, core_note
    from threadwise.present.words import dates, percent

    if long_run.stretches.height < 2:
        return
    rows = [
        (
            dates(Period(row["since"], row["until"])),
            row["questions"],
            *(
                None if row[share] is None else percent(row[share])
                for share in ("share_answered", "core_share")
            ),
            row["newcomers"],
            row["went_on"],
        )
        for row in long_run.stretches.iter_rows(named=True)
    ]
    print_line()
    headers = ["", "questions", "answered", "core team's answers", "newcomers", "went on to answer"]
    print_table(headers, rows, "The long run")
    if long_run.core:
        print_line(core_note(long_run))
    for change in long_run.changes:
        print_line(f"! {change_title(change)}: {plain(change_figures(change))}", "yellow")


def print_health_csv(health: "Health") -> None:
    import polars as pl

    tables = {
        "community": pl.DataFrame([vars(health.overall) | {"facts": None}]),
        "category": health.categories,
        "topic": health.topics,
    }
    rows = pl.concat(
        [table.drop("facts").with_columns(scope=pl.lit(scope)) for scope, table in tables.items()],
        how="diagonal_relaxed",
    )
    first = ["scope", "category", "topic", "label"]
    print_frame(rows.select(*first, pl.exclude(first), wait_unit=pl.lit(health.wait_unit)), Format.csv)


def _print_groups(kind: str, groups: "pl.DataFrame", unit: str) -> None:
    if groups.is_empty():
        return
    thin: list[str] = []
    rows, notes = [], []
    for group in groups.iter_rows(named=True):
        name = group["category"] if kind == "category" else f"{group['topic']} {group['label']}"
        if findings := _findings(group, [fact["kind"] for fact in group["facts"]]):
            notes.append(f"! {name}: {findings}.")
        if group["share_answered"] is None and group["bus_factor"] is None:
            unit_once = f" question{'s' * (group['questions'] != 1)}" * (not thin)
            thin.append(f"{'topic ' * (kind == 'topic')}{group[kind]} ({group['questions']}{unit_once})")
            continue
        rows.append(
            (
                name,
                group["days"],
                _against(group, "questions", "{:,}".format),
                _against(group, "share_answered", "{:.0%}".format),
                _against(group, "median_wait", lambda length: wait(length, unit)),
                _against(group, "answers", "{:,}".format),
                _against(group, "bus_factor", str),
            )
        )
    print_line(f"\nBy {kind}, with the window before in brackets" if rows else f"\nBy {kind}", "bold")
    if rows:
        print_table([kind, "days", "questions", "answered", "first answer", "answers", "bus factor"], rows)
    for note in notes:
        print_line(note, "yellow")
    if thin:
        print_line(f"Too few to tell in {groups['days'].max()!s} days: {', '.join(thin)}.")


def _print_people(title: str, users: "pl.DataFrame", against: str, seen: str) -> None:
    if users.is_empty():
        print_line(f"\n{title}: none stands out.")
        return
    rows = [
        (
            _who(user),
            user["answers"],
            round(user[against]),
            f"{user[seen]:%F}",
            user["label"] or user["category"],
        )
        for user in users.head(_PEOPLE_SHOWN).iter_rows(named=True)
    ]
    print_line()
    title += f" (the first {len(rows)} of {users.height:,})" * (users.height > len(rows))
    print_table(["user", "answers", against, seen.replace("_", " "), "mostly in"], rows, title)


def _against(group: Row, key: str, show: Callable[[Any], str]) -> str:
    now, before = group[key], group[f"{key}_before"]
    return ("too few" if now is None else show(now)) + ("" if before is None else f" ({show(before)})")


def _findings(group: Row, kinds: list[str]) -> str:
    from threadwise.insights.health import FindingKind

    who = group.get("top_name") or group["top_user"]
    return "; ".join(
        f"{text} ({who} gave {group['top_share']:.0%} of the answers)"
        if kind == FindingKind.one_person
        else text
        for kind, text in zip(kinds, group["findings"], strict=True)
        if kind != FindingKind.too_few
    )


def _who(user: Row) -> str:
    return who_exactly(user["user"], user["name"])
