import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.extraction import gold_pages, quality, threadwise_posts
from threadwise.errors import ThreadwiseError
from threadwise.sources.pages import extract_posts
from threadwise.text.markup import read_body

URL = "https://forum.example.org/topic/41"


def body_of(html):
    post = "<div class=entry><a href=/u/{0}>user{0}</a> <i>{0} May 2020</i><div class=text>{1}</div></div>"
    others = post.format(2, "Look at the seal around the gauge.") + post.format(3, "Or descale it first.")
    return extract_posts(post.format(1, html) + others, URL)[0].body


@pytest.mark.parametrize(("hints", "floor"), [(True, 0.975), (False, 0.97)])
def test_quality_floor_on_real_pages(data, hints, floor):
    pages = gold_pages(data)
    scores = quality(data, pages, [threadwise_posts(page, hints=hints) for page in pages])
    assert scores.f1 >= floor
    assert scores.authors >= 0.97
    assert scores.dates >= 0.95


@pytest.mark.parametrize("url", ["https://example.org/forum/", URL])
def test_real_lists_give_no_posts(data, url):
    pages = [gzip.decompress(file.read_bytes()) for file in (data / "pages/lists").glob("*.gz")]
    assert len(pages) == 6
    assert [extract_posts(page, url) for page in pages] == [[]] * 6


def test_quotes_and_code_can_be_told_from_own_words():
    body = body_of(
        "<blockquote><cite>teal wrote:</cite>It leaks<blockquote>Since when?</blockquote></blockquote>"
        "Run <code>&lt;/b&gt;</code> like so:<pre>if a:\n    b()\n&gt; prompt</pre>Then wait."
    )
    assert body.startswith("> teal wrote:\n> It leaks\n\n> Since when?\n\nRun")
    parts = read_body(body)
    assert " ".join(parts.text.split()) == "Run </b> like so: Then wait."
    assert [code.strip() for code in parts.code] == ["if a:\n    b()\n> prompt"]


@pytest.mark.parametrize(
    "ending",
    [
        "<div class=signature>Keeper of kettles</div>",
        "<br>__________________<br>Keeper of kettles",
        "<p>Last edited by teal (2020-05-02 10:00)</p>",
    ],
)
def test_signatures_and_edit_notes_are_dropped(ending):
    assert body_of(f"My kettle leaks at the base.{ending}") == "My kettle leaks at the base."


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-8-sig"])
def test_a_page_is_decoded_as_a_browser_would(encoding):
    html = "<meta charset=windows-1251><div><a href=/u/1>Иван</a> <i>3 мая 2020</i>"
    html += "<div>Чайник течёт снизу, что делать?"
    (post,) = extract_posts(html.encode(encoding), URL)
    assert (post.author, post.created) == ("Иван", datetime(2020, 5, 3, tzinfo=UTC))


@pytest.mark.parametrize(
    ("html", "url", "cause"),
    [("<div>" * 3_000, URL, "nests"), (" " * 20_000_001, URL, "too large"), ("", "example.org/1", "in full")],
    ids=["deep", "large", "no scheme"],
)
def test_what_is_no_forum_page_is_refused(html, url, cause):
    with pytest.raises(ThreadwiseError, match=cause):
        extract_posts(html, url)


PIECES = [
    *(
        "<div class=post>",
        "<div class=text id=p1>",
        "</div>",
        "<tr><td>",
        "<table>",
        "<li>",
        "<p>",
        "<h1>",
        "<pre>",
    ),
    *("<a href=/u/1>teal</a>", "<a href='http://['>one two three</a>", "<a href=/topic/9>Other thread</a>"),
    *("<blockquote>", "<i>3 May 2020</i>", "<time datetime=2020-13-01>", "Words enough to make up a post."),
    '<script type="application/ld+json">[{"@type": [], "text": 1}]</script>',
]


@given(st.lists(st.sampled_from(PIECES), min_size=10, max_size=80))
def test_any_markup_gives_posts_made_of_its_own_text(pieces):
    for post in extract_posts("".join(pieces), URL):
        assert "<" not in post.body
        assert post.created in (None, datetime(2020, 5, 3, tzinfo=UTC))


SAID = {"ann": "My kettle leaks at the base when it is full.", "bob": "Look at the seal around the gauge."}


def entries(before="", dated=True):
    return "".join(
        f"<div class=entry>{before}<a href=/u/{name}>{name}</a> "
        + (f"<time datetime=2020-05-0{day}T10:00Z>May {day}</time>" if dated else "")
        + f"<div class=text>{text}</div></div>"
        for day, (name, text) in enumerate(SAID.items(), 1)
    )


@pytest.mark.parametrize(
    "html",
    [
        f"{entries()}<noscript>{entries(dated=False)}</noscript>",
        f'<div class="hidden">{entries(dated=False)}</div>{entries()}',
        f"{entries()}<div aria-hidden=true>{entries().replace('May', 'Mai')}</div>",
        entries().replace("class=entry", 'class="entry messageSidebarOrientationLeft"'),
        entries("<a href=/posts/1/edit>Make this better</a>"),
        *(
            entries(
                f'<div><a href=/history>{word} <span class=time title="2021-01-09 09:00:00Z">Jan 9</span></a>'
                " <a href=/u/editor>editor</a></div>"
            )
            for word in ("edited", "modifié le", "bearbeitet am", "изменён")
        ),
        entries("<span>last post by <a href=/u/cy>cy</a></span>"),
    ],
    ids=range(10),
)
def test_copies_edits_and_buttons_are_not_posts_dates_or_authors(html):
    found = [(post.author, post.created.day, post.body) for post in extract_posts(html, URL)]
    assert found == [("ann", 1, SAID["ann"]), ("bob", 2, SAID["bob"])]


@pytest.mark.parametrize("hints", [True, False])
@pytest.mark.parametrize(("name", "count"), [("woltlab", 8), ("xenforo-hidden-copy", 4)])
def test_real_pages_with_sidebars_and_hidden_copies(data, name, count, hints):
    posts = extract_posts((data / f"pages/misread/{name}.html").read_bytes(), URL, hints=hints)
    assert len(posts) == len({post.author for post in posts if post.created}) == count
