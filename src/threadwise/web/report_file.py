"""A report as one file that loads nothing and runs no script."""

import base64
import hashlib
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from markupsafe import Markup

from threadwise.community import Community
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.services.reports import Report
from threadwise.web.templating import TEMPLATES, WEB, about


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ThreadwiseError(f"A report is a web page, so end its name with .html: not {path.name!r}.")
    if not path.parent.is_dir():
        raise NotFoundError(f"There is no folder {path.parent} to write {path.name} in.")


def write_report(community: Community, path: str | PathLike[str], report: Report | None = None) -> None:
    """`report` is from `Community.report`. By default it is that of the last 90 days."""
    path = Path(path)
    check_destination(path)
    path.write_bytes(report_page(community, report or community.report()).encode())


def report_page(community: Community, report: Report) -> str:
    style = (WEB / "static" / "report.css").read_text("utf-8")
    return TEMPLATES.get_template("report.html").render(
        report=report,
        site=about(community),
        written=datetime.now(UTC),
        offline=True,
        style=Markup(style),
        policy=f"default-src 'none'; style-src {_fingerprint(style)}; img-src data:; base-uri 'none'; "
        "form-action 'none'",
    )


def _fingerprint(source: str) -> str:
    """What lets this very stylesheet, and no other, past the content security policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
