"""A Stack Exchange site, through the API."""

from threadwise.sources.stack_api.sources import StackQuestion, stack_source

__all__ = ["StackQuestion", "stack_source"]
