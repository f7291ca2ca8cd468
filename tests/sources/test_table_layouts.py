"""Synthetic threads, in the shapes that exports give them."""

import json
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwise import ThreadwiseError
from threadwise.sources.recognise import SourceOptions, read_posts, recognise
from threadwise.text.markup import read_body

QUESTION = {"id": 1, "author": "ann", "created": "2024-03-01T10:00:00Z", "title": "Leak", "body": "Why?"}
ANSWER = {"id": 2, "author": "bob", "created": "2024-03-01T11:00:00Z", "body": "Seal."}
THANKS = {"id": 3, "author": "ann", "created": "2024-03-01T12:00:00Z", "body": "Thanks."}
THREAD = [("Why?", None, "ann"), ("Seal.", "Why?", "bob"), ("Thanks.", "Why?", "ann")]
QUESTIONS = "id,author,created,title,body,accepted_answer_id\n1,ann,2024-03-01,A,a,3\n2,bob,2024-03-02,B,b,\n"
ANSWERS = (
    "id,question_id,author,created,body\n1,2,cy,2024-03-03,x\n2,1,dee,2024-03-04,y\n3,1,cy,2024-03-05,z\n"
)


def joined(posts, *more):
    """Each post's body, its question's body and its author."""
    bodies = dict(posts.select("id", "body").rows())
    rows = posts.sort("created").select("body", "parent_id", "author", *more).rows()
    return [(body, parent and bodies.get(parent, "missing"), *rest) for body, parent, *rest in rows]


def renamed(post, **names):
    return {names.get(key, key): value for key, value in post.items() if names.get(key, key)}


