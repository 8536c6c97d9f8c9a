"""What was deleted or replaced, kept so that it can be put back."""

import datetime as dt
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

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
    # Which revision of which document it is, if it is one.
    revision: dict[str, Any] | None = None


class Trash:
    def __init__(self, owner: Path) -> None:
        self._owner, self._folder = owner, owner / ".trash"

    def put(self, path: Path, what: str, successor: str = "", revision: dict[str, Any] | None = None) -> str:
        """A file with a successor of its own name stays until it is written over."""
        folder, place = self._folder / storage.new_id(path.stem), "" if path.parent == self._owner else path.parent.name
        note = Deleted(
            what=what,
            place=place,
            name=path.name,
            successor=successor,
            revision=revision,
            when=dt.datetime.now().astimezone(),
        )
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

    def kept(self, key: str) -> Path:
        return storage.entry(storage.entry(self._folder, key), _KEPT)

    def copy_to(self, other: "Trash", key: str) -> None:
        shutil.copytree(self.kept(key).parent, other._folder / key)

    def take_out(self, key: str, target: Path) -> None:
        kept = self.kept(key)
        target.parent.mkdir(exist_ok=True)
        kept.replace(target)
        shutil.rmtree(kept.parent)

    def restore(self, key: str) -> Deleted:
        """Puts a project, a result or an option back. A later version of that option goes to the trash in turn."""
        note = self.find(key)
        target = self._owner / (note.place and storage.portable(note.place)) / storage.portable(note.name)
        if target.is_dir():
            raise InputError(f"{note.what}: something else is called {target.name} now")
        if target.exists():
            self.put(target, f"{target.name}, as it was before an earlier one came back", target.name)
        self.take_out(key, target)
        return note

    def erase(self, key: str) -> Deleted:
        note = self.find(key)
        shutil.rmtree(self._folder / note.id)
        return note

    def find(self, key: str) -> Deleted:
        if note := next((each for each in self if each.id == key), None):
            return note
        raise storage.NotThereError(key)
