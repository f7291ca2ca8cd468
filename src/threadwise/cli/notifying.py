"""The `notify`, `outbox` and `mark-solution` commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from threadwise.cli.options import (
    DEFAULT_FOLDER,
    AtOption,
    FolderOption,
    Format,
    FormatOption,
    open_community,
)
from threadwise.cli.output import print_frame, print_line, print_record, print_table, say

if TYPE_CHECKING:
    from threadwise.services.notifying import Notified

commands = typer.Typer()
_ROWS = 25
TeamOption = Annotated[
    list[str] | None,
    typer.Option(
        "--to", metavar="URL", help="A team's channel. May be repeated. By default, THREADWISE_TEAM_URL."
    ),
]


@commands.command()
def notify(
    send: Annotated[bool, typer.Option("--send", help="Send the messages, and record their asks.")] = False,
    to: TeamOption = None,
    now: Annotated[
        bool, typer.Option("--now", help="Do not wait for people's usual hours, or a day between digests.")
    ] = False,
    at: AtOption = None,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Show the messages that would ask people about open questions, or send them.

    Only users who have an address on the roster get one. It exits with 1 if one failed or may not have gone.

    Example: threadwise notify
    """
    found = open_community(folder).notify(send=send, to=to or (), now=now, at=at)
    _print_notified(found, format)
    if not send and found.messages.height:
        say("Nothing was sent. Add --send to send.")


@commands.command()
def outbox(
    send_again: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Resend a message that failed or may not have gone.")
    ] = None,
    dismiss: Annotated[
        list[int] | None, typer.Option(metavar="NUMBER", help="Give up on such a message. May be repeated.")
    ] = None,
    to: TeamOption = None,
    every: Annotated[bool, typer.Option("--all", help=f"Print more than {_ROWS} in the table.")] = False,
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """List the messages that were sent, with any that failed or may not have gone first.

    Example: threadwise outbox
    """
    from threadwise.present.outbox import STATES, reader

    community = open_community(folder)
    for number in dismiss or ():
        community.dismiss_message(number)
        say(f"Dismissed message {number}.")
    if send_again is not None:
        return _print_notified(community.send_again(send_again, to=to or ()), format)
    found = community.outbox()
    if format is not Format.table:
        return print_frame(found, format)
    if found.is_empty():
        return say("No message has been sent. `threadwise notify` shows those that are due.")
    rows = [
        (str(number), reader(user, name), address, questions, STATES[state], tried, why)
        for number, user, name, address, questions, state, tried, why in found[
            : None if every else _ROWS
        ].rows()
    ]
    print_table(["number", "to", "address", "questions", "state", "tried (UTC)", "why"], rows)
    if len(rows) < found.height:
        say(f"--all prints {found.height - len(rows):,} more.")
    if found["state"][0] in ("failed", "unsure"):
        say("Send one again with --send-again NUMBER, or leave it with --dismiss NUMBER.")
    return None


@commands.command()
def mark_solution(
    reply: Annotated[str, typer.Argument(metavar="REPLY", help="Its id, as `unmarked` lists it.")],
    folder: FolderOption = DEFAULT_FOLDER,
    format: FormatOption = Format.table,
) -> None:
    """Mark a reply as its thread's solution on Discourse or GitHub.

    It needs THREADWISE_DISCOURSE_WRITE_KEY or THREADWISE_GITHUB_WRITE_TOKEN.

    Example: threadwise mark-solution REPLY
    """
    thread = open_community(folder).mark_solution(reply)
    if format is Format.table:
        say(f"Marked {reply} as the solution of {thread}.")
    else:
        print_record({"thread": thread, "reply": reply}, format)


def _print_notified(found: "Notified", format: Format) -> None:
    from threadwise.present.outbox import heading, tally

    if format is Format.table:
        for message in found.messages.to_dicts():
            print_line(heading(message), "bold")
            if message["text"] and message["state"] in ("ready", "blocked", "held"):
                print_line(f"Subject: {message['subject']}\n\n{message['text']}\n")
    else:
        print_frame(found.messages, format)
    for line in (*found.notes, tally(found.messages["state"])):
        say(line)
    if found.went_wrong:
        say("`threadwise outbox` lists them. The next run tries again any that failed.", "red")
        raise typer.Exit(1)
