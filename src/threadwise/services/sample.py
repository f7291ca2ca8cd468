"""The synthetic sample community."""

from threadwise.errors import ThreadwiseError
from threadwise.services.fitting import Fitting
from threadwise.store.database import Store


class Sample:
    def __init__(self, store: Store, fitting: Fitting) -> None:
        self._store, self._fitting = store, fitting

    def make_sample(self) -> None:
        """Fill an empty folder with a small synthetic community, and fit it. One made earlier is kept."""
        from threadwise.sources.sample import SUBJECTS, sample_posts

        store = self._store.create()
        if store.newest() is None:
            with store.transaction():
                store.settings.set_synthetic()
                store.add(sample_posts())
        elif not self.is_synthetic():
            raise ThreadwiseError(
                f"{store.folder} holds real posts. Give the sample an empty folder with -C."
            )
        if store.settings.fit_options() is None:
            self._fitting.fit(topics=SUBJECTS)
        elif not self._fitting.is_fitted():
            self._fitting.refit()

    def is_synthetic(self) -> bool:
        """Whether this is the sample, whose users and posts are invented."""
        return self._store.settings.is_synthetic()
