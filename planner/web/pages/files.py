"""A project's documents, shelf by shelf: uploading, revising, downloading and deleting them."""

from pathlib import Path
from typing import NamedTuple

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue

from planner import phrases
from planner.errors import InputError, noting
from planner.inputs.quotes.column_names import MEANINGS, UnclearColumnsError, column_match
from planner.web.pages.common import change, download, go, project, project_pages, say, say_deleted, uploads
from planner.workspace import runs, storage, waiting
from planner.workspace import uploads as incoming
from planner.workspace.consequences import WouldBreakError, carefully
from planner.workspace.deleting import delete_document
from planner.workspace.documents import Revision, revisions_on, users_of
from planner.workspace.matches import Match, add_matches, matches_in, set_matches
from planner.workspace.options import options_of
from planner.workspace.project import SHELVES, Project, Shelf
from planner.workspace.reading import WITH_LINES, Upload

pages = project_pages("files")
_SHELF = f"<any({', '.join(SHELVES)}):shelf>"
_RESULTS_SHOWN = {"halls": "", "standing": "survey", "boms": "audit"}


class _Asked(NamedTuple):
    """What the user wants of an upload."""

    replaces: str
    is_for_every_option: bool


def to_shelf(shelf: Shelf, chosen: list[str] | None = None) -> ResponseReturnValue:
    own_pages = {"quotes": "quotes.show", "catalogs": "catalog.show"}
    return go(own_pages[shelf]) if shelf in own_pages else go("files.show", shelf=shelf, chosen=chosen or None)


def _sure_wiring(revisions: list[Revision], chosen: list[str]) -> str:
    """The file that is offered as the wiring. A list of cables is only if nothing else could be."""
    possible = [revision for revision in revisions if revision.contents.holds != "ufm-systems"]
    if len(possible) == 1:
        return possible[0].file
    dumps = [revision.file for revision in possible if revision.file in chosen and revision.contents.holds != "cables"]
    return dumps[0] if len(dumps) == 1 else ""


@pages.get("/<any(halls, standing, boms):shelf>")
def show(shelf: Shelf) -> ResponseReturnValue:
    revisions = revisions_on(project(), shelf)
    chosen = request.args.getlist("chosen") or [revision.file for revision in revisions[:1]]
    systems = project().catalog().systems.values() if shelf == "standing" else ()
    return render_template(
        f"{shelf}.html",
        revisions=revisions,
        chosen=chosen,
        wiring=_sure_wiring(revisions, chosen),
        waiting=waiting.waiting_on(project(), shelf),
        options=options_of(project()),
        systems=[system for system in systems if system.status != "retired"],
        earlier=[run for run in runs.runs_of(project()) if run.request.kind == _RESULTS_SHOWN[shelf]],
    )


def _named(shelf: Shelf, name: str) -> str:
    return f"{shelf}/{project().file(shelf, name).name}" if name else ""


@pages.post(f"/files/{_SHELF}")
def upload(shelf: Shelf) -> ResponseReturnValue:
    asked = _Asked(_named(shelf, request.form.get("replaces", "")), shelf == "quotes" and "everywhere" in request.form)
    problems: list[str] = []
    stored = []
    for each in uploads():
        with noting(problems):
            if not (shelf in WITH_LINES and _add_as_matches(each)):
                stored += _store_or_hold(shelf, each, asked)
    say("error", *problems)
    return to_shelf(shelf, stored)


def _add_as_matches(upload: Upload) -> bool:
    """Adds the matches that an upload holds, and says whether it is a file of matches."""
    if not (matches := matches_in(project(), upload)):
        return False
    name = storage.file_name(upload.name)
    try:
        undo = carefully(project(), lambda changed: add_matches(changed, matches, name))
    except WouldBreakError as error:
        say("error", f"The matches in {name} were not added.", *error.consequences)
        return True
    told = f"{name} holds {phrases.count(len(matches), 'match', 'matches')}, which are added to the project's."
    say("good", told, undo=url_for("quotes.undo", key=undo))
    return True


