"""What the overview, health, topic and people pages say is true, and leads to its threads."""

import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from threadwise.charts.community import trends_chart
from threadwise.community import Community
from threadwise.present.trends import compared_dates
from threadwise.web.templating import TEMPLATES


@pytest.fixture
def read(serve, troubled):
    client = serve(troubled)

    def main_part(address):
        response = client.get(address)
        assert response.status_code == 200, address
        return LexborHTMLParser(response.text).css_first("main")

    return main_part


def words(node):
    return " ".join(node.text().split())


def topic_of(community, category):
    return community.threads(category=category, n=9)["topic"].mode()[0]


def counts_on(page):
    return {(link.attrs["href"], re.search(r"[\d,]+", link.text())[0]) for link in page.css("a.count")}


def test_every_count_and_finding_leads_to_that_many_threads(read, troubled):
    heating = topic_of(troubled, "Heating")
    addresses = ["/", "/health", "/health?days=90", "/topics", "/topics?recent=true", f"/topics/{heating}"]
    pages = list(map(read, [*addresses, "/people?q=zq-le", "/people/user?id=zq-leaver"]))
    said = " ".join(map(words, pages))
    for finding in (
        *("Rests on one person", "Demand outgrows supply", "Answered less than before"),
        *("Answered less than the rest", "is answering less", "first seen", "Rising lately"),
        *("Questions have fallen", "questions answered has fallen", "share of the answers has fallen"),
    ):
        assert finding in said
    counts = set()
    for page in pages:
        assert page.css("a.count")
        for finding in page.css(".finding, #findings li, .mover"):
            assert finding.css("a.count"), words(finding)
        counts |= counts_on(page)
    for address, count in sorted(counts):
        assert read(address).css_first("[data-total]").attrs["data-total"] == count.replace(",", ""), address
    filters = Counter(name for address, _ in counts for name in parse_qs(urlsplit(address).query))
    assert {"topic", "category", "user", "asked_by", "answered_by", "unanswered", "until"} <= set(filters)


def test_counts_hold_when_topics_are_merged_and_hidden(serve, troubled, tmp_path):
    troubled.store.close()
    community = Community(shutil.copytree(troubled.folder, tmp_path / "copy"))
    community.merge_topics(2, 1)
    community.hide_topic(3)
    client = serve(community)
    assert [client.get(address).status_code for address in ("/", "/health", "/report")] == [200] * 3
    assert community.report().topics["topic"].to_list() == [1]
    for page in ("/topics", "/people/user?id=zq-founder", "/people/user?id=zq-lone"):
        for address, count in counts_on(LexborHTMLParser(client.get(page).text)):
            assert f'data-total="{count.replace(",", "")}"' in client.get(address).text, address


def test_health_shows_every_finding_of_the_overview(read):
    overview, health = read("/"), words(read("/health"))
    assert "The whole community" in words(overview.css_first("#findings"))
    findings = overview.css("#findings .backing")
    assert len(findings) > 5
    assert [words(one) for one in findings if words(one) not in health] == []


def test_a_finding_says_what_it_counts_over_which_days_and_against_what(read, troubled):
    row = troubled.health().categories.filter(category="Garden").row(0, named=True)
    now, before = row["questions"] - row["answered"], row["questions_before"] - row["answered_before"]
    assert row["days"] == 180
    assert re.search(
        rf"Answered less than before: {now} unanswered of {row['questions']} questions in 180 days "
        rf"\(\d+%\), against {before} unanswered of {row['questions_before']} questions in the 180 before",
        words(read("/")),
    )


def test_health_highlights_the_days_that_it_shows(read):
    page = read("/health?days=3")
    assert "The 30 days to" in words(page) and "The last 3 had too few questions" in words(page)
    assert [words(choice) for choice in page.css(".switch [aria-current]")] == ["30 days"]


def test_someone_who_has_just_posted_has_not_gone_quiet(read):
    said = words(read("/"))
    assert "Ysolde Quarrington is answering less" in said and "Last posted on 30 Jun 2024" in said
    assert "quiet" not in said


def test_health_says_who_stands_in_for_a_core_team(read):
    said = words(read("/health").css_first("#long-run"))
    assert "Nobody has the role of core" in said and "Ottoline Vexley" in said
    assert "Newcomers who went on to answer" in said


