"""A report as HTML that needs no script and no network."""

import itertools
import re
import zlib
from importlib.resources import files
from typing import Any

from polars_eval.plot._drawing import Chart, require

_DESCRIBED = re.compile(r'<path aria-label="([^"]*)" role="graphics-symbol"([^<>]*)/>')
_IDS = re.compile(r'(<clipPath id="|<g [^<>]*clip-path="url\(#)')
_INTERNAL = ("legend: ", "order: ", "area: ", "shade: ", "row: ", "text: ", "position: ")
_UNSEEN = 'fill-opacity="0"'
_MOST_TARGETS = 1_000
"""How many points of one chart get a tooltip, which is most of a page's size."""


def as_html(**parts: Any) -> str:
    """Fill in `page.html`, which escapes all text."""
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = require("jinja2").Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    html: str = environment.from_string(source, {"svg": _svg}).render(parts)
    return html


def _svg(chart: Chart) -> str:
    """Draw a chart as SVG, in which Vega has escaped all text. Its tooltips need no script."""
    spec = chart.to_dict(validate=False)  # which would take longer than drawing it
    svg: str = require("vl_convert").vegalite_to_svg(spec, allowed_base_urls=[])
    stride, seen = 1 + svg.count(_UNSEEN) // _MOST_TARGETS, itertools.count()

    def titled(mark: re.Match[str]) -> str:
        label, attributes = mark.groups()
        if "line mark" in attributes and ": " in label:  # describes only the line's first point
            return f"<path{attributes}/>"
        if _UNSEEN in attributes and next(seen) % stride:
            return ""
        lines = "\n".join(line for line in label.split("; ") if not line.startswith(_INTERNAL))
        return f"<path{attributes}><title>{lines}</title></path>"

    name = f"chart-{zlib.crc32(svg.encode()):x}"  # a notebook may hold several reports
    return _IDS.sub(rf"\g<1>{name}-", _DESCRIBED.sub(titled, svg))
