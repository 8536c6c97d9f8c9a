"""A page of blocks, as a whole file or as markup for a place in another page."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import planner
from planner.reporting.content.blocks import Notice, Paragraph
from planner.reporting.content.decision import SIGNATURE
from planner.reporting.outline.report import Block, Report
from planner.reporting.pictures import charts
from planner.reporting.pictures.scene import option_swatch


@cache
def _templates() -> Environment:
    loader = PackageLoader("planner.reporting.html")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.globals |= {"draw": charts.draw, "swatch": option_swatch, "signature": SIGNATURE}
    return environment


@cache
def stylesheet() -> str:
    """The report's stylesheet. Its rules hold only within an element of the class ``report``."""
    return (files("planner.reporting.html") / "templates" / "report.css").read_text(encoding="utf-8")


def markup(blocks: Iterable[Block]) -> Markup:
    """Any blocks, in a ``report`` element of their own."""
    return Markup(vars(_templates().get_template("blocks.html").module)["report"](blocks))


class Page(NamedTuple):
    """All text is escaped."""

    title: str
    # One element, which needs the stylesheet and nothing else.
    element: Markup

    @classmethod
    def of_report(cls, report: Report) -> "Page":
        """The first page, a table of contents, and the sections."""
        macros = vars(_templates().get_template("blocks.html").module)
        return cls(report.decision.title, Markup(macros["decided"](report.decision, report.sections)))

    @classmethod
    def of_blocks(cls, title: str, lead: str, blocks: list[Block]) -> "Page":
        """A page for a result that asks for no decision."""
        leading: list[Block] = [block for block in blocks if isinstance(block, Notice) and block.leads]
        rest = [block for block in blocks if not (isinstance(block, Notice) and block.leads)]
        return cls(title, markup([*leading, Paragraph(title, "title"), Paragraph(lead, "lead"), *rest]))

    def body(self) -> Markup:
        return self.element

    def html(self) -> str:
        """A file that needs no other."""
        template = _templates().get_template("page.html")
        return template.render(page=self, stylesheet=Markup(stylesheet()), version=planner.__version__)
