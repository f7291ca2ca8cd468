"""The compiled reader against the plain one, and batches against a single pass."""

from collections import Counter

import numpy as np
import polars as pl
from hypothesis import example, given
from hypothesis import strategies as st

from threadwise.text import spool
from threadwise.text.forms import read_forms
from threadwise.text.markup import own_sections
from threadwise.text.spool import Spool, let_go
from threadwise.topics.reading import reader
from threadwise.topics.reading.reader import Reader

PARTS = [*"abcRé1_'#+.,-/<>* \n\xa0语言", "net", "js", "the", "<p>", "<pre>", "</pre>", "`", "&amp;", "www."]
texts = st.none() | st.lists(st.sampled_from(PARTS), max_size=25).map("".join)


def spelled(read):
    bags = [[read.forms[form] for form in read.bags[bag]] for bag in range(len(read.bags))]
    return bags, Counter(dict(zip(read.forms, read.uses.tolist(), strict=True)))


def plainly(rows):
    return spelled(read_forms(section for row in rows for section in own_sections(*row)))


def frame(rows):
    return pl.DataFrame(rows, {"title": pl.String, "body": pl.String}, orient="row")


@given(st.lists(st.lists(st.tuples(texts, texts), max_size=4), max_size=3))
def test_the_compiled_reader_gives_what_the_plain_one_does(batches):
    compiled = Reader()
    for rows in batches:
        assert spelled(compiled.read(frame(rows))) == plainly(rows)


TAGS = [
    "<p>",
    "</P >",
    "<br/>",
    "<b>",
    "</b>",
    "<a href='www.a.org/'>",
    "<strong>",
    "</strong>",
    "<svg>",
    "</svg>",
]
TAGS += [
    "<div class=quote>",
    "<div>",
    "</div>",
    "<pre>",
    "</pre>",
    "<!--",
    "-->",
    "<b\xa0>",
    "<int>",
    "[code]",
]
html = st.lists(st.sampled_from([*TAGS, *"<>/ \n", "**", "@", "p", "boiler", "&", "amp;"]), max_size=20)


@given(
    st.lists(st.tuples(st.sampled_from(["<p>", "\n<DIV>", "\xa0<p>", "<b>"]), html), min_size=30, max_size=30)
)
@example([("<p>", ["<<b>pre>boiler"]), ("<p>", ["<!-- --<b>> boiler"])])
@example([("<p>", ["<strong>@boiler</strong>"]), ("<p>", ["*<b>*@boiler**"])])
def test_so_it_does_where_polars_takes_off_some_of_the_tags(bodies):
    rows = [(None, opening + "".join(rest)) for opening, rest in bodies]
    assert spelled(Reader().read(frame(rows))) == plainly(rows)


def test_so_it_does_on_real_posts_as_its_table_grows_and_starts_again(real_posts, monkeypatch):
    monkeypatch.setattr(reader, "_FIRST_SLOTS", 4)
    monkeypatch.setattr(reader, "_MOST_PIECES", 8_000)
    compiled = Reader()
    for posts in real_posts("redash").head(1_500).select("title", "body").iter_slices(500):
        assert spelled(compiled.read(posts)) == plainly(posts.rows())


def test_taking_texts_leaves_no_word_of_the_others_and_no_number_is_ever_kept():
    read = read_forms(["the boiler 07700900123", "the hunter2 boiler"])
    assert spelled(read)[1] == {"the": 2, "boiler": 2, "0": 1, "hunter2": 1}
    assert spelled(read.take(np.array([0]))) == ([["boiler"]], {"the": 1, "boiler": 1})


def test_a_spool_in_a_file_reads_back_after_letting_go_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MOST_HELD_BYTES", 100)
    parts = Spool(np.int32, tmp_path)
    for part in np.array_split(np.arange(5_000), 300):
        parts.add(part)
    array = parts.array()
    let_go(array[10:])
    assert not array.flags.owndata and array.tolist() == list(range(5_000))
    del array
    assert not list(tmp_path.iterdir())
