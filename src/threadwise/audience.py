"""A message is written once, for the command line, and is reworded for whoever else reads it.

Name an option as `--max-per-user` would be typed, with no backticks, and a whole command in backticks. Put a
user's own text in quotes, with `!r`, and another program's option in backticks: both are left as they are.
"""

import re
from contextvars import ContextVar
from enum import Enum, auto
from typing import NamedTuple


class Audience(Enum):
    COMMAND_LINE = auto()
    PYTHON = auto()
    API = auto()
    PAGE = auto()


class Counterparts(NamedTuple):
    """What does a command's job elsewhere."""

    verb: str
    request: str | None = None
    page: str | None = None


COMMANDS = {
    "backup": Counterparts("backup"),
    "evaluate routing": Counterparts("evaluate_routing"),
    "exclude": Counterparts("excluded_users", page="People"),
    "experts": Counterparts("users", "GET /api/users", "People"),
    "fit": Counterparts("fit"),
    **dict.fromkeys(("import", "import Posts.xml", "import SOURCE"), Counterparts("import_")),
    "import --drop": Counterparts("drop_source"),
    "import --list": Counterparts("sources"),
    "label": Counterparts("label"),
    "outbox": Counterparts("outbox", "GET /api/outbox", "Outbox"),
    "queue": Counterparts("queue", "GET /api/queue", "Queue"),
    "queue --categories": Counterparts("question_categories", page="Queue"),
    "roster": Counterparts("set_roster"),
    "roster USER --address ADDRESS": Counterparts("set_roster"),
    "threads": Counterparts("threads", "GET /api/threads", "Threads"),
    "threads ID --set-status S": Counterparts("set_status"),
    "topics": Counterparts("topics", "GET /api/topics", "Topics"),
    "unmarked": Counterparts("unmarked_solutions"),
}
# The options that a request can give, and what pages call those that have a field.
IN_REQUESTS = {
    **dict.fromkeys(("-n", "--at", "--by", "--method", "--question")),
    **{"--days": "Days", "--max-per-user": "Weekly limit", "--topic": "Topic"},
    **{"--since": "From", "--until": "Before"},
}
# Any other option is its parameter, with hyphens.
_PARAMETERS = {"--column": "columns", "--tag": "tags", "-C": "Community(folder)"}

# A value is known by its form, or is a word that ends a phrase, as in "or use --method context."
_VALUE = r"\w+=NAME|[A-Z]{2,}\b|[\d-]*\d\b|'[^']*'|(?!(?:is|and|or)\b)[a-z][\w.-]*\w(?=[.,](?: |$)|$| or )"
_QUOTED = r"""(?<![\w\\])(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(?!\w)"""
_TERM = re.compile(
    rf"{_QUOTED}|`threadwise (?P<command>[^`]++)`|`[^`]*+`"
    rf"|(?<![^\s(])(?P<option>--[a-z][a-z-]++|-[nC]\b)(?: (?P<value>{_VALUE}))?"
)
_SENTENCE = re.compile(rf"(?=\S)(?:{_QUOTED}|`[^`]*+`|[^.]|\.(?=\S))+")

# Each interface sets this.
current: ContextVar[Audience] = ContextVar("audience", default=Audience.PYTHON)


def worded(message: str, audience: Audience | None = None) -> str:
    """For this audience, or else the current one. To word a message twice changes nothing more."""
    audience = audience or current.get()
    if audience is Audience.COMMAND_LINE or not ("-" in message or "`threadwise" in message):
        return message
    return _SENTENCE.sub(lambda sentence: _sentence(sentence[0], audience), message)


def parameter(option: str) -> str:
    return _PARAMETERS.get(option) or option.lstrip("-").replace("-", "_")


def _sentence(text: str, audience: Audience) -> str:
    if any(_term(term, audience) is None for term in _TERM.finditer(text)):
        # Advice that only the command line can follow is kept whole, and says so.
        kept = _TERM.sub(lambda term: f"`{term[0]}`" if term["option"] else term[0], text)
        return kept if "on the server" in kept else f"{kept} (on the server’s command line)"
    return _TERM.sub(lambda term: _term(term, audience) or "", text)


def _term(term: re.Match[str], audience: Audience) -> str | None:
    """None if this audience has no such thing."""
    if term["option"]:
        return _option(term["option"], term["value"], audience)
    if not term["command"]:
        return term[0]
    found = COMMANDS.get(term["command"])
    if audience is Audience.PYTHON:
        return f"`Community.{found.verb}`" if found else term[0]
    if audience is Audience.API:
        return f"`{found.request}`" if found and found.request else None
    return f"{'the' if term.start() else 'The'} {found.page} page" if found and found.page else None


def _option(option: str, value: str | None, audience: Audience) -> str | None:
    name = parameter(option)
    if audience is Audience.PYTHON:
        return f"`{name}={_literal(value)}`" if value else f"`{name}`"
    if option not in IN_REQUESTS:
        return None
    if audience is Audience.PAGE and (label := IN_REQUESTS[option]):
        return f"“{label}” {value}" if value else f"“{label}”"
    return f"`{name}={value}`" if value else f"`{name}`"


def _literal(value: str) -> str:
    if value.endswith("=NAME"):
        return f"{{{value.removesuffix('=NAME')!r}: NAME}}"
    return value if value.isupper() or value.isdigit() or value.startswith("'") else repr(value)
