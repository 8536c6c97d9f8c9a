"""Documents and options on their way into the trash and back. What comes back takes no other document's place."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError
from planner.workspace.documents import (
    Document,
    Revision,
    documents_on,
    owner_of,
    record,
    rename_in_options,
    with_current_files,
)
from planner.workspace.matches import fit_to_catalog
from planner.workspace.options import SavedOption, untaken_name
from planner.workspace.project import SHELVES, Project, Shelf
from planner.workspace.reading import Upload, aside, contents_of
from planner.workspace.trash import Deleted
from planner.workspace.uploads import free_file, retire


class Restored(NamedTuple):
    """``replaced`` is the other revision of its document that went to the trash in turn."""

    what: str
    file: str = ""
    replaced: Revision | None = None


def delete_document(project: Project, shelf: Shelf, name: str) -> str:
    """Moves a document to the trash, and gives its key there. Options still name it, and so say that it is gone."""
    with project.lock:
        path = project.file(shelf, name)
        document = owner_of(f"{shelf}/{name}", documents_on(project, shelf))
        assert document
        record(project, document)
        key = project.trash.put(path, document.current.title, revision=document.current.model_dump())
        if shelf == "catalogs":
            fit_to_catalog(project)
    return key


def restore(project: Project, key: str) -> Restored:
    with project.lock:
        note = project.trash.find(key)
        if shelf := next((each for each in SHELVES if each == note.place), None):
            return _restore_document(project, shelf, note)
        project.trash.restore(key)
        if not note.place and note.name.endswith(".yaml"):
            _catch_up(SavedOption(project, project.folder / note.name))
    return Restored(note.what)


def _catch_up(option: SavedOption) -> None:
    """Gives an option the revisions and matches that came while it was in the trash, and a name of its own."""
    with suppress(InputError):
        values = with_current_files(option.project, option.values)
        if (name := untaken_name(option.project, option.name, option.id)) != option.name:
            values["name"] = name
        if values != option.values or option.lacks_the_matches:
            option.save(values)


def _identified(project: Project, shelf: Shelf, note: Deleted) -> tuple[Revision, Document | None]:
    """The revision that a note in the trash stands for, and its document if the project knows that."""
    documents = documents_on(project, shelf)
    if note.revision:
        revision = Revision.model_validate(note.revision)
        return revision, owner_of(revision.file, documents)
    # Without a record, it belongs to the file that replaced it, unless that is another supplier's by now.
    revision = Revision(file=f"{shelf}/{note.name}", uploaded_as=note.name, added=note.when)
    upload = Upload(note.name, project.trash.kept(note.id).read_bytes())
    with suppress(InputError), aside(project, upload, shelf) as path:
        revision.contents = contents_of(project, shelf, path)
    document = owner_of(f"{shelf}/{note.successor}", documents) if note.successor else None
    if document and document.current.contents.suppliers != revision.contents.suppliers:
        document = None
    if document:
        revision.number = document.revisions + 1
    if owner_of(revision.file, documents) not in (None, document):
        revision.file = free_file(project, shelf, note.name, documents, document)
    return revision, document


def _restore_document(project: Project, shelf: Shelf, note: Deleted) -> Restored:
    revision, document = _identified(project, shelf, note)
    replaced = document.current if document and project.holds(document.current.file) else None
    if replaced:
        retire(project, replaced, revision.file)
    project.trash.take_out(note.id, project.folder / shelf / Path(revision.file).name)
    record(project, document.at(revision) if document else Document.starting_with(revision))
    if document:
        rename_in_options(project, document.current.file, revision.file)
    if shelf == "catalogs":
        fit_to_catalog(project)
    return Restored(revision.name, revision.file, replaced)
