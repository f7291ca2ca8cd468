"""Making sure that a cluster's workers would compute what this machine would."""

from importlib import import_module

from distributed import Client

from threadwise.errors import ThreadwiseError
from threadwise.release import build

WORKER_SECONDS = 60


def ready_workers(client: Client) -> dict[str, int]:
    """Each worker's threads, once there is one. All must run the same code as this machine."""
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise ThreadwiseError(
            f"The cluster has had no workers for {WORKER_SECONDS} s. Start some with `dask worker ADDRESS`."
        ) from None
    # A lambda travels whole, so that a worker without Threadwise can still say so.
    answers = client.run(lambda: import_module("threadwise.release").build(), on_error="return")
    ours = build()
    for worker, theirs in answers.items():
        # One that cannot be reached is dying, and the scheduler will drop it.
        if theirs != ours and not isinstance(theirs, OSError):
            found = f"build {theirs}" if isinstance(theirs, str) else f"no working Threadwise ({theirs})"
            raise ThreadwiseError(
                f"The worker at {worker} has {found}, but this machine has build {ours}. "
                "Install the same version on every worker."
            )
    return {worker: threads for worker, threads in client.nthreads().items() if answers.get(worker) == ours}
