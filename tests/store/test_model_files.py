import os

import numpy as np
import polars as pl
import pytest

from threadwise.errors import NotFittedError
from threadwise.store import model_files
from threadwise.store.model_files import is_intact, read_model, write_model


@pytest.fixture
def path(tmp_path):
    state = {
        "inner": {"table": np.arange(6).reshape(2, 3).T, "names": pl.DataFrame({"a": ["é", None]})},
        "n": [1],
        "none": np.zeros((0, 3)),
    }
    write_model(tmp_path / "model", state, last_change=7)
    return tmp_path / "model"


def test_a_state_comes_back(path):
    saved = read_model(path)
    assert (saved.last_change, saved.state["n"]) == (7, [1])
    assert saved.state["inner"]["table"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert saved.state["inner"]["names"]["a"].to_list() == ["é", None]


def test_a_failed_write_leaves_the_old_model(path):
    with pytest.raises(TypeError):
        write_model(path, {"bad": object()}, last_change=8)
    assert read_model(path).last_change == 7
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("damage", [lambda end: b"", lambda end: bytes(byte ^ 1 for byte in end)])
def test_a_truncated_or_altered_file_is_called_damaged(path, damage):
    content = path.read_bytes()
    path.write_bytes(content[:-9] + damage(content[-9:]))
    with pytest.raises(NotFittedError, match=r"damaged .* Run `Community\.fit`"):
        read_model(path)


def test_a_large_file_is_checked_only_if_it_was_touched(path, monkeypatch):
    monkeypatch.setattr(model_files, "LARGE_BYTES", 0)
    content, sealed = path.read_bytes(), path.stat().st_mtime
    read_model(path).state["inner"]["table"][:] = 9
    assert path.read_bytes() == content
    path.write_bytes(content)
    assert path.stat().st_mtime != sealed and is_intact(path) and path.stat().st_mtime == sealed
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert not is_intact(path)
    # As a failing disk would leave it.
    os.utime(path, (sealed, sealed))
    assert is_intact(path) and not is_intact(path, thorough=True)
    with pytest.raises(NotFittedError, match="damaged"):
        read_model(path)


def test_another_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_files, "FORMAT_VERSION", 2)
    with pytest.raises(NotFittedError, match="another version"):
        read_model(path)
