"""The quotes: how each line is read, and the buyer's own word on those that are not matched."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from flask import render_template, request
from flask.typing import ResponseReturnValue

from planner.errors import InputError
from planner.inputs.quotes.offers import QuoteReport
from planner.reporting.content import quotes as content
from planner.reporting.excel.quotes import write_quotes_workbook
from planner.web.pages.common import download, go, made_for_download, project, project_pages, say
from planner.workspace import storage, uploads
from planner.workspace.matches import matches_of, set_matches
from planner.workspace.options import SavedOption, options_of
from planner.workspace.project import MATCHES

pages = project_pages("quotes")
_LINES_ON_A_PAGE = 200


class Quote(NamedTuple):
    name: str
    reports: tuple[QuoteReport, ...]
    problems: list[str]
    users: list[SavedOption]


def _read(path: Path) -> Quote:
    users = [each for each in options_of(project()) if f"quotes/{path.name}" in each.files]
    try:
        return Quote(path.name, uploads.read_quotes(project(), path).reports, [], users)
    except InputError as error:
        return Quote(path.name, (), error.problems, users)


@pages.get("/quotes")
def show() -> ResponseReturnValue:
    quotes = [_read(project().folder / name) for name in project().files("quotes")]
    suppliers = Counter(
        supplier for quote in quotes for report in quote.reports for supplier in uploads.suppliers_of(report)
    )
    twice = [supplier for supplier, count in suppliers.items() if count > 1]
    return render_template("quotes.html", quotes=quotes, twice=twice, content=content, matches=matches_of(project()))


@pages.get("/quotes/<name>")
def lines(name: str) -> ResponseReturnValue:
    quote, start = _read(project().file("quotes", name)), max(0, request.args.get("from", 0, int))
    ranked = [line for report in quote.reports for line in content.ranked(report)]
    shown = {"lines": ranked[start : start + _LINES_ON_A_PAGE], "start": start, "total": len(ranked)}
    return render_template("quote.html", quote=quote, content=content, catalog_parts=project().catalog().parts, **shown)


@pages.get("/quotes/<name>/lines.xlsx")
def workbook(name: str) -> ResponseReturnValue:
    reports = uploads.read_quotes(project(), project().file("quotes", name)).reports
    return made_for_download(lambda path: write_quotes_workbook(reports, path), "lines.xlsx")


@pages.post("/quotes/<name>/use")
def use(name: str) -> ResponseReturnValue:
    uploads.use_in_every_option(project(), f"quotes/{project().file('quotes', name).name}")
    say("good", f"Every option now uses {name}.")
    return go(".show")


@pages.post("/matches")
def match() -> ResponseReturnValue:
    form = request.form
    part, quoted = (form.get("part") or form.get("typed", "")).strip(), form.get("quoted", "")
    if not (part or "forget" in form):
        raise InputError("Choose the catalog's part first.")
    own = {"Supplier": form.get("supplier", ""), "Quoted As": quoted, "Description": form.get("description", "")}
    set_matches(project(), [own | {"Catalog ID": part, "Compatible": "yes" * ("compatible" in form)}])
    say(
        "good",
        f"{quoted} is " + {"": "no longer matched by you.", "ignore": "left out."}.get(part, f"matched to {part}."),
    )
    return go(".lines", name=form["quote"]) if form.get("quote") else go(".show")


@pages.get(f"/{MATCHES}")
def matches() -> ResponseReturnValue:
    return download(storage.entry(project().folder, MATCHES), MATCHES)
