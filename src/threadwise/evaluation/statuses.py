"""How well judged statuses agree with the true ones."""

from collections import Counter
from collections.abc import Iterable

from threadwise.errors import ThreadwiseError
from threadwise.threads.status import Status


def status_figures(pairs: Iterable[tuple[str, str | None]]) -> dict[str, float]:
    """From each thread's true and judged status: `threads`, `accuracy`, an F1 a status, and more for `open`.

    A thread that was not judged counts as wrong. Figures are rounded to three places.
    """
    counts = Counter(pairs)
    if not counts:
        raise ThreadwiseError("There are no threads with a known status to compare with.")
    right = {status: counts[status, status] for status in Status}
    figures = {"threads": counts.total(), "accuracy": sum(right.values()) / counts.total()}
    for status in Status:
        true = sum(count for (truth, _), count in counts.items() if truth == status)
        judged = sum(count for (_, said), count in counts.items() if said == status)
        figures[f"{status}_f1"] = 2 * right[status] / max(true + judged, 1)
        if status == Status.open:
            figures["open_precision"] = right[status] / max(judged, 1)
            figures["open_recall"] = right[status] / max(true, 1)
    return {name: round(value, 3) for name, value in figures.items()}
