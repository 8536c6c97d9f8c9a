"""Writing a run's files in place of earlier ones, without losing a file that a user made or edited."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from planner.reporting.manifest import MANIFEST, Entry, checksum, manifest_text, read_manifest
from planner.reporting.output import Writer, folder_name, text_writer, write_series


class OutputSet(NamedTuple):
    """Files that belong together. They replace those of the last run of the same ``kind`` in their folder."""

    kind: str
    folder: Path


class KeptFile(NamedTuple):
    """A file that was in the way, its new name, and why it could not be replaced."""

    path: Path
    name: str
    reason: str


class FileReplacement:
    """One write, all or none. Afterwards it holds what was ``kept`` and ``removed``, and the ``damaged`` manifests.

    ``inputs`` are never removed. A file in ``merged`` is a user's own, and its writer carries its contents over.
    """

    def __init__(
        self, run: OutputSet | None = None, inputs: Iterable[Path] = (), merged: Collection[Path] = ()
    ) -> None:
        self._run = run
        self._inputs = {path.resolve() for path in inputs}
        self._merged = merged
        self._written: dict[Path, Entry] = {}
        self.kept: list[KeptFile] = []
        self.removed: list[Path] = []
        self.damaged: list[Path] = []

    def write(self, files: Iterable[tuple[Path, Writer]]) -> list[Path]:
        """Writes the files, and gives their paths."""
        write_series(self._with_records(files), lambda: self.removed)
        return list(self._written)

    def _with_records(self, files: Iterable[tuple[Path, Writer]]) -> Iterator[tuple[Path, Writer]]:
        for target, write in files:
            yield target, partial(self._write_and_record, target, write)
        # By now every file is staged and every folder is locked, so no other run can change what is found here.
        folders: dict[Path, list[Path]] = {}
        for target in self._written:
            if target not in self._merged:
                folders.setdefault(target.parent.resolve(), []).append(target)
        for targets in folders.values():
            yield from self._make_way(targets[0].parent, targets)

    def _write_and_record(self, target: Path, write: Writer, staged: Path) -> None:
        write(staged)
        self._written[target] = Entry(sha256=checksum(staged) or "", run=self._kind_in(target.parent))

    def _kind_in(self, folder: Path) -> str:
        if self._run and self._run.folder.resolve() == folder.resolve():
            return self._run.kind
        return ""

    def _make_way(self, folder: Path, targets: list[Path]) -> Iterator[tuple[Path, Writer]]:
        """Gives a copy of each file that must be kept, and the folder's new manifest."""
        earlier = read_manifest(folder)
        if earlier is None:
            self.damaged.append(folder / MANIFEST)
            earlier = {}
        entries = {target.name: self._written[target] for target in targets}
        for name, entry in earlier.items():
            if name in entries:
                continue
            if self._is_superseded(folder / name, entry):
                self.removed.append(folder / name)
            else:
                entries[name] = entry
        for target in targets:
            entry_before = earlier.get(target.name)
            if reason := self._reason_to_keep(target, entry_before):
                name = self._name_aside(target, entry_before, entries)
                self.kept.append(KeptFile(target, name, reason))
                # A copy is placed in the same swap as the new files, so a failure leaves nothing half renamed.
                yield folder / name, partial(shutil.copy2, target, follow_symlinks=False)
        yield folder / MANIFEST, text_writer(manifest_text(entries))

    def _is_superseded(self, path: Path, entry: Entry) -> bool:
        is_of_same_kind = bool(entry.run) and entry.run == self._kind_in(path.parent)
        return is_of_same_kind and path.resolve() not in self._inputs and entry.matches(path)

    def _reason_to_keep(self, target: Path, entry: Entry | None) -> str | None:
        new = self._written[target]
        if not os.path.lexists(target) or new.matches(target):
            return None
        if entry is None:
            return "the planner has no record of writing it"
        if not entry.matches(target):
            return "it was changed after the planner wrote it"
        if entry.run != new.run:
            return f"it belongs to the {entry.run} in that folder" if entry.run else "another command wrote it"
        if target.resolve() in self._inputs:
            return "it is an input of this run"
        return None

    def _name_aside(self, target: Path, entry: Entry | None, entries: dict[str, Entry]) -> str:
        """Finds a free name. Another kind of run's file stays in ``entries``, so that its next run clears it."""

        def is_free(name: str) -> bool:
            return name not in entries and not os.path.lexists(target.with_name(name))

        if entry and entry.run not in ("", self._written[target].run) and entry.matches(target):
            name = f"{target.stem}.{folder_name(entry.run)}{target.suffix}"
            if is_free(name):
                entries[name] = entry
                return name
        return next(filter(is_free, (f"{target.stem}.kept-{number}{target.suffix}" for number in count(1))))
