"""Writing files whole or not at all, and CSV that spreadsheets cannot mistake for formulas."""

import codecs
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from planner.errors import InputError

Writer = Callable[[Path], object]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def folder_name(name: str) -> str:
    """A scenario's name, made safe as one step of a path."""
    return re.sub(r"\W+", "-", name.lower().replace(",", "")).strip("-")[:60] or "plan"


class _Swap(NamedTuple):
    """What is at ``target`` goes to ``old``, and ``new``, if there is one, takes its place."""

    target: Path
    new: Path | None
    old: Path


def write_files(files: Mapping[Path, Writer]) -> None:
    """Writes every file aside, then moves them all into place. On failure, earlier files stay as they were."""
    with ExitStack() as stages:
        swaps = []
        for target, write in files.items():
            with _writing(target):
                swaps.append(_written_aside(target, write, stages.enter_context(_stage(target.parent))))
        _swap_in(swaps)


def write_series(folder: Path, files: Iterable[tuple[str, Writer]], own_name: re.Pattern[str]) -> list[Path]:
    """Like ``write_files``, for files that come one by one. What is left of an earlier series is removed."""
    with _writing(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: is a file, so a folder cannot be written there")
        with _stage(folder) as stage:
            swaps = [_written_aside(folder / name, write, stage) for name, write in files]
            written = [swap.target for swap in swaps]
            earlier = {path for path in folder.iterdir() if own_name.fullmatch(path.name) and path.is_file()}
            _swap_in(swaps + [_Swap(path, None, stage / "old" / path.name) for path in earlier.difference(written)])
    return written


@contextmanager
def _stage(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".planner-", dir=folder, ignore_cleanup_errors=True) as stage:
        (Path(stage) / "new").mkdir()
        (Path(stage) / "old").mkdir()
        yield Path(stage)


def _written_aside(target: Path, write: Writer, stage: Path) -> _Swap:
    if target.is_dir():
        raise InputError(f"{target}: is a folder, so a file cannot be written there")
    write(stage / "new" / target.name)
    return _Swap(target, stage / "new" / target.name, stage / "old" / target.name)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "; is it open in another program?" if isinstance(error, PermissionError) else ""
        raise InputError(f"{target.parent}: cannot write {target.name} ({error.strerror or error}){hint}") from None


def _swap_in(swaps: list[_Swap]) -> None:
    placed = set()
    try:
        for target, new, old in swaps:
            with _writing(target):
                if target.exists():
                    target.replace(old)
                if new:
                    new.replace(target)
                    placed.add(target)
    except BaseException:
        for target, _, old in swaps:
            if old.is_symlink() or old.exists():
                old.replace(target)
            elif target in placed:
                target.unlink()
        raise


def text_writer(text: str) -> Writer:
    return lambda path: path.write_text(text, encoding="utf-8", newline="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    write_csv_slices([table], path)


def write_csv_slices(slices: Iterable[pd.DataFrame], path: Path) -> None:
    """One table, of which only a slice is held at a time."""
    is_ascii = True
    with path.open("wb") as file:
        for number, table in enumerate(slices):
            text = _defused(table).to_csv(index=False, header=not number, float_format="%.15g", lineterminator="\n")
            is_ascii = is_ascii and text.isascii()
            file.write(text.encode())
    if not is_ascii:
        _mark_as_utf8(path)


def _defused(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "category"]):
        texts = (value for value in table[name].unique().tolist() if isinstance(value, str))
        if risky := {text: f"'{text}" for text in texts if text.lstrip(" ").startswith(_FORMULA_STARTS)}:
            table[name] = table[name].replace(risky)
    return table


def _mark_as_utf8(path: Path) -> None:
    """Excel reads UTF-8 only after this mark, which other programs do not want."""
    with tempfile.TemporaryFile(dir=path.parent) as copy, path.open("r+b") as file:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        file.seek(0)
        file.write(codecs.BOM_UTF8)
        shutil.copyfileobj(copy, file)
