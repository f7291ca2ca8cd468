"""JSON objects in the forms that tools give them."""

from typing import Any

from threadwise.sources.tables.columns import plain_name

Object = dict[str, Any]

# These have text and dates too, but nobody posted them here.
_NOT_REPLIES = (
    "revision", "edit", "history", "version", "attach", "file", "event", "timeline", "log", "related",
    "similar", "linked", "suggested", "quote", "milestone", "parent", "draft", "user", "member",
)  # fmt: skip
# GraphQL, WordPress and MongoDB put a plain value inside an object with one of these keys.
_BOXES = ("nodes", "rendered", "$date", "$oid")


def as_records(value: Any) -> Any:
    """pandas writes a table a column at a time, or as its columns' names and its rows."""
    if not isinstance(value, dict) or not isinstance(first := next(iter(value.values()), None), dict | list):
        return value
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    is_by_column = all(isinstance(cells, dict) and "0" in cells for cells in value.values())
    return (
        [{name: cells.get(row) for name, cells in value.items()} for row in first] if is_by_column else value
    )


def is_aside(key: str) -> bool:
    name = plain_name(key)
    return name.startswith(_NOT_REPLIES) or name.rstrip("s").endswith(_NOT_REPLIES)


def objects_in(value: Any) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def flattened(item: Object) -> Object:
    """{"owner": {"id": 1}} as {"owner.id": 1}."""
    flat = dict(item)
    for key, value in item.items():
        if isinstance(value, dict):
            del flat[key]
            flat |= {f"{key}.{name}": part for name, part in value.items()}
            if box := next((name for name in _BOXES if name in value), None):
                flat[key] = value[box]
    return flat
