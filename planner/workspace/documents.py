"""Who each of a project's files is, apart from its name.

A name that a document has had stays its own, also after it is deleted. So an option never gets another's file by name.
"""

import datetime as dt
from contextlib import suppress
from pathlib import PurePosixPath

from pydantic import BaseModel, ValidationError

from planner import phrases
from planner.errors import InputError
from planner.workspace.options import SavedOption, Values, change_options, options_of, with_files
from planner.workspace.project import Project, Shelf
from planner.workspace.reading import FileFacts, contents_of


class Revision(BaseModel):
    """One upload of a document. Its ``file`` is the name that options know it by."""

    file: str
    number: int = 1
    uploaded_as: str
    added: dt.datetime
    contents: FileFacts = FileFacts()

    @property
    def name(self) -> str:
        return PurePosixPath(self.file).name

    @property
    def title(self) -> str:
        """Its name with its supplier, as several suppliers send files of one name."""
        suppliers = self.contents.suppliers
        return f"{self.name}, from {phrases.first_few(suppliers, 2)}" if suppliers else self.name


class Document(BaseModel):
    """A quote, BOM, catalog, hall or dump. ``files`` are the names of all its revisions."""

    current: Revision
    files: list[str]
    revisions: int = 1

    @classmethod
    def starting_with(cls, revision: Revision) -> "Document":
        return cls(current=revision, files=[revision.file], revisions=revision.number)

    def at(self, revision: Revision) -> "Document":
        """The same document with another revision in use."""
        files = list(dict.fromkeys([*self.files, revision.file]))
        return Document(current=revision, files=files, revisions=max(self.revisions, revision.number))


def _recorded(project: Project) -> list[Document]:
    documents = []
    for entry in project.listed("documents"):
        with suppress(ValidationError):
            documents.append(Document.model_validate(entry))
    return documents


def _found_on_disk(project: Project, shelf: Shelf, file: str) -> Document:
    path = project.folder / file
    added = dt.datetime.fromtimestamp(path.stat().st_mtime).astimezone()
    revision = Revision(file=file, uploaded_as=path.name, added=added)
    with suppress(InputError):
        revision.contents = contents_of(project, shelf, path)
    return Document.starting_with(revision)


def documents_on(project: Project, shelf: Shelf) -> list[Document]:
    """All that a shelf has or had. A file with no record, such as one copied into the folder, is a first revision."""
    recorded = [document for document in _recorded(project) if document.current.file.startswith(f"{shelf}/")]
    known = {document.current.file for document in recorded}
    return recorded + [_found_on_disk(project, shelf, file) for file in project.files(shelf) if file not in known]


def revisions_on(project: Project, shelf: Shelf) -> list[Revision]:
    """The current revision of each document that is not deleted, the newest first."""
    held = project.files(shelf)
    revisions = (document.current for document in documents_on(project, shelf) if document.current.file in held)
    return sorted(revisions, key=lambda revision: revision.added.timestamp(), reverse=True)


def owner_of(file: str, documents: list[Document]) -> Document | None:
    in_use = (document for document in documents if document.current.file == file)
    return next(in_use, None) or next((document for document in documents if file in document.files), None)


def record(project: Project, document: Document) -> None:
    others = [each for each in _recorded(project) if each.current.file not in document.files]
    project.state(documents=[each.model_dump(mode="json", exclude_defaults=True) for each in (*others, document)])


def current_file(project: Project, file: str) -> str:
    """The name that a document has now, from any name that it has had."""
    owner = None if project.holds(file) else owner_of(file, _recorded(project))
    return owner.current.file if owner else file


def with_current_files(project: Project, values: Values) -> Values:
    return with_files(values, lambda _, file: current_file(project, file))


def users_of(project: Project, file: str) -> list[SavedOption]:
    return [option for option in options_of(project) if file in option.files]


def rename_in_options(project: Project, old: str, new: str) -> None:
    def renamed(option: SavedOption) -> Values:
        return with_files(option.values, lambda _, name: new if name == old else name)

    list(change_options(project, renamed))
