"""What many requests and responses share."""

from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import polars as pl
from fastapi import Depends, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from threadwise.posts import to_time
from threadwise.present.words import web_address
from threadwise.services.routing import LONGEST_TEXT

Item = TypeVar("Item")
_FIRST_YEAR, _LAST_YEAR = 1900, 8999


def _in_utc(time: datetime) -> datetime:
    if not _FIRST_YEAR <= time.year <= _LAST_YEAR:
        raise ValueError(f"no post is from the year {time.year}")
    return to_time(time)


# A bot will turn these into links.
WebAddress = Annotated[str | None, AfterValidator(web_address)]
Name = Annotated[str, Field(min_length=1, max_length=1_000)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Tags = Annotated[list[Name], Field(max_length=100)]
Time = Annotated[datetime, AfterValidator(_in_utc)]
Timezone = Annotated[str, Query(pattern=r"^[\w/:+-]{1,100}$", description="Such as `Europe/Paris`.")]


class Given(BaseModel):
    """A request's body. A misspelt key is refused, since to ignore it would give a wrong answer."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)


class Shown(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Failure(Shown):
    detail: str


class Changed(Shown):
    """Posts, counted once they are on disk."""

    added: int
    updated: int
    unchanged: int
    deleted: int
    skipped: dict[str, int]
    """By reason."""


class Page(Shown, Generic[Item]):
    items: list[Item]
    total: int
    """Of all pages."""
    offset: int
    limit: int


class _Paging:
    def __init__(
        self,
        offset: Annotated[int, Query(ge=0, le=10**9, description="How many items to pass over.")] = 0,
        limit: Annotated[int, Query(ge=1, le=1_000, description="The most items to give.")] = 100,
    ) -> None:
        self.offset, self.limit = offset, limit

    def of(self, frame: pl.DataFrame) -> dict[str, Any]:
        items = frame.slice(self.offset, self.limit)
        return {"items": rows(items), "total": frame.height, **vars(self)}


Paging = Annotated[_Paging, Depends()]


class Filled(BaseModel, str_strip_whitespace=True):
    """The fields of a form that filters a list."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends the fields that were left empty too."""
        return {name: value for name, value in given.items() if str(value).strip()}


def rows(frame: pl.DataFrame) -> list[dict[str, Any]]:
    return frame.fill_nan(None).to_dicts()


def fields(result: object) -> dict[str, Any]:
    """A dataclass's fields, with its frames as rows."""
    return {
        name: rows(part) if isinstance(part, pl.DataFrame) else part for name, part in vars(result).items()
    }
