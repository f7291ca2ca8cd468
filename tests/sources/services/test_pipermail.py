import gzip
from datetime import UTC, datetime

import pytest

from tests.sources.mail.synthetic import message, threads_of
from tests.sources.services.loopback import Reply
from threadwise.errors import ThreadwiseError
from threadwise.sources.remote import remote_source

START = datetime(2024, 1, 1, tzinfo=UTC)


def publish(server, folder, **months):
    """Months are given oldest first, and listed newest first."""
    links = "".join(f'<a href="2024-{month}.txt.gz">Gzipped</a>' for month in reversed(months))
    server.pages[folder] = Reply(f"<h1>The Synthetic Archives</h1>{links}".encode())
    for month, messages in months.items():
        server.pages[f"{folder}2024-{month}.txt.gz"] = Reply(gzip.compress(b"".join(messages)))


JANUARY = [message("question", "Dates"), message("reply", "Dates", "question", day=1)]
FEBRUARY = [message("second", "Maps", day=32)]


@pytest.mark.parametrize("folder", ["/pipermail/help/", "/lists/help/"])
def test_a_sync_rereads_the_last_two_months_and_threads_across_them(server, store, sync, folder):
    publish(server, folder, January=JANUARY, February=FEBRUARY)
    assert sync(server.url + folder).added == 3
    march = [message("parent-only", "Dates", "reply", day=62)]
    publish(server, folder, January=JANUARY, February=FEBRUARY, March=march)
    assert sync(server.url + folder).added == 1
    server.requests.clear()
    late = message("late", "Maps", "second", day=40)
    publish(server, folder, January=JANUARY, February=[*FEBRUARY, late], March=march)
    assert sync(server.url + folder).added == 1
    assert not server.asked("January")
    threads = threads_of(store.posts())
    assert (threads["late"], threads["parent-only"]) == ("second", "question")


def test_files_of_misdated_mail_do_not_close_the_present_month(server, sync):
    today = (datetime.now(UTC) - START).days - 1
    present = [message("now", "Dates", day=today)]
    ahead = {
        name: [message(name, name, day=today + 400 * years)] for years, name in enumerate(["May", "June"], 1)
    }
    publish(server, "/pipermail/help/", April=present, **ahead)
    sync(f"{server.url}/pipermail/help/")
    publish(server, "/pipermail/help/", April=[*present, message("late", "Dates", "now", day=today)], **ahead)
    assert sync(f"{server.url}/pipermail/help/").added == 1


def test_the_month_that_format_1_closed_last_is_read_again(server):
    publish(server, "/pipermail/help/", December=[], January=JANUARY, February=FEBRUARY, March=[])
    cursor = {"finished": ["2024-December.txt", "2024-January.txt"], "settled": {}, "traces": {}}
    list(remote_source(f"{server.url}/pipermail/help/").batches(cursor))
    assert server.asked("January") and not server.asked("December")


def test_a_failed_month_is_reported_and_fetched_next_time(server, sync):
    publish(server, "/pipermail/help/", January=JANUARY, February=FEBRUARY)
    server.fail("January", Reply(b"<html>Log in</html>"))
    tally = sync(f"{server.url}/pipermail/help")
    assert (tally.added, len(tally.problems)) == (1, 1)
    assert sync(f"{server.url}/pipermail/help").added == 2


def test_the_newest_threads_or_one_month(server, sync):
    publish(server, "/pipermail/help/", January=JANUARY, February=FEBRUARY)
    assert sync(f"{server.url}/pipermail/help/", max_threads=1).added == 1
    assert not server.asked("January")
    assert sync(f"{server.url}/pipermail/help/2024-January.txt.gz").added == 2
    with pytest.raises(ThreadwiseError, match="cannot be chosen by tag"):
        sync(f"{server.url}/pipermail/help/", tags=["any"])


def test_options_reach_an_archive_on_the_web_and_its_closed_months(server, imported):
    old = message("old", "Prices", body="5 EURO").replace(b"EURO", b"\xa4").replace(b" +0000", b"")
    publish(server, "/pipermail/help/", January=[old], February=FEBRUARY, March=[message("c", "C", day=62)])
    address = server.url + "/pipermail/help/"
    imported(address)
    posts = imported(address, encoding="iso8859-15", timezone="America/Bogota")
    assert posts.select("body", "created").row(0) == ("5 €", START.replace(hour=5))
