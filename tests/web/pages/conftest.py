import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.pages.troubled import troubled_posts
from threadwise.community import Community
from threadwise.web.filters import address

# The first chart may wait for Vega's bundle to be built.
_PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("no Chromium on PATH: install your system's `chromium` package")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@pytest.fixture
def window(chromium):
    """Open a tab on an address. The test fails on any console error or dialog, or a request elsewhere."""
    faults = []
    with ExitStack() as stack:

        def open_(home, **options):
            def confine(route):
                if route.request.url.startswith(home):
                    route.continue_()
                else:
                    faults.append(f"request to {route.request.url}")
                    route.abort()

            context = stack.enter_context(chromium.new_context(base_url=home, **options))
            context.set_default_timeout(_PATIENCE_MS)
            context.route("**/*", confine)
            tab = context.new_page()
            tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
            tab.on("pageerror", lambda error: faults.append(error.message))
            tab.on("dialog", lambda dialog: (faults.append(f"dialog {dialog.message}"), dialog.dismiss()))
            tab.goto(home)
            return tab

        yield open_
    assert faults == []


@pytest.fixture
def browse(serve, window):
    """A tab on a community's overview. In this order the tab closes first, so no late request is refused."""
    return lambda community, **options: window(str(serve(community).base_url), **options)


@pytest.fixture(scope="session")
def troubled(tmp_path_factory):
    """A fitted forum with every kind of finding, for tests that change no post."""
    community = Community(tmp_path_factory.mktemp("troubled"))
    community.import_(troubled_posts())
    community.fit(topics=3, sweeps=10)
    return community


@pytest.fixture
def unwarmed(monkeypatch):
    """A server that prepares nothing in the background, which would outlast most tests."""
    monkeypatch.setattr("threadwise.web.pages.keep_warm", lambda *_: None)


@pytest.fixture
def tab(browse, sample):
    return browse(sample)


@pytest.fixture
def addresses():
    """Every page of a community, with its busiest user and its longest thread."""

    def of(community):
        threads = community.search_threads(n=10**6)[0].sort("replies", descending=True)["id"].head(1)
        return [
            *("/", "/queue", "/ask", "/topics", "/topics?recent=true", "/people", "/health", "/accuracy"),
            *("/topics/1", "/topics/1?by=day", "/topics/1?by=hour&zone=Asia/Tokyo"),
            *("/threads", "/threads?q=the", "/threads/solved", "/threads/buried"),
            *(
                "/roster",
                "/impact",
                "/recurring",
                "/recurring?show=bursts",
                "/recurring?show=linked&recent=true",
            ),
            *(address("/people/user", id=user) for user in community.users()["user"].head(1)),
            *(address("/threads/thread", id=id, order="best") for id in threads),
            *(address(path, question=id) for id in threads for path in ("/ask", "/similar", "/queue/people")),
        ]

    return of
