"""The health report, as a person reads it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from threadwise.cli.options import Format
from threadwise.cli.output import print_frame, print_line, print_table
from threadwise.present.words import ago, percent, wait, who_exactly

if TYPE_CHECKING:
    import polars as pl

    from threadwise.insights.long_run import LongRun
    from threadwise.services.health import Health

Row = dict[str, Any]
_PEOPLE_SHOWN = 8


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
    from threadwise.present.words import dates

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
            who_exactly(user["user"], user["name"]),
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
