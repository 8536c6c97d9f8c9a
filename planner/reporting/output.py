"""Writing files whole or not at all, and CSV that spreadsheets cannot mistake for formulas."""

import codecs
import csv
import io
import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from planner.errors import InputError

Writer = Callable[[Path], object]
SeriesWriter = Callable[[Iterable[tuple[Path, Writer]]], list[Path]]
CsvRow = Sequence[object]
_HIDDEN = ".planner-"
# What a stage holds: the files to place, those that they replace, and a mark that none of those is still in place.
_NEW, _OLD, _ALL_ASIDE = "new", "old", "all-aside"
_ROWS_AT_A_TIME = 20_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def folder_name(name: str) -> str:
    """A scenario's name, made safe as one step of a path."""
    return re.sub(r"\W+", "-", name.lower().replace(",", "")).strip("-")[:60] or "plan"


def write_files(files: Mapping[Path, Writer], stale: Callable[[], Iterable[Path]] = tuple) -> list[Path]:
    """Writes every file aside, then moves them all into place. On failure, earlier files stay as they were.

    ``stale`` is asked for the files beside them to remove in the same swap, once no other run can write there.
    """
    return write_series(in_locking_order(files), stale)


def in_locking_order(files: Mapping[Path, Writer]) -> list[tuple[Path, Writer]]:
    """Folders are locked in one order, so that two runs never wait for each other."""
    return sorted(files.items(), key=lambda file: file[0].parent.resolve())


def write_series(files: Iterable[tuple[Path, Writer]], stale: Callable[[], Iterable[Path]] = tuple) -> list[Path]:
    """Like ``write_files``, for files that come one by one. Each is staged before the next is asked for."""
    with ExitStack() as stack:
        stage_in, written = cache(lambda folder: stack.enter_context(_stage(folder))), {}
        for target, write in files:
            if target.is_dir():
                raise InputError(f"{target}: is a folder, so a file cannot be written there")
            with _writing(target):
                written[target] = stage_in(target.parent.resolve())
                write(written[target] / _NEW / target.name)
        _swap_in(written, {path: stage_in(path.parent.resolve()) for path in stale()})
    return list(written)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "; is it open in another program?" if isinstance(error, PermissionError) else ""
        cause = f"{error.filename} is a file" if isinstance(error, FileExistsError) else error.strerror or error
        raise InputError(f"{target.parent}: cannot write {target.name} ({cause}){hint}") from None


@contextmanager
def _stage(folder: Path) -> Iterator[Path]:
    """A folder to stage files in.

    It is not made by ``tempfile``: on Windows, files would keep the private permissions of that folder.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock, stage = folder / f"{_HIDDEN}lock", folder / f"{_HIDDEN}{secrets.token_hex(4)}"
    with FileLock(lock):
        try:
            _settle_stages(folder)
            for part in (_NEW, _OLD):
                (stage / part).mkdir(parents=True)
            yield stage
        finally:
            with suppress(OSError):  # left to the next run
                _settle_stages(folder)
            with suppress(OSError):  # Windows removes it on release
                lock.unlink()


def _settle_stages(folder: Path) -> None:
    """Leaves the whole of one run's files in the folder, wherever a swap stopped, and never overwrites one."""
    for stage in folder.glob(f"{_HIDDEN}*"):
        if stage.is_dir() and {part.name for part in stage.iterdir()} <= {_NEW, _OLD, _ALL_ASIDE}:
            for file in stage.glob(f"{_NEW if (stage / _ALL_ASIDE).exists() else _OLD}/*"):
                if not (folder / file.name).exists():
                    file.replace(folder / file.name)
            for part in (stage / _OLD, stage):  # in this order, so that replaced files never come back
                shutil.rmtree(part, ignore_errors=True)


def _swap_in(written: Mapping[Path, Path], stale: Mapping[Path, Path]) -> None:
    """Both give each file's stage."""
    try:
        for target, stage in {**stale, **written}.items():
            with _writing(target), suppress(FileNotFoundError):
                target.replace(stage / _OLD / target.name)
        for target, stage in written.items():
            with _writing(target):
                (stage / _ALL_ASIDE).touch()
                (stage / _NEW / target.name).replace(target)
    except BaseException:
        for target, stage in written.items():
            if not (stage / _NEW / target.name).exists():
                target.replace(stage / _NEW / target.name)
        for stage in written.values():
            (stage / _ALL_ASIDE).unlink(missing_ok=True)
        raise


def text_writer(text: str) -> Writer:
    return lambda path: path.write_text(text, encoding="utf-8", newline="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    starts = range(0, max(1, len(table)), _ROWS_AT_A_TIME)
    write_csv_slices((table.iloc[start : start + _ROWS_AT_A_TIME] for start in starts), path)


def write_csv_slices(slices: Iterable[pd.DataFrame], path: Path) -> None:
    """One table, of which only a slice is held at a time."""
    write_csv_rows((csv_rows(table, with_header=not number) for number, table in enumerate(slices)), path)


def csv_rows(table: pd.DataFrame, with_header: bool = True) -> Iterator[CsvRow]:
    """A table's rows as a CSV file holds them. This takes half as long as ``DataFrame.to_csv``."""
    rows = zip(*(_cells(column) for _, column in table.items()), strict=True)
    return chain([table.columns.tolist()], rows) if with_header else rows


def write_csv_rows(batches: Iterable[Iterable[CsvRow]], path: Path) -> None:
    """Takes rows from ``csv_rows``, and holds one batch of them at a time."""
    is_ascii = True
    with path.open("wb") as file:
        for rows in batches:
            lines = io.StringIO()
            csv.writer(lines, lineterminator="\n").writerows(rows)
            text = lines.getvalue()
            is_ascii = is_ascii and text.isascii()
            file.write(text.encode())
    if not is_ascii:
        _mark_as_utf8(path)


def defused(text: str) -> str:
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _cells(column: "pd.Series[Any]") -> list[object]:
    """Text is defused, a missing value is blank, and a fraction has the 15 digits that a spreadsheet keeps."""
    values = column.to_numpy(dtype=object, na_value="").tolist()
    if column.dtype.kind == "f":
        return [value if value == "" else f"{value:.15g}" for value in values]
    texts = (value for value in set(values) if isinstance(value, str))
    if risky := {text: safe for text in texts if (safe := defused(text)) is not text}:
        return [risky.get(value, value) for value in values]
    return list(values)


def _mark_as_utf8(path: Path) -> None:
    """Excel reads UTF-8 only after this mark, which other programs do not want."""
    with tempfile.TemporaryFile(dir=path.parent) as copy, path.open("r+b") as file:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        file.seek(0)
        file.write(codecs.BOM_UTF8)
        shutil.copyfileobj(copy, file)
