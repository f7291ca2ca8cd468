"""Running the server's background jobs, each in a process of its own, and how each last went."""

import asyncio
import json
import logging
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from subprocess import PIPE

from starlette.exceptions import HTTPException

from threadwise.present.fetching import REFITTING, how_far
from threadwise.web.job_progress import Progress

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_TELLINGS = 30
_LONGEST_LINE = 1 << 24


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
    # Only while it runs, and does work of a known size.
    progress: Progress | None = None


@dataclass(frozen=True)
class Sending:
    """What the server was started with. No request can change it."""

    is_on: bool = False
    # Teams' addresses, which are secrets.
    to: tuple[str, ...] = field(default=(), repr=False)

    def require(self) -> None:
        if not self.is_on:
            raise HTTPException(403, "This server only shows messages. To send, start it with `--send`.")


@dataclass
class Jobs:
    """Each job is named as its work is in `job_process`. Use it from the server's event loop."""

    sync: Job = field(default_factory=Job)
    refit: Job = field(default_factory=Job)
    backtest: Job = field(default_factory=Job)
    notify: Job = field(default_factory=Job)
    sending: Sending = field(default_factory=Sending)
    # A first import has older threads to fetch, and then the models are to be fitted to them.
    is_finishing: bool = False
    # Is told how that goes.
    tell: Callable[[str], None] = _log.info
    _told: float = field(default=float("-inf"), init=False)
    _syncing: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)
    _tasks: set[asyncio.Task[object]] = field(default_factory=set, init=False)

    @asynccontextmanager
    async def going(self, folder: Path) -> AsyncIterator[None]:
        """Keep the timers going. A refit starts after its first wait, and the others at once."""
        for name in ("sync", "refit", "notify"):
            self._tasks.add(asyncio.create_task(self._repeat(name, folder, at_once=name != "refit")))
        if self.is_finishing:
            self._tasks.add(asyncio.create_task(self._finish_importing(folder)))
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

    async def _finish_importing(self, folder: Path) -> None:
        if not (synced := await self._run("sync", folder)).failed:
            self.tell(synced.message)
        self.tell(REFITTING)
        if not (fitted := await self._run("refit", folder)).failed:
            self.tell(fitted.message)
        self.is_finishing = False

    def _note_progress(self, job: Job, progress: Progress) -> None:
        job.progress = progress
        is_due = time.monotonic() - self._told >= _SECONDS_BETWEEN_TELLINGS
        if self.is_finishing and progress.seconds_left is not None and is_due:
            self._told = time.monotonic()
            self.tell(how_far(**vars(progress)))

    async def _repeat(self, name: str, folder: Path, *, at_once: bool) -> None:
        while (every := getattr(self, name).every) is not None:
            if not at_once:
                await asyncio.sleep(every.total_seconds())
            at_once = False
            if name == "notify":
                # A sync that is under way may bring the answers.
                async with self._syncing:
                    pass
            await self._run(name, folder)

    async def _run(self, name: str, folder: Path) -> Outcome:
        job: Job = getattr(self, name)
        job.running = True
        try:
            async with self._syncing if name == "sync" else nullcontext():
                failed, message = await _in_a_process(
                    name, folder, self._options(name), partial(self._note_progress, job)
                )
        except OSError as error:
            failed, message = True, f"The {name} could not start: {error}"
        job.running, job.progress, job.last = False, None, Outcome(datetime.now(UTC), failed, message)
        if failed:
            _log.warning("The %s failed: %r", name, message)
        else:
            job.last_success = job.last.finished
        return job.last

    def _options(self, name: str) -> dict[str, object]:
        if name != "notify" or self.notify.every is None:
            return {}
        return {
            "send": self.sending.is_on,
            "to": self.sending.to,
            "seconds": self.notify.every.total_seconds(),
        }


async def _in_a_process(
    name: str, folder: Path, options: dict[str, object], note: Callable[[Progress], None]
) -> tuple[bool, str]:
    """There a job cannot hold the interpreter from requests, nor take the server down."""
    command = [sys.executable, "-P", "-m", "threadwise.web.job_process", name, str(folder)]
    # Its input closes when this process ends, however it does.
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_LINE)
    assert process.stdin is not None and process.stdout is not None
    # Not as arguments, which every user of the computer can read.
    process.stdin.write(f"{json.dumps(options)}\n".encode())
    try:
        async for line in process.stdout:
            if line.startswith(b'{"doing"'):
                note(Progress(**json.loads(line)))
        await process.wait()
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
    if process.returncode:
        return True, f"It stopped with status {process.returncode}. The server's log may say why."
    failed, message = json.loads(line)
    return failed, message
