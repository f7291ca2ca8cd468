"""How `evaluate` shows its figures."""

from typing import TYPE_CHECKING, Any

from threadwise.cli.options import Format
from threadwise.cli.output import print_frame, print_json, print_line, print_table
from threadwise.present.words import wait

if TYPE_CHECKING:
    import polars as pl

    from threadwise.evaluation.backtest import Backtest

# The figure that methods are compared by, then the columns of each further table.
_SHOWN = {
    "answer": (
        "msc@10",
        ["msc@1", "msc@3", "msc@5", "msc@20", "msc@30", "mrr"],
        [f"{name}@{cutoff}" for name in ("p", "r") for cutoff in (5, 10, 20, 30)],
    ),
    "best": ("best@10", [f"best@{cutoff}" for cutoff in (1, 3, 5, 30, 60, 100)]),
}
_LEGENDS = {
    "answer": "MSC@N: the share of questions for which the first N users held someone who answered.",
    "best": "Best@N: the share of those for which the first N users held the best answer's author.",
}


def print_backtest(result: "Backtest", format: Format) -> None:
    if format is Format.json:
        print_json({name: value for name, value in vars(result).items() if name != "rankings"})
    elif format is Format.csv:
        print_frame(result.figures, format)
    else:
        for sample in result.samples.iter_rows(named=True):
            least = sample["min_posts"]
            _print_sample(
                result, sample, result.figures if least is None else result.figures.filter(min_posts=least)
            )
        print_line(_LEGENDS[result.goal], "dim")
        print_line("Intervals are 95%, over questions. Trust a gain whose interval leaves out 0.", "dim")


def print_topic_figures(figures: "pl.DataFrame", format: Format) -> None:
    if format is not Format.table:
        print_frame(figures, format)
        return
    for (least,), rows in figures.group_by("min_posts", maintain_order=True):
        first = rows.row(0, named=True)
        users = f" of users with {least:,} or more" if least > 1 else ""
        shown = rows.select("method", "topics", "perplexity", "npmi", "diversity", "fit_seconds").rows()
        print_table(
            ["method", "topics", "perplexity", "NPMI", "diversity", "fit"],
            [(*row[:2], round(row[2]), f"{row[3]:.3f}", f"{row[4]:.2f}", f"{row[5]:.2f} s") for row in shown],
            f"Fitted to {first['training_posts']:,} posts{users} before {first['split']:%F}, "
            f"and tested on the same users' {first['test_posts']:,} later posts",
        )
        print_line()
    print_line("Lower perplexity is better; higher NPMI and diversity are better.", "dim")


def _print_sample(result: "Backtest", sample: dict[str, int], figures: "pl.DataFrame") -> None:
    questions, is_paper = sample["questions"], result.protocol == "paper"
    until = f" to {result.until:%F}" if result.until else " on"
    print_line(f"{questions:,} answered questions from {result.split:%F}{until}", "bold")
    if result.after_hours:
        print_line(f"Each had no answer after {wait(result.after_hours, 'hours')}, and was routed then.")
    regulars = f" with {sample['min_posts']:,} or more" if is_paper else ""
    print_line(
        f"Learned from {sample['training_posts']:,} earlier posts by {sample['users']:,} users{regulars}."
    )
    strangers, missed = "other users" if is_paper else "newcomers", sample["only_newcomers"]
    print_line(f"Only {strangers} answered {missed:,} ({missed / questions:.0%}).")
    if is_paper:
        print_line(f"The asker replied to {sample['self_answered']:,}, and counts as an answerer.")
    if result.goal == "best":
        print_line(f"{sample['with_best']:,} have one best answer among several.")
    print_line()
    _print_figures(figures, *_SHOWN[result.goal])


def _print_figures(figures: "pl.DataFrame", headline: Any, *further: Any) -> None:
    varied = [name for name in ("topics", "min_posts") if figures[name].drop_nulls().n_unique() > 1]
    labels = ["method", *(name.replace("_", " ") for name in varied)]
    groups = figures.group_by("method", "topics", "min_posts", maintain_order=True)
    methods = [{row["metric"]: row for row in rows.iter_rows(named=True)} for _, rows in groups]

    def cells(method: dict[str, Any], metrics: list[str]) -> list[Any]:
        names = [method[headline][name] for name in ("method", *varied)]
        return [*names, *(f"{method[metric]['value']:.3f}" for metric in metrics)]

    print_table(
        [*labels, _header(headline), "interval", "gain over recent", "fit"],
        [[*cells(method, [headline]), *_verdict(method[headline])] for method in methods],
    )
    for metrics in further:
        print_line()
        print_table([*labels, *map(_header, metrics)], [cells(method, metrics) for method in methods])
    print_line()


def _verdict(row: dict[str, Any]) -> list[str]:
    gain = f"{row['gain']:+.3f} ({row['gain_low']:+.3f} to {row['gain_high']:+.3f})"
    interval = f"{row['low']:.3f} to {row['high']:.3f}"
    return [interval, "" if row["method"] == "recent" else gain, f"{row['fit_seconds']:.2f} s"]


def _header(metric: str) -> str:
    return metric.upper().replace("BEST", "Best")
