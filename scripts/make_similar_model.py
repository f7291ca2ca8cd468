"""Make src/threadwise/search/similar/weights.json, and measure it on sites that it did not learn from.

    uv run python scripts/make_similar_model.py FOLDER... [--rankings DIR]

Each folder is a community with links between its threads: the bundled weights are from urho3d, onstartups
and redash. Each is tested with weights from the others alone, and chances are calibrated on those tests.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from threadwise import Community
from threadwise.derived.similar import archive_of
from threadwise.derived.vectors import words_only_because
from threadwise.evaluation.similar import RANKED, figures_of, linked_threads, rank_as_asked, write_rankings
from threadwise.search.similar.index import COLUMNS
from threadwise.search.similar.learning import learn
from threadwise.search.similar.lessons import lessons, teaching_links
from threadwise.search.similar.ranker import Ranker, evidence

OUTPUT = Path(__file__).parents[1] / "src/threadwise/search/similar/weights.json"
FIRMNESS = 10
BANDS = (0.03, 0.1, 0.25, 0.5)


def weights_from(taught):
    taught = [one for one in taught if len(one.is_linked)]
    names = list(taught[0].found.signals)
    spreads = {
        name: float(np.sqrt(np.mean([one.found.signals[name].var() for one in taught]))) for name in names
    }
    return learn(Ranker(dict.fromkeys(names, 0.0), spreads, []), taught, FIRMNESS)


def outcomes(ranker, taught):
    """The evidence for each of the first threads of each prompt reply's question, and if it was linked."""
    for one in (one for one in taught if one.weight == 1 and len(one.is_linked)):
        scores = ranker.scores(one.found.signals)
        first = np.argsort(-scores)[:RANKED]
        yield np.column_stack([evidence(scores, one.found.signals), one.is_linked])[first]


def calibrated(ranker, tables):
    table = np.concatenate(tables)
    regression = LogisticRegression(C=100, fit_intercept=False).fit(table[:, :-1], table[:, -1])
    return replace(ranker, calibration=regression.coef_[0].tolist())


def make(model, communities, rankings_folder):
    archives = {name: archive_of(one.derived, model == "vectors") for name, one in communities.items()}
    questions = {name: one.store.questions(COLUMNS) for name, one in communities.items()}
    taught = {
        name: list(lessons(one, teaching_links(one), questions[name])) for name, one in archives.items()
    }

    def but(name, by_site):
        return [item for other, items in by_site.items() if other != name for item in items]

    without = {name: weights_from(but(name, taught)) for name in archives}
    tested = {name: list(outcomes(without[name], taught[name])) for name in archives}
    chances, hits = [], []
    for name, archive in archives.items():
        ranker, linked = calibrated(without[name], but(name, tested)), linked_threads(archive)
        asked = questions[name].filter(pl.col("id").is_in(list(linked)))
        ranked = dict(rank_as_asked(archive, ranker, asked, questions[name]))
        print(model, name, {key: round(value, 3) for key, value in vars(figures_of(archive, ranked)).items()})
        if rankings_folder:
            write_rankings(rankings_folder / f"{name}-{model}.jsonl", archive, ranked)
        for id, ranking in ranked.items():
            chances += ranking.chances.tolist()
            hits += [archive.index.threads[thread] in linked[id] for thread in ranking.threads]
    table = pl.DataFrame({"chance": chances, "linked": hits})
    bands = table.group_by(band=pl.sum_horizontal(pl.col("chance") > edge for edge in BANDS)).agg(
        pl.all().mean(), pl.len()
    )
    print(bands.sort("chance"))
    return calibrated(weights_from(but(None, taught)), but(None, tested)).to_json()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rankings", type=Path, help="A folder for each test's rankings.")
    given = parser.parse_args()
    communities = {folder.name: Community(folder) for folder in given.folders}
    for name, community in communities.items():
        if reason := words_only_because(community.derived):
            raise SystemExit(f"{name} has no vectors: {reason}.")
    models = {model: make(model, communities, given.rankings) for model in ("words", "vectors")}
    rounded = json.loads(json.dumps(models), parse_float=lambda number: round(float(number), 4))
    OUTPUT.write_text(json.dumps(rounded, indent=1) + "\n")