def _store_or_hold(shelf: Shelf, upload: Upload, asked: _Asked, is_confirmed: bool = False) -> list[str]:
    """The file that an upload is stored as, or none if it has to wait for the user's decision."""

    def store(changed: Project) -> incoming.Stored:
        stored = incoming.store(changed, shelf, upload, asked.replaces)
        if asked.is_for_every_option and not stored.replaced:
            incoming.use_in_every_option(changed, stored.file)
        return stored

    try:
        stored = carefully(project(), store, is_confirmed)
    except WouldBreakError as error:
        note = waiting.Waiting(
            shelf=shelf,
            name=storage.file_name(upload.name),
            consequences=error.consequences,
            may_revise=[] if asked.replaces else incoming.from_the_same_supplier(project(), shelf, upload),
            **asked._asdict(),
        )
        waiting.hold(project(), note, upload.content)
        return []
    except UnclearColumnsError as error:
        name = storage.file_name(upload.name)
        note = waiting.Waiting(shelf=shelf, name=name, questions=list(error.questions), **asked._asdict())
        waiting.hold(project(), note, upload.content)
        return []
    _say_stored(stored)
    return [stored.file]


def _say_stored(stored: incoming.Stored) -> None:
    name = Path(stored.file).name
    users = phrases.first_few(option.name for option in users_of(project(), stored.file))
    used = f" It is used by {users}." if users else ""
    if stored.replaced:
        told = f"The new {name} replaces the earlier {Path(stored.replaced).name}.{used} Results of that are now stale."
        say("good", told, undo=url_for("projects.restore", key=stored.undo))
    else:
        say("good", f"{name} is {'added' if stored.is_new else 'in the project already'}.{used}")
    if stored.remark:
        say("warning", stored.remark)


def _name_columns(note: waiting.Waiting) -> None:
    """Saves what the form says that each column holds, as matches of the file's supplier."""
    matches = []
    for table, question in enumerate(note.questions):
        for at, column in enumerate(question.columns):
            typed = request.form.get(f"column.{table}.{at}")
            if meaning := next((meaning for meaning in MEANINGS if meaning == typed), None):
                row = column_match(question.supplier, column.name, meaning)
                matches.append(Match(row["Supplier"], row["Quoted As"], part=row["Catalog ID"]))
    if not matches:
        raise InputError("Say what at least one column holds.")
    change(lambda changed: set_matches(changed, matches))


@pages.post(f"/waiting/{_SHELF}/<key>")
def decide(shelf: Shelf, key: str) -> ResponseReturnValue:
    """Adds an upload that waits, names its columns, tries it as another file's revision, or discards it."""
    with project().lock:
        note, upload = waiting.find(project(), shelf, key)
        stored = []
        if "discard" in request.form:
            say("note", f"{note.name} is discarded.")
        else:
            if note.questions:
                _name_columns(note)
            replaces = _named(shelf, request.form.get("replaces") or Path(note.replaces).name)
            asked = _Asked(replaces, note.is_for_every_option)
            stored = _store_or_hold(shelf, upload, asked, "confirmed" in request.form)
        waiting.discard(project(), key)
    return to_shelf(shelf, stored)


@pages.get(f"/files/{_SHELF}/<name>")
def file(shelf: Shelf, name: str) -> ResponseReturnValue:
    return download(project().file(shelf, name), name)


@pages.post(f"/files/{_SHELF}/<name>/delete")
def delete(shelf: Shelf, name: str) -> ResponseReturnValue:
    say_deleted(name, change(lambda changed: delete_document(changed, shelf, name)))
    if users := phrases.first_few(option.name for option in users_of(project(), f"{shelf}/{name}")):
        say("warning", f"It is still named by {users}. Take it off there to plan without it.")
    return to_shelf(shelf)
