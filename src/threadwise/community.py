"""The facade. It wires the services together, and each of its verbs is a method of one of them."""

from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from os import PathLike
from typing import Any, Concatenate, ParamSpec, TypeVar

from threadwise.derived.kinds import KINDS
from threadwise.derived.registry import Registry
from threadwise.services.accuracy import KeptAccuracy
from threadwise.services.activity import Activities
from threadwise.services.arranging import Arranging
from threadwise.services.asks import Asks
from threadwise.services.backtests import Backtests
from threadwise.services.backups import Backups
from threadwise.services.candidates import Candidates
from threadwise.services.categories import Categories
from threadwise.services.clock import Clock
from threadwise.services.drafting import Drafting
from threadwise.services.exporting import Exporting
from threadwise.services.faq import Faqs
from threadwise.services.fitting import Fitting
from threadwise.services.health import HealthReports
from threadwise.services.impact import Impacts
from threadwise.services.ingest import Ingest
from threadwise.services.labels import Labels
from threadwise.services.long_run import LongRuns
from threadwise.services.marking import Marking
from threadwise.services.more_people import MorePeople
from threadwise.services.notifying import Notifying
from threadwise.services.outbox import Outboxes
from threadwise.services.overview import Overviews
from threadwise.services.people import People
from threadwise.services.posting import Posting
from threadwise.services.preparing import Preparing
from threadwise.services.privacy import Privacy
from threadwise.services.profiles import Profiles
from threadwise.services.queue import Queues
from threadwise.services.recurring import RecurringQuestions
from threadwise.services.reports import Reports
from threadwise.services.reviews import Reviews
from threadwise.services.roster import Rosters
from threadwise.services.routing import Routing
from threadwise.services.sample import Sample
from threadwise.services.search import Searches
from threadwise.services.similar import Similar
from threadwise.services.similar_evaluation import SimilarEvaluations
from threadwise.services.solutions import Solutions
from threadwise.services.sorting import Sorting
from threadwise.services.standings import Standings
from threadwise.services.status_evaluation import StatusEvaluations
from threadwise.services.statuses import Statuses
from threadwise.services.summary import Summaries
from threadwise.services.terms import Terms
from threadwise.services.thread_filters import ThreadFilters
from threadwise.services.thread_pages import ThreadPages
from threadwise.services.threads import ThreadLists
from threadwise.services.topics import Topics
from threadwise.services.trends import Trends
from threadwise.store.database import Store
from threadwise.store.merging import Tally

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _does(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate["Community", Arguments], Result]:
    """A service's method as a verb."""
    service = method.__qualname__.partition(".")[0]

    @wraps(method)
    def verb(community: "Community", /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return method(community.services[service], *arguments, **options)

    return verb


def _reads(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate["Community", Arguments], Result]:
    """The same for one that sees the posts at one moment, and the models of one fit."""
    does = _does(method)

    @wraps(method)
    def verb(community: "Community", /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return community.derived.read(lambda: does(community, *arguments, **options))

    return verb


class Community:
    """The posts of a site, or of a few, and the models fitted to them, in one folder."""

    def __init__(self, folder: str | PathLike[str] = "community") -> None:
        store = self.store = Store(folder)
        derived = self.derived = Registry(store, KINDS)
        self.folder = store.folder
        services = [
            clock := Clock(store),
            labels := Labels(store, derived),
            statuses := Statuses(store, derived),
            categories := Categories(store, derived, statuses),
            activities := Activities(store, derived, labels, categories),
            topics := Topics(store, derived, labels, statuses),
            trends := Trends(store, derived, labels, topics),
            sorting := Sorting(store, derived),
            backtests := Backtests(store),
            accuracy := KeptAccuracy(store, backtests),
            terms := Terms(store, derived, clock, statuses, categories, activities),
            asks := Asks(store, derived, statuses, categories, activities),
            candidates := Candidates(store, derived, labels),
            queues := Queues(
                store, derived, clock, labels, statuses, categories, activities, terms, asks, candidates
            ),
            long_runs := LongRuns(store, derived, labels, categories, activities),
            health := HealthReports(store, derived, clock, labels, categories, activities, long_runs),
            reviews := Reviews(store, derived, statuses),
            fitting := Fitting(store, derived, Preparing(derived, queues, health, reviews)),
            privacy := Privacy(store, derived, fitting),
            filters := ThreadFilters(store, derived, labels, categories, activities),
            recurring := RecurringQuestions(store, derived, labels, statuses),
            similar := Similar(store, derived),
            drafting := Drafting(store, clock, labels, activities, queues, similar, recurring),
            outboxes := Outboxes(store, labels),
            Sample(store, fitting),
            Arranging(store, derived),
            Backups(store, privacy),
            Exporting(store, derived),
            Faqs(store, derived, labels, recurring),
            Impacts(store, derived, clock, labels, statuses, activities, terms, asks),
            Ingest(store),
            Marking(store, clock, labels),
            MorePeople(store, clock, labels, activities, terms, asks, candidates),
            Notifying(store, derived, clock, labels, drafting, outboxes),
            Overviews(labels, queues, health, trends, recurring),
            People(store, derived, labels),
            Posting(store),
            Profiles(store, derived, labels, statuses),
            Reports(store, labels, categories, activities, long_runs, trends, recurring, accuracy),
            Rosters(store, derived, clock, labels, categories, activities, asks),
            Routing(store, derived, clock, labels, statuses),
            Searches(store, derived, labels, statuses, filters),
            SimilarEvaluations(store, derived),
            Solutions(store),
            StatusEvaluations(store, statuses),
            Standings(store, derived, labels, activities),
            Summaries(store, derived, fitting),
            ThreadLists(labels, statuses, filters),
            ThreadPages(store, labels, statuses, sorting),
        ]
        self.services: Mapping[str, object] = {type(service).__name__: service for service in services}

    # Bringing posts in
    import_ = _does(Ingest.import_)
    sources = _does(Ingest.sources)
    drop_source = _does(Ingest.drop_source)
    extract = _does(Ingest.extract)
    add_posts = _does(Posting.add_posts)
    delete_post = _does(Posting.delete_post)
    make_sample = _does(Sample.make_sample)
    is_synthetic = _does(Sample.is_synthetic)

    def receive_discourse(self, name: str, payload: Mapping[str, Any], instance: str | None = None) -> Tally:
        """Apply an event whose signature has been checked. `instance` is the address that it claims."""
        from threadwise.services.webhooks.discourse import DiscourseReceiver

        return DiscourseReceiver(self.store, instance).receive(name, payload)

    def receive_github(self, name: str, payload: Mapping[str, Any]) -> Tally:
        """Apply an event whose signature has been checked."""
        from threadwise.services.webhooks.github import receive_github

        return receive_github(self.store, name, payload)

    # Fitting
    fit = _does(Fitting.fit)
    refit = _does(Fitting.refit)
    fit_replies = _does(Fitting.fit_replies)
    is_fitted = _does(Fitting.is_fitted)
    models = _does(Fitting.models)
    status = _reads(Summaries.status)
    now = _does(Clock.now)

    def version(self) -> Hashable:
        """A value that differs once a post has changed or a fit has ended."""
        return self.derived.version()

    # The queue
    queue = _reads(Queues.queue)
    more_people = _reads(MorePeople.more_people)
    digests = _does(Queues.digests)
    dismiss = _does(Marking.dismiss)
    snooze = _does(Marking.snooze)
    mark_asked = _does(Marking.mark_asked)
    unask = _does(Marking.unask)
    mark_all_asked = _does(Marking.mark_all_asked)
    restore = _does(Marking.restore)
    queue_marks = _reads(Marking.queue_marks)
    question_categories = _reads(Categories.question_categories)
    set_question_category = _does(Categories.set_question_category)

    # The roster, and what came of asking
    roster = _reads(Rosters.roster)
    set_roster = _does(Rosters.set_roster)
    remove_from_roster = _does(Rosters.remove_from_roster)
    roster_proposals = _reads(Rosters.roster_proposals)
    idle_subjects = _reads(Rosters.idle_subjects)
    asking_terms = _reads(Terms.asking_terms)
    set_asking_terms = _does(Terms.set_asking_terms)
    impact = _reads(Impacts.impact)

    # Sending messages, and marking solutions
    notify = _does(Notifying.notify)
    outbox = _does(Outboxes.outbox)
    messages_in_doubt = _does(Outboxes.messages_in_doubt)
    send_again = _does(Notifying.send_again)
    dismiss_message = _does(Outboxes.dismiss_message)
    mark_solution = _does(Solutions.mark_solution)
    markable = _reads(Solutions.markable)

    # Threads and their statuses
    threads = _reads(ThreadLists.threads)
    search_threads = _reads(ThreadLists.search_threads)
    thread = _reads(ThreadPages.thread)
    thread_of = _reads(ThreadPages.thread_of)
    excerpts = _reads(ThreadPages.excerpts)
    thread_status = _reads(Statuses.thread_status)
    set_status = _does(Statuses.set_status)

    # Search
    search = _reads(Searches.search)
    recurring = _reads(RecurringQuestions.recurring)
    current_bursts = _reads(RecurringQuestions.current_bursts)
    is_on_words_alone = _reads(RecurringQuestions.is_on_words_alone)
    most_linked = _reads(Faqs.most_linked)
    faq = _reads(Faqs.faq)

    # Similar threads
    similar = _reads(Similar.similar)
    prepare_similar = _reads(Similar.prepare_similar)

    # Replies
    sort = _does(Sorting.sort)
    uncertain_replies = _reads(Sorting.uncertain_replies)
    label = _does(Sorting.label)
    unmarked_solutions = _reads(Reviews.unmarked_solutions)
    buried_answers = _reads(Reviews.buried_answers)
    threads_to_review = _reads(Reviews.threads_to_review)
    mark_reviewed = _does(Reviews.mark_reviewed)
    reply_standing = _reads(Reviews.reply_standing)
    replies_are_all_answers = _does(Statuses.replies_are_all_answers)

    # People
    route = _reads(Routing.route)
    experts = _reads(Routing.experts)
    users = _reads(People.users)
    search_people = _reads(People.search_people)
    threads_of = _reads(People.threads_of)
    person = _reads(People.person)
    user = _reads(Profiles.user)
    standing = _reads(Standings.standing)
    topic_people = _reads(Standings.topic_people)
    usual_expertise = _reads(Profiles.usual_expertise)
    exclude = _does(People.exclude)
    include = _does(People.include)
    excluded_users = _reads(People.excluded_users)

    # Topics
    topics = _reads(Topics.topics)
    topic = _reads(Topics.topic)
    topics_of = _reads(Topics.topics_of)
    rename_topic = _does(Arranging.rename_topic)
    merge_topics = _does(Arranging.merge_topics)
    hide_topic = _does(Arranging.hide_topic)
    restore_topic = _does(Arranging.restore_topic)
    set_aside_topics = _reads(Arranging.set_aside_topics)
    topic_numbering = _reads(Arranging.topic_numbering)
    trends = _reads(Trends.trends)
    movers = _reads(Trends.movers)
    topic_outlook = _reads(Trends.topic_outlook)
    topic_trend = _reads(Trends.topic_trend)
    distribution = _reads(Exporting.distribution)

    # Reports
    health = _reads(HealthReports.health)
    overview = _reads(Overviews.overview)
    report = _reads(Reports.report)

    # Measuring accuracy
    evaluate_routing = _does(Backtests.evaluate_routing)
    evaluate_experts = _does(Backtests.evaluate_experts)
    evaluate_topics = _does(Backtests.evaluate_topics)
    evaluate_replies = _does(Sorting.evaluate_replies)
    evaluate_statuses = _reads(StatusEvaluations.evaluate_statuses)
    evaluate_similar = _reads(SimilarEvaluations.evaluate_similar)
    measure_accuracy = _does(KeptAccuracy.measure_accuracy)
    accuracy = _does(KeptAccuracy.accuracy)

    # Exporting, backing up and erasing
    export = _does(Exporting.export)
    backup = _does(Backups.backup)
    restore_backup = _does(Backups.restore_backup)
    footprint = _reads(Privacy.footprint)
    forget = _does(Privacy.forget)
