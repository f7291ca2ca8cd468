"""The report, as it is printed and as it is sent."""

import shutil
import subprocess
from collections import Counter
from itertools import combinations
from typing import NamedTuple

import pytest
from lxml import etree

from tests.web.pages.troubled import NAMES
from threadwise.web.pages.report import write_report

# In points.
MARGIN, SMALLEST_TEXT = 20, 7.5


class Word(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float

    def covers(self, other):
        across = min(self.right, other.right) - max(self.left, other.left)
        return across > 0.5 and min(self.bottom, other.bottom) - max(self.top, other.top) > 0.5


def printed(tab, paper):
    """Each sheet's width, height and words, as they are in the PDF."""
    if shutil.which("pdftotext") is None:
        pytest.skip("no pdftotext on PATH: install your system's `poppler-utils` package")
    done = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=tab.pdf(format=paper), capture_output=True)
    for sheet in etree.fromstring(done.stdout).iterfind(".//{*}page"):
        edges = ("xMin", "yMin", "xMax", "yMax")
        found = [Word(word.text, *(float(word.get(edge)) for edge in edges)) for word in sheet]
        yield float(sheet.get("width")), float(sheet.get("height")), found


def test_it_prints_on_a4_and_letter_with_nothing_overlapping_shrunk_or_parted(window, troubled, tmp_path):
    troubled.measure_accuracy()
    report = troubled.report(title="A title that runs on and on, " * 5)
    write_report(troubled, tmp_path / "report.html", report)
    tab = window((tmp_path / "report.html").as_uri())
    assert tab.locator(".summary li").all_inner_texts() == report.summary
    headings = ["Volume", "Answers", "Who carries the load", "Recurring questions", "Topics"]
    assert tab.locator("main > section > h2, .together > h2").all_inner_texts()[:5] == headings
    assert tab.locator(".stretches").count() == 4
    letters = Counter("".join(tab.inner_text("main").split()))
    for paper, size in (("A4", (595, 842)), ("Letter", (612, 792))):
        sheets = list(printed(tab, paper))
        assert 2 <= len(sheets) <= 5
        for width, height, words in sheets:
            assert (width, height) == pytest.approx(size, abs=2)
            assert [pair for pair in combinations(words, 2) if Word.covers(*pair)] == []
            assert min(word.bottom - word.top for word in words) >= SMALLEST_TEXT
            assert all(word.left > MARGIN and word.right < width - MARGIN for word in words)
            assert all(word.top > MARGIN and word.bottom < height - MARGIN / 2 for word in words)
        texts = [" ".join(word.text for word in words) for *_, words in sheets]
        assert not letters - Counter("".join(texts))
        for heading, under in [
            ("Volume", "Each column is"),
            ("Chatter and", "Questions answered, %"),
            ("Newcomers who went on to answer", "A newcomer counts"),
            ("Who carries the load", "Everyone"),
        ]:
            assert [heading in text for text in texts] == [under in text for text in texts]
            assert any(heading in text for text in texts)
        # A chart's two ends are on the sheet of its caption.
        captions = tab.locator("figcaption").all_inner_texts()[1:]
        first_month = tab.locator(".axis span").first.inner_text()
        for text in texts:
            assert text.count(first_month) >= sum(caption in text for caption in captions)


def test_an_anonymous_report_holds_no_name_or_id(serve, troubled):
    client = serve(troubled)
    secrets = ["zq-", "stackexchange.com/q", *(part for name in NAMES.values() for part in name.split())]
    for address in ("/report", "/api/report"):
        named, anonymous = (client.get(address, params={"anonymous": on}).text for on in (False, True))
        assert all(part in named for part in ("chain that Ottoline Vexley", "@zq-lone", "Thistlewaite"))
        assert [secret for secret in secrets if secret.lower() in anonymous.lower()] == []
        assert "Answerer A" in anonymous and "chain that [name] fitted" in anonymous
    named, anonymous = troubled.report(), troubled.report(anonymous=True)
    assert anonymous.answerers.drop("user", "name").equals(named.answerers.drop("user", "name"))


def test_the_health_page_hands_over_a_report(browse, troubled):
    tab = browse(troubled)
    tab.goto("/health")
    tab.locator("#report").get_by_label("Period").select_option("quarter")
    tab.get_by_label("Title").fill("For the board")
    tab.get_by_label("Name nobody").check()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download").click()
    text = download.value.path().read_text("utf-8")
    assert all(part in text for part in ("<h1>For the board</h1>", "1 Apr to 30 Jun 2024", "Answerer A"))
