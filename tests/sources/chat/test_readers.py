import gzip
import json
import shutil

import polars as pl
import pytest

from tests.sources.chat.exports import (
    Said,
    discord,
    discord_user,
    slack,
    zulip_archive,
    zulip_export,
)
from threadwise.errors import ThreadwiseError
from threadwise.sources import json_files
from threadwise.sources.chat.slack_markup import to_markdown
from threadwise.sources.recognise import read_posts

QUESTION, ANSWER = Said(0, "ann", "Why does my export fail?"), Said(60, "bob", "Update it.", 0)
SECRET = Said(5, "cy", "What is the SECRET?")
THREAD = [(None, "Ann Lee", "help"), (0, "Bob", None)]


def shape(posts):
    """Each post's question by its place, its author and its category."""
    places = {id: place for place, id in enumerate(posts["id"])}
    return [(places.get(up), *rest) for up, *rest in posts["parent_id", "author_name", "category"].rows()]


def on_disk(community):
    return b"".join(file.read_bytes() for file in community.folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("packing", [None, "zip"])
def test_slack_gives_its_public_channels_only(write, community, imported, tmp_path, packing):
    file = {"name": "log.txt", "url_private": "https://files.example.org/log.txt?t=SECRET"}
    messages = [
        QUESTION._replace(fields={"reactions": [{"count": 2}, {"count": 1}], "files": [file]}),
        Said(1, "cy", "has joined", fields={"subtype": "channel_join"}),
        Said(2, "deploy", "Deployed. Any questions?"),
        ANSWER._replace(minute=3_000, fields={"subtype": "thread_broadcast"}),
    ]
    hidden = {"staff": [SECRET], "D1": [SECRET], "mpdm-ann--bob-1": [SECRET]}
    export = slack(write, "export", messages, **hidden)
    export = shutil.make_archive(tmp_path / "export", packing, export) if packing else export
    tally = community.import_(export)
    assert tally.skipped == {"a join or other notice": 1, "by a bot": 1}
    assert "Private channels left out: 1" in tally.problems[0]
    posts = imported(export)
    assert shape(posts) == THREAD
    assert posts["title", "body", "score"].row(0) == (QUESTION.text, f"{QUESTION.text}\n\n📎 log.txt", 3)
    assert b"SECRET" not in on_disk(community) and b"example.org" not in on_disk(community)
    # The private channel comes in when asked for, is still not exported, and direct messages never do.
    assert community.import_(export, include_private=True).added == 1
    assert imported(export, include_private=True).equals(posts)


@pytest.mark.parametrize(
    ("typed", "markdown"),
    [
        ("<@U1> and <@U9>, see <#C1>", "**@Ann Lee** and @someone, see #help"),
        ("<!here> <!subteam^S1|@docs>", "@here @docs"),
        ("<https://a.example/?x=1&amp;y|the docs> <https://b.example>", "[the docs](https://a.example/?x=1&y) https://b.example"),
        ("run ```a &lt;b&gt; *c* :tada:``` or `&amp;`", "run \n```\na <b> *c* :tada:\n```\n or `&`"),
        ("&gt; it fails\nNo, *never* &lt;b&gt;", "> it fails\n\nNo, **never** &lt;b>"),
        ("Done:tada: at 10:100:20 :+1::skin-tone-2:", "Done🎉 at 10:100:20 👍"),
    ],
)  # fmt: skip
def test_slacks_markup_becomes_markdown(typed, markdown):
    assert to_markdown(typed, {"U1": "Ann Lee", "C1": "help"}) == markdown


def test_a_thread_outlives_a_first_message_that_is_deleted_or_a_bots(write, community):
    messages = [
        Said(0, "ann", "This message was deleted.", 0, {"subtype": "tombstone"}),
        Said(1, "bob", "Did you restart it? How can I see that?", 0),
        Said(100, "deploy", "The build failed. Can anyone help?", 100),
        Said(101, "cy", "I cannot see why. Any ideas?", 100),
        Said(200, "ann", "Hi all!", 200),
        Said(201, "bob", "Hello", 200),
    ]
    assert community.import_(slack(write, "export", messages)).added == 6
    assert community.queue().questions.is_empty()


def test_discord_lists_what_it_read_and_never_reads_direct_messages(write, community, imported):
    write(
        "export/help.json",
        discord([QUESTION, ANSWER, Said(61, "cy", "", fields={"type": "GuildMemberJoin"})]),
    )
    write("export/direct.json", discord([SECRET], "DirectTextChat"))
    write("export/group.json", discord([SECRET], "DirectGroupTextChat"))
    folder = write("export/private.json", discord([SECRET], "GuildPrivateThread", thread=5)).parent
    tally = community.import_(folder)
    assert tally.skipped == {"in a direct message": 2, "in a private channel": 1, "a join or other notice": 1}
    assert tally.problems[0].endswith("These were read: #help.")
    assert shape(imported(folder)) == THREAD and b"SECRET" not in on_disk(community)
    assert community.import_(*folder.iterdir(), include_private=True).added == 1


@pytest.mark.parametrize("order", ["folder", "thread first", "channel first", "one by one"])
def test_a_discord_thread_joins_the_message_that_it_began_with(write, community, imported, order):
    starter = Said(1, "ann", "", fields={"type": "21"})
    thread = write("a/1.json", discord([starter, ANSWER._replace(thread=None)], "GuildPublicThread", 0))
    channel = write("a/2.json", discord([QUESTION]))
    if order == "one by one":
        community.import_(channel)
    sources = {
        "folder": [thread.parent],
        "thread first": [thread, channel],
        "channel first": [channel, thread],
    }
    posts = imported(*sources.get(order, [thread]))
    assert shape(posts) == THREAD
    assert posts["title"][0] == (QUESTION.text if order == "one by one" else "Export fails")


def test_a_discord_thread_alone_has_a_question_unless_its_start_was_cut_off(write):
    messages = [Said(30, "ann", "Why?"), Said(60, "bob", "Update it.")]
    assert shape(read_posts(write("a.json", discord(messages, "GuildPublicThread", 0)))) == THREAD
    later = discord(messages, "GuildPublicThread", 0, after=Said(20, "", "").time.isoformat())
    assert not read_posts(write("b.json", later))["parent_id"].has_nulls()


def test_zulips_export_gives_its_public_channels_only(write, community, imported, tmp_path):
    messages = [
        QUESTION,
        *(SECRET._replace(minute=5 + to, fields={"recipient": to}) for to in (2, 3, 4)),
        ANSWER._replace(fields={"subject": "export FAILS", "date_sent": ANSWER.time.isoformat()}),
        Said(61, "ann", "Marked as resolved.", fields={"sender": 1}),
    ]
    export = shutil.make_archive(
        tmp_path / "zulip", "gztar", zulip_export(write, "export", messages).parent, "export"
    )
    posts = imported(export)
    assert (shape(posts), posts["score"].to_list()) == (THREAD, [2, 0])
    assert b"SECRET" not in on_disk(community)
    tally = community.import_(export, include_private=True)
    assert (tally.added, tally.skipped["in a direct message"]) == (1, 2)


def test_a_zulip_topic_is_one_thread_until_someone_brings_it_a_new_question(write, community, imported):
    moved = Said(-1, "Notification Bot", "This topic was moved here.")
    community.import_(zulip_archive(write, "old", {"Why.3F.20v1.2E2": [moved, QUESTION, ANSWER]}))
    late = [Said(30_000, "ann", "Can anyone help again?"), Said(60_000, "cy", "How do I import a file?")]
    topic = [QUESTION, ANSWER, Said(70, "Notification Bot", "Marked as resolved."), *late]
    posts = imported(zulip_archive(write, "new", {".E2.9C.94.20Why.3F.20v1.2E2": topic}))
    assert posts["title"].to_list() == ["✔ Why? v1.2", None, None, "Why? v1.2: How do I import a file?"]
    assert community.threads()["status"].to_list() == ["open", "solved"]


def test_two_zulip_servers_are_two_sites_and_one_servers_archive_and_export_are_one(write, imported):
    imported(zulip_archive(write, "archive", {"Export.20fails": [QUESTION, ANSWER]}))
    assert shape(imported(zulip_export(write, "export", [QUESTION, ANSWER]))) == THREAD
    other = Said(0, "cy", "Where are the docs?", fields={"date_sent": 1.5e9})
    assert imported(zulip_export(write, "other", [other])).height == 3


def test_forgetting_erases_mentions_and_quotations_now_and_in_later_exports(write, community, imported):
    ann = '<span class="user-mention silent" data-user-id="11">Ann Lee</span>'
    quoting = (
        f'{ann} <a href="#narrow/near/100">said</a>:</p>\n<blockquote>\n<p>My export</p>\n</blockquote>\n<p>'
    )
    named = {"mentions": [discord_user("ann")]}
    exports = [
        slack(write, "slack", [QUESTION, Said(9, "bob", "<@Uann> update it, <@Ucy> knows", 0)]),
        write("a.json", discord([QUESTION, Said(9, "bob", "@Ann Lee update it, <@11>", 0, named)])),
        zulip_export(write, "zulip", [QUESTION, Said(9, "bob", f"{quoting}Update it, {ann}")]),
        slack(write, "later", [Said(900, "cy", "Can <@Uann> tell me how to export a file?")]),
    ]
    assert imported(*exports[:3])["body"].str.contains("@Ann Lee").sum() == 3
    for user in ("Uann", "discord.com:11", "zulip-20240301:11"):
        community.forget(user)
    assert b"Ann Lee" not in on_disk(community)
    assert imported(*exports)["body"].drop_nulls().to_list() == [
        "@someone update it, **@Cy** knows",
        "@someone update it, @someone",
        "<p>Update it, @someone</p>",
        "Can @someone tell me how to export a file?",
    ]
    assert b"Ann Lee" not in on_disk(community) and b"y export" not in on_disk(community)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_is_read_however_it_was_saved_and_with_half_a_character(write, saved):
    text = json.dumps(discord([QUESTION._replace(text="Größe \ud83d?")]))
    assert read_posts(write("help.json", saved(text)))["body"].to_list() == ["Größe \ufffd?"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"ts": "1709287200.0", "te', "cut short or not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('[{"text": "Why?"}]', "not as Slack writes it .*has no 'ts'"),
        ('[{"ts": "1e99"}]', "not as Slack writes it"),
        ('[{"ts": "1709287200.0", "text": 5}]', "not as Slack writes it"),
        ('["Größe"]'.encode("cp1252"), "not Unicode"),
        (f"[{' ' * 1_000_000}]", "is over 0.001 GB"),
        (gzip.compress(b" " * 2_000_000), "is over 0.001 GB"),
    ],
    ids=range(8),
)
def test_a_bad_day_is_named_and_nothing_is_imported(write, community, monkeypatch, content, message):
    monkeypatch.setattr(json_files, "MAX_JSON_BYTES", 1_000_000)
    export = slack(write, "export", [QUESTION])
    write("export/help/2024-03-02.json", content)
    with pytest.raises(ThreadwiseError, match=f"2024-03-02.json .*{message}"):
        community.import_(export)
    assert not community.folder.exists()


