"""One self-contained HTML page, put together from plain blocks. All text is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

import planner
from planner.reporting.content.listing import Listing
from planner.reporting.pictures.scene import Scene


@dataclass
class Page:
    title: str
    lead: str
    _blocks: list[dict[str, Any]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, *paragraphs: str) -> None:
        self._blocks += [{"kind": "text", "text": text} for text in paragraphs if text]

    def warnings(self, sentences: Iterable[str]) -> None:
        self._blocks += [{"kind": "warning", "text": text} for text in sentences if text]

    def figures(self, values: Mapping[str, str]) -> None:
        self._blocks.append({"kind": "figures", "figures": values})

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]], numeric: Iterable[int] = ()) -> None:
        if (rows := list(rows)) or headings:
            self._blocks.append({"kind": "table", "headings": headings, "rows": rows, "numeric": set(numeric)})

    def listing(self, listing: Listing) -> None:
        self.heading(listing.title)
        self.table(listing.headings, listing.texts(), listing.numeric)

    def pictures(self, *scenes: Scene, captions: bool = True) -> None:
        self._blocks.append({"kind": "pictures", "scenes": scenes, "captions": captions})

    def html(self) -> str:
        loader = PackageLoader("planner.reporting.html")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        template = environment.get_template("page.html")
        return template.render(title=self.title, lead=self.lead, blocks=self._blocks, version=planner.__version__)
