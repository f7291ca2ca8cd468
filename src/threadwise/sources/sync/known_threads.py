"""What a sync remembers of each thread, to tell which have changed."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from threadwise.sources.protocol import Cursor
from threadwise.sources.sync.listing import Listed
from threadwise.sources.sync.threads import FetchedThread

# The state of a thread that came another way. It is as a list shows it, unless it has been active since.
TAKEN_ON_TRUST = ""


class KnownThreads:
    def __init__(self, cursor: Cursor) -> None:
        # Each thread's activity, state and group as it was fetched. Format 1 kept no group.
        self.states: dict[str, list[Any]] = dict(cursor.get("states", {}))
        self.failed = set[str](cursor.get("retry", ()))
        # Those that may have become private, which are fetched before any other.
        self.doubted = set[str](cursor.get("doubted", ()))
        # Those asked for in this run.
        self.tried = set[str]()
        self._listed: dict[str, Listed] = {}
        self._unlisted: set[str] = set()

    def saved(self) -> Cursor:
        return {"states": dict(self.states), "retry": sorted(self.failed), "doubted": sorted(self.doubted)}

    def activity(self) -> dict[str, float]:
        return {id: state[0] for id, state in self.states.items()}

    def groups(self) -> dict[str, int]:
        return {id: state[2] for id, state in self.states.items() if state[2:] and state[2] is not None}

    def doubt_groups(self, groups: Collection[int]) -> None:
        self.doubted.update(id for id, group in self.groups().items() if group in groups)

    def doubt_all(self) -> None:
        self.doubted.update(self.states)

    def changed(self, entries: Iterable[Listed]) -> Iterator[str]:
        """The threads among these that are not as they were fetched."""
        for entry in entries:
            if entry.id in self._listed:
                continue
            self._listed[entry.id] = entry
            if entry.id in self.failed:
                continue
            if not (state := self.states.get(entry.id)):
                yield entry.id
            elif entry.state is None:
                if entry.active > state[0]:
                    yield entry.id
            elif state[:2] == [entry.active, entry.state] or _is_trusted(state, entry):
                self.states[entry.id] = [entry.active, entry.state, entry.group]
            else:
                yield entry.id

    def unlisted(self, since: float) -> list[str]:
        """The threads that the lists should have shown and did not, and any whose group is still unknown."""
        self._unlisted = {
            id
            for id, (active, state, *group) in self.states.items()
            if not (id in self.tried or id in self.failed)
            and (not group or (state is not None and active > since and id not in self._listed))
        }
        return sorted(self._unlisted)

    def note(self, thread: FetchedThread) -> None:
        self.tried.add(thread.id)
        self.failed.discard(thread.id)
        entry, before = self._listed.get(thread.id), self.states.pop(thread.id, [0, None])
        if thread.is_refused:
            # A thread that is listed all the same may be back next time.
            if entry:
                self.failed.add(thread.id)
        elif entry:
            self.states[thread.id] = [entry.active, entry.state, thread.group]
        else:
            # Without a state, its absence from the lists is no news next time.
            state = None if thread.id in self._unlisted else before[1]
            self.states[thread.id] = [max(before[0], thread.active), state, thread.group]
        self.doubted.discard(thread.id)

    def note_failure(self, thread_id: str) -> None:
        self.tried.add(thread_id)
        self.failed.add(thread_id)
        self.doubted.discard(thread_id)


def _is_trusted(state: list[Any], entry: Listed) -> bool:
    return state[1:] == [TAKEN_ON_TRUST, entry.group] and entry.active <= state[0] and not entry.is_private