def test_a_part_of_an_export_is_not_taken_for_a_table(write):
    day = slack(write, "slack", [QUESTION]) / "help"
    messages = zulip_export(write, "zulip", [QUESTION]) / "messages-000001.json"
    for part, whole in (
        (day, "channels.json"),
        (day / "2024-03-01.json", "channels.json"),
        (messages, "realm"),
    ):
        with pytest.raises(ThreadwiseError, match=f"only a part of .* {whole}"):
            read_posts(part)


@pytest.mark.parametrize(("name", "messages", "left_out"), [("slack", 276, 4), ("zulip", 2_159, 23)])
def test_real_exports_come_whole(data, community, imported, name, messages, left_out):
    tally = community.import_(data / "chat" / name)
    assert (tally.added, tally.skipped.total(), tally.problems) == (messages - left_out, left_out, [])
    assert community.import_(data / "chat" / name).unchanged == tally.added
    posts = imported(data / "chat" / name)
    questions = posts.filter(pl.col("parent_id").is_null())
    assert {*posts["parent_id"].drop_nulls()} <= {*questions["id"]}
    assert not questions["title"].has_nulls() and not posts["body"].str.contains("<@U|user-mention").any()


def test_slack_folders_are_found_however_accents_are_saved_and_others_are_named(write, community):
    export = slack(write, "export", [], **{"cafe\u0301": [QUESTION], "renamed": [SECRET], "D1": [SECRET]})
    write("export/channels.json", [{"id": "C1", "name": "caf\u00e9"}])
    tally = community.import_(export)
    assert tally.added == 1 and tally.problems[0].startswith("channels.json does not list renamed, so")


@pytest.mark.parametrize("number", [str, float])
def test_zulip_numbers_may_be_spelt_otherwise(write, number):
    export = zulip_export(write, "export", [QUESTION, ANSWER])
    expected = read_posts(export)
    write("export/realm.json", json.loads((export / "realm.json").read_text(), parse_int=number))
    assert read_posts(export).equals(expected) and shape(expected) == THREAD
