"""The rows of a quote, added up and held against the totals that it states."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from planner.inputs.quotes.basis import includes_tax
from planner.inputs.quotes.offers import ReadLine, StatedTotal

_CHARGES = "tax", "freight", "discount"


def reconciled(sections: Sequence[Sequence[ReadLine]]) -> Iterator[StatedTotal]:
    """One for each section that states a total.

    That may be of the section or of the file so far, with or without charges.
    """
    before, open_rows = _sums(()), _sums(())
    for rows in sections:
        totals = [at for at, row in enumerate(rows) if row.fate == "total" and row.amount is not None]
        if not totals:
            open_rows = open_rows + _sums(rows)
            continue
        # After a discount, the total that counts is less than the subtotal.
        discount = max((at for at, row in enumerate(rows) if row.fate == "discount" and row.amount), default=-1)
        last = max([at for at in totals if at > discount] or totals, key=lambda at: (rows[at].amount, at))
        # Where no row gives the tax, a total after it is right if one before it is, with no line between them.
        first = max((at for at in range(last) if rows[at].fate not in ("total", *_CHARGES)), default=-1)
        own = _sums(rows[:last])
        scopes = own, own + open_rows, own + open_rows + before
        sums = {added for scope in scopes for added in _with_charges(scope)}
        closing = [rows[at] for at in reversed(totals) if at > first]
        readings = [
            min((_reading(total, added) for added in sums), key=lambda each: abs(each.difference)) for total in closing
        ]
        if scopes[2][0]:
            largest = readings[closing.index(rows[last])]
            if largest.difference and (block := block_sum(rows, last)) is not None:
                largest = _reading(rows[last], block)
            hides_tax = includes_tax(rows[last].description) and all(row.fate != "tax" for row in rows)
            yield next((each for each in readings if hides_tax and not each.difference), largest)
        before, open_rows = before + open_rows + _sums(rows), _sums(())


def block_sum(rows: Sequence[ReadLine], total: int) -> float | None:
    """What agrees with a total, of the sums of the rows from the top or from an earlier total, with or without charges."""
    sums = _sums(())
    end = total
    for start in [*(at for at in reversed(range(total)) if rows[at].fate == "total"), 0]:
        sums = sums + _sums(rows[start:end])
        end = start
        for added in _with_charges(sums) if sums[0] else ():
            if agrees(rows[total].amount or 0.0, added):
                return added
    return None


def _sums(rows: Sequence[ReadLine]) -> NDArray[np.float64]:
    """The sums of the lines, and then of each kind of charge. A discount is taken off, however it is signed."""
    sums = dict.fromkeys(("lines", *_CHARGES), 0.0)
    for row in rows:
        if row.amount and row.fate not in ("total", "withdrawn"):
            sums[row.fate if row.fate in _CHARGES else "lines"] += (
                -abs(row.amount) if row.fate == "discount" else row.amount
            )
    return np.array(list(sums.values()))


def _with_charges(sums: NDArray[np.float64]) -> Iterator[float]:
    lines, *charges = sums.tolist()
    return (lines + sum(some) for size in range(len(charges) + 1) for some in combinations(charges, size))


def agrees(stated: float, added: float) -> bool:
    """Unit prices are printed to the cent, and totals often to the dollar."""
    return abs(stated - added) <= 1 + 1e-5 * abs(stated)


def _reading(total: ReadLine, added: float) -> StatedTotal:
    stated = total.amount or 0.0
    difference = 0.0 if agrees(stated, added) else round(stated - added, 2)
    return StatedTotal(
        where=total.where, stated=stated, added=round(added, 2), difference=difference, currency=total.currency
    )
