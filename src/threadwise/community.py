"""The facade. Each of its verbs is a method of a service, which is imported and made when first used."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, wraps
from os import PathLike
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from threadwise import services
from threadwise.derived.registry import Registry
from threadwise.services.wiring import Wiring
from threadwise.store.database import Store
from threadwise.store.merging import Tally

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Verb:
    """It stands for a function of the class, and so has the method's signature and docstring."""

    def __init__(self, find: Callable[[], Callable[..., Any]], *, only_reads: bool) -> None:
        self._find, self._only_reads = find, only_reads

    def __get__(self, community: "Community | None", owner: type) -> Any:
        return self._function.__get__(community, owner)

    @cached_property
    def _function(self) -> Any:
        method = self._find()
        service = method.__globals__[method.__qualname__.partition(".")[0]]

        @wraps(method)
        def verb(community: "Community", /, *arguments: object, **options: object) -> object:
            def call() -> object:
                return method(community.services[service], *arguments, **options)

            return community.derived.read(call) if self._only_reads else call()

        return verb


def _does(
    find: Callable[[], Callable[Concatenate[Any, Arguments], Result]],
) -> Callable[Concatenate["Community", Arguments], Result]:
    """A service's method as a verb."""
    return cast(Callable[..., Result], _Verb(find, only_reads=False))


def _reads(
    find: Callable[[], Callable[Concatenate[Any, Arguments], Result]],
) -> Callable[Concatenate["Community", Arguments], Result]:
    """The same for one that sees the posts at one moment, and the models of one fit."""
    return cast(Callable[..., Result], _Verb(find, only_reads=True))


