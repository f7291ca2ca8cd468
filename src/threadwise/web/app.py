"""The web application, put together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from threadwise.community import Community
from threadwise.web import api, login, pages, webhooks
from threadwise.web.access import Secrets
from threadwise.web.failures import handle_failures
from threadwise.web.jobs import Jobs
from threadwise.web.security import Guard
from threadwise.web.sessions import Sessions

_STATIC = Path(__file__).with_name("static")
_DESCRIPTION = (
    "Requests and responses are JSON, and times are ISO 8601. Lists take `offset` and `limit`. "
    "A refusal names its cause in `detail`. A server with a token needs `Authorization: Bearer TOKEN`."
)


def create_app(community: Community, secrets: Secrets | None = None, jobs: Jobs | None = None) -> FastAPI:
    secrets, jobs = secrets or Secrets(), jobs or Jobs()
    app = FastAPI(
        title="Threadwise",
        description=_DESCRIPTION,
        version=version("threadwise"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lambda _: jobs.going(community.folder),
    )
    app.state.community, app.state.secrets, app.state.jobs = community, secrets, jobs
    app.state.sessions = Sessions(secrets, community.store) if secrets.token else None
    app.add_middleware(Guard, sessions=app.state.sessions)
    for part in (api, webhooks, login):
        app.include_router(part.router)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC), name="static")
    handle_failures(app, pages.error_page)
    return app
