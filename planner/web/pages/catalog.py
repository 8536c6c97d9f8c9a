"""The catalog as the project sees it: its own files, their check, and each part, which can be edited."""

import re

from flask import render_template, request
from flask.typing import ResponseReturnValue

from planner.errors import InputError
from planner.hardware.catalog_check import check_catalog
from planner.inputs.catalog.tables import SCHEMAS, load_catalog
from planner.reporting.content import catalog as content
from planner.reporting.excel.catalog_workbook import write_catalog_workbook
from planner.web.pages.common import change, go, made_for_download, project, project_pages, say
from planner.workspace import part_edits, storage, waiting
from planner.workspace.documents import revisions_on

pages = project_pages("catalog")
_TABLE = f"<any({', '.join(SCHEMAS)}):table>"


@pages.get("/catalog")
def show() -> ResponseReturnValue:
    files, check, problems = project().files("catalogs"), [], []
    try:
        catalog = project().catalog()
        check = (
            content.check_blocks(check_catalog(catalog, load_catalog()), bool(files))
            if files or "check" in request.args
            else []
        )
    except InputError as error:
        problems = error.problems
    return render_template(
        "catalog.html",
        revisions=sorted(revisions_on(project(), "catalogs"), key=lambda revision: files.index(revision.file)),
        waiting=waiting.waiting_on(project(), "catalogs"),
        check=check,
        problems=problems,
        tables=list(SCHEMAS),
    )


@pages.get("/catalog.xlsx")
def workbook() -> ResponseReturnValue:
    return made_for_download(lambda path: write_catalog_workbook(project().catalog(), path), "catalog.xlsx")


@pages.get(f"/catalog/{_TABLE}")
def rows(table: str) -> ResponseReturnValue:
    return render_template("catalog_table.html", table=table, listing=content.listing(project().catalog(), table))


def _cells(table: str, key: str) -> dict[str, str]:
    if key not in (catalog := project().catalog()).table(table):
        raise storage.NotThereError(key)
    return part_edits.cells_of(catalog, table, key)


@pages.get(f"/catalog/{_TABLE}/<path:key>")
def part(table: str, key: str) -> ResponseReturnValue:
    cells = _cells(table, key)
    return render_template("part.html", table=table, key=key, cells=cells, opened=cells, errors={})


@pages.post(f"/catalog/{_TABLE}/<path:key>")
def save_part(table: str, key: str) -> ResponseReturnValue:
    """Only the columns that were changed are written, over any that an earlier edit changed. A new id makes a new part."""
    with project().lock:
        now = _cells(table, key)
        sent, opened = (
            {column: request.form.get(prefix + column, text).strip() for column, text in now.items()}
            for prefix in ("", "was:")
        )
        own = sent["id"].lower()
        changed = {column: text for column, text in sent.items() if text != opened[column]}
        if own != key:
            changed = part_edits.as_a_new_row(sent, opened)
        try:
            if clashes := [
                each for each in changed if own == key and now[each].strip() not in (opened[each], sent[each])
            ]:
                raise InputError(
                    f"({each}): was changed to '{now[each]}' elsewhere. Save again to keep yours" for each in clashes
                )
            if own != key and own in project().catalog().rows:
                raise InputError(f"(id): the catalog has '{own}' already")
            name = change(lambda edited: part_edits.save(edited, table, own, changed)) if changed else ""
        except InputError as error:
            errors = dict[str, list[str]]()
            for problem in error.problems:
                found = re.search(r"\((\w+)\): (.*)", problem)
                errors.setdefault(found[1] if found and found[1] in now else "", []).append(
                    found[2] if found else problem
                )
            return render_template("part.html", table=table, key=key, cells=sent, opened=now, errors=errors), 400
    say(
        "good",
        f"Saved as {name}, which every option of this project now uses." if changed else "Nothing was changed.",
    )
    if own != key:
        say(
            "note",
            f"It has none of the part numbers and sources of {key}, and its price is an estimate until you give a source.",
        )
    return go(".part", table=table, key=own)
