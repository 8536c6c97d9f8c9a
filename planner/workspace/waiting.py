"""Uploads that would break something, or whose columns are unclear. They wait beside the project's documents until the user decides."""

import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from planner.inputs.quotes.column_names import ColumnQuestion
from planner.workspace import storage
from planner.workspace.project import Project, Shelf
from planner.workspace.reading import Upload

_FOLDER, _NOTE = "waiting", "waiting.json"


class Waiting(BaseModel):
    """An upload with what was asked of it. ``may_revise`` are the files that its supplier sent before."""

    id: str = ""
    shelf: Shelf
    name: str
    replaces: str
    is_for_every_option: bool
    consequences: list[str] = []
    may_revise: list[str] = []
    questions: list[ColumnQuestion] = []


def hold(project: Project, note: Waiting, content: bytes) -> None:
    folder = project.folder / _FOLDER / storage.new_id(note.name)
    storage.write(folder / note.shelf / storage.file_name(note.name), content)
    storage.write(folder / _NOTE, note.model_dump_json(exclude={"id"}))


def waiting_on(project: Project, shelf: Shelf) -> list[Waiting]:
    notes = []
    for folder in storage.listed(project.folder / _FOLDER):
        with suppress(OSError, ValidationError):
            note = Waiting.model_validate_json((folder / _NOTE).read_bytes())
            notes.append(note.model_copy(update={"id": folder.name}))
    return [note for note in notes if note.shelf == shelf]


def find(project: Project, shelf: Shelf, key: str) -> tuple[Waiting, Upload]:
    for note in waiting_on(project, shelf):
        if note.id == key:
            return note, Upload(note.name, storage.entry(_folder(project, key) / shelf, note.name).read_bytes())
    raise storage.NotThereError(key)


def discard(project: Project, key: str) -> None:
    shutil.rmtree(_folder(project, key))


def _folder(project: Project, key: str) -> Path:
    return storage.entry(project.folder / _FOLDER, key)