def listing(*posts):
    return {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": post} for post in posts]}}


FLAT = [QUESTION, ANSWER | {"parent_id": 1}, THANKS | {"parent_id": 2}]
NESTED = QUESTION | {"replies": [ANSWER, THANKS]}
LAYOUTS = {
    "replies": [NESTED],
    "one thread": NESTED,
    "any depth": [QUESTION | {"answers": [ANSWER | {"comments": [THANKS]}]}],
    "another word": [QUESTION | {"Antworten": [ANSWER, THANKS]}],
    "wrapped": {"title": "Export", "date": "2024-04-01", "data": {"threads": [NESTED]}},
    "dated wrapper": {"id": 9, "title": "Export", "date": "2024-04-01", "topics": [NESTED]},
    "flat beside users": {"users": [{"id": 1, "created": "2020-01-01", "name": "Ann"}], "posts": FLAT},
    "question beside answers": [{"question": QUESTION, "answers": [ANSWER, THANKS]}],
    "one answer": [QUESTION | {"accepted_answer": ANSWER | {"comments": [THANKS]}}],
    "pandas": {
        name: {str(row): post.get(name) for row, post in enumerate(FLAT)} for name in FLAT[0] | FLAT[1]
    },
    "by id": {"1": NESTED},
    "GraphQL": {"data": {"edges": [{"node": QUESTION | {"comments": {"nodes": [ANSWER, THANKS]}}}]}},
    "listings": listing(QUESTION | {"replies": listing(ANSWER | {"replies": listing(THANKS)})}),
    "phpMyAdmin": [{"type": "header", "version": "5"}, {"type": "table", "name": "posts", "data": FLAT}],
    "thread of posts": [
        {"id": 70, "title": "Leak", "posts": [renamed(QUESTION, title=None), ANSWER, THANKS]}
    ],
    "own names": [
        renamed(QUESTION, id="question_id")
        | {
            "answers": [
                renamed(post, id="answer_id", body="text", author="user") for post in (ANSWER, THANKS)
            ]
        }
    ],
    "text as comment": [
        QUESTION | {"comments": [renamed(post, body="comment") for post in (ANSWER, THANKS)]}
    ],
    "counted from 1": [QUESTION | {"answers": [ANSWER | {"id": 1, "comments": [THANKS | {"id": 1}]}]}],
    "no ids": [QUESTION | {"replies": [renamed(post, id=None) for post in (ANSWER, THANKS)]}],
    "two lists": {
        "questions": [QUESTION],
        "answers": [ANSWER | {"id": 1, "question_id": 1}, THANKS | {"id": 2, "question_id": 1}],
    },
    "revisions": [NESTED | {"revisions": [ANSWER | {"id": 8}], "editHistory": [ANSWER | {"id": 9}]}],
    "a value a page": json.dumps(FLAT[:1], indent=1) + json.dumps(FLAT[1:], indent=1),
    "lines": json.dumps(NESTED) + "\n",
    **{f"parent {none}": [QUESTION | {"parent_id": none}, *FLAT[1:]] for none in (False, 0, "None", "", [])},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_json_gives_the_same_thread_however_it_is_nested(write, layout):
    [batch] = recognise(write("posts.json", LAYOUTS[layout]), SourceOptions()).batches(None)
    assert joined(batch.posts) == THREAD
    assert batch.posts["title"][0] == "Leak"
    assert batch.posts["id"].is_unique().all()
    assert not batch.problems and not batch.skipped


@given(st.lists(st.integers(0, 30), max_size=12), st.booleans())
def test_every_nested_reply_joins_its_question_and_knows_what_it_responds_to(tmp_path_factory, picks, flat):
    posts = [QUESTION | {"id": 100}]
    above = [pick % (place + 1) for place, pick in enumerate(picks)]
    for place, parent in enumerate(above, 1):
        posts.append(ANSWER | {"id": 100 + place} | ({"parent_id": 100 + parent} if flat else {}))
        if not flat:
            posts[parent].setdefault("replies", []).append(posts[-1])
    (file := tmp_path_factory.getbasetemp() / "tree.json").write_text(json.dumps(posts if flat else posts[0]))
    [batch] = recognise(file, SourceOptions()).batches(None)
    found = [(row["parent_id"], row.get("reply_to")) for row in batch.posts.sort("id")[1:].to_dicts()]
    assert found == [("100", str(100 + parent) if parent else None) for parent in above]


def test_someone_who_asks_and_comments_on_github_is_one_user(write):
    comments = [post | {"author": {"login": post["author"]}} for post in (ANSWER, THANKS)]
    issue = QUESTION | {"author": {"id": "U_1", "login": "ann"}, "labels": [{"id": "L", "name": "bug"}]}
    posts = read_posts(write("issues.json", [issue | {"comments": comments}]))
    assert (joined(posts), posts["tags"][0].to_list()) == (THREAD, ["bug"])


def test_json_with_unknown_names_is_explained_by_its_posts_names(write):
    with pytest.raises(ThreadwiseError, match="Its columns are: nr, wann, was"):
        read_posts(
            write("posts.json", {"version": 1, "liste": [{"nr": 1, "wann": "2024-01-01", "was": "?"}]})
        )


@pytest.mark.parametrize("column", ["question_id", "parent_id", "topic_id", "post_id"])
@pytest.mark.parametrize("as_folder", [False, True])
def test_tables_of_questions_and_answers_may_each_count_from_1(write, imported, column, as_folder):
    files = (
        write("t/answers.csv", ANSWERS.replace("question_id", column)),
        write("t/questions.csv", QUESTIONS),
    )
    write("t/users.csv", "id,created,name\n1,2020-01-01,Ann\n")
    posts = imported(*([files[0].parent] if as_folder else files))
    assert joined(posts, "accepted")[2:] == [
        ("x", "b", "cy", False),
        ("y", "a", "dee", False),
        ("z", "a", "cy", True),
    ]


def test_tables_that_share_no_id_keep_them_as_written(write, imported):
    answers = write("answers.csv", "id,question_id,created,body\n7,1,2024-03-03,x\n")
    assert imported(write("questions.csv", QUESTIONS), answers)["id"].to_list() == ["1", "2", "7"]


def test_reddit(write, imported):
    def post(id, author, minute, **more):
        kind = "t1" if "body" in more else "t3"
        return json.dumps(
            {"id": id, "name": f"{kind}_{id}", "author": author, "created_utc": 1.7e9 + minute} | more
        )

    comments = [
        post("k1", "bob", 1, parent_id="t3_abc", link_id="t3_abc", body="Seal."),
        post("k2", "ann", 2, parent_id="t1_k1", link_id="t3_abc", body="Thanks."),
        post("k3", "[deleted]", 3, parent_id="t1_gone", link_id="t3_abc", body="[removed]"),
    ]
    submission = post(
        "abc",
        "ann",
        0,
        title="Leak",
        selftext="Why?",
        permalink="/r/pumps/comments/abc/",
        url="https://example.org/a.png",
    )
    posts = imported(write("comments.jsonl", "\n".join(comments)), write("submissions.jsonl", submission))
    assert joined(posts) == [*THREAD, (None, "Why?", None)]
    assert posts["author_name"].to_list() == ["ann", "bob", "ann", None]
    assert posts["url"][0] == "https://www.reddit.com/r/pumps/comments/abc/"


def test_bbpress_forums_are_categories_and_private_ones_stay_out(write, imported):
    table = """ID,post_author,post_date,post_content,post_title,post_parent,post_type,post_status
10,1,2024-03-01 09:00,Ask here.,Support,0,forum,publish
11,ann,2024-03-01 10:00,Why?,Leak,10,topic,publish
12,bob,2024-03-01 11:00,Seal.,,11,reply,publish
13,ann,2024-03-01 12:00,Thanks.,,11,reply,publish
14,0,2024-03-01 13:00,Buy now.,,11,reply,spam
15,ann,2024-03-01 14:00,Why,Leak,11,revision,inherit
20,1,2024-03-01 09:00,,Staff,0,forum,private
21,ann,2024-03-02 10:00,Secret.,Plans,20,topic,publish
22,bob,2024-03-02 11:00,More secret.,,21,reply,publish
"""
    posts = imported(write("wp_posts.csv", table))
    assert (joined(posts), posts["category"][0]) == (THREAD, "Support")


def test_forums_are_known_by_their_shape_where_no_column_names_them(write):
    table = "id,parent_id,created,title,body\n10,0,2024-03-01,Support,Ask\n11,10,2024-03-02,Leak,Why?\n"
    posts = read_posts(write("posts.csv", table + "12,11,2024-03-03,,Seal.\n13,10,2024-03-04,Noise,How?\n"))
    assert posts.select("id", "parent_id").rows() == [("11", None), ("12", "11"), ("13", None)]


def test_discourse_whispers_stay_out(write):
    table = "id,topic_id,created_at,raw,post_type\n10,5,2024-03-01,Why?,1\n11,5,2024-03-02,Psst.,4\n"
    assert read_posts(write("posts.csv", table))["body"].to_list() == ["Why?"]


def test_phpbb(write):
    table = """post_id,topic_id,poster_id,post_time,post_username,post_subject,post_text,post_visibility
1,1,2,1600000000,,Pump &quot;A&quot;,<t>Why &lt;3?<br/>It is new.</t>,1
2,2,3,1600001000,,Noise,It hums.,1
3,1,3,1600002000,,Re: Pump,<r><QUOTE><s>[quote=ann]</s>Why?<e>[/quote]</e></QUOTE>Seal.</r>,1
4,2,1,1600003000,guest,Re: Noise,[quote=&quot;bob&quot;:1x2y3]Hums[/quote:1x2y3][b:1x2y3]Oil[/b:1x2y3],1
5,3,4,1600004000,,Lamp,It flickers.,1
6,3,4,1600005000,,Re: Lamp,Unapproved.,0
"""
    posts = read_posts(write("phpbb_posts.csv", table))
    assert posts.select("parent_id", "author", "title").rows() == [
        (None, "2", 'Pump "A"'),
        (None, "3", "Noise"),
        ("1", "3", None),
        ("2", None, None),
        (None, "4", "Lamp"),
    ]
    own = [read_body(body).text for body in posts["body"]]
    assert own == ["Why <3?\nIt is new.", "It hums.", "Seal.", "Oil", "It flickers."]


def test_an_accepted_reply_may_be_marked_by_a_word(write, imported):
    table = "date;resolve;uid;type;text;url\n"
    table += "2012-07-13;true;1;question;Why?;u\n2012-07-14;solution;1.1;answer;So.;u\n"
    file, columns = write("posts.csv", table), {"id": "uid", "accepted": "resolve"}
    with pytest.raises(ThreadwiseError, match="'thread': NAME"):
        imported(file, columns=columns)
    assert imported(file, columns=columns | {"thread": "url"}).filter(pl.col("accepted"))["id"].to_list() == [
        "1.1"
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "thread.csv",
            "AuthorID,Author,Date,Content\n5,ann,2024-03-01,Why?\n",
            "Discord.*no message ids.*JSON",
        ),
        ("thread.json", {"guild": {"id": "1"}, "channel": {"id": "2"}, "messages": [ANSWER]}, "Discord"),
        (
            "result.json",
            {"name": "Chat", "type": "public_supergroup", "id": 1, "messages": [ANSWER]},
            "Telegram",
        ),
        ("why.json", [{"id": 1, "sender_full_name": "Ann", "timestamp": 1e9, "content": "Why?"}], "Zulip"),
        ("comments.json", [ANSWER | {"issue_url": "https://example.org/issues/1"}], "without their issues"),
        ("mail.pst", b"!BDN", "Outlook"),
        ("posts.json", "// exported\n[]", "line 1: this is not a JSON post"),
    ],
)
def test_what_is_not_read_is_refused_for_its_true_reason(write, name, content, message):
    with pytest.raises(ThreadwiseError, match=message):
        read_posts(write(name, content))


