"""A floor under the default router, on real data."""

import polars as pl

from threadwise import Community


def test_the_default_router_finds_who_answers_on_physics(real_posts, tmp_path):
    community = Community(tmp_path)
    community.store.create().add(
        real_posts("physics").filter(pl.col("created") < pl.datetime(2015, 6, 1, time_zone="UTC"))
    )
    figures = community.evaluate_routing(split="2015-05-01").figures
    live = {row["metric"]: row for row in figures.filter(method="live").to_dicts()}
    assert live["msc@10"]["value"] >= 0.46 and live["mrr"]["value"] >= 0.245
    assert live["msc@10"]["gain_low"] >= 0.11