def test_rising_and_falling_agree_on_every_page_and_give_their_dates(read, troubled):
    movers = troubled.movers()
    trends = dict(movers["label", "trend"].rows())
    assert {"rising", "falling"} <= set(trends.values())
    for address, selector in (("/", ".mover"), ("/topics", ".tile"), ("/topics?recent=true", ".tile")):
        page = read(address)
        assert compared_dates(movers.row(0, named=True)) in words(page)
        for trend in ("rising", "falling"):
            shown = {words(one.css_first("a")) for one in page.css(f"{selector}.{trend}")}
            assert shown == {label for label in trends if trends[label] == trend}
    for topic, trend in movers["topic", "trend"].rows():
        said = words(read(f"/topics/{topic}").css_first(".head"))
        assert f"{(trend or 'no clear rise or fall').capitalize()} lately" in said
        assert all(dates in said for dates in compared_dates(movers.row(0, named=True)).split(", against "))


def test_one_post_is_all_of_someones_interest(read, troubled):
    asker = troubled.users().filter(questions=1, replies=0)["user"][0]
    (row,) = read(f"/people/user?id={asker}").css(".standing")
    assert words(row.css_first(".gauge")) == "100%" and "No answers" in words(row)


def test_a_topics_first_expert_leads_it_on_their_own_page(read, troubled, monkeypatch):
    monkeypatch.setattr("threadwise.services.standings._MAIN_TOPICS", 1)
    for topic, label in troubled.topics()["topic", "label"].rows():
        expert = troubled.experts(topic=topic).users[0].user
        assert troubled.topic_people(topic).experts["user"][0] == expert
        rows = read(f"/people/user?id={expert}").css("#topics > .rows > li")
        (row,) = (row for row in rows if words(row.css_first(".title a")) == label)
        assert re.search(r"The top expert, of \d+ who answered\. \d+ answers, \d+ votes\.", words(row))
        assert re.search(r"#post-zq-\d+r$", row.css_first(".evidence a").attrs["href"])


def test_expertise_follows_how_answers_were_received(troubled):
    experts = troubled.topic_people(topic_of(troubled, "Heating"), 50).experts.filter(pl.col("answers") >= 3)
    votes = dict(experts.group_by("expertise").agg(pl.sum("votes") / pl.sum("answers")).rows())
    assert votes["leads"] > votes["like_most"] > votes["below_most"]


def test_a_persons_latest_threads_open_at_their_reply(read):
    links = read("/people/user?id=zq-lone").css("section:last-of-type .rows a")
    assert len(links) == 8 and all(re.search(r"#post-zq-\d+r$", link.attrs["href"]) for link in links)


def test_accuracy_gives_no_rate_from_a_few_questions(troubled):
    troubled.measure_accuracy()
    results = TEMPLATES.get_template("parts/accuracy.html").make_module({"offline": False}).results
    found = troubled.accuracy()
    assert found.questions >= 30 and "% " in words(LexborHTMLParser(results(found)).css_first(".gain"))
    lucky = replace(found, questions=1, only_newcomers=0, figures=found.figures.with_columns(value=1.0))
    said = words(LexborHTMLParser(results(lucky)).body)
    assert "Too few questions to tell" in said and "only 1 question" in said and "%" not in said


def test_charts_have_a_colour_scale_whole_counts_and_axes_that_reach_their_data(browse, troubled):
    tab = browse(troubled)
    garden = topic_of(troubled, "Garden")
    for address, width in (
        ("/topics", 360),
        ("/people/user?id=zq-lone", 1280),
        (f"/topics/{garden}?by=day", 700),
    ):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(address)
        expect(tab.locator(".chart:not(.drawn)")).to_have_count(0)
        for chart in tab.locator(".chart").all():
            spec = json.loads(chart.locator("script").text_content())
            labels = chart.locator(".role-axis-label text:not([opacity='0'])").all_text_contents()
            assert spec["data"]["values"][-1]["period"] in labels
            assert len(set(labels)) == len(labels), labels
            if "opacity" in spec["encoding"]:
                swatches = chart.locator(".role-legend-symbol path")
                assert len({swatch.get_attribute("opacity") for swatch in swatches.all()}) > 1


def test_a_saved_charts_axis_ends_where_its_data_does(troubled):
    trends = troubled.trends("week").filter(pl.col("topic") == 1)
    assert trends_chart(trends)["encoding"]["x"]["axis"]["values"][-1] == trends["period"][-1]
