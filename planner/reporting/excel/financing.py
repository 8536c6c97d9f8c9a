"""The Financing sheet: what a lease, tax and the final sale make of a price, and leasing beside buying."""

from functools import reduce

from planner.accounting.accounts import is_hardware
from planner.reporting.content.blocks import Column
from planner.reporting.content.costs import ADJUSTMENTS
from planner.reporting.content.financing import LEASE_OR_BUY, SAME_DESIGN
from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.book import Book, LiveTable
from planner.reporting.excel.formula import IF, MAX, MIN, SUM, SUMPRODUCT, Formula, as_formula
from planner.reporting.excel.live_bom import LiveBom
from planner.results.plan import Plan

_NOTE = (
    "Each schedule is for one unit of price. What is left in the books is written off in the last year, and what is "
    "still owed on a lease is paid off. Depreciation and interest lower tax. A saving is negative. "
    "A lease is a debt, so it is restated to what it is worth at the borrowing rate after tax."
)
_COLUMNS = {
    "year": Column("Year", "number left"),
    "factor": Column("Discount factor", "factor"),
    "written_off": Column("Depreciation", "factor"),
    "payment": Column("Lease payment", "factor"),
    "interest": Column("Of it, interest", "factor"),
    "restated": Column("Restated at the borrowing rate", "factor"),
}
_OF_A_LEASE = "payment", "interest", "restated"
_LEASE, _RESIDUAL, _TAX = ADJUSTMENTS.values()


def is_leased(plan: Plan) -> bool:
    return bool(plan.scenario.finance.lease.years)


def _annuity(rate: Formula, years: Formula) -> Formula:
    return IF(rate.equals(0), years, (1 - 1 / (1 + rate) ** years) / rate)


class LiveFinancing:
    def __init__(self, book: Book, name: str, plan: Plan, rates: Rates, shows_lease: bool) -> None:
        """``shows_lease`` gives an option that is bought the same rows as one beside it that is leased."""
        self._sheet = book.sheets.get("Financing") or book.sheet(
            "Financing", [26, 14, 14, 14, 14, 14], _NOTE, landscape=False
        )
        self._sheet.currency, self._whose = plan.scenario.finance.currency, f"{name}: " * bool(name)
        self._rates, self._last, self._is_leased = rates, plan.scenario.finance.years, is_leased(plan)
        self.shows_lease = shows_lease
        self.labels = [*[_LEASE] * shows_lease, _RESIDUAL, _TAX]
        years = sorted({phase.year for phase in plan.scenario.cluster.phases} or {0})
        self._schedules = {year: self._write_schedule(year) for year in years}

    def _write_schedule(self, bought: int) -> LiveTable:
        rates, sheet = self._rates, self._sheet
        sheet.heading(f"{self._whose}Ordered in year {bought}")
        table = sheet.table(
            {key: column for key, column in _COLUMNS.items() if key not in _OF_A_LEASE or self._is_leased}
        )
        for year in range(bought, self._last + 1):
            row, life = table.add(year), rates["depreciation_years"]
            row.set("factor", 1 / (1 + rates["discount_rate"]) ** row["year"])
            if year == bought:
                continue
            age, first = row["year"] - table.rows[0]["year"], table.rows[0].row
            so_far = SUM(table.column("written_off", first, row.row - 1))
            row.set("written_off", 1 - so_far if year == self._last else MIN(1 / life, 1 - so_far))
            if self._is_leased:
                rate, term = rates["lease_rate"], rates["lease_years"]
                due, owed = IF(age.at_most(term), 1, 0), _annuity(rate, MAX(0, term - age))
                row.set("payment", (due + owed if year == self._last else due) / _annuity(rate, term))
                row.set("interest", rate * _annuity(rate, MAX(0, term - age + 1)) / _annuity(rate, term))
                drift = (1 + rates["discount_rate"]) / (1 + rates["borrowing_rate"] * (1 - rates["tax_rate"]))
                row.set("restated", (row["payment"] - rates["tax_rate"] * row["interest"]) * (drift**age - 1))
        return table

    def _with_sale_and_tax(self, paid: Formula, lent: Formula, deducted: Formula, sale: Formula) -> dict[str, Formula]:
        amounts = {_LEASE: paid - lent, _RESIDUAL: 0 - sale, _TAX: self._rates["tax_rate"] * (sale - deducted)}
        return {label: amounts[label] for label in self.labels}

    def _sale(self, bom: LiveBom) -> Formula:
        return self._rates["residual_value"] * bom.having(is_hardware, True).capex

    def _charged(self, key: str, year: int, bom: LiveBom) -> Formula:
        """A column of the schedules in one year, for all that was bought before it."""
        earlier = ((bought, table) for bought, table in self._schedules.items() if bought < year)
        return _sum([bom.having("year", bought).capex * table.rows[year - bought][key] for bought, table in earlier])

    def restated(self, year: int, bom: LiveBom) -> Formula:
        return self._charged("restated", year, bom) if self._is_leased else as_formula(0)

    def in_year(self, year: int, bom: LiveBom, running: Formula) -> dict[str, Formula]:
        """The formulas of one year, by label. ``running`` is that year's recurring cost."""
        nothing = as_formula(0)
        lease, deducted = (nothing, nothing), running + self._charged("written_off", year, bom)
        if self._is_leased:
            lease = self._charged("payment", year, bom), bom.having("year", year).capex
            deducted += self._charged("interest", year, bom)
        return self._with_sale_and_tax(*lease, deducted, self._sale(bom) if year == self._last else nothing)

    def _present(self, bom: LiveBom, key: str) -> Formula:
        """The present value of a schedule's column, or of the price itself."""
        values = {
            year: table.rows[0]["factor"] if key == "price" else SUMPRODUCT(table.column(key), table.column("factor"))
            for year, table in self._schedules.items()
        }
        return _sum([bom.having("year", year).capex * value for year, value in values.items()])

    def present(self, bom: LiveBom, running: Formula, as_if_bought: bool = False) -> dict[str, Formula]:
        """The formulas at present value, for some lines and their recurring costs."""
        is_leased, nothing = self._is_leased and not as_if_bought, as_formula(0)
        charged = _sum([self._present(bom, key) for key in ("written_off", *["interest"] * is_leased)])
        sale = self._sale(bom) * next(iter(self._schedules.values())).rows[-1]["factor"]
        lease = nothing, nothing
        if is_leased:
            lease = self._present(bom, "payment") + self._present(bom, "restated"), self._present(bom, "price")
        return self._with_sale_and_tax(*lease, running + charged, sale)

    def write_lease_or_buy(self, bom: LiveBom, running: Formula) -> None:
        if self._is_leased:
            self._sheet.heading(self._whose + LEASE_OR_BUY)
            self._sheet.paragraph(SAME_DESIGN, "note")
            alike = {"Price": self._present(bom, "price"), "Running costs": running}
            ways = {way: alike | self.present(bom, running, way == "Buy") for way in ("Lease", "Buy")}
            self._sheet.side_by_side(ways, "money", total="TCO")


def _sum(terms: list[Formula]) -> Formula:
    return reduce(Formula.__add__, terms) if terms else as_formula(0)
