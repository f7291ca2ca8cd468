"""The forms and the API that name, merge and hide topics."""

from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser


def form(response, action):
    fields = LexborHTMLParser(response.text).css(f'form[action="{action}"] input')
    assert fields, f"no form for {action}"
    return {field.attributes["name"]: field.attributes["value"] for field in fields}


def alert(response):
    return LexborHTMLParser(response.text).css_first("[role=alert]").text()


def test_a_name_that_is_taken_is_refused_in_the_form(client, sample):
    sample.rename_topic(2, "Taken")
    refused = client.post(
        "/topics/1/name", data=form(client.get("/topics/1"), "/topics/1/name") | {"name": "taken"}
    )
    assert refused.status_code == 400 and "Topic 2 is already called" in alert(refused)
    again = form(refused, "/topics/1/name")
    assert again["name"] == "taken"
    assert client.post("/topics/1/name", data=again | {"name": "Free"}).headers["location"] == "/topics/1"
    assert sample.topics()["label"].to_list()[:2] == ["Free", "Taken"]


def test_a_form_from_before_a_fresh_fit_changes_nothing(client, sample):
    sample.rename_topic(1, "Kept")
    old = form(client.get("/topics/1"), "/topics/1/name") | {"name": "Stale", "into": 2}
    sample.store.topics.keep(replace(sample.store.topics.lineage(), numbering="another"))
    for action in ("name", "merge", "hide", "restore"):
        refused = client.post(f"/topics/1/{action}", data=old)
        assert refused.status_code == 409 and "numbered anew" in alert(refused)
    assert sample.topic(1).label == "Kept" and sample.set_aside_topics().is_empty()


def test_merged_and_hidden_topics_leave_every_page_and_come_back(client, sample, addresses):
    for topic in (2, 3):
        sample.rename_topic(topic, f"Set aside {topic}")
    merging = form(client.get("/topics/2"), "/topics/2/merge") | {"into": 1}
    assert client.post("/topics/2/merge", data=merging).headers["location"] == "/topics/1"
    client.post("/topics/3/hide", data=form(client.get("/topics/3"), "/topics/3/hide"))
    assert [client.get(f"/topics/{n}").headers["location"] for n in (2, 3)] == [
        "/topics/1",
        "/topics#set-aside",
    ]
    for address in [*addresses(sample), "/topics/8", "/report"]:
        page = LexborHTMLParser(client.get(address).raise_for_status().text)
        for listed in page.css("#set-aside"):
            listed.decompose()
        assert "Set aside 2" not in page.html and "Set aside 3" not in page.html, address
    for topic in (2, 3):
        client.post(f"/topics/{topic}/restore", data=form(client.get("/topics"), f"/topics/{topic}/restore"))
    assert sample.topics().height == 8


def test_the_api_does_the_same(client, sample):
    numbering = client.get("/api/arrangement").json()["numbering"]
    for action, change in (
        ("name", {"topic": 1, "name": "Both"}),
        ("merge", {"topic": 2, "into": 1}),
        ("hide", {"topic": 3}),
    ):
        done = client.post(f"/api/arrangement/{action}", json=change | {"numbering": numbering})
    assert [(one["topic"], one["merged_into"]) for one in done.json()["set_aside"]] == [(2, 1), (3, None)]
    assert client.get("/api/topics/1").json()["label"] == "Both"
    assert client.get("/api/topics/2").status_code == 404
    assert client.post("/api/arrangement/restore", json={"topic": 2, "numbering": "old"}).status_code == 400
    assert len(client.post("/api/arrangement/restore", json={"topic": 2}).json()["set_aside"]) == 1
