import json


def test_the_report_holds_the_findings(cli, own_sample, tmp_path):
    options = "--period", "2026-Q1", "--title", "Our <forum>", "--accuracy", "--format", "json"
    found = json.loads(cli("report", "out.html", *options, "-C", own_sample.folder).stdout)
    assert found["summary"] == own_sample.report("2026-Q1").summary
    text = (tmp_path / "out.html").read_text("utf-8")
    assert "<h1>Our &lt;forum&gt;</h1>" in text
    assert "1 Jan to 31 Mar 2026, compared with 1 Oct to 31 Dec 2025" in text
    assert all(label in text for label in own_sample.topics()["label"])
    assert "Synthetic sample" in text
    assert "The first person suggested answered" in text
    assert str(tmp_path) not in text


def test_a_wrong_destination_is_refused_and_left_alone(cli, sample, tmp_path):
    (tmp_path / "posts.csv").write_text("precious")
    assert ".html" in cli("report", "posts.csv", "-C", sample.folder, fails=True).stderr
    assert (tmp_path / "posts.csv").read_text() == "precious"
    assert "no folder" in cli("report", "missing/out.html", "-C", sample.folder, fails=True).stderr
