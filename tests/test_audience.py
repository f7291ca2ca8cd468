"""One message, as each interface says it."""

import ast
import inspect
import pickle
import re
from pathlib import Path

import pytest

import threadwise
from threadwise.audience import COMMANDS, IN_REQUESTS, Audience, parameter, worded
from threadwise.community import Community
from threadwise.errors import NotFoundError
from threadwise.web.app import create_app
from threadwise.web.templating import WEB

OTHERS = (Audience.PYTHON, Audience.API, Audience.PAGE)
THERE = "(on the server’s command line)"
OPTION = re.compile(r"(?<![^\s])(--[a-z][a-z-]+|-n\b)")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "Raise --max-per-user.",
            ["Raise `max_per_user`.", "Raise `max_per_user`.", "Raise “Weekly limit”."],
        ),
        ("Use --method live.", ["Use `method='live'`.", "Use `method=live`.", "Use `method=live`."]),
        (
            "No such id. `threadwise threads` lists them.",
            [
                "No such id. `Community.threads` lists them.",
                "No such id. `GET /api/threads` lists them.",
                "No such id. The Threads page lists them.",
            ],
        ),
        (
            "Lower --days. Or run `threadwise fit` with --since 2020-01-01.",
            [
                "Lower `days`. Or run `Community.fit` with `since='2020-01-01'`.",
                f"Lower `days`. Or run `threadwise fit` with `--since 2020-01-01` {THERE}.",
                f"Lower “Days”. Or run `threadwise fit` with `--since 2020-01-01` {THERE}.",
            ],
        ),
    ],
)
def test_each_audience_is_told_of_what_it_has(message, expected):
    assert worded(message, Audience.COMMAND_LINE) == message
    assert [worded(message, audience) for audience in OTHERS] == expected


@pytest.mark.parametrize("text", ["Fix. Use --days", "it's -n", "`threadwise fit`", "'a' \"b\" --at"])
def test_a_users_own_text_is_left(text):
    for audience in OTHERS:
        assert worded(f"The asker's {text!r} is not here. Lower --days.", audience).startswith(
            f"The asker's {text!r} is not here. Lower {'“' if audience is Audience.PAGE else '`'}"
        )


def test_an_error_keeps_its_own_words_between_processes():
    error = pickle.loads(pickle.dumps(NotFoundError("Lower --days.")))
    assert (str(error), error.args) == ("Lower `days`.", ("Lower --days.",))


def messages():
    """Every text in the code below the interfaces."""
    for path in Path(threadwise.__file__).parent.rglob("*.py"):
        source = path.read_text("utf-8")
        if path.parent.name == "cli" or path.name in ("audience.py", "server.py") or "--" not in source:
            continue
        nodes = list(ast.walk(ast.parse(source)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                yield node.value


def test_what_messages_name_exists(tmp_path):
    community = Community(tmp_path)
    verbs = [getattr(community, name) for name in dir(Community) if not name.startswith("_")]
    parameters = {name for verb in filter(callable, verbs) for name in inspect.signature(verb).parameters}
    texts = [text for text in messages() if "-" in text]
    named = {option for text in texts for option in OPTION.findall(re.sub("`.*?`", "", text))}
    assert len(named) > 20
    assert {option for option in named if parameter(option) not in parameters} == set()
    for text in texts:
        for audience in OTHERS:
            assert worded(once := worded(text, audience), audience) == once

    api = create_app(community).openapi()
    requests = {
        f"{method.upper()} {path}": it for path, of in api["paths"].items() for method, it in of.items()
    }
    taken = {given["name"] for request in requests.values() for given in request.get("parameters", ())}
    taken |= {key for body in api["components"]["schemas"].values() for key in body.get("properties", ())}
    pages = "".join(path.read_text("utf-8") for path in (WEB / "templates").rglob("*.html"))
    for option, label in IN_REQUESTS.items():
        assert parameter(option) in taken
        assert label is None or re.search(rf'(<label[^>]*>|, "){label}', pages), label
    for verb, request, page in COMMANDS.values():
        assert callable(getattr(community, verb))
        assert request is None or request in requests
        assert page is None or f"block title %}}{page}" in pages
