"""The rows of a quote that known headings mark as headers, and the role that each heading gives its column."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, zip_longest

from planner import phrases
from planner.errors import InputError, advising
from planner.inputs.fields import squeezed
from planner.inputs.quotes.basis import includes_tax
from planner.inputs.quotes.contents import figure_in
from planner.inputs.quotes.headings import (
    BRANDED,
    KEYS,
    NET_PRICES,
    PRICES,
    ROLES,
    break_start,
    columns_by_role,
    main_headings,
    spelling_of,
)
from planner.inputs.quotes.labels import DEPTH
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.text.sheets import Cell, Sheet
from planner.inputs.text.tables import header_columns, is_words
from planner.inputs.text.typed import shown

_NUMERIC = (*PRICES, "discount", "freight", "duty")
_PLAN_COLUMNS = {"Price is", "Price source"}
_CATALOG_COLUMNS = {"price_evidence", "price_source", "spec_source"}


def nearest_header(sheets: list[Sheet]) -> str:
    rows = [(sheet, index, row) for sheet in sheets for index, row in enumerate(sheet.rows[:DEPTH])]
    rows = [(sheet, index, row) for sheet, index, row in rows if sum(cell != "" for cell in row) > 1]
    if not rows:
        return ""
    sheet, index, row = max(
        rows, key=lambda each: (len(_roles(each[2])), sum(is_words(cell) and cell != "" for cell in each[2]))
    )
    return f"; {sheet.within(index)} has {phrases.first_few((shown(cell) for cell in row if cell != ''), 8)}"


def _spellings(row: list[Cell]) -> list[str | None]:
    return [spelling_of(cell) if isinstance(cell, str) and cell else None for cell in row]


def _roles(row: list[Cell]) -> set[str]:
    return {ROLES[spelling] for spelling in _spellings(row) if spelling}


def _breaks(row: list[Cell]) -> dict[int, int]:
    """The columns that are price breaks, with the quantity that each starts at."""
    starts = {at: start for at, cell in enumerate(row) if cell != "" and (start := break_start(cell))}
    is_bare = all(not isinstance(row[at], str) or str(row[at]).isdigit() for at in starts)
    rises = all(one < other for one, other in pairwise(starts.values()))
    return starts if rises and not (is_bare and (len(starts) < 2 or min(starts.values()) > 100)) else {}


def is_header(row: list[Cell], counts: bool = False) -> bool:
    roles, figures = _roles(row), (*PRICES, "quantity") if counts else PRICES
    return not roles.isdisjoint((*KEYS, "description")) and (not roles.isdisjoint(figures) or _has_only_breaks(row))


def _has_only_breaks(row: list[Cell]) -> bool:
    """Bare numbers beside a word such as 'Item' or 'Product' are more likely a line."""
    breaks = _breaks(row)
    is_bare = all(not isinstance(row[at], str) or str(row[at]).isdigit() for at in breaks)
    return bool(breaks) and not (is_bare and _roles(row) <= {"item", "model", "id"})


def _joined(upper: list[Cell], lower: list[Cell], counts: bool) -> list[Cell] | None:
    """Two rows as one header, if the lower one only ends the headings, gives their units or names price breaks."""
    breaks = len(_breaks(lower)) > 1 and all(
        cell == "" or is_words(cell) or at in _breaks(lower) for at, cell in enumerate(lower)
    )
    if breaks and any(isinstance(lower[at], float) or str(lower[at]).isdigit() for at in _breaks(lower)):
        return None
    if not (any(upper) and any(lower) and (breaks or is_words(*lower))) or upper == lower:
        return None
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    # The last line of a page stands above the next page's header, and is no part of it.
    heads_a_name = any(top != "" and not _roles([bottom]).isdisjoint((*KEYS, "description")) for top, bottom in pairs)
    if heads_a_name and any(figure_in(cell) is not None for cell in upper):
        return None
    joined: list[Cell] = [top if top == bottom else f"{top} {bottom}".strip() for top, bottom in pairs]
    was_known = zip(_spellings(upper), _spellings(joined), joined, strict=False)
    is_kept = all(now or not before or break_start(cell) for before, now, cell in was_known)
    return joined if is_kept and is_header(joined, counts) else None


def header_rows(sheet: Sheet, counts: bool) -> Iterator[int]:
    """The rows that start a table. A header on two rows is joined into the lower one."""
    rows, last = sheet.rows, None
    headings = main_headings(set().union(*rows))
    for index, row in enumerate(rows):
        if row == last or headings.isdisjoint(row):
            continue
        if index + 1 < len(rows) and (joined := _joined(row, rows[index + 1], counts)):
            rows[index], rows[index + 1], last = [], joined, joined
            yield index + 1
        elif is_header(row, counts):
            last = row
            yield index
        elif index and rows[index - 1] != last and (joined := _joined(rows[index - 1], row, counts)):
            rows[index - 1], rows[index], last = [], joined, joined
            yield index


def headed_table(sheet: Sheet, row: int, header: list[Cell], named: Mapping[int, str]) -> QuoteTable:
    """A table with the columns that its headings give. ``named`` has the roles that the buyer gave, blank for none."""
    if "price_usd" in header and not _CATALOG_COLUMNS.isdisjoint(header):
        raise InputError(
            advising(
                "catalog", f"{sheet.place(row)}: this is a catalog, whose prices nobody has quoted; give it as one"
            )
        )
    if _PLAN_COLUMNS.issubset(header):
        raise InputError(
            f"{sheet.place(row)}: this is a plan's own workbook, and no supplier's document. "
            "To ask for prices, send the plan's request for quotation"
        )
    others: list[Cell] = ["" if at in named else cell for at, cell in enumerate(header)]
    columns = columns_by_role(header_columns(sheet, row, _told_apart(_without_gross(others))))
    columns |= {role: at for at, role in named.items() if role}
    # As a label, this is as often the buyer's.
    if companies := [at for at, cell in enumerate(others) if squeezed(cell) in ("company", "firma", "société")]:
        columns.setdefault("supplier", companies[0])
    breaks = {f"from {least}": (at, least) for at, least in _breaks(others).items()}
    if breaks and columns.keys().isdisjoint(NET_PRICES):
        breaks["net"] = breaks.pop(next(iter(breaks)))
    columns |= {role: at for role, (at, _) in breaks.items()}
    least = dict(sorted(((role, least) for role, (_, least) in breaks.items()), key=lambda each: each[1]))
    return QuoteTable(sheet, row, columns, (*_NUMERIC, *breaks), KEYS, headings=header, breaks=least)


def gross_columns(header: list[Cell]) -> set[int]:
    """The columns that are not read for their tax."""
    pairs = zip(_spellings(header), _without_gross(header), strict=True)
    return {at for at, (spelling, kept) in enumerate(pairs) if spelling and not kept}


def _told_apart(spellings: list[str | None]) -> list[str | None]:
    names = iter([BRANDED, f"second{BRANDED}"])
    return [next(names, None) if spelling == BRANDED else spelling for spelling in spellings]


def _without_gross(header: list[Cell]) -> list[str | None]:
    """Beside a price before tax, those after tax are not read."""
    spellings = _spellings(header)
    roles = [ROLES.get(spelling or "") for spelling in spellings]
    gross = {at for at, role in enumerate(roles) if role in PRICES and includes_tax(str(header[at]))}
    units, amounts = ({at for at, role in enumerate(roles) if role in kinds} for kinds in (NET_PRICES, ["extended"]))
    unread = gross if units or amounts - gross else set()
    if units and units <= gross:  # the amount of a line must be on the same basis as its unit price
        unread = amounts - gross if amounts & gross else set()
    return [None if at in unread else spelling for at, spelling in enumerate(spellings)]
