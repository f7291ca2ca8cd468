import gzip
import re
from email.message import EmailMessage

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sources.mail.synthetic import message, threads_of
from threadwise.errors import ThreadwiseError
from threadwise.sources.mail import mail_source
from threadwise.sources.mail.messages import read_header, to_post
from threadwise.sources.mail.threads import find_threads
from threadwise.text.markup import read_body

BO = "bo at example.org (Bo Example)"


def read(*paths):
    batches = (batch for path in paths for batch in mail_source(path).batches(None))
    return pl.concat((batch.posts for batch in batches), how="diagonal")


@pytest.fixture
def archive(tmp_path):
    def write(*messages, name="list.mbox"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"".join(messages))
        return tmp_path / name

    return write


def test_threads(archive):
    posts = read(
        archive(
            message("question", "[list] Reading large files"),
            message("early", "Re: Reading large files", "question", day=-1),
            message("nested", "Re: Reading large files", "early", day=1),
            message("headerless", "Re: [list] Reading large files", day=2, sender=BO),
            message("hijack", "Plotting maps", "question", "nested", day=3),
            message("under-hijack", "Re: Plotting maps", "question", "nested", "hijack", day=4),
            message("help", "Help", day=5),
            message("other-help", "Help", day=5.1, sender=BO),
            message("orphan", "Re: Something old", "missing", "also-missing", day=6),
            message("under-orphan", "Re: Something old", "orphan", day=7),
            message("years-on", "Reading large files", day=900),
        )
    )
    assert threads_of(posts) == {
        **dict.fromkeys(["question", "early", "nested", "headerless"], "question"),
        **dict.fromkeys(["hijack", "under-hijack"], "hijack"),
        **dict.fromkeys(["orphan", "under-orphan"]),
        **{name: name for name in ("help", "other-help", "years-on")},
    }
    assert posts["title"][0] == "Reading large files"


def test_a_reply_to_a_digest_finds_its_thread(archive):
    subject = "Merging two tables by date drops the last row"
    posts = read(
        archive(message("question", f"{subject} silently"), message("reply", subject, "digest", day=1))
    )
    assert threads_of(posts)["reply"] == "question"


def test_months_imported_apart_join_up(archive):
    first = archive(
        message("question", "Dates"), message("reply", "Dates", "question"), name="a/2024-January.txt"
    )
    beside = archive(message("parent-only", "Dates", "reply", day=32), name="a/2024-February.txt")
    elsewhere = archive(message("full", "Dates", "question", "reply", day=62), name="b/2024-March.txt")
    assert read(beside).height == 1
    assert set(threads_of(read(elsewhere, beside, first)).values()) == {"question"}


@given(st.lists(st.lists(st.integers(0, 8), max_size=3), min_size=1, max_size=7))
def test_a_thread_is_never_named_for_a_reply(references):
    headers = [read_header(message(index, f"Re: {index}", *names)) for index, names in enumerate(references)]
    threads = find_threads(headers)
    assert all(
        threads.get(threads[header.id], threads[header.id]) == threads[header.id] for header in headers
    )


@pytest.mark.parametrize(
    ("sender", "name"),
    [
        (BO, "Bo Example"),
        ('"Example, Bo" <bo@example.org>', "Example, Bo"),
        ("bo @end|ng |rom ex@mp|e@org (Example, Bo (Lab))", "Example, Bo (Lab)"),
        ("bo at example.org (=?iso-8859-1?Q?B=F6?=)", "Bö"),
        ("Bö <bo@example.org>", "Bö"),
        ("Bo via Help <help@example.org>", "Bo"),
        ("bo@example.org", None),
        ('"bo@example.org" <bo@example.org>', None),
        ("bo at example.org (bo at example.org)", None),
        ("bo m@iii@g oii ex@mpie@org (bo m@iii@g oii ex@mpie@org)", None),
    ],
)
def test_an_address_is_never_shown(archive, sender, name):
    post = read(archive(message("question", "Hello", sender=sender))).row(0, named=True)
    assert post["author_name"] == name
    assert re.fullmatch(r"[0-9a-f]{32}", post["id"] + post["author"])


def test_who_is_the_same_sender(archive):
    relayed = "{} via Help <help@example.org>"
    authors = read(
        archive(
            message("a", "A", sender=BO),
            message("b", "B", sender="B. Example <Bo@Example.org>"),
            message("c", "C", sender=relayed.format("Bo"), extra="Reply-To: Bo <bo@example.org>\n"),
            message("d", "D", sender=relayed.format("Cy")),
            message("e", "E", sender=relayed.format("Di")),
        )
    )["author"]
    assert authors.rle_id().to_list() == [0, 0, 0, 1, 2]


