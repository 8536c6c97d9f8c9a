"""One self-contained HTML page, put together from blocks. All text is escaped."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

import planner
from planner.reporting.content.blocks import Bars, Curves, Facts, Figures, Notice, Paragraph, Tornado
from planner.reporting.content.listing import Listing
from planner.reporting.pictures import charts
from planner.reporting.pictures.scene import Scene

Block = Paragraph | Notice | Facts | Figures | Listing | Bars | Curves | Tornado | Scene


class Page(NamedTuple):
    title: str
    lead: str
    blocks: list[Block]

    def html(self) -> str:
        loader = PackageLoader("planner.reporting.html")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        return environment.get_template("page.html").render(page=self, draw=charts.draw, version=planner.__version__)
