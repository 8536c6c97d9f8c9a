"""Reading a user's file: its size, its encoding, and the errors of both."""

import contextlib
from pathlib import Path

from planner.errors import InputError

MAX_FILE_BYTES = 50_000_000


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        cause = "is a folder, not a file" if path.is_dir() else f"cannot be read ({error.strerror})"
        raise InputError(f"{path}: {cause}") from None
    if len(content) > limit:
        raise InputError(f"{path}: is larger than {limit // 1_000_000} MB, the most that is read")
    return content


def _detected(content: bytes) -> str | None:
    import chardet

    # By default only the start of a file is looked at, and DOS and mainframe code pages are considered.
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(content, encoding_era=era, max_bytes=MAX_FILE_BYTES, prefer_superset=True)["encoding"]


def decode(content: bytes, path: Path) -> str:
    content = content.removesuffix(b"\x1a")  # the end-of-file mark of DOS
    with contextlib.suppress(UnicodeError):
        if encoding := _detected(content):
            return content.decode(encoding).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{path}: is not recognised as text; save it as UTF-8 with a byte order mark (Excel's CSV UTF-8)")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)
