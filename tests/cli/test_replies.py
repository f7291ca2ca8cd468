import json
import subprocess
import sys

import pytest

from tests.replies.threads import ANSWER, FAILS, GUESS, WORKS, planted, thread
from threadwise.posts import to_table
from threadwise.store.database import Store

KETTLE = thread(
    "q", ("b", "lol \x1b[31m[bold]wine!", {"score": 5}), ("a", ANSWER), ("asker", "That worked, thanks")
)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "community").create()


def test_sort_a_file_without_a_community(cli, tmp_path):
    to_table(KETTLE).drop("tags").write_csv(tmp_path / "thread.csv")
    assert json.loads(cli("sort", "thread.csv", "--format", "json").stdout)[0]["id"] == "q.2"
    table = cli("sort", "thread.csv").stdout
    assert "[bold]wine" in table
    assert "\x1b" not in table
    assert "no file thread.cvs" in cli("sort", "thread.cvs", fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thread.csv"]


def test_label_saves_each_key_and_can_undo(cli, store):
    store.add(to_table(post for posts in planted(5, lambda answer: {}) for post in posts))
    assert "Saved 2 labels" in cli("label", stdin="y?s\nyunyu").stderr
    assert sorted(store.posts()["is_answer"].drop_nulls()) == [False, True]
    scores = json.loads(cli("sort", "p0", "--method", "nb", "--format", "json").stdout)
    assert len(scores) == 4


def test_the_two_lists(cli, store):
    store.add(to_table(thread("q", (*GUESS, {"score": 5}), FAILS, ("c", ANSWER), WORKS)))
    for command in ("unmarked", "buried"):
        assert [row["reply"] for row in json.loads(cli(command, "--format", "json").stdout)] == ["q.3"]


def test_evaluate(cli, store):
    store.add(to_table(post for posts in planted(20, lambda answer: {"is_answer": answer}) for post in posts))
    report = cli("evaluate", "replies", "--method", "nb", "--ablate").stdout
    assert all(part in report for part in ("80 replies in 20 threads", "MAP", "without joined pairs", "zorp"))


def test_sorting_imports_no_training_library(store, tmp_path):
    from threadwise import Community

    store.add(
        to_table(post for posts in planted(400, lambda answer: {"is_answer": answer}) for post in posts)
    )
    Community(tmp_path / "community").fit_replies()
    script = """
import sys, threadwise
for method in ("context", "nb", "svm"):
    threadwise.Community().sort("p0", method)
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"sklearn", "xgboost", "numba", "onnxruntime"}.intersection(loaded)
