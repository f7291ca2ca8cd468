"""A router file as the first release wrote it."""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from threadwise.routing.live.history import from_days
from threadwise.routing.live.ranker import columns_of, log_shares
from threadwise.routing.live.replay import Moments, Replayed
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.live.training import training_questions
from threadwise.routing.protocol import Question
from threadwise.store.model_files import read_model, write_model


@pytest.fixture
def state(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "store" / "format_1.tar.xz") as archive:
        (tmp_path / "old").write_bytes(archive.extractfile("community/models/router.safetensors").read())
    return read_model(tmp_path / "old").state


def test_its_network_is_given_the_signals_that_it_learned_from(state):
    router = LiveRouter.from_state(state)
    memory, network = router.memory, router.ranker.network
    replayed = Replayed(memory, Moments.of(memory, training_questions(memory)))
    columns, stands_for, met, *_ = replayed.examples(columns_of(replayed.reading.signals()))
    means = np.average(columns.reshape(stands_for.size, -1), axis=0, weights=stands_for.ravel())
    assert np.abs((means - network.centre) * network.scale).max() < 0.5
    blend, corrected = (
        log_shares(scores + np.log(stands_for + 1e-30))[met].mean()
        for scores in (columns[..., 0], network.scores(columns))
    )
    assert corrected > blend + 0.03


def test_it_serves_every_goal_and_is_saved_in_the_new_form(state, tmp_path):
    router = LiveRouter.from_state(state)
    write_model(tmp_path / "new", router.to_state(), 0)
    again, history = LiveRouter.from_state(read_model(tmp_path / "new").state), router.memory.history
    now, stored = from_days(history.newest + 1), history.ids[history.thread[-1]]
    for id, goal in ((None, "answer"), (stored, "answer"), (None, "best")):
        question = Question(now, "Why does my radiator leak?", id=id)
        assert len(users := router.rank(question, 5, goal).users) == 5
        assert again.rank(question, 5, goal).users == users
