"""A year of a forum replayed a day at a time, asking whom the queue suggests, with and without a roster.

uv run python benchmarks/replay.py redash:2021 urho3d:2020

The models are fitted on the posts before the year. Its two busiest answerers before it are core, and those
proposed at the start of each month become volunteers. Nobody gets these asks, so they change no reply.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import polars as pl
from real_data import real_posts

from threadwise import Community
from threadwise.outreach import availability
from threadwise.outreach.availability import Turn, Week
from threadwise.services.queue import Queues
from threadwise.services.statuses import Statuses

PLANS = {
    "likeliest first": "no roster, no least chance, and no account of unasked answers",
    "no roster": "the defaults",
    "roster": "anyone may be asked",
    "roster, slowed": "and asks that nobody got count as ignored",
    "roster only": "only its members may be asked, as by notify",
}


def fitted(name: str, start: datetime, folder: Path) -> Path:
    if not folder.exists():
        community = Community(folder)
        community.import_(real_posts(name))
        community.fit(until=start)
        community.threads()
        community.store.close()
    return folder


def replay(community: Community, start: datetime, plan: str, least_chance: str) -> dict[str, str]:
    core = community.roster_proposals(at=start)["user"].head(2).to_list()
    community.set_asking_terms(least_chance=0 if plan == "likeliest first" else least_chance, at=start)
    eligible: dict[str, datetime] = {}
    for day in range(365):
        at = start + timedelta(day, hours=9)
        if plan.startswith("roster") and at.day == 1:
            for user in [*core, *community.roster_proposals(at=at)["user"]]:
                community.set_roster(user, role="core" if user in core else "volunteer")
        if plan == "roster only":
            queue = community.services[Queues].to_ask(community.roster(at=at)["user"].to_list(), at=at)
        else:
            queue = community.queue(n=1, at=at)
        eligible = dict.fromkeys(queue.questions.filter("due")["id"], at) | eligible
        community.mark_all_asked(queue, at=at)
    return figures(community, core, eligible)


def figures(community: Community, core: list[str], eligible: dict[str, datetime]) -> dict[str, str]:
    asks = community.queue_marks().filter(mark="asked")
    turns = community.services[Statuses].turns(list(eligible))
    due = pl.col("thread").replace_strict(eligible)
    answers = turns.filter("answers", pl.col("posted") > due).select("posted", id="thread", user="author")
    foreseen = answers.join(asks, on=["id", "user"]).filter(pl.col("made") < pl.col("posted"))
    by_others = answers.filter(~pl.col("user").is_in(core))
    counts = Counter(asks["user"])
    return {
        "eligible": f"{len(eligible)}",
        "got an ask": f"{asks['id'].n_unique() / len(eligible):.1%}",
        "asks": f"{asks.height}",
        "to the two": f"{sum(counts[user] for user in core) / asks.height:.1%}",
        "people": f"{len(counts)}",
        "most for one": f"{max(counts.values())}",
        "answerer asked": f"{foreseen['id'].n_unique()} of {answers['id'].n_unique()}",
        "not the two": f"{foreseen.join(by_others, on=['id', 'user'])['id'].n_unique()} of "
        f"{by_others['id'].n_unique()}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("years", nargs="+", metavar="NAME:YEAR")
    parser.add_argument("--plans", nargs="+", choices=PLANS, default=list(PLANS))
    parser.add_argument("--least-chance", default="auto")
    parser.add_argument("--keep", type=Path, help="a folder in which the fits are kept for the next run")
    options = parser.parse_args()
    for name, year in (one.split(":") for one in options.years):
        start = datetime(int(year), 1, 1, tzinfo=UTC)
        with tempfile.TemporaryDirectory() as scratch:
            folder = fitted(name, start, (options.keep or Path(scratch)) / f"{name}-{year}")
            for plan in options.plans:
                community = Community(shutil.copytree(folder, Path(scratch) / plan))
                slowed = availability.SLOWED if plan == "roster, slowed" else {}
                turn = Turn.anyone if plan == "likeliest first" else Week.turn
                with patch.object(availability, "SLOWED", slowed), patch.object(Week, "turn", turn):
                    found = replay(community, start, plan, options.least_chance)
                print(f"{name} {year}, {plan}:", "; ".join(f"{key} {value}" for key, value in found.items()))


if __name__ == "__main__":
    main()
