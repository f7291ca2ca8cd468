"""From a body in any syntax to sanitised HTML."""

import nh3
from markupsafe import Markup

from threadwise.present.bodies.bbcode import with_bbcode_read, with_code_fenced
from threadwise.present.bodies.markdown import is_markdown, markdown_html
from threadwise.present.bodies.plain import plain_html
from threadwise.present.bodies.tidying import CLASSES, TAGS, tidied
from threadwise.sources.mail.fields import is_digest
from threadwise.text.html_parts import opens_as_html

MOST_SHOWN = 200_000
_EMPTY = '<p class="remark">This post has no text.</p>'
_CUT_SHORT = f'<p class="remark">This post is cut short after {MOST_SHOWN:,} characters.</p>'
# Safety rests on this alone. The steps before it are there to make a post readable, and quick to parse.
_SANITISER = nh3.Cleaner(
    tags=set(TAGS),
    attributes={"a": {"href"}, "ol": {"start"}, "td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}},
    allowed_classes={tag: set(CLASSES) for tag in ("a", "span", "div", "p")},
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}, "p": {"dir": "auto"}},
    url_schemes={"http", "https", "ftp", "mailto"},
    url_relative="deny",
    link_rel="noopener noreferrer nofollow",
)


def as_posted(body: str | None, url: str | None = None, id: str = "") -> Markup:
    """Links are resolved against the post's `url`. Its `id` tells whether it is mail."""
    text = (body or "")[:MOST_SHOWN].replace("\r\n", "\n")
    # In mail, `# a comment` is no heading and `a*b*c` no emphasis.
    markup = plain_html(text) if is_digest(id) else with_bbcode_read(_html(text))
    safe = _SANITISER.clean(tidied(markup, url)) or _EMPTY
    ending = _CUT_SHORT if len(body or "") > MOST_SHOWN else ""
    return Markup(f'<div class="posted" dir="auto">{safe}{ending}</div>')


def _html(text: str) -> str:
    if opens_as_html(text):
        # On GitHub, Markdown may open with `<details>` or a picture.
        is_mixed = ("\n```" in text and "<pre" not in text) or not text.rstrip().endswith(">")
        return markdown_html(text) if is_mixed and "<p>" not in text and is_markdown(text) else text
    text = with_code_fenced(text)
    return markdown_html(text) if is_markdown(text) else plain_html(text)
