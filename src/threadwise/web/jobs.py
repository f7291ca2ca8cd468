"""Running the server's background jobs, each in a process of its own, and how each last went."""

import asyncio
import json
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from subprocess import PIPE

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    finished: datetime
    failed: bool
    # A sentence: what was done, or the cause of the failure and its fix.
    message: str


@dataclass
class Job:
    # None where the job is not on a timer.
    every: timedelta | None = None
    running: bool = False
    # None until it has run once.
    last: Outcome | None = None
    last_success: datetime | None = None


@dataclass
class Jobs:
    """Each field is named as its work is in `job_process`. Use it from the server's event loop."""

    sync: Job = field(default_factory=Job)
    refit: Job = field(default_factory=Job)
    backtest: Job = field(default_factory=Job)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set, init=False)

    @asynccontextmanager
    async def going(self, folder: Path) -> AsyncIterator[None]:
        """Keep the timers going. A sync starts at once, and a refit after its first wait."""
        for name in ("sync", "refit"):
            self._tasks.add(asyncio.create_task(self._repeat(name, folder, at_once=name == "sync")))
        try:
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def start(self, name: str, folder: Path) -> None:
        """Run a job once, unless it is running."""
        job: Job = getattr(self, name)
        if not job.running:
            job.running = True
            self._tasks.add(task := asyncio.create_task(self._run(name, folder)))
            task.add_done_callback(self._tasks.discard)

    async def _repeat(self, name: str, folder: Path, *, at_once: bool) -> None:
        while (every := getattr(self, name).every) is not None:
            if not at_once:
                await asyncio.sleep(every.total_seconds())
            at_once = False
            await self._run(name, folder)

    async def _run(self, name: str, folder: Path) -> None:
        job: Job = getattr(self, name)
        job.running = True
        try:
            failed, message = await _in_a_process(name, folder)
        except OSError as error:
            failed, message = True, f"The {name} could not start: {error}"
        job.running, job.last = False, Outcome(datetime.now(UTC), failed, message)
        if failed:
            _log.warning("The %s failed: %r", name, message)
        else:
            job.last_success = job.last.finished


async def _in_a_process(name: str, folder: Path) -> tuple[bool, str]:
    """There a job cannot hold the interpreter from requests, nor take the server down."""
    command = [sys.executable, "-P", "-m", "threadwise.web.job_process", name, str(folder)]
    # Nothing is written to its input. That closes when this process ends, however it does.
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    assert process.stdout is not None
    try:
        output = await process.stdout.read()
        await process.wait()
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
    if process.returncode:
        return True, f"It stopped with status {process.returncode}. The server's log may say why."
    failed, message = json.loads(output.splitlines()[-1])
    return failed, message
