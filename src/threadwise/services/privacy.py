"""Erasing a user from the store and from everything derived from it."""

from dataclasses import dataclass

from threadwise.audience import worded
from threadwise.derived.registry import Registry
from threadwise.derived.topics import TOPICS
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import IS_QUESTION
from threadwise.present.words import counted
from threadwise.services.fitting import Fitting, OvertakenError
from threadwise.services.succession import number_names
from threadwise.store.database import Store
from threadwise.store.users import listed


@dataclass(frozen=True)
class Footprint:
    """Whom `forget` would erase, and what they have posted."""

    # None for posts that bear a name but no user's id, and for a name that was erased already.
    user: str | None
    name: str | None
    questions: int
    replies: int
    is_erased: bool = False


@dataclass(frozen=True)
class Forgotten:
    user: str | None
    name: str | None
    questions: int
    replies: int
    # How many of other people's posts lost a quotation or a mention of them.
    quotations: int
    was_erased_already: bool
    refitted: bool
    notes: list[str]


class Privacy:
    def __init__(self, store: Store, derived: Registry, fitting: Fitting) -> None:
        self._store, self._derived, self._fitting = store, derived, fitting

    def footprint(self, user: str, *, no_id: bool = False) -> Footprint:
        """What `forget` would erase, for the user with this id or name.

        A name that could mean several people is refused. `no_id` means the posts that bear just this name.
        """
        users, erasures, user = self._store.users, self._store.erasures, str(user)
        if not no_id and users.has_posts(user):
            return self._footprint_of(user)
        if not no_id and erasures.has_user(user):
            return Footprint(user, None, 0, 0, is_erased=True)
        bylines = users.bylines_like(user)
        if no_id:
            ids, bylines = [], {name: counts for name, counts in bylines.items() if name == user}
        else:
            ids = sorted({*users.called(user), *users.ids_like(user)})
            # Once their account is deleted, the name that their posts bear is all that is left of them.
            ids = [one for one in ids if not bylines or users.has_posts(one)]
        was_erased = erasures.has_name(user)
        if not ids and not bylines:
            if was_erased:
                return Footprint(None, user, 0, 0, is_erased=True)
            raise NotFoundError(f"No user has the id or name {user!r}. `threadwise experts` lists some.")
        if len(ids) + len(bylines) > 1 or (was_erased and not no_id):
            raise ThreadwiseError(_ambiguity(user, ids, list(bylines), was_erased))
        if ids:
            return self._footprint_of(ids[0])
        name, counts = bylines.popitem()
        return Footprint(None, name, *counts)

    def forget(self, user: str, *, no_id: bool = False) -> Forgotten:
        """Erase a user's posts, name and traces for good, and refit. It is safe to repeat."""
        store, notes = self._store, []
        number_names(store, self._derived)
        with store.transaction():
            found = self.footprint(user, no_id=no_id)
            if not found.is_erased:
                notes += self._erase(found)
            quotations = store.erasures.erase_quotations()
            if found.is_erased and found.user and quotations:
                # Format 1 left quotations, and the models have read them.
                store.erasures.erase_user(found.user)
        refitted = self.rebuild(notes)
        counts = found.questions, found.replies, quotations
        return Forgotten(found.user, found.name, *counts, found.is_erased, refitted, [*map(worded, notes)])

    def rebuild(self, notes: list[str]) -> bool:
        """Clear the disk of what was erased, and say whether the models were fitted again."""
        store, refitted = self._store, False
        self._derived.erase()
        store.scrub()
        if store.settings.fit_options() is not None and TOPICS.name not in self._derived.models():
            try:
                self._fitting.refit()
                refitted = True
            except OvertakenError:
                refitted = True
            except ThreadwiseError as error:
                notes.append(f"The models were deleted, and could not be fitted again: {error}")
        if not self._derived.models().get(TOPICS.name):
            store.topics.erase_labels()
        if store.topics.numbering() or store.topics.arrangement().names:
            # The last fit's labels and the names' signatures were read from everyone's posts.
            known = self._known_words()
            with store.transaction():
                chosen = store.topics.arrangement()
                for words in chosen.signatures.values():
                    words[:] = [word for word in words if word in known]
                store.topics.arrange(chosen)
            store.scrub()
        return refitted

    def _footprint_of(self, user: str) -> Footprint:
        posts = self._store.posts_by([user], ["parent_id"])
        questions = posts.filter(IS_QUESTION).height
        return Footprint(user, self._store.users.names([user]).get(user), questions, posts.height - questions)

    def _erase(self, found: Footprint) -> list[str]:
        store, name = self._store, found.name
        posts = store.questions(["author", "author_name", "url"])
        theirs = posts.filter(posts["author"].eq_missing(found.user))
        if found.user is not None:
            store.erasures.erase_user(found.user)
        elif name:
            theirs = theirs.filter(author_name=name)
            for former_id in (one for one in store.users.called(name) if not store.users.has_posts(one)):
                store.erasures.erase_user(former_id)
            store.erasures.erase_byline(name)
        notes = self._drop_thread_sources(theirs["url"].drop_nulls().to_list())
        if name and (left := store.users.bylines_like(name).get(name)):
            notes.append(
                f"{counted(sum(left), 'post')} with no user's id bear the same name, and were kept. "
                "If they are this person's too, forget that name with --no-id."
            )
        return notes

    def _drop_thread_sources(self, urls: list[str]) -> list[str]:
        """The remembered address of a thread that they started may spell out its title."""
        from threadwise.sources.pages.addresses import Kind, locate
        from threadwise.sources.recognise import is_address

        addresses = list(filter(is_address, self._store.sources.names()))
        threads = {(Kind.THREAD, locate(url).key) for url in urls if addresses and is_address(url)}
        theirs = [name for name in addresses if locate(name)[:2] in threads]
        for name in theirs:
            self._store.sources.remove(name)
        return [f"{name} is a thread that they started, so it is no longer synced." for name in theirs]

    def _known_words(self) -> set[str]:
        if not self._derived.models().get(TOPICS.name):
            return set()
        tags = self._store.posts(["tags"])["tags"].explode().drop_nulls().unique()
        return {*self._derived.get(TOPICS).model.encoder.vocabulary.stems, *tags}


def _ambiguity(name: str, ids: list[str], bylines: list[str], was_erased: bool) -> str:
    opening = (
        f"Someone called {name!r} was erased already" if was_erased else f"{name!r} may mean several people"
    )
    ways = [f"give an id ({listed(ids)})"] * bool(ids)
    ways += [f"add --no-id for the posts that bear only the name {byline!r}" for byline in bylines]
    return f"Nothing was erased. {opening}. To say whom you mean, {', or '.join(ways)}."
