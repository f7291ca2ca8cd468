"""A chart as a file."""

import json
from os import PathLike
from pathlib import Path

import vl_convert

from threadwise.charts.specs import Spec
from threadwise.errors import ThreadwiseError

KINDS = (".png", ".svg", ".html")


def save_chart(spec: Spec, path: str | PathLike[str]) -> None:
    """Write PNG, SVG or HTML, by the file's ending. None of them loads anything from elsewhere."""
    path = Path(path)
    kind = path.suffix.lower()
    if kind not in KINDS:
        raise ThreadwiseError(f"Cannot draw {path.name}: end its name with one of {', '.join(KINDS)}.")
    if kind == ".png":
        path.write_bytes(vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[]))
    elif kind == ".svg":
        path.write_text(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]), "utf-8")
    else:
        # A tag or a name may hold `</script>`, which must not end the script that carries it.
        text = json.dumps(spec).replace("<", "\\u003c")
        path.write_text(_PAGE.format(vega=vega_script(), spec=text), "utf-8")


def vega_script() -> str:
    """Vega, Vega-Lite and `vegaEmbed` as one script."""
    return vl_convert.javascript_bundle()  # type: ignore[call-arg]  # Its stub omits the default.


_PAGE = """<!doctype html>
<meta charset="utf-8"><title>Threadwise</title>
<div id="chart"></div>
<script>{vega}</script>
<script>vegaEmbed("#chart", {spec}, {{actions: {{editor: false}}}})</script>
"""
