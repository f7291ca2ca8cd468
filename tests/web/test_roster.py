import re
from datetime import timedelta
from html import unescape

import pytest

SECRET = "someone.private@example.org"


def test_the_roster_and_marks_over_http(client, sample):
    user = client.get("/api/proposals").json()["items"][0]["user"]
    change = {"role": "volunteer", "weekly_limit": 2, "address": SECRET}
    assert client.patch(f"/api/roster/{user}", json=change).json()["address"] == "s…@e….org"
    assert client.patch(f"/api/roster/{user}", json={"weekly_limit": None}).json()["role"] == "volunteer"
    assert [one["weekly_limit"] for one in client.get("/api/roster").json()["items"]] == [None]
    terms = client.patch("/api/terms", json={"wait": "2h", "holdout": 0.2}).json()
    assert (terms["wait_hours"], terms["holdout"]) == (2, 0.2) and client.get("/api/terms").json() == terms

    asked, snoozed, dismissed = sample.queue().questions["id"][:3]
    assert client.post("/api/asks", json={"question": asked, "users": [user]}).json()[0]["user"] == user
    assert client.post("/api/snoozes", json={"question": snoozed, "days": 5}).json()[0]["holds"]
    assert client.post("/api/dismissals", json={"question": dismissed}).json()[0]["until"] is None
    assert client.get("/api/marks").json()["total"] == 3
    assert not {asked, snoozed, dismissed} & {one["id"] for one in client.get("/api/queue").json()["items"]}
    impact = client.get("/api/impact").json()
    assert [(one["id"], one["outcome"]) for one in impact["items"]] == [(asked, "pending")]
    assert client.delete("/api/asks", params={"question": asked, "user": user}).json() == []
    assert client.delete(f"/api/marks/{dismissed}").json() == []
    assert client.delete(f"/api/roster/{user}").status_code == 204 and sample.roster().is_empty()


@pytest.mark.parametrize("address", ["json://127.0.0.1:9/secret", "mailto://user:secret@127.0.0.1:9"])
def test_no_request_names_a_host_to_call(client, sample, address):
    user = sample.users()["user"][0]
    for refused in (
        client.patch(f"/api/roster/{user}", json={"address": address}),
        client.post("/roster/member", data={"id": user, "back": "/", "address": address}),
    ):
        assert refused.is_client_error and "secret" not in refused.text
    assert sample.roster().is_empty()


def test_a_persons_terms_on_their_page(client, sample):
    user = sample.roster_proposals()["user"][0]
    assert "Make volunteer" in client.get("/roster").text
    client.post("/roster/role", data={"id": user, "role": "volunteer", "back": "/roster"})
    form = {"id": user, "back": f"/people/user?id={user}", "role": "volunteer", "weekly_limit": ""}
    saved = client.post("/roster/member", data=form | {"address": SECRET}, follow_redirects=True)
    assert "Messages go to s…@e….org" in saved.text and SECRET not in saved.text + client.get("/roster").text

    refused = client.post("/roster/member", data=form | {"subjects": "brakes\r\n<nonesuch>"})
    assert "Nothing was saved" in refused.text and "&lt;nonesuch&gt;</textarea>" in refused.text
    client.post("/roster/member", data=form | {"subjects": "brakes\r\n", "weekly_limit": "0"})
    member = sample.store.roster.members()[user]
    assert (member.subjects, member.weekly_limit, member.address) == (("brakes",), 0, SECRET)
    client.post("/roster/member", data=form | {"no_address": "true"})
    assert sample.store.roster.members()[user].address is None

    page = client.post("/roster/terms", data={"wait": "6", "chance": "2.5"}, follow_redirects=True).text
    assert "waited 6 hours, as you set it" in page and "under 2.5%" in page


def test_every_count_of_impact_leads_to_that_many_rows(client, sample):
    start = sample.now() - timedelta(150)
    sample.set_asking_terms(wait="1h", holdout=0.5, at=start)
    for days in (10, 40, 70):
        sample.mark_all_asked(sample.queue(at=start + timedelta(days)), at=start + timedelta(days))
    page = client.get("/impact").text
    links = re.findall(
        r'href="(/impact\?[^"#]+)#list">(?:[A-Z][^<]*</a><span class="gauge"><span>)?(\d+)<', page
    )
    assert len(links) > 10 and "95% interval" in page
    for link, count in links:
        assert re.search(rf"<h2>{count} (ask|question)", client.get(unescape(link)).text)
    assert (
        "Start a holdout" in client.post("/impact/holdout", data={"share": "0"}, follow_redirects=True).text
    )
