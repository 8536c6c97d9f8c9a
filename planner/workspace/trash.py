"""What was deleted or replaced, kept so that it can be put back."""

import datetime as dt
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from planner.errors import InputError
from planner.workspace import storage

_NOTE, _KEPT = "deleted.json", "kept"


class Deleted(BaseModel):
    """``place`` is a folder of the owner's, or blank, and ``name`` what it was called there."""

    id: str = ""
    what: str
    place: str
    name: str
    when: dt.datetime
    # The name of the file that took its place.
    successor: str = ""


class Trash:
    def __init__(self, owner: Path) -> None:
        self._owner, self._folder = owner, owner / ".trash"

    def put(self, path: Path, what: str, successor: str = "") -> str:
        """A file with a successor of its own name stays until it is written over."""
        folder, place = self._folder / storage.new_id(path.stem), "" if path.parent == self._owner else path.parent.name
        note = Deleted(what=what, place=place, name=path.name, successor=successor, when=dt.datetime.now().astimezone())
        storage.write(folder / _NOTE, note.model_dump_json(exclude={"id"}))
        (shutil.copyfile if successor == path.name else Path.replace)(path, folder / _KEPT)
        return folder.name

    def __iter__(self) -> Iterator[Deleted]:
        notes = []
        for folder in (each for each in storage.listed(self._folder) if (each / _KEPT).exists()):
            with suppress(OSError, ValidationError):
                notes.append(
                    Deleted.model_validate_json((folder / _NOTE).read_bytes()).model_copy(update={"id": folder.name})
                )
        return iter(sorted(notes, key=lambda note: note.when, reverse=True))

    def restore(self, key: str) -> Deleted:
        """A file that has taken its place goes to the trash in turn."""
        note, kept = self._find(key), storage.entry(self._folder / key, _KEPT)
        target = self._owner / (note.place and storage.file_name(note.place)) / storage.file_name(note.name)
        if target.is_dir():
            raise InputError(f"{note.what}: something else is called {target.name} now")
        if target.exists():
            self.put(target, f"{target.name}, as it was before an earlier one came back", target.name)
        target.parent.mkdir(exist_ok=True)
        kept.replace(target)
        shutil.rmtree(kept.parent)
        for successor in (each for each in storage.listed(target.parent) if target.name != each.name == note.successor):
            self.put(successor, successor.name, target.name)
        return note

    def erase(self, key: str) -> Deleted:
        note = self._find(key)
        shutil.rmtree(self._folder / note.id)
        return note

    def _find(self, key: str) -> Deleted:
        if note := next((each for each in self if each.id == key), None):
            return note
        raise storage.NotThereError(key)
