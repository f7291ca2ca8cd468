"""The manual's examples work, its links lead somewhere, and its references match the code."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from scripts.make_references import REFERENCES
from threadwise.cli.app import app
from threadwise.sources.sample import sample_posts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# These serve, ask at the terminal, download, take minutes, or name what only the reader has. They are parsed.
NOT_RUN = re.compile(
    r"^(start|serve|label|forget|extract|evaluate (statuses|similar)|import \S)"
    r"|://|--send|^outbox --dismiss|--embeddings|--cluster|--test|--protocol paper|,100|[A-Z]{4}"
)


def blocks(language):
    return [
        block
        for page in PAGES
        for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    ]


def examples():
    text = "\n".join(blocks("(?:sh|text)")).replace("\\\n", " ")
    # A help text's example runs on to the end of its paragraph.
    text = re.sub(
        r"Example: (.*?)\n\n", lambda found: "\n" + " ".join(found[1].split()) + "\n", text, flags=re.S
    )
    lines = re.findall(r"^(?:uv run )?threadwise (.*)", text, re.M)
    return list(dict.fromkeys(shlex.join(shlex.split(line, comments=True)) for line in lines))


@pytest.fixture(scope="module")
def some_posts():
    return sample_posts().head(20).drop("tags")


@pytest.fixture
def readers_folder(own_sample, some_posts, quick_fits, tmp_path, monkeypatch):
    """The working folder, with the sample as its community."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("THREADWISE_COMMUNITY", raising=False)
    shutil.move(own_sample.folder, "community")
    some_posts.write_csv("threads.csv")


@pytest.mark.parametrize("example", examples())
def test_a_command_example(example, readers_folder, capsys):
    command, arguments = typer.main.get_command(app), shlex.split(example)
    if NOT_RUN.search(example) or example == "import":
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        assert command.make_context(example, arguments).params
        return
    assert not app(arguments, standalone_mode=False)
    assert any(capsys.readouterr())


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.splitlines()[-1][:40])
def test_a_python_example(code, readers_folder):
    exec(code, {})


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


@pytest.mark.parametrize("file", REFERENCES)
def test_a_reference_is_up_to_date(file):
    assert (ROOT / "docs" / file).read_text("utf-8") == REFERENCES[file](), "run scripts/make_references.py"
