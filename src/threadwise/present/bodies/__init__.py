"""A post's body as safe HTML that reads as it does on its forum, and loads nothing."""

from threadwise.present.bodies.showing import as_posted

__all__ = ["as_posted"]
