def test_the_report_holds_the_findings(cli, own_sample, tmp_path):
    cli("report", "out.html", "--accuracy", "-C", own_sample.folder)
    text = (tmp_path / "out.html").read_text("utf-8")
    assert f"{own_sample.queue().questions.height} open questions" in text
    assert all(label in text for label in own_sample.topics()["label"])
    assert "Synthetic sample" in text
    assert "The first person suggested answered" in text
    assert str(tmp_path) not in text


def test_a_wrong_destination_is_refused_and_left_alone(cli, sample, tmp_path):
    (tmp_path / "posts.csv").write_text("precious")
    assert ".html" in cli("report", "posts.csv", "-C", sample.folder, fails=True).stderr
    assert (tmp_path / "posts.csv").read_text() == "precious"
    assert "no folder" in cli("report", "missing/out.html", "-C", sample.folder, fails=True).stderr
