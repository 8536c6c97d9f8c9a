"""Names that are safe on disk, and writes that happen whole or not at all."""

import hashlib
import os
import re
import secrets
import unicodedata
from pathlib import Path, PureWindowsPath

from planner.errors import InputError

# Windows takes these for devices, whatever their ending.
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_STEM = 60


class NotThereError(LookupError):
    """No project, option, file or run goes by that name."""


def new_id(name: str) -> str:
    """It hints at the name, and is never that of something deleted."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower().replace(",", "")
    return "-".join([*re.findall("[a-z0-9]+", plain[:32]), secrets.token_hex(2)])


def file_name(given: str) -> str:
    """The last step of a path from any system, with only such signs as every system takes."""
    name = PureWindowsPath(unicodedata.normalize("NFC", given)).name
    stem, dot, ending = re.sub(r"[^\w .,()&+-]", "_", name).strip(" .").rpartition(".")
    if len(stem) > _LONGEST_STEM:
        # Long names tend to differ at their ends.
        stem = f"{stem[:34]}-{hashlib.sha256(stem.encode()).hexdigest()[:4]}-{stem[-20:]}"
    name = f"{stem}{dot}{ending[: 8 if dot else _LONGEST_STEM]}".strip(" .")
    if not name:
        raise InputError(f"'{given}' is not a file's name")
    return f"_{name}" if _RESERVED.fullmatch(name) else name


def portable(name: str) -> str:
    """A name that a project has already, unchanged unless some system cannot hold it."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]|[ .]$', "_", unicodedata.normalize("NFC", name))
    return f"_{name}" if _RESERVED.fullmatch(name) else name


def listed(folder: Path) -> list[Path]:
    """Without hidden files, the lock files of Office, and links, which could lead out of the workspace."""
    entries = folder.iterdir() if folder.is_dir() and not folder.is_symlink() else ()
    return sorted(
        (each for each in entries if each.name[0] not in ".~" and not each.is_symlink()),
        key=lambda each: each.name.casefold(),
    )


def entry(folder: Path, name: str) -> Path:
    """A name from outside is only ever looked up, never joined to a path."""
    if found := next((each for each in listed(folder) if each.name == name), None):
        return found
    raise NotThereError(name)


def write(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{secrets.token_hex(6)}")
    try:
        with aside.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def fingerprint(path: Path) -> str:
    """Blank for a file that is not there."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except FileNotFoundError:
        return ""
