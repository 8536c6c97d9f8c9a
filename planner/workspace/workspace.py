"""The folder of all purchases, and a purchase as a zip for a colleague."""

import secrets
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from planner import phrases
from planner.errors import InputError
from planner.inputs.dumps.files import MAX_DUMP_BYTES
from planner.inputs.scenario.file import MAX_SCENARIO_BYTES
from planner.inputs.scenario.floor_sheet import MAX_FLOOR_BYTES
from planner.inputs.text.files import MAX_FILE_BYTES
from planner.workspace import storage
from planner.workspace.documents import rename_in_options
from planner.workspace.project import MANIFEST, Project
from planner.workspace.trash import Trash

MOST_ZIPPED_FILES, MOST_UNZIPPED_BYTES = 20_000, 2_000_000_000


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.trash = Trash(self.folder)
        try:
            # It holds confidential quotes.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.token = self._token()
        except OSError as error:
            raise InputError(f"--workspace: cannot keep projects in {folder} ({error.strerror})") from None

    def _token(self) -> str:
        """It outlives the server, so that a restart signs nobody out."""
        if not (path := self.folder / ".token").exists():
            path.touch(mode=0o600)
        if not path.read_text(encoding="utf-8").strip():
            path.write_text(secrets.token_urlsafe(24), encoding="utf-8")
        return path.read_text(encoding="utf-8").strip()

    def projects(self) -> list[Project]:
        """The one that was changed last comes first."""
        folders = (each for each in storage.listed(self.folder) if (each / MANIFEST).is_file())
        return sorted(map(Project, folders), key=lambda project: project.changed, reverse=True)

    def project(self, key: str) -> Project:
        if not ((folder := storage.entry(self.folder, key)) / MANIFEST).is_file():
            raise storage.NotThereError(key)
        return Project(folder)

    def create(self, name: str) -> Project:
        project = Project(self.folder / storage.new_id(name))
        project.rename(name)
        return project

    def unzip(self, file: IO[bytes], name: str) -> Project:
        """As a project of its own, and under a name of its own."""
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder) as aside:
            try:
                with zipfile.ZipFile(file) as archive:
                    renamed = _extract(archive, Path(aside, "project"), name)
            except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError) as error:
                raise InputError(
                    f"{name}: cannot be unpacked as a zip ({getattr(error, 'strerror', None) or error})"
                ) from None
            unpacked = Project(Path(aside, "project"))
            unpacked.check_format(name)
            for old, new in renamed.items():
                rename_in_options(unpacked, old, new)
            taken = {project.name for project in self.projects()}
            if unpacked.name in taken:
                unpacked.rename(phrases.untaken(unpacked.name, taken.__contains__, "{} ({})"))
            return Project(unpacked.folder.rename(self.folder / storage.new_id(unpacked.name)))


def _extract(archive: zipfile.ZipFile, folder: Path, name: str) -> dict[str, str]:
    """Unpacks a project, and gives the new name of each file whose own some system cannot hold."""
    members = {
        PurePosixPath(each.filename.replace("\\", "/")): each for each in archive.infolist() if not each.is_dir()
    }
    if len(members) > MOST_ZIPPED_FILES or sum(each.file_size for each in members.values()) > MOST_UNZIPPED_BYTES:
        raise InputError(f"{name}: holds more than {MOST_ZIPPED_FILES:,} files or {MOST_UNZIPPED_BYTES // 10**9} GB")
    roots = [path.parent for path in members if path.name == MANIFEST and ".trash" not in path.parts]
    if len(roots) != 1:
        raise InputError(f"{name}: holds {len(roots) or 'no'} folders with a {MANIFEST}; zip one project's folder")
    kept = {}
    renamed = {}
    seen = set()
    for path, member in members.items():
        steps = path.relative_to(roots[0]).parts if path.is_relative_to(roots[0]) else (".",)
        if ".." in steps:
            raise InputError(f"{name}: holds {path}, which lies outside the project")
        if any(step[0] in ".~" for step in steps):
            continue
        target = PurePosixPath(*map(storage.portable, steps))
        if str(target).casefold() in seen:
            raise InputError(f"{name}: holds two files that would both be called {target}; rename one")
        seen.add(str(target).casefold())
        if target.parts != steps:
            renamed["/".join(steps)] = str(target)
        if member.file_size > (limit := _size_limit(target)):
            raise InputError(f"{name}: {path} unpacks to more than {limit // 1_000_000} MB, the most that is read")
        kept[target] = member
    for target, member in kept.items():
        storage.write(folder / target, archive.read(member))
    return renamed


def _size_limit(path: PurePosixPath) -> int:
    """The most bytes that the reader of a project's file takes. A run's copies of its inputs are laid out alike."""
    if path.parent.name == "standing":
        return MAX_DUMP_BYTES
    if path.parent.name == "halls":
        return MAX_FLOOR_BYTES
    if path.suffix.lower() in (".yaml", ".yml") or path.name == MANIFEST:
        return MAX_SCENARIO_BYTES
    is_a_download = path.parts[0] == "results" and "inputs" not in path.parts and path.suffix not in (".json", ".html")
    return MOST_UNZIPPED_BYTES if is_a_download else MAX_FILE_BYTES


def write_zip(project: Project, file: IO[bytes]) -> None:
    """Without its trash."""

    def files(folder: Path) -> list[Path]:
        return [file for each in storage.listed(folder) for file in (files(each) if each.is_dir() else [each])]

    with project.lock, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files(project.folder):
            archive.write(path, path.relative_to(project.folder.parent))