TITLES = "id,title,user_id,created_at\n1,Leak,ann,2024-03-01 10:00:00\n"
TEXTS = "id,topic_id,user_id,created_at,raw,likes\n{}\n8,1,bob,2024-03-01 11:00:00,Seal.,0\n"


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_table_of_titles_takes_its_texts_from_the_opening_posts(write, community, as_folder):
    texts = TEXTS.format("7,1,ann,2024-03-01 10:00:01,Why?,3")
    files = [write("forum/posts.csv", texts), write("forum/topics.csv", TITLES)]
    assert community.import_(*([files[0].parent] if as_folder else files)).added == 2
    write("forum/posts.csv", texts.replace("Why?", "But why?"))
    assert (community.import_().updated, community.import_().posts_met()) == (1, 0)
    posts = community.store.posts(["id", "parent_id", "title", "body", "score"]).sort("id")
    assert posts.rows() == [("1", None, "Leak", "But why?", 3), ("1-8", "1", None, "Seal.", 0)]


@pytest.mark.parametrize("first", ["7,1,cy,2024-03-01 10:00:01,Hm.,0", "7,1,ann,2024-03-01 10:30:00,Also,0"])
def test_a_first_reply_is_no_opening_post(write, community, first):
    assert community.import_(write("topics.csv", TITLES), write("posts.csv", TEXTS.format(first))).added == 3


