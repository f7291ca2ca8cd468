"""Pictures of backtests, and the paper's Figure 4."""

import polars as pl

from threadwise.charts.specs import Spec, category, chart, quantity
from threadwise.evaluation.backtest import YARDSTICK, Backtest


def backtest_chart(result: Backtest) -> Spec:
    """Success as the list grows, beside each method's gain over `recent` in the first ten."""
    family, title = (
        ("msc@", "Someone who answered") if result.goal == "answer" else ("best@", "The best answerer")
    )
    rows = _named(result.figures, "topics", "min_posts").filter(pl.col("metric").str.starts_with(family))
    rows = rows.with_columns(users=pl.col("metric").str.strip_prefix(family).cast(pl.Int64))
    at_ten = rows.filter(users=10).sort("value", descending=True, maintain_order=True)
    names = at_ten["name"].to_list()
    scheme = "tableau10" if len(names) <= 10 else "tableau20"
    colour = category("name", sort=names, scale={"scheme": scheme, "domain": names})
    cutoffs = rows["users"].unique().sort().to_list()
    figures = [quantity(name, name, format=".3f") for name in ("value", "low", "high")]
    curves = chart(
        rows,
        width=360,
        height=300,
        title=f"{title} is among the first N users",
        mark={"type": "line", "point": True},
        encoding={
            "x": quantity("users", "N", scale={"type": "log", "nice": False}, axis={"values": cutoffs}),
            "y": quantity("value", "Share of questions", axis={"format": "%"}),
            "color": colour,
            "tooltip": [{"field": "name"}, {"field": "metric"}, *figures],
        },
    )
    gain = quantity("gain", "Difference in share, with its 95% interval", axis={"format": "+%"})
    each = {"y": category("name", sort=names), "color": colour}
    interval = each | {"x": gain | {"field": "gain_low"}, "x2": {"field": "gain_high"}}
    point = each | {"x": gain, "tooltip": quantity("gain", format="+.3f")}
    layers = [
        chart(pl.DataFrame({"gain": [0]}), mark={"type": "rule", "color": "gray"}, encoding={"x": gain}),
        chart(at_ten, mark={"type": "rule", "strokeWidth": 2}, encoding=interval),
        chart(at_ten, mark={"type": "circle", "size": 70, "opacity": 1}, encoding=point),
    ]
    size = {"width": 280, "height": max(300, 14 * len(names))}
    return {"hconcat": [curves, {"layer": layers, "title": f"Gain over {YARDSTICK} at N = 10", **size}]}


def topics_chart(figures: pl.DataFrame) -> Spec:
    """From `Community.evaluate_topics`: a panel a measure, over the number of topics if that varies."""
    rows = _named(figures, "min_posts")
    counts = rows["topics"].unique().sort().to_list()
    panels = []
    for measure, title in (
        ("perplexity", "Perplexity (lower is better)"),
        ("npmi", "Coherence (NPMI)"),
        ("diversity", "Diversity"),
    ):
        form: Spec = {"mark": "bar", "height": {"step": 28}}
        x, y = quantity(measure), category("name")
        if len(counts) > 1:
            form = {"mark": {"type": "line", "point": True}, "height": 240}
            x, y = (
                quantity("topics", "Topics", axis={"values": counts}),
                quantity(measure, scale={"zero": False}),
            )
        tooltip = [{"field": "name"}, {"field": "topics"}, quantity(measure, measure, format=".4r")]
        encoding = {"x": x, "y": y, "color": category("name"), "tooltip": tooltip}
        panels.append(chart(rows, title=title, width=240, encoding=encoding, **form))
    return {"hconcat": panels}


def _named(figures: pl.DataFrame, *settings: str) -> pl.DataFrame:
    """With a `name` of the method and those of the settings that vary."""
    forms = {"topics": "{} topics", "min_posts": "{}+ posts"}
    varied = [pl.format(forms[name], name) for name in settings if figures[name].drop_nulls().n_unique() > 1]
    return figures.with_columns(name=pl.concat_str("method", *varied, separator=", ", ignore_nulls=True))
