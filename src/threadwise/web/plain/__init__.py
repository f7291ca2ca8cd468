"""The pages that show nothing of a community: the sign-in form, a refusal and the API's reference."""

from pathlib import Path

from fastapi import Response
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

_FOLDER = Path(__file__).parent
_TEMPLATES = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined)


def plain_page(template: str, status: int = 200, **values: object) -> Response:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values).encode(errors="replace"), status)


def stylesheet() -> Response:
    return FileResponse(_FOLDER / "plain.css")