class Community:
    """The posts of a site, or of a few, and the models fitted to them, in one folder."""

    def __init__(self, folder: str | PathLike[str] = "community") -> None:
        self.store = Store(folder)
        self.derived = Registry(self.store)
        self.folder = self.store.folder
        self.services = Wiring(self.store, self.derived)

    # Bringing posts in
    import_ = _does(lambda: services.ingest.Ingest.import_)
    sources = _does(lambda: services.ingest.Ingest.sources)
    drop_source = _does(lambda: services.ingest.Ingest.drop_source)
    extract = _does(lambda: services.ingest.Ingest.extract)
    add_posts = _does(lambda: services.posting.Posting.add_posts)
    delete_post = _does(lambda: services.posting.Posting.delete_post)
    make_sample = _does(lambda: services.sample.Sample.make_sample)
    is_synthetic = _does(lambda: services.sample.Sample.is_synthetic)

    def receive_discourse(self, name: str, payload: Mapping[str, Any], instance: str | None = None) -> Tally:
        """Apply an event whose signature has been checked. `instance` is the address that it claims."""
        from threadwise.services.webhooks.discourse import DiscourseReceiver

        return DiscourseReceiver(self.store, instance).receive(name, payload)

    def receive_github(self, name: str, payload: Mapping[str, Any]) -> Tally:
        """Apply an event whose signature has been checked."""
        from threadwise.services.webhooks.github import receive_github

        return receive_github(self.store, name, payload)

    # Fitting
    fit = _does(lambda: services.fitting.Fitting.fit)
    refit = _does(lambda: services.fitting.Fitting.refit)
    fit_replies = _does(lambda: services.fitting.Fitting.fit_replies)
    is_fitted = _does(lambda: services.fitting.Fitting.is_fitted)
    models = _does(lambda: services.summary.Summaries.models)
    status = _reads(lambda: services.summary.Summaries.status)
    now = _does(lambda: services.clock.Clock.now)

    def version(self) -> Hashable:
        """A value that differs once a post has changed or a fit has ended."""
        return self.derived.version()

    # The queue
    queue = _reads(lambda: services.queue.Queues.queue)
    more_people = _reads(lambda: services.more_people.MorePeople.more_people)
    digests = _does(lambda: services.queue.Queues.digests)
    dismiss = _does(lambda: services.marking.Marking.dismiss)
    snooze = _does(lambda: services.marking.Marking.snooze)
    mark_asked = _does(lambda: services.marking.Marking.mark_asked)
    unask = _does(lambda: services.marking.Marking.unask)
    mark_all_asked = _does(lambda: services.marking.Marking.mark_all_asked)
    restore = _does(lambda: services.marking.Marking.restore)
    queue_marks = _reads(lambda: services.marking.Marking.queue_marks)
    question_categories = _reads(lambda: services.categories.Categories.question_categories)
    set_question_category = _does(lambda: services.categories.Categories.set_question_category)

    # The roster, and what came of asking
    roster = _reads(lambda: services.roster.Rosters.roster)
    set_roster = _does(lambda: services.roster.Rosters.set_roster)
    remove_from_roster = _does(lambda: services.roster.Rosters.remove_from_roster)
    roster_proposals = _reads(lambda: services.roster.Rosters.roster_proposals)
    idle_subjects = _reads(lambda: services.roster.Rosters.idle_subjects)
    asking_terms = _reads(lambda: services.terms.Terms.asking_terms)
    set_asking_terms = _does(lambda: services.terms.Terms.set_asking_terms)
    impact = _reads(lambda: services.impact.Impacts.impact)

    # Sending messages, and marking solutions
    notify = _does(lambda: services.notifying.Notifying.notify)
    outbox = _does(lambda: services.outbox.Outboxes.outbox)
    messages_in_doubt = _does(lambda: services.outbox.Outboxes.messages_in_doubt)
    send_again = _does(lambda: services.notifying.Notifying.send_again)
    dismiss_message = _does(lambda: services.outbox.Outboxes.dismiss_message)
    mark_solution = _does(lambda: services.solutions.Solutions.mark_solution)
    markable = _reads(lambda: services.solutions.Solutions.markable)

    # Threads and their statuses
    threads = _reads(lambda: services.threads.ThreadLists.threads)
    search_threads = _reads(lambda: services.threads.ThreadLists.search_threads)
    thread = _reads(lambda: services.thread_pages.ThreadPages.thread)
    thread_of = _reads(lambda: services.thread_pages.ThreadPages.thread_of)
    excerpts = _reads(lambda: services.thread_pages.ThreadPages.excerpts)
    thread_status = _reads(lambda: services.statuses.Statuses.thread_status)
    set_status = _does(lambda: services.statuses.Statuses.set_status)

    # Search
    search = _reads(lambda: services.search.Searches.search)
    recurring = _reads(lambda: services.recurring.RecurringQuestions.recurring)
    current_bursts = _reads(lambda: services.recurring.RecurringQuestions.current_bursts)
    is_on_words_alone = _reads(lambda: services.recurring.RecurringQuestions.is_on_words_alone)
    most_linked = _reads(lambda: services.faq.Faqs.most_linked)
    faq = _reads(lambda: services.faq.Faqs.faq)

    # Similar threads
    similar = _reads(lambda: services.similar.Similar.similar)
    prepare_similar = _reads(lambda: services.similar.Similar.prepare_similar)

    # Replies
    sort = _does(lambda: services.sorting.Sorting.sort)
    uncertain_replies = _reads(lambda: services.sorting.Sorting.uncertain_replies)
    label = _does(lambda: services.sorting.Sorting.label)
    unmarked_solutions = _reads(lambda: services.reviews.Reviews.unmarked_solutions)
    buried_answers = _reads(lambda: services.reviews.Reviews.buried_answers)
    threads_to_review = _reads(lambda: services.reviews.Reviews.threads_to_review)
    mark_reviewed = _does(lambda: services.reviews.Reviews.mark_reviewed)
    reply_standing = _reads(lambda: services.reviews.Reviews.reply_standing)
    replies_are_all_answers = _does(lambda: services.statuses.Statuses.replies_are_all_answers)

    # People
    route = _reads(lambda: services.routing.Routing.route)
    experts = _reads(lambda: services.routing.Routing.experts)
    users = _reads(lambda: services.people.People.users)
    search_people = _reads(lambda: services.people.People.search_people)
    threads_of = _reads(lambda: services.people.People.threads_of)
    person = _reads(lambda: services.people.People.person)
    user = _reads(lambda: services.profiles.Profiles.user)
    standing = _reads(lambda: services.standings.Standings.standing)
    topic_people = _reads(lambda: services.standings.Standings.topic_people)
    usual_expertise = _reads(lambda: services.profiles.Profiles.usual_expertise)
    exclude = _does(lambda: services.people.People.exclude)
    include = _does(lambda: services.people.People.include)
    excluded_users = _reads(lambda: services.people.People.excluded_users)

    # Topics
    topics = _reads(lambda: services.topics.Topics.topics)
    topic = _reads(lambda: services.topics.Topics.topic)
    topics_of = _reads(lambda: services.topics.Topics.topics_of)
    rename_topic = _does(lambda: services.arranging.Arranging.rename_topic)
    merge_topics = _does(lambda: services.arranging.Arranging.merge_topics)
    hide_topic = _does(lambda: services.arranging.Arranging.hide_topic)
    restore_topic = _does(lambda: services.arranging.Arranging.restore_topic)
    set_aside_topics = _reads(lambda: services.arranging.Arranging.set_aside_topics)
    topic_numbering = _reads(lambda: services.arranging.Arranging.topic_numbering)
    trends = _reads(lambda: services.trends.Trends.trends)
    movers = _reads(lambda: services.trends.Trends.movers)
    topic_outlook = _reads(lambda: services.trends.Trends.topic_outlook)
    topic_trend = _reads(lambda: services.trends.Trends.topic_trend)
    distribution = _reads(lambda: services.exporting.Exporting.distribution)

    # Reports
    health = _reads(lambda: services.health.HealthReports.health)
    overview = _reads(lambda: services.overview.Overviews.overview)
    report = _reads(lambda: services.reports.Reports.report)

    # Measuring accuracy
    evaluate_routing = _does(lambda: services.backtests.Backtests.evaluate_routing)
    evaluate_experts = _does(lambda: services.backtests.Backtests.evaluate_experts)
    evaluate_topics = _does(lambda: services.backtests.Backtests.evaluate_topics)
    evaluate_replies = _does(lambda: services.sorting.Sorting.evaluate_replies)
    evaluate_statuses = _reads(lambda: services.status_evaluation.StatusEvaluations.evaluate_statuses)
    evaluate_similar = _reads(lambda: services.similar_evaluation.SimilarEvaluations.evaluate_similar)
    measure_accuracy = _does(lambda: services.accuracy.KeptAccuracy.measure_accuracy)
    accuracy = _does(lambda: services.accuracy.KeptAccuracy.accuracy)

    # Exporting, backing up and erasing
    export = _does(lambda: services.exporting.Exporting.export)
    backup = _does(lambda: services.backups.Backups.backup)
    restore_backup = _does(lambda: services.backups.Backups.restore_backup)
    footprint = _reads(lambda: services.privacy.Privacy.footprint)
    forget = _does(lambda: services.privacy.Privacy.forget)
