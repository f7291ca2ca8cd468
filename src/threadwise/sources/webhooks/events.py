"""What a delivery asks for, whichever service sent it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from threadwise.errors import ThreadwiseError
from threadwise.posts import Post
from threadwise.sources.sync import MALFORMED

DELETED = "deleted"


@dataclass(frozen=True)
class Write:
    """Add a post. If it is stored already, fill its gaps and replace only `columns`."""

    post: Post
    columns: tuple[str, ...]
    # What the event is about, such as a post's text. It yields to any later event of the same subject.
    subject: str
    moment: datetime
    # Whether it proves that the post or thread was undeleted.
    recovers: bool = False
    # Whether accepting this reply takes the mark from the others.
    is_sole_answer: bool = False

    def __post_init__(self) -> None:
        """Raise one of `MALFORMED` for a value that the posts table cannot hold."""
        post = self.post
        texts = [post.id, post.parent_id, post.author, post.title, post.body, post.category, post.author_name]
        "".join(
            [
                *(text for text in (*texts, post.url, post.account, post.reply_to) if text is not None),
                *post.tags,
            ]
        ).encode()
        if not isinstance(post.accepted, bool | None) or not isinstance(post.score, int | None):
            raise TypeError


@dataclass(frozen=True)
class Removal:
    id: str
    # `post`, or `thread` for a question with its replies.
    extent: str
    reason: str
    created: datetime | None
    moment: datetime

    @property
    def subject(self) -> str:
        return subject_of(self.extent, self.id)


Event = Write | Removal


def subject_of(extent: str, id: str) -> str:
    return f"{extent} {id}"


@contextmanager
def well_formed(service: str) -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, OverflowError) as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else "a value is of the wrong kind"
        raise ThreadwiseError(f"This is not an event as {service} sends it: {fault}.") from error
