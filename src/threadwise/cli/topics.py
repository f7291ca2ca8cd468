"""The `topics`, `trends` and `user` commands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from threadwise.cli.options import (
    DEFAULT_FOLDER,
    FolderOption,
    Format,
    FormatOption,
    PlotOption,
    SinceOption,
    UntilOption,
    open_community,
)
from threadwise.cli.output import print_frame, print_json, print_line, print_table, say
from threadwise.errors import ThreadwiseError

if TYPE_CHECKING:
    import polars as pl

    from threadwise.community import Community

commands = typer.Typer()

TimezoneOption = Annotated[
    str, typer.Option(metavar="ZONE", help="The time zone for hours and days, such as Europe/Paris.")
]
_BARS = " ▁▂▃▄▅▆▇█"
_SPARK_WIDTH = 28


@commands.command()
def topics(
    number: Annotated[
        int | None, typer.Argument(metavar="[N]", help="One topic, with its users and threads.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Rename topic N. An empty name takes it back.")] = None,
    merge_into: Annotated[
        int | None, typer.Option(metavar="M", help="Show topic N as part of topic M.")
    ] = None,
    hide: Annotated[bool, typer.Option("--hide", help="Leave topic N out of lists and findings.")] = False,
    restore: Annotated[
        bool, typer.Option("--restore", help="Undo the hiding or merging of topic N.")
    ] = False,
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="List the hidden and merged topics.")
    ] = False,
    of: Annotated[str | None, typer.Option(metavar="TEXT", help="Show the topics of this text.")] = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Show what the community talks about.

    Example: threadwise topics 3
    """
    community = open_community(folder)
    if hide + restore + (merge_into is not None) > 1:
        raise ThreadwiseError("Give only one of --merge-into, --hide and --restore.")
    if name is not None or hide or restore or merge_into is not None:
        if number is None:
            raise ThreadwiseError("Say which topic to change, as in `threadwise topics 3 --name Billing`.")
        _change_topic(community, number, name, merge_into, hide, restore)
        number = merge_into or number
    if hide or set_aside:
        print_frame(community.set_aside_topics(), format)
    elif of is not None:
        found = community.topics_of(of)
        print_frame(found, format)
        if found.is_empty():
            say("None of those words is known to this community.")
    elif number is None and format is Format.table:
        print_topics(community.topics())
    elif number is None:
        print_frame(community.topics(), format)
    elif format is Format.json:
        print_json([community.topic(number)])
    elif format is Format.csv:
        community.topic(number)
        print_frame(community.topics().filter(topic=number), format)
    else:
        topic = community.topic(number)
        print_line(f"Topic {topic.topic}: {topic.label} ({topic.posts:,} posts)", "bold")
        print_line(f"Words: {', '.join(topic.words)}\nTags: {', '.join(topic.tags) or 'none'}\n")
        rows = [
            (name or user, posts, answers, f"{share:.1%}")
            for user, name, posts, answers, share in topic.users.rows()
        ]
        print_table(["user", "posts", "answers", "share of topic"], rows, "Most active")
        print_line()
        print_frame(topic.threads.drop("url"), format, "Typical threads")


def _change_topic(
    community: "Community", number: int, name: str | None, into: int | None, hide: bool, restore: bool
) -> None:
    """The name goes to the topic that a merge leaves."""
    if restore:
        community.restore_topic(number)
    if into is not None:
        community.merge_topics(number, into)
        say(
            f"Topic {number} is now part of topic {into}. `threadwise topics {number} --restore` undoes that."
        )
    if name is not None:
        community.rename_topic(into or number, name)
    if hide:
        community.hide_topic(number)
        say(f"Topic {number} is hidden. `threadwise topics {number} --restore` undoes that.")


def print_topics(table: "pl.DataFrame") -> None:
    rows = [
        (number, posts, label, " ".join(words[:6]), tags[:2])
        for number, label, posts, words, tags in table.rows()
    ]
    print_table(["topic", "posts", "label", "words", "tags"], rows)


