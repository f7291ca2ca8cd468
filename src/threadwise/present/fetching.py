"""What is said while a first import goes on behind the dashboard."""

from threadwise.present.words import percent, span

PARTIAL = "Older threads are still coming in, so figures, suggestions and similar threads are incomplete."
REFITTING = "The fetching is over, and the models are being fitted again."


def how_far(doing: str, share: float, seconds_left: int | None) -> str:
    if seconds_left is None:
        return f"{doing}: {percent(share)}."
    left = "under 2 minutes" if seconds_left < 120 else f"about {span(seconds_left / 86_400)}"
    return f"{doing}: {percent(share)}, {left} left."
