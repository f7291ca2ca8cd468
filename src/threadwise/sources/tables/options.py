"""What a user can say about a table, or any other file, where it does not speak for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from threadwise.errors import ThreadwiseError
from threadwise.posts import check_zone

DATE_ORDERS = ("dmy", "mdy", "ymd")
# The options that each kind of source heeds, which it names as its `heeds`.
PROSE_OPTIONS = ("date_order", "timezone", "encoding")
TYPED_OPTIONS = ("date_order", "timezone", "columns", "tag_separator")
TEXT_OPTIONS = (*TYPED_OPTIONS, "encoding")


@dataclass(frozen=True)
class TableOptions:
    # The table's own column for each of ours.
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: str | None = None
    # The zone of times that name none.
    timezone: str | None = None
    encoding: str | None = None
    tag_separator: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise ThreadwiseError(f"{self.date_order!r} is not a date order. Give dmy, mdy or ymd.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ThreadwiseError(f"{self.encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
        check_zone(self.timezone or "UTC")


AS_WRITTEN = TableOptions()
