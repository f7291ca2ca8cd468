import os
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest

from threadwise.errors import ThreadwiseError
from threadwise.text import encoder
from threadwise.text.embeddings import Embedder, text_key

TEXTS = ["My bicycle has a flat tyre", "How do I fix a puncture on a bike?", "The soup needs more salt", ""]


def test_vectors_are_kept_until_their_post_goes(tmp_path, with_vectors, monkeypatch):
    embed = Embedder(tmp_path / "kept")
    vectors = embed([*"1234"], TEXTS)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.01)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2
    assert np.array_equal(Embedder(tmp_path / "other", keep=False)(["1"], TEXTS[:1]), vectors[:1])
    assert not (tmp_path / "other").exists()
    monkeypatch.setenv(encoder.FOLDER_VARIABLE, str(tmp_path))
    assert np.array_equal(embed([*"1234"], TEXTS), vectors)
    embed.erase(["1"])
    assert np.array_equal(embed(["2"], TEXTS[1:2]), vectors[1:2])
    with pytest.raises(ThreadwiseError, match=r"tokenizer\.json is missing"):
        embed(["1"], TEXTS[:1])


def test_vectors_of_the_earlier_model_are_dropped(tmp_path):
    with closing(sqlite3.connect(tmp_path / "kept")) as database, database:
        database.execute("CREATE TABLE vectors (post TEXT PRIMARY KEY, key BLOB, vector BLOB)")
        database.execute("INSERT INTO vectors VALUES ('1', ?, 'stale')", [text_key(TEXTS[0])])
    assert Embedder(tmp_path / "kept", keep=False).posts() == Embedder(tmp_path / "kept").posts() == set()
    assert b"stale" not in (tmp_path / "kept").read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="Only there has each thread its own priority.")
def test_embedding_many_texts_gives_way_and_leaves_the_caller_its_priority(with_vectors, monkeypatch):
    before, load, seen = os.nice(0), encoder._load, set()
    monkeypatch.setattr(
        encoder, "_load", lambda *files: lambda text: (seen.add(os.nice(0)), load(*files)(text))[1]
    )
    encoder.encode(TEXTS * 5)
    assert (seen, os.nice(0)) == ({19}, before)
