"""Quotes and BOMs: how each line is read, and the buyer's own word on which part it is."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError
from planner.inputs.quotes.offers import QuoteReport
from planner.reporting.content import quotes as content
from planner.reporting.excel.quotes import write_quotes_workbook
from planner.web.pages.common import change, download, go, made_for_download, project, project_pages, say
from planner.workspace import settling, storage, uploads, waiting
from planner.workspace.documents import revisions_on, users_of
from planner.workspace.matches import Match, for_one_line, matches_of, set_matches, undo_matches
from planner.workspace.options import SavedOption
from planner.workspace.project import MATCHES, Project, Shelf
from planner.workspace.reading import read_lines

pages = project_pages("quotes")
_LINES_ON_A_PAGE = 200
_SHELF = "<any(quotes, boms):shelf>"


class Quote(NamedTuple):
    name: str
    reports: tuple[QuoteReport, ...]
    problems: list[str]
    users: list[SavedOption]


def _read(shelf: Shelf, name: str) -> Quote:
    path = project().file(shelf, name)
    users = users_of(project(), f"{shelf}/{name}")
    try:
        return Quote(name, read_lines(project(), shelf, path).reports, [], users)
    except InputError as error:
        return Quote(name, (), error.problems, users)


def _fees(quote: Quote) -> list[settling.QuotedFee]:
    """Its fees, as the first option that uses it takes them."""
    for option in quote.users:
        with suppress(InputError):
            return settling.fees_on(option, f"quotes/{quote.name}")
    return []


@pages.get("/quotes")
def show() -> ResponseReturnValue:
    revisions = revisions_on(project(), "quotes")
    suppliers = Counter(supplier for revision in revisions for supplier in revision.contents.suppliers)
    return render_template(
        "quotes.html",
        quotes=[(revision, _read("quotes", revision.name)) for revision in revisions],
        twice=[supplier for supplier, count in suppliers.items() if count > 1],
        waiting=waiting.waiting_on(project(), "quotes"),
        content=content,
        matches=matches_of(project()),
    )


@pages.get(f"/{_SHELF}/<name>")
def lines(shelf: Shelf, name: str) -> ResponseReturnValue:
    quote = _read(shelf, name)
    start = max(0, request.args.get("from", 0, int))
    ranked = [line for report in quote.reports for line in content.ranked(report)]
    ranked.sort(key=lambda line: line.is_left_out)
    return render_template(
        "quote.html",
        shelf=shelf,
        quote=quote,
        fees=_fees(quote),
        content=content,
        catalog_parts=project().catalog().parts,
        lines=ranked[start : start + _LINES_ON_A_PAGE],
        start=start,
        total=len(ranked),
        on_a_page=_LINES_ON_A_PAGE,
    )


@pages.get(f"/{_SHELF}/<name>/lines.xlsx")
def workbook(shelf: Shelf, name: str) -> ResponseReturnValue:
    path = project().file(shelf, name)
    reports = read_lines(project(), shelf, path).reports
    return made_for_download(lambda out: write_quotes_workbook(reports, out), f"{path.stem} lines.xlsx")


@pages.post("/quotes/<name>/use")
def use(name: str) -> ResponseReturnValue:
    file = f"quotes/{project().file('quotes', name).name}"
    change(lambda changed: uploads.use_in_every_option(changed, file))
    say("good", f"Every option now uses {name}.")
    return go(".show")


def _settled(name: str, answer: Callable[[Project, str], list[SavedOption]], told: str) -> ResponseReturnValue:
    file = f"quotes/{project().file('quotes', name).name}"
    users = change(lambda changed: [option.name for option in answer(changed, file)])
    say("good", f"{told} for {phrases.first_few(users)}.")
    return go(".lines", shelf="quotes", name=name)


@pages.post("/quotes/<name>/confirm")
def confirm_price(name: str) -> ResponseReturnValue:
    where = request.form.get("where", "")
    return _settled(name, partial(settling.confirm_price, where=where), f"The price in {where} is confirmed")


@pages.post("/quotes/<name>/fee")
def decide_fee(name: str) -> ResponseReturnValue:
    is_accepted = "accept" in request.form
    answer = partial(settling.decide_fee, source=request.form.get("source", ""), is_accepted=is_accepted)
    return _settled(name, answer, f"The fee is {'accepted' if is_accepted else 'declined'}")


def _shelf() -> Shelf:
    return "boms" if request.values.get("shelf") == "boms" else "quotes"


def _place() -> dict[str, Any]:
    """The page of lines that a match was made on, if any."""
    return {key: request.values[key] for key in ("shelf", "quote", "from") if request.values.get(key)}


def _back() -> ResponseReturnValue:
    if not (name := _place().get("quote")):
        return go(".show")
    return go(".lines", shelf=_shelf(), name=name, **{"from": _place().get("from")})


@pages.post("/matches")
def match() -> ResponseReturnValue:
    form = request.form
    part = (form.get("part") or form.get("typed", "")).strip()
    if not (part or "forget" in form):
        raise InputError("Choose the catalog's part first.")
    compatible = "yes" if "compatible" in form else ""
    wanted = Match(form.get("supplier", ""), form.get("quoted", ""), form.get("description", ""), part, compatible)
    rows = [wanted]
    if name := form.get("quote"):
        rows = for_one_line(project(), wanted, [line for each in _read(_shelf(), name).reports for line in each.lines])
    key = change(lambda changed: set_matches(changed, rows))
    fate = {"": "no longer matched by you", "ignore": "left out"}.get(part, f"matched to {part}")
    say("good", f"{rows[-1].quoted_as} is {fate}.", undo=url_for(".undo", key=key, **_place()))
    return _back()


@pages.post("/matches/undo/<key>")
def undo(key: str) -> ResponseReturnValue:
    undo_matches(project(), key)
    say("good", "The matches are as they were before.")
    return _back()


@pages.get(f"/{MATCHES}")
def matches() -> ResponseReturnValue:
    return download(storage.entry(project().folder, MATCHES), MATCHES)
