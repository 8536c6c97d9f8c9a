"""A project's files, read as the commands read them, also before they are stored."""

import datetime as dt
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from planner.auditing.bom import lacks_quantities
from planner.errors import InputError
from planner.inputs.dumps.cable_rows import CableList
from planner.inputs.dumps.files import MAX_DUMP_BYTES, JsonFile, read_file
from planner.inputs.quotes import reader
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.floor_sheet import read_floor
from planner.inputs.scenario.schema import Scenario
from planner.inputs.text.files import read_bytes
from planner.workspace import storage
from planner.workspace.options import options_of
from planner.workspace.project import MATCHES, Project, Shelf, without_folder, without_folder_in

# The shelves whose files come from suppliers, and have lines that can be matched.
WITH_LINES: tuple[Shelf, ...] = "quotes", "boms"


class Upload(NamedTuple):
    name: str
    content: bytes


class FileFacts(BaseModel):
    """What a file says about itself. A file that names no supplier has none here, and goes by its own name."""

    suppliers: list[str] = []
    # The number and the date that the supplier gave it.
    reference: str = ""
    date: str = ""
    # What a file of an existing fabric holds. A list of cables may be the wiring, or add to it.
    holds: Literal["", "wiring", "ufm-links", "cables", "ufm-systems"] = ""


@contextmanager
def aside(project: Project, upload: Upload, shelf: Shelf | None = None) -> Iterator[Path]:
    """The upload as a temporary file, whose errors do not name its folder."""
    with tempfile.TemporaryDirectory(prefix=".", dir=project.folder) as folder:
        (path := Path(folder, storage.file_name(upload.name))).write_bytes(upload.content)
        try:
            with project.in_its_own_words():
                if shelf == "standing":
                    read_bytes(path, MAX_DUMP_BYTES)
                else:
                    read_bytes(path)
                yield path
        except InputError as error:
            raise without_folder_in(Path(Path(folder).name), error) from None


def _first_user(project: Project, path: Path) -> Scenario:
    name = without_folder(project.folder, path.as_posix())
    for option in (each for each in options_of(project) if name in each.files):
        with suppress(InputError):
            return option.scenario(project.catalog())
    return Scenario.model_validate({"cluster": {"gpus": 1}})


def read_lines(project: Project, shelf: Shelf, path: Path, scenario: Scenario | None = None) -> Quotes:
    """A quote or a BOM, read with the project's matches. The terms are by default those of the first option that uses it."""
    catalog = project.catalog()
    scenario = scenario or _first_user(project, path)
    order_date = scenario.purchasing.order_date or dt.date.today()
    buyer = Buyer(
        scenario.finance, order_date, scenario.purchasing.confirmed_prices, only_looks=True, counts=shelf == "boms"
    )
    files = [path, project.folder / MATCHES] if project.holds(MATCHES) else [path]
    with project.in_its_own_words():
        return reader.read_quotes(files, catalog, buyer)


def contents_of(project: Project, shelf: Shelf, path: Path) -> FileFacts:
    """Raises ``InputError`` if the file cannot be read. A catalog is read only together with the others."""
    if shelf in WITH_LINES:
        return _supplier_contents(project, shelf, path)
    if shelf == "standing":
        return _fabric_contents(path)
    if shelf == "halls":
        read_floor(path)
    return FileFacts()


def _fabric_contents(path: Path) -> FileFacts:
    found = read_file(path)
    if isinstance(found, CableList):
        return FileFacts(holds="cables")
    if isinstance(found, JsonFile) and found.kind in ("ufm-links", "ufm-systems"):
        return FileFacts.model_validate({"holds": found.kind})
    return FileFacts(holds="wiring")


def _suppliers(quotes: Quotes) -> list[str]:
    """The suppliers of all lines, including those that give no price yet."""
    of_lines = {line.supplier for report in quotes.reports for line in report.lines}
    return sorted(of_lines.union(*(report.suppliers for report in quotes.reports)) - {""})


def _states_its_supplier(project: Project, shelf: Shelf, path: Path) -> bool:
    """Whether the supplier stays the same under another name. Matches that go by the name may be needed to read it."""
    with suppress(InputError), aside(project, Upload(f"unnamed{path.suffix}", path.read_bytes())) as copy:
        return _suppliers(read_lines(project, shelf, copy)) != ["unnamed"]
    return False


def _supplier_contents(project: Project, shelf: Shelf, path: Path) -> FileFacts:
    quotes = read_lines(project, shelf, path)
    if not quotes.reports:
        raise InputError(f"{path}: holds matches, and no lines of a supplier")
    (report,) = quotes.reports
    if shelf == "boms" and (problem := lacks_quantities(report.file, report.lines)):
        raise InputError(problem)
    suppliers = _suppliers(quotes)
    if suppliers == [path.stem] and not _states_its_supplier(project, shelf, path):
        suppliers = []
    date = max((offer.date for offer in quotes.offers), default="")
    return FileFacts(suppliers=suppliers, reference=report.reference, date=date)
