"""The paper's pictures of a community: its statistics (Figure 3), trends (5) and a user's habits (6)."""

import polars as pl

from threadwise.charts.specs import POSTS, SHARE, TOPIC_NAME, Spec, category, chart, periods, quantity

_WIDTH = 640
_MOST_LABELS = 9


def histograms_chart(histograms: pl.DataFrame) -> Spec:
    """From `Summary.histograms`: one panel a measure."""
    encoding = {
        "x": category("value", axis={"labelAngle": 0}),
        "y": quantity("count"),
        "tooltip": [{"field": "value"}, {"field": "count"}],
    }
    panels = [
        chart(rows, width=300, height=180, title=str(measure).capitalize(), mark="bar", encoding=encoding)
        for (measure,), rows in histograms.group_by("measure", maintain_order=True)
    ]
    return {"concat": panels, "columns": 2}


def trends_chart(trends: pl.DataFrame, title: str = "") -> Spec:
    """From `Community.trends`: a line a topic, or a heat map where lines would be too many to tell apart."""
    if trends["topic"].n_unique() > 10:
        return heat_chart(trends, "share", title)
    lines = _by_period(
        trends,
        y=quantity("share", "Share of posts", axis={"format": "%"}),
        color=category("name", legend={"labelLimit": 260}),
    )
    mark = {"type": "line", "point": trends["period"].n_unique() <= 31}
    return lines | {"title": title, "height": 280, "mark": mark}


def heat_chart(trends: pl.DataFrame, measure: str = "posts", title: str = "") -> Spec:
    """Topics by periods, darker for more `posts` or a larger `share`."""
    legend = {"format": "%" if measure == "share" else "d"}
    cells = _by_period(
        trends,
        y=category("name", axis={"labelLimit": 260}),
        color=quantity(
            measure, measure.capitalize(), scale={"scheme": "blues", "type": "sqrt"}, legend=legend
        ),
    )
    return cells | {"title": title, "height": {"step": 18}, "mark": "rect"}


def user_chart(name: str, by_month: pl.DataFrame, by_hour: pl.DataFrame | None) -> Spec:
    panels = [heat_chart(by_month, title=f"{name}: posts by month")]
    if by_hour is not None:
        panels.append(heat_chart(by_hour, title="Posts by hour of the day"))
    return {"vconcat": panels, "resolve": {"scale": {"color": "independent"}}}


def _by_period(trends: pl.DataFrame, **encoding: Spec) -> Spec:
    names = trends["period"].unique(maintain_order=True).to_list()
    # Counted back from the last, so that the axis ends where the data does.
    shown = names[:: -len(names) // _MOST_LABELS or -1][::-1]
    axis = {"values": shown, "labelAngle": 0}
    tooltip = [category("name", "Topic"), category("period", "Period"), POSTS, SHARE]
    rows = trends.select("period", "posts", "share", TOPIC_NAME)
    return chart(rows, width=_WIDTH, encoding={"x": periods(axis=axis), "tooltip": tooltip, **encoding})
