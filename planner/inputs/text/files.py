"""Reading a user's file: its size, its encoding, and the errors of both."""

import codecs
from pathlib import Path

from planner.errors import InputError

MAX_FILE_BYTES = 50_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LOOK_ALIKES = (
    {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), " ")
    | dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"), "")
    | dict.fromkeys(map(ord, "\u2010\u2011"), "-")
)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        too_large = path.stat().st_size > limit
        with path.open("rb") as file:
            content = b"" if too_large else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        cause = "is a folder, not a file" if path.is_dir() else f"cannot be read ({error.strerror})"
        raise InputError(f"{path}: {cause}") from None
    if too_large or len(content) > limit:
        raise InputError(f"{path}: is larger than {limit // 1_000_000} MB, the most that is read")
    return content


def _encodings(content: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return [encoding]
    if b"\0" not in content:
        # Excel on Windows writes 1252. Guessing among the other one-byte encodings turns € into other signs.
        return ["utf-8", "cp1252", "mac-roman"]
    from charset_normalizer import from_bytes

    return [match.encoding for match in from_bytes(content, cp_isolation=["utf_16_le", "utf_16_be"])]


def decode(content: bytes, path: Path) -> str:
    for encoding in _encodings(content):
        try:
            text = content.decode(encoding)
        except UnicodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{path}: is not a text file; save it as UTF-8")


def tidy(text: str) -> str:
    """Text without what pasting and input methods add: invisible marks, odd spaces and full-width forms."""
    return (text if text.isascii() else text.translate(_LOOK_ALIKES)).strip()


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)