@commands.command()
def trends(
    by: Annotated[str, typer.Option(metavar="BIN", help="month, week, day, hour or weekday.")] = "month",
    topic: Annotated[list[int] | None, typer.Option(help="Only this topic. May be repeated.")] = None,
    user: Annotated[str | None, typer.Option(help="Only this user's posts.")] = None,
    timezone: TimezoneOption = "UTC",
    since: SinceOption = None,
    until: UntilOption = None,
    plot: PlotOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Show topics over time, and which are clearly rising or falling.

    Example: threadwise trends --by week --topic 3 --topic 7 --since 2024-01-01 --plot trends.png
    """
    from threadwise.present.trends import compared_dates

    community = open_community(folder)
    chosen: dict[str, Any] = {"user": user, "since": since, "until": until}
    counts = community.trends(by, topics=topic or (), timezone=timezone, **chosen)
    movers = community.movers(**chosen)
    if plot:
        from threadwise.charts.community import trends_chart
        from threadwise.charts.saving import save_chart

        save_chart(trends_chart(counts, f"Topics by {by}"), plot)
    if format is not Format.table:
        print_frame(counts.join(movers.select("topic", "trend"), on="topic", maintain_order="left"), format)
        return
    is_cycle = by in ("hour", "weekday")
    totals = _totals(community.trends(by, timezone=timezone, **chosen) if topic else counts)
    rows = []
    for (number, label), periods in counts.group_by("topic", "label", maintain_order=True):
        posts = periods["posts"]
        if posts.sum():
            line = sparkline(posts.to_list(), None if is_cycle else totals)
            last = (
                periods["period"][posts.arg_max() or 0]
                if is_cycle
                else change(movers.filter(topic=number).row(0, named=True))
            )
            rows.append((number, label, posts.sum(), line, last))
    span = f"{'posts' if is_cycle else 'share of posts'}, {counts['period'][0]} to {counts['period'][-1]}"
    print_table(["topic", "label", "posts", span, "busiest" if is_cycle else "share of threads"], rows)
    if not is_cycle:
        say(f"Rising and falling are beyond noise, and compare {compared_dates(movers.row(0, named=True))}.")


def _totals(counts: "pl.DataFrame") -> list[int]:
    return counts.select("period", "posts").group_by("period", maintain_order=True).sum()["posts"].to_list()


def change(mover: dict[str, Any]) -> str:
    return f"{mover['trend']}, {mover['early']:.1%} to {mover['late']:.1%}" if mover["trend"] else ""


def sparkline(counts: Sequence[int], totals: Sequence[int] | None = None) -> str:
    """Bars for the counts, or for their shares of `totals`. Neighbours merge where there are too many."""
    step = -(-len(counts) // _SPARK_WIDTH)
    heights = [float(sum(counts[start : start + step])) for start in range(0, len(counts), step)]
    if totals is not None:
        sums = [sum(totals[start : start + step]) for start in range(0, len(totals), step)]
        # One post in a nearly empty period would otherwise set the scale for all the others.
        floor = sum(sums) / len(sums) / 4
        heights = [height / max(total, floor) for height, total in zip(heights, sums, strict=True)]
    top = max(heights) or 1
    return "".join(_BARS[-int(-height / top * 8 // 1)] for height in heights)


@commands.command()
def user(
    user: Annotated[str, typer.Argument(metavar="ID", help="The user's id, or their name.")],
    timezone: TimezoneOption = "UTC",
    plot: PlotOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Show a user's interests, expertise, and activity over time.

    Example: threadwise user 42 --timezone Asia/Tokyo --plot habits.png
    """
    profile = open_community(folder).user(user, timezone=timezone)
    if plot:
        from threadwise.charts.community import user_chart
        from threadwise.charts.saving import save_chart

        save_chart(user_chart(profile.name or profile.user, profile.by_month, profile.by_hour), plot)
    if format is Format.json:
        print_json(profile)
        return
    if format is Format.csv:
        print_frame(profile.topics, format)
        return
    who = f"{profile.name} ({profile.user})" if profile.name else profile.user
    print_line(f"{who}: {profile.questions:,} questions and {profile.replies:,} replies", "bold")
    excluded = " Excluded from suggestions." if profile.excluded else ""
    print_line(f"Active from {profile.first_seen:%F} to {profile.last_seen:%F}.{excluded}\n")
    rows = [
        (number, label, posts, answers, f"{activity:.1%}", expertise, sparkline(months.to_list()))
        for number, label, posts, answers, _, activity, expertise in profile.topics.rows()
        if len(months := profile.by_month.filter(topic=number)["posts"])
    ]
    print_table(["topic", "label", "posts", "answers", "share of topic", "level", "by month"], rows)
    if profile.by_hour is None:
        print_line("\nPosts have dates only, so there is no hourly view.")
    else:
        print_line(f"\nBy hour ({timezone}): 00:00 |{sparkline(_totals(profile.by_hour))}| 23:00")
