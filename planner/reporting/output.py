"""Writing files whole or not at all, and CSV that spreadsheets cannot mistake for formulas."""

import codecs
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from planner.errors import InputError

Writer = Callable[[Path], object]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def folder_name(name: str) -> str:
    """A scenario's name, made safe as one step of a path."""
    return re.sub(r"\W+", "-", name.lower().replace(",", "")).strip("-")[:60] or "plan"


def write_files(files: Mapping[Path, Writer]) -> None:
    """Writes every file aside, then moves them all into place. On failure, earlier files stay as they were."""
    stages: dict[Path, Path] = {}
    try:
        for target, write in files.items():
            with _writing(target):
                if target.is_dir():
                    raise InputError(f"{target}: is a folder, so a file cannot be written there")
                target.parent.mkdir(parents=True, exist_ok=True)
                stages[target] = Path(tempfile.mkdtemp(prefix=".planner-", dir=target.parent))
                write(stages[target] / f"new{target.suffix}")
        _swap_in(stages)
    finally:
        for stage in stages.values():
            shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "; is it open in another program?" if isinstance(error, PermissionError) else ""
        raise InputError(f"{target.parent}: cannot write {target.name} ({error.strerror or error}){hint}") from None


def _swap_in(stages: dict[Path, Path]) -> None:
    placed = []
    try:
        for target, stage in stages.items():
            with _writing(target):
                if target.exists():
                    target.replace(stage / "old")
                (stage / f"new{target.suffix}").replace(target)
            placed.append(target)
    except BaseException:
        for target, stage in stages.items():
            if (stage / "old").exists():
                (stage / "old").replace(target)
            elif target in placed:
                target.unlink()
        raise


def text_writer(text: str) -> Writer:
    return lambda path: path.write_text(text, encoding="utf-8", newline="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    table, is_ascii = table.copy(deep=False), all(str(name).isascii() for name in table.columns)
    for name in table.select_dtypes(exclude=["number", "bool", "category"]):
        texts = [value for value in table[name].unique() if isinstance(value, str)]
        is_ascii = is_ascii and all(map(str.isascii, texts))
        if risky := {text: f"'{text}" for text in texts if text.lstrip(" ").startswith(_FORMULA_STARTS)}:
            table[name] = table[name].replace(risky)
    with path.open("wb") as file:
        # Excel reads UTF-8 only after this mark, which other programs do not want.
        file.write(b"" if is_ascii else codecs.BOM_UTF8)
        table.to_csv(file, index=False, float_format="%.15g", lineterminator="\n")
