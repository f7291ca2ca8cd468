"""Write the command and Python references in docs/ from the code. A test fails when they are out of date."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import typer

import threadwise.services
from threadwise import Community
from threadwise.cli.app import app

DOCS = Path(__file__).parents[1] / "docs"
RESULTS_ELSEWHERE = ("evaluation.backtest", "evaluation.replies", "sources.pages")
NOTICE = "Made from the code by `scripts/make_references.py`."


def commands(group, path: str = "threadwise") -> Iterator[tuple[str, object]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def command_reference() -> str:
    parts = [f"# Commands\n\n{NOTICE} Results go to stdout, and messages to stderr."]
    for name, command in commands(typer.main.get_command(app)):
        text = command.get_help(typer.Context(command, info_name=name, terminal_width=110))
        parts.append(f"## {name}\n\n```text\n{text}\n```")
    return "\n\n".join(parts) + "\n"


def python_reference() -> str:
    """`Community` lists its verbs in groups, each under a comment that names the job."""
    parts = [f"# The verbs of `Community`\n\n{NOTICE} [python.md](python.md) is the guide."]
    described: set[type] = set()
    for job, name in re.findall(
        r"^    (?:# (.+)|(?:def )?([a-z]\w+)(?: = |\())", inspect.getsource(Community), re.M
    ):
        if job:
            parts.append(f"## {job}")
            continue
        verb = getattr(Community, name)
        signature = inspect.signature(verb)
        arguments = [one.replace(annotation=one.empty) for one in signature.parameters.values()][1:]
        result = plain(inspect.formatannotation(signature.return_annotation))
        parts += [f"### {name}", f"`{name}{inspect.Signature(arguments)} -> {result}`", inspect.getdoc(verb)]
        parts += tables(result, described)
    return "\n\n".join(parts) + "\n"


def tables(annotation: str, described: set[type]) -> Iterator[str]:
    """The fields of each result that an annotation names, and of those that they hold, each result once."""
    for kind in (results()[name] for name in re.findall(r"\w+", annotation) if name in results()):
        if kind not in described:
            described.add(kind)
            fields = re.findall(r"((?:^    #.*\n)*)^    (\w+): ([^=\n]+)", inspect.getsource(kind), re.M)
            rows = [
                f"| `{name}` | `{plain(type_).strip()}` | {' '.join(comment.replace('#', '').split())} |"
                for comment, name, type_ in ((cell.replace("|", "\\|") for cell in field) for field in fields)
            ]
            yield "\n".join([f"| Field of `{kind.__name__}` | Type | Meaning |", "|---|---|---|", *rows])
            yield from tables(" ".join(type_ for _, _, type_ in fields), described)


@cache
def results() -> dict[str, type]:
    """The records that verbs return, by name."""
    services = [f"services.{module.name}" for module in pkgutil.iter_modules(threadwise.services.__path__)]
    modules = [import_module(f"threadwise.{name}") for name in (*RESULTS_ELSEWHERE, *services)]
    return {
        name: kind
        for module in modules
        for name, kind in vars(module).items()
        if is_dataclass(kind) and isinstance(kind, type)
    }


def plain(annotation: str) -> str:
    return re.sub(r"(\w+\.)+|['\"]", "", annotation)


REFERENCES = {"commands.md": command_reference, "python-reference.md": python_reference}

if __name__ == "__main__":
    for file, make in REFERENCES.items():
        (DOCS / file).write_text(make(), "utf-8")
