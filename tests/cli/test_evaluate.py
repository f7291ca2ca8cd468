import json

import polars as pl
import pytest

from tests.evaluation.planted import SPLIT, planted_posts
from threadwise.store.database import Store


@pytest.fixture(autouse=True)
def community(tmp_path):
    Store(tmp_path / "community").create().add(planted_posts())


def test_routing_tests_live_beside_recent_and_writes_its_rankings(cli, tmp_path):
    shown = cli("evaluate", "routing", "--split", SPLIT.date(), "--rankings", "out.jsonl").stdout
    rankings = pl.read_ndjson(tmp_path / "out.jsonl")
    assert rankings.schema == {"question": pl.String, "users": pl.List(pl.String)}
    assert shown.startswith(f"{rankings.height} answered questions from 2020-03-31")
    assert all(
        part in shown
        for part in ("\nlive ", "\nrecent ", "Only newcomers answered 0", "gain over recent", "R@30")
    )
    assert not (tmp_path / "community" / "models").exists()


def test_after_tests_only_the_questions_that_waited_and_says_so(cli):
    shown = cli("evaluate", "routing", "--split", SPLIT.date(), "--method", "recent", "--after", "12h").stdout
    assert "Each had no answer after 12.0 h, and was routed then." in shown
    assert 0 < int(shown.split()[0]) < 30


def test_lists_of_settings_give_a_row_each_and_a_plot(cli, tmp_path):
    options = "--protocol paper --method ttea,lda --method random --topics 3,4 --min-posts 5,10 --sweeps 5"
    result = json.loads(
        cli("evaluate", "experts", *options.split(), "--format", "json", "--plot", "out.svg").stdout
    )
    assert [sample["min_posts"] for sample in result["samples"]] == [5, 10]
    assert sum(row["metric"] == "best@10" for row in result["figures"]) == 2 * (2 * 2 + 2)
    assert "lda, 4 topics, 10+ posts" in (tmp_path / "out.svg").read_text("utf-8")


def test_topics_as_csv_and_a_plot(cli, tmp_path):
    shown = cli(
        "evaluate", "topics", "--topics", "2,4", "--sweeps", 5, "--format", "csv", "--plot", "out.svg"
    ).stdout
    figures = pl.read_csv(shown.encode())
    assert figures.select("method", "topics").n_unique() == 10
    assert figures["perplexity"].is_between(20, 110).all()
    assert "Perplexity" in (tmp_path / "out.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("routing --split 2031-01-01", "Use a --split from 2020-01-02 to 2020-04-29"),
        ("routing --method tea", "must be one of live, ttea,"),
        ("topics --method recent", "must be one of ttea, tem,"),
        ("routing --topics 10,many", "takes whole numbers"),
        ("routing --method tem,lda --rankings out.jsonl", "holds one run"),
        ("routing --protocol paper --refit-days 30", "fits once"),
        ("routing --after soon", "not a length of time"),
        ("routing --after 2d", "Shorten --after"),
        ("routing --after 999d", "from 0 to 365 days"),
        ("routing --after 1h --protocol paper", "Leave out --after"),
        ("experts --runs 0", "--runs is 0"),
        ("routing --plot out.gif", ".png, .svg, .html"),
        ("routing --rankings missing/out.jsonl", "a folder that exists"),
    ],
)
def test_mistakes_are_explained(cli, arguments, message):
    assert message in cli("evaluate", *arguments.split(), fails=True).stderr
