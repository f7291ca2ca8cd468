"""Small synthetic forums, written out post by post."""

from datetime import UTC, datetime, timedelta

import polars as pl

from threadwise.posts import Post, to_table

START = datetime(2024, 3, 1, 9, 30, tzinfo=UTC)
ASKING = "My radiator stays cold, whatever I set. How can I fix it?"
ANSWER = "You should bleed the valve first, because trapped air stops the flow. Then set it to 1.5 bar."
ME_TOO = "Same problem here. Did anyone find a fix?"


def question(id, day=0, by="ann", title="Why is my radiator cold?", body=ASKING, **more):
    return Post(id, None, by, START + timedelta(day), title=title, body=body, **more)


def reply(id, to, day=0.1, by="bob", body=ANSWER, **more):
    return Post(id, to, by, START + timedelta(day), body=body, **more)


def table(*posts):
    return to_table(posts)


def rows(community, *columns):
    return community.store.posts(columns).rows()


def saved(path, *posts):
    to_table(posts).with_columns(pl.col("tags").list.join(",")).write_csv(path)
    return path


def queued(community, **options):
    return community.queue(**options).questions["id"].to_list()


def traces(folder, marker):
    """The names of the files that hold the marker, with the compressed tables of models unpacked."""
    from threadwise.state import Packed
    from threadwise.store.model_files import read_model

    def holds(value):
        if isinstance(value, dict):
            return any(map(holds, value.values()))
        value = value.frame if isinstance(value, Packed) else value
        return isinstance(value, pl.DataFrame) and marker in str(value.rows())

    files = [file for file in folder.rglob("*") if file.is_file()]
    return {
        file.name
        for file in files
        if marker.encode() in file.read_bytes()
        or (file.suffix == ".safetensors" and holds(read_model(file).state))
    }
