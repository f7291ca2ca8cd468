"""The one way to try something again."""

from collections.abc import Callable
from typing import TypeVar

Made = TypeVar("Made")


def retried(
    work: Callable[[int], Made],
    *,
    when: Callable[[BaseException], bool],
    attempts: int | None = None,
    seconds: float | None = None,
    wait: float = 0,
) -> Made:
    """What `work(attempt)` gives, counting from 1. It is tried again, `wait` seconds apart, `when` it fails
    in a way that may pass. Once the `attempts` or the `seconds` are used up, the last failure is raised."""
    try:
        return work(1)
    except BaseException as error:
        if seconds == 0 or not when(error):
            raise
        first_failure = error

    # Most commands never get here, and so never pay for the import.
    import stamina

    # Its hooks would log each failure, whose words may hold a key.
    stamina.instrumentation.set_on_retry_hooks([])
    for attempt in stamina.retry_context(
        when, attempts, seconds, wait_initial=wait, wait_max=wait, wait_jitter=0
    ):
        with attempt:
            if attempt.num == 1:
                raise first_failure
            made = work(attempt.num)
    return made
