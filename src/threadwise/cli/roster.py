"""The `roster` command."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from threadwise.cli.options import (
    DEFAULT_FOLDER,
    AtOption,
    FolderOption,
    Format,
    FormatOption,
    open_community,
)
from threadwise.cli.output import print_frame, print_line, print_table, say
from threadwise.errors import ThreadwiseError
from threadwise.present.words import percent, who_exactly

if TYPE_CHECKING:
    import polars as pl

    from threadwise.community import Community

commands = typer.Typer()
_CLEAR = "none"


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@commands.command()
def roster(
    user: Annotated[
        str | None, typer.Argument(metavar="[USER]", help="An id or a name. With none, list the roster.")
    ] = None,
    role: Annotated[
        str | None, _option("volunteer|core", "A volunteer is asked first, and the core team last.")
    ] = None,
    weekly_limit: Annotated[
        str | None, _option("N", "The most questions in a week, counting those they answer unasked.")
    ] = None,
    subject: Annotated[
        list[str] | None,
        _option("TEXT", "Ask only about this category, tag, topic or phrase. May be repeated."),
    ] = None,
    away_until: Annotated[str | None, _option("DATE", "Do not ask before this date.")] = None,
    address: Annotated[
        str | None,
        _option(
            "URL",
            "Where they agreed to be messaged: a mail address, discourse: or a URL. Give - to type it in.",
        ),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Erase this user's terms and address.")] = False,
    propose: Annotated[
        bool, typer.Option("--propose", help="List who carries the load, and who is worth inviting.")
    ] = False,
    wait: Annotated[
        str | None, _option("TIME", "How long a question waits before anyone is asked, as in 12h, or auto.")
    ] = None,
    least_chance: Annotated[
        str | None, _option("CHANCE", "Suggest nobody whose chance is lower, as in 2%, or auto.")
    ] = None,
    at: AtOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """List or change who may be asked, and on what terms. The value `none` clears one of a user's terms.

    Example: threadwise roster 42 --role volunteer --weekly-limit 2 --address discourse:
    """
    community = open_community(folder)
    changes = _changes(role, weekly_limit, subject, away_until, address)
    if user is None and (changes or remove):
        raise ThreadwiseError("Say whose terms to change, as in `threadwise roster 42 --role volunteer`.")
    if remove and changes:
        raise ThreadwiseError("Give either --remove or new terms, not both.")
    if user is not None and (wait or least_chance):
        raise ThreadwiseError("--wait and --least-chance are the same for everyone. Give them with no user.")
    if wait or least_chance:
        community.set_asking_terms(wait=wait, least_chance=least_chance, at=at)
    if user is not None and remove:
        say(f"User {community.remove_from_roster(user)} is off the roster.")
    elif user is not None and changes:
        community.set_roster(user, **changes)
    members = community.roster(user, at=at)
    if format is not Format.table:
        print_frame(community.roster_proposals(at=at) if propose else members, format)
    elif propose:
        _print_proposals(community.roster_proposals(at=at))
    elif user is None:
        _print_everyone(community, members, at)
    elif members.height:
        _print_members(members)
    elif not remove:
        say(f"{user} is not on the roster. Add them with --role volunteer or --role core.")


def _changes(
    role: str | None, limit: str | None, subjects: list[str] | None, away: str | None, address: str | None
) -> dict[str, Any]:
    if address == "-":
        # An address is a secret, which a command line would leave in the shell's history.
        address = sys.stdin.readline()
    given = {"role": role, "weekly_limit": limit, "away_until": away, "address": address}
    changes: dict[str, Any] = {
        name: None if value.strip().lower() == _CLEAR else value
        for name, value in given.items()
        if value is not None
    }
    if (limit := changes.get("weekly_limit")) and limit.strip().isdecimal():
        changes["weekly_limit"] = int(limit[:20])
    if subjects:
        changes["subjects"] = [subject for subject in subjects if subject.strip().lower() != _CLEAR]
    return changes


def _print_everyone(community: "Community", members: "pl.DataFrame", at: str | None) -> None:
    from threadwise.present.roster import idle_subject, terms_text

    if members.height:
        _print_members(members)
    else:
        print_line("Nobody is on the roster yet.\n")
        _print_proposals(community.roster_proposals(at=at))
    terms = community.asking_terms(at=at)
    say(terms_text(terms.wait_hours, terms.wait_from, terms.least_chance))
    for subject in community.idle_subjects():
        say(idle_subject(subject), "yellow")


def _print_members(members: "pl.DataFrame") -> None:
    from threadwise.present.roster import member_week

    rows = [
        (
            who_exactly(one["user"], one["name"]),
            *(one[key] for key in ("role", "weekly_limit", "subjects", "address")),
            member_week(one),
        )
        for one in members.iter_rows(named=True)
    ]
    print_table(["user", "role", "weekly limit", "subjects", "address", "load"], rows)


def _print_proposals(proposals: "pl.DataFrame") -> None:
    from threadwise.present.roster import NO_PROPOSALS, PROPOSED

    for role, title in PROPOSED.items():
        rows = [
            (
                who_exactly(one["user"], one["name"]),
                one["answers"],
                percent(one["share"]),
                f"{one['last_answer']:%F}",
                "; ".join(filter(None, one["labels"])),
            )
            for one in proposals.filter(role=role).iter_rows(named=True)
        ]
        if rows:
            print_table(["user", "answers", "of all", "last answer", "mostly in"], rows, title)
            print_line()
    say("Give one a role with `threadwise roster USER --role ROLE`." if proposals.height else NO_PROPOSALS)