@pytest.mark.parametrize(
    ("shown", "header"), [("{} über Hilfe", ""), ("Help 経由 {}", "List-Post: <mailto:help@example.org>\n")]
)
def test_relayed_senders_are_told_apart_in_any_language(archive, shown, header):
    relayed = f"{shown} <help@example.org>"
    posts = read(
        archive(
            message("a", "A", sender=BO, extra=header),
            message("b", "B", sender=relayed.format("Bo"), extra=f"{header}Reply-To: Bo <bo@example.org>\n"),
            *(message(name, name, sender=relayed.format(name), extra=header) for name in ("Cy", "Di")),
        )
    )
    assert (posts["author"].rle_id().to_list(), posts["author_name"][1]) == ([0, 0, 1, 2], "Bo")


def test_mime(archive):
    plain, rich = EmailMessage(), EmailMessage()
    plain.set_content("Grüße", charset="iso-8859-1", cte="base64")
    plain.add_alternative("<p>Not this</p>", subtype="html")
    plain.add_attachment("Nor this", filename="log.txt")
    rich.set_content(
        "<div>Mine</div><div>On 1/1/24, Bo wrote:</div><blockquote>Theirs</blockquote>", subtype="html"
    )
    start = b"From a@example.org Mon Jan  1 10:00:00 2024\n"
    posts = read(archive(*(start + part.as_bytes() + b"\n" for part in (plain, rich))))
    assert [read_body(body).text for body in posts["body"]] == ["Grüße", "Mine"]


def test_prose_pasted_from_the_thread_is_a_quote_and_code_is_not(archive):
    prose = "The function always returns an empty table when the folder has no files."
    code = "result <- lapply(files, function(name) read(name, skip = 2, fill = TRUE, sep = 1))"
    text = f"{prose}\n\n{code}"
    posts = read(archive(message("a", "A", body=text), message("b", "Re: A", "a", sender=BO, body=text)))
    assert [read_body(body).text for body in posts["body"]] == [text, code]


@pytest.mark.parametrize(
    "save",
    [
        gzip.compress,
        lambda raw: raw.replace(b"\n", b"\r\n"),
        lambda raw: b"\xef\xbb\xbf" + raw,
        lambda raw: raw * 2,
    ],
)
def test_however_it_is_saved(archive, save):
    raw = message("a", "A", body="a\n\nFrom here on it fails.\n>From there too.") + message("b", "Re: A", "a")
    clean = read(archive(raw))
    assert clean["body"].to_list() == ["a\n\nFrom here on it fails.\nFrom there too.", "b"]
    assert read(archive(save(raw), name="other")).equals(clean)


def test_a_broken_clock_or_endless_nesting_spoils_nothing_else(archive):
    future = re.sub(rb"Date: .*", b"Date: 1 Jan 2999 10:00 +0000", message("a", "A"))
    parts = "".join(
        f"Content-Type: multipart/mixed; boundary={depth}\n\n--{depth}\n" for depth in range(2000)
    )
    nested = b"From a Mon Jan  1 10:00:00 2024\n" + parts.encode()
    [batch] = mail_source(archive(nested, future)).batches(None)
    assert batch.posts["created"].dt.year().to_list() == [2024]
    assert batch.skipped == {"has parts nested too deeply": 1}


def test_other_files(archive, tmp_path):
    assert mail_source(archive(b"From the start,id\n1,2\n")) is None
    assert mail_source(tmp_path) is None
    cut = archive(gzip.compress(b"".join(message(index, "A") for index in range(3000)))[:-20])
    with pytest.raises(ThreadwiseError, match="cut short"):
        read(cut)


@given(
    st.sampled_from(["Subject", "From", "Date", "Content-Type", "References"]),
    st.binary(max_size=30),
    st.binary(),
)
def test_broken_headers_lose_no_message(name, value, body):
    raw = b"From a Mon Jan  1 10:00:00 2024\n" + name.encode() + b": =?x?b?" + value + b"?=\n\n" + body
    header = read_header(raw)
    post = to_post(raw, header, header.id)
    assert post.created.year == 2024
    repr(post).encode()


def test_real_archive(data):
    posts = read(data / "mail")
    assert (posts.height, posts["parent_id"].null_count()) == (330, 69)
    assert not posts["author_name"].str.contains(r"@| at ").any()
    own = "\n".join(read_body(body).text for body in posts["body"])
    assert not re.findall(r"(?m)wrote:$|^(?:From|Sent|Subject):|UNSUBSCRIBE|HTML version deleted", own)
    months = sorted((data / "mail").iterdir())
    threads = posts.select("id", "parent_id").sort("id")
    assert read(*months).select("id", "parent_id").sort("id").equals(threads)
