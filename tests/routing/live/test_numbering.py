import numpy as np
import polars as pl
import pytest

from threadwise.routing.live.numbering import Numbering


@pytest.mark.parametrize("saved", [0, 50, 5_000])
def test_it_reads_as_a_list_does_while_it_searches_and_once_it_has_stopped(saved):
    ids = [f"{'aé日'[number % 3]}{number * 7919 % 10_007}" for number in range(saved)]
    numbering, gone = Numbering(pl.Series(ids, dtype=pl.String)), ids[-3:]
    for first, more in ((saved, ["x", "y"]), (max(saved - 3, 0), ["y", *gone[:1]])):
        numbering.cut(first)
        numbering.extend(more)
        ids = ids[:first] + more
    for id in [*gone, "x", "y", "", "\U0010ffff", *ids[::40]]:
        assert numbering.number_of(id) == (ids.index(id) if id in ids else None)
    assert ids == list(numbering) == numbering.to_series().to_list()
    assert ids == [numbering[number] for number in range(len(ids))]


@pytest.mark.parametrize("numbers", [[], [1, 0, 1], [2, 0]])
def test_it_gives_many_ids_at_once_whether_saved_or_later(numbers):
    numbering = Numbering(pl.Series(["a", "b", "cut"]))
    numbering.cut(2)
    numbering.extend(["c"])
    assert numbering.take(np.array(numbers, np.intp)) == ["abc"[number] for number in numbers]