def test_nested_replies_that_cannot_be_read_are_not_passed_over_in_silence(write, community):
    tally = community.import_(write("posts.json", [QUESTION | {"replies": [{"wer": "bob", "was": "Seal."}]}]))
    assert "replies in" in tally.problems[0] and "wer, was" in tally.problems[0]


def test_replies_keep_their_ids_when_their_table_is_later_read_alone(write, community, imported):
    answers = ANSWERS.replace("question_id", "parent_id")
    files = write("questions.csv", QUESTIONS), write("answers.csv", answers)
    before = imported(*files)
    assert before.filter(pl.col("accepted"))["body"].to_list() == ["z"]
    write("answers.csv", answers + "4,2,ann,2024-03-06,w\n")
    assert (tally := community.import_()).added == 1 and not (tally.updated or tally.problems)
    community.drop_source(files[1])
    for file in files:
        after = imported(file)
        assert after[:5].equals(before) and joined(after)[5:] == [("w", "b", "ann")]


@pytest.mark.parametrize(
    ("parents", "cause"),
    [
        (["post_1", "post_1", "post_2"], "'post_1' for the id '1'"),
        (["https://example.org/t/1/"] * 3, "for the id '1'"),
        (["ann", "ann", "bob"], "is a user"),
        (["1.1E+18", "1.2E+18", "1"], "spreadsheet has rounded"),
        (["top"] * 3, "All name 'top'"),
        (["70", "71", "1"], "another file.*'thread': NAME"),
    ],
)
def test_replies_that_join_no_question_are_reported_with_the_likely_cause(write, community, parents, cause):
    table = "id,parent_id,author,created,body\n1,,ann,2024-03-01,a\n2,,bob,2024-03-01,b\n"
    table += "".join(f"1{row},{parent},cy,2024-03-02,r\n" for row, parent in enumerate(parents))
    [problem] = community.import_(write("posts.csv", table)).problems
    assert re.search(f"of the 3 replies in .*posts.csv join no question.*{cause}", problem)


def test_replies_may_wait_for_a_later_file_or_join_stored_questions(write, community, imported):
    replies = "id,parent_id,author,created,body\n{},1,cy,2024-03-03,x\n"
    assert community.import_(write("early.csv", replies.format(7))).problems
    assert not community.import_(
        write("questions.csv", "id,parent_id,author,created,body\n1,,a,2024-03-01,a")
    ).problems
    assert not community.import_(write("late.csv", replies.format(8))).problems
    assert [question for _, question, _ in joined(imported())] == [None, "a", "a"]
