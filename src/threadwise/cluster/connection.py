"""Reaching a cluster."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from threadwise.errors import ThreadwiseError

if TYPE_CHECKING:
    from threadwise.cluster.machines import DaskMachines

CONNECT_SECONDS = 10
_MOST_LOCAL_WORKERS = 256


@contextmanager
def connect(address: str | None) -> Iterator["DaskMachines | None"]:
    """The cluster whose scheduler is at `address`, or for `local:N` that many workers on this machine."""
    if address is None:
        yield None
        return
    try:
        import dask.config
        from distributed import Client, LocalCluster
    except ImportError:
        raise ThreadwiseError(
            "--cluster needs the `cluster` extra. In the checkout, run `uv sync --extra cluster` "
            "or `pip install '.[cluster]'`."
        ) from None
    from threadwise.cluster.machines import DaskMachines

    with ExitStack() as stack:
        # Otherwise a client waits for ever on a scheduler that has gone.
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": f"{CONNECT_SECONDS}s"}))
        target: str | LocalCluster = address
        if address.partition(":")[0] == "local":
            try:
                target = LocalCluster(
                    n_workers=_local_workers(address),
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    worker_dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    memory_limit=None,
                    silence_logs=logging.ERROR,
                )
            except RuntimeError as error:
                raise ThreadwiseError(
                    f"The workers could not start ({error}). Each imports your script, so a script must "
                    'keep its work under `if __name__ == "__main__":`.'
                ) from None
            stack.enter_context(target)
        try:
            client = stack.enter_context(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise ThreadwiseError(
                f"No Dask scheduler answers at {address} ({error}). Give its address, as in "
                "tcp://HOST:8786, or local:N for N workers on this machine."
            ) from None
        yield DaskMachines(client)


def _local_workers(address: str) -> int:
    count = re.fullmatch(r"local:(\d{1,3})", address)
    if not count or not 1 <= int(count[1]) <= _MOST_LOCAL_WORKERS:
        raise ThreadwiseError(
            f"--cluster is {address!r}. Write local:N, with N from 1 to {_MOST_LOCAL_WORKERS}."
        )
    return int(count[1])
