"""The dashboard's charts, which fill their container and take their colours from the page's stylesheet."""

from collections.abc import Mapping
from itertools import count
from math import ceil
from typing import Any

import polars as pl

from threadwise.charts.specs import POSTS, SHARE, TOPIC_NAME, Spec, category, chart, periods, quantity

_INK = "currentColor"
_CONFIG = {
    "background": None,
    "padding": {"top": 6, "right": 8, "bottom": 2, "left": 2},
    "view": {"stroke": None},
    "font": "Inter, -apple-system, BlinkMacSystemFont, Segoe UI, Roboto, Arial, sans-serif",
    "axis": {"domain": False, "ticks": False, "labelPadding": 8, "labelFontSize": 12, "titleFontSize": 12},
    "axisX": {
        "grid": False,
        "labelAngle": 0,
        "labelOverlap": "parity",
        "labelSeparation": 4,
    },
    "axisY": {"tickCount": 4},
    "legend": {
        "orient": "bottom",
        "direction": "vertical",
        "labelFontSize": 12,
        "labelLimit": 0,
        "titleFontSize": 12,
    },
}


def trend_spec(trends: pl.DataFrame, by: str, measure: str) -> Spec:
    """One topic of `Community.trends`: bars of its `posts`, or a line of its `share`."""
    ticks = _whole_ticks(trends["posts"].to_numpy().max(initial=1))
    y = quantity(measure, axis={"format": ",d", "values": ticks}, scale={"domain": [0, ticks[-1]]})
    if measure == "share":
        # A line of zeros would otherwise float in the middle.
        y = quantity(
            measure, axis={"format": ".1~%"}, scale={} if trends["share"].sum() else {"domain": [0, 1]}
        )
    encoding = {
        "x": periods(),
        "y": y,
        "tooltip": [_when(by), POSTS, SHARE],
    }
    hover = {"name": "hover", "select": {"type": "point", "on": "pointerover", "clear": "pointerout"}}
    is_hovered = {"param": "hover", "empty": False, "value": 1}
    if measure == "posts":
        opacity = {"opacity": {"condition": is_hovered, "value": 0.75}}
        layers = [{"mark": {"type": "bar", "color": _INK}, "params": [hover], "encoding": opacity}]
    else:
        nearest = hover | {"select": hover["select"] | {"nearest": True, "encodings": ["x"]}}  # type: ignore[operator]
        layers = [
            {"mark": {"type": "area", "color": _INK, "opacity": 0.1}},
            {"mark": {"type": "line", "color": _INK, "strokeWidth": 2, "strokeJoin": "round"}},
            {
                "mark": {"type": "circle", "color": _INK, "size": 70},
                "params": [nearest],
                "encoding": {"opacity": {"condition": is_hovered, "value": 0}},
            },
        ]
    rows = trends.select(_period_names(by), "posts", "share")
    return _spec(rows, height=200, encoding=encoding, layer=layers)


def heat_spec(trends: pl.DataFrame, by: str, measure: str) -> Spec:
    """Topics by periods, stronger for more `posts` or a larger `share`."""
    rows = trends.select(_period_names(by), "posts", pl.col("share").round(4), TOPIC_NAME)
    # A few thin periods would otherwise take the whole scale, and leave the rest pale.
    top = trends.filter(pl.col("posts") > 0)[measure].quantile(0.99, "higher") or 1
    steps = _whole_ticks(top) if measure == "posts" else [tick / 100 for tick in _whole_ticks(100 * top)]
    legend = {
        "title": "Posts" if measure == "posts" else "Share of posts",
        "values": [step for step in steps if step <= top],
        "format": ",d" if measure == "posts" else ".0%",
        "direction": "horizontal",
        "symbolType": "square",
        "symbolSize": 200,
        "symbolFillColor": _INK,
        "symbolStrokeWidth": 0,
    }
    strength = {"domain": [0, top], "range": [0.04, 1], "clamp": True}
    return _spec(
        rows,
        height=24 * trends["topic"].n_unique(),
        mark={"type": "rect", "color": _INK},
        encoding={
            "x": periods(scale={"paddingInner": 0.08}),
            "y": category("name", scale={"paddingInner": 0.12}),
            "opacity": quantity(measure, scale=strength, legend=legend),
            "tooltip": [{"field": "name", "title": "Topic"}, _when(by), POSTS, SHARE],
        },
    )


def accuracy_spec(figures: pl.DataFrame, names: Mapping[str, str]) -> Spec:
    """From `Accuracy.figures`: success as the list grows, for each method that has one of these `names`."""
    rows = figures.select("rank", "value", name=pl.col("method").replace_strict(names))
    colours = [_INK, *(f"var(--series-{number})" for number in range(1, len(names)))]
    ranks = {"field": "rank", "type": "ordinal", "title": "People suggested"}
    return _spec(
        rows,
        height=260,
        mark={"type": "line", "point": {"size": 45}, "strokeWidth": 2},
        encoding={
            "x": ranks | {"scale": {"padding": 0.2}},
            "y": quantity("value", axis={"format": "%"}),
            "color": {
                "field": "name",
                "title": None,
                "scale": {"domain": [*names.values()], "range": colours},
            },
            "tooltip": [
                {"field": "name", "title": "Method"},
                ranks,
                quantity("value", "One of them answered", format=".1%"),
            ],
        },
    )


def _spec(rows: pl.DataFrame, **parts: Any) -> Spec:
    size = {"width": "container", "autosize": {"type": "fit-x", "contains": "padding"}}
    return chart(rows, config=_CONFIG, **size, **parts)


def _whole_ticks(top: float) -> list[int]:
    """Round numbers from 0 to `top` or just past it. Vega's own would put halves on a scale of counts."""
    step = next(size * 10**power for power in count() for size in (1, 2, 5) if size * 10**power * 5 >= top)
    return list(range(0, ceil(top) + step, step))


def _when(by: str) -> Spec:
    return {"field": "period", "title": "Week of" if by == "week" else by.capitalize()}


def _period_names(by: str) -> pl.Expr:
    period = pl.col("period")
    if by == "month":
        return (period + "-01").str.to_date("%F").dt.strftime("%b %Y")
    if by in ("week", "day"):
        return period.str.to_date("%F").dt.strftime("%-d %b %Y")
    return period.str.head(3) if by == "weekday" else period
