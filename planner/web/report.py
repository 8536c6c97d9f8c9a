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
_DETAIL = re.compile(r'<nav|<h2 class="chapter"')
# A drawing cannot hold a link.
_NOT_TEXT = re.compile(r"(<svg.*?</svg>|<[^>]*>)", re.DOTALL)


def embedded(path: Path, form_url: str) -> Markup:
    """The file may have come in a colleague's zip, so only what a report is made of is let through."""
    cleaner = nh3.Cleaner(
        _TAGS, {"title", "style", "script", "footer"}, {"*": _ATTRIBUTES}, tag_attribute_values=_LINKS
    )
    pieces = _NOT_TEXT.split(cleaner.clean(read_text(path)))
    return Markup("".join(piece if at % 2 else linked(piece, form_url) for at, piece in enumerate(pieces)))


def in_two(report: Markup) -> tuple[Markup, Markup]:
    """The decision page, and the detail from the table of contents on. A report with no decision is all detail."""
    text = str(report)
    if '<div class="decision">' not in text:
        return Markup(), report
    if not (detail := _DETAIL.search(text)):
        return report, Markup()
    return Markup(f"{text[: detail.start()]}</div>"), Markup(f'<div class="report">{text[detail.start() :]}')
