"""A run's ``report.html``, as part of a page."""

import re
from pathlib import Path

import nh3
from markupsafe import Markup

from planner.inputs.text.files import read_text
from planner.web.wording import linked

_TAGS = {
    *(
        "div",
        "section",
        "h1",
        "h2",
        "h3",
        "nav",
        "ol",
        "li",
        "a",
        "p",
        "b",
        "small",
        "dl",
        "dt",
        "dd",
        "figure",
        "figcaption",
    ),
    *("table", "thead", "tbody", "tr", "th", "td", "svg", "rect", "polyline", "text"),
}
_ATTRIBUTES = {
    *(
        "class",
        "scope",
        "colspan",
        "data-label",
        "role",
        "aria-label",
        "aria-hidden",
        "viewBox",
        "x",
        "y",
        "width",
        "height",
    ),
    *("rx", "points", "fill", "color", "stroke", "stroke-width", "font-size", "text-anchor", "dominant-baseline"),
}
# The table of contents links to the report's own sections, and nowhere else.
_SECTIONS = [f"report-{number}" for number in range(1, 100)]
_LINKS = {"h2": {"id": set(_SECTIONS)}, "a": {"href": {f"#{section}" for section in _SECTIONS}}}
# A drawing cannot hold a link.
_NOT_TEXT = re.compile(r"(<svg.*?</svg>|<[^>]*>)", re.DOTALL)


def embedded(path: Path, form_url: str) -> Markup:
    """The file may have come in a colleague's zip, so only what a report is made of is let through."""
    cleaner = nh3.Cleaner(
        _TAGS, {"title", "style", "script", "footer"}, {"*": _ATTRIBUTES}, tag_attribute_values=_LINKS
    )
    pieces = _NOT_TEXT.split(cleaner.clean(read_text(path)))
    return Markup("".join(piece if at % 2 else linked(piece, form_url) for at, piece in enumerate(pieces)))
