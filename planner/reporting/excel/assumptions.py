"""The Assumptions sheet: every rate that a formula uses, as a named cell."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from planner.inputs.scenario.defaults import HOURS_PER_YEAR
from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import Book, LiveSheet
from planner.reporting.excel.formula import Formula
from planner.results.plan import Plan

FIXED_DESIGN = (
    "Yellow cells are inputs: change them and the totals follow. The design and the installed quantities stay fixed "
    "until the scenario is solved again."
)
Rates = Mapping[str, Formula]


class _Input(NamedTuple):
    """``key`` is the scenario's. Without its section, it names the cell."""

    key: str
    label: str
    note: str
    style: str = "percent"
    least: float = 0
    most: float | None = None
    # Where the value comes from, if the key may be blank.
    read: str = ""


_ROUNDED = "Rounded to the nearest, so that one switch does not bring a second"
_FIRST_SPARE = "So many of one model get at least one spare. 0 is no minimum"
_ROUNDED_UP = "Rounded up for each part number"
_NO_LEAD = "0 by default: no common test shows a lead"
_GPU_HOUR = "By default the system's depreciation and energy"
_INPUTS = (
    _Input("finance.discount_rate", "Discount rate", "A year. Recurring costs fall at year end"),
    _Input("finance.electricity_price", "Electricity price", "Per kWh", "rate"),
    _Input("finance.pue", "PUE", "Site power for each watt of IT load", "number", least=1),
    _Input("finance.support_rate", "Support", "A year, of the spend on switches and appliances"),
    _Input("finance.failure_rate", "Failed parts", "A year, of the spend on transceivers and active cables"),
    _Input("finance.rack_space_price", "Rack space", "Per kW of network power and month", "price"),
    _Input("finance.spares.switch", "Spares: switches", _ROUNDED),
    _Input("finance.spares.first_switch_at", "Spares: first switch at", _FIRST_SPARE, "count"),
    _Input("finance.spares.transceiver", "Spares: transceivers", _ROUNDED_UP),
    _Input("finance.spares.cable", "Spares: cables", _ROUNDED_UP),
    _Input("finance.spares.nic", "Spares: NICs", _ROUNDED_UP),
    _Input("finance.depreciation_years", "Useful life, years", "For straight-line depreciation", "number", least=1),
    _Input("finance.utilisation", "GPU utilisation", "Share of hours that cost per GPU-hour counts", least=0.01),
    _Input("finance.grid_carbon", "Grid carbon", "Grams of CO2e per kWh", "number"),
)
_ADJUSTMENT_INPUTS = (
    _Input("finance.tax_rate", "Tax rate", "Depreciation, lease payments and running costs lower tax", most=0.9),
    _Input("finance.residual_value", "Residual value", "Of the price of hardware, after the last year", most=0.9),
)
_LEASE_INPUTS = (
    _Input("finance.lease.years", "Lease, years", "In whole years, paid at the end of each", "number", most=30),
    _Input("finance.lease.rate", "Lease rate", "The lessor's interest, a year"),
    _Input(
        "finance.borrowing_rate",
        "Borrowing rate",
        "What the lease is measured against",
        most=10,
        read="finance.cost_of_debt",
    ),
)
_WORKLOAD_INPUTS = (
    _Input("workload.communication_share", "Communication", "Of step time. An estimate, unless you set it", most=0.99),
    _Input("workload.all_reduce_share", "All-reduce", "Of communication. An estimate, unless you set it"),
    _Input("workload.all_to_all_share", "All-to-all", "Of communication. An estimate, unless you set it"),
    _Input("performance.reduction_saving", "Saving by in-network reduction", f"Of all-reduce. {_NO_LEAD}"),
    _Input("performance.rail_only_slowdown", "Rail-only slowdown", "Of all-to-all. 8 to 11% in arXiv 2307.12169"),
    _Input("workload.gpu_hour_price", "Worth of a GPU-hour", _GPU_HOUR, "price", most=1e6),
)
_CONSTANTS = {
    "hours_per_year": ("Hours in a year", HOURS_PER_YEAR),
    "months_per_year": ("Months in a year", 12),
    "quarters_per_year": ("Quarters in a year", 4),
    "watts_per_kw": ("Watts in a kW", 1000),
    "grams_per_tonne": ("Grams in a tonne", 1_000_000),
    "check_tolerance": ("Tolerance of the checks", 0.5),
}


def write_assumptions(book: Book, plans: Sequence[Plan]) -> list[Rates]:
    """The rates of each plan. One that differs from the first plan's gets a cell of its own."""
    sheet = book.sheet("Assumptions", [32, 14, 54], FIXED_DESIGN, landscape=False)
    sheet.heading("Inputs")
    table = sheet.table(
        {"label": Column("Input"), "value": Column("Value", "number"), "note": Column("Meaning", "wrap")}
    )
    rates: list[dict[str, Formula]] = [{} for _ in plans]
    has_workload = any(plan.scenario.workload.kind for plan in plans)
    finances = [plan.scenario.finance for plan in plans]
    inputs = _INPUTS + _ADJUSTMENT_INPUTS * any(each.is_adjusted for each in finances)
    inputs += _LEASE_INPUTS * any(each.lease.years for each in finances) + _WORKLOAD_INPUTS * has_workload
    for key, label, note, style, least, most, read in inputs:
        name, cells = "_".join(key.split(".")[1:]), dict[float, Formula]()
        allowed = {"criteria": "between", "minimum": least, "maximum": most or (1 if style == "percent" else 1e12)}
        for number, (plan, own) in enumerate(zip(plans, rates, strict=True), 1):
            value = float(attrgetter(read or key)(plan.scenario) or 0)
            if value not in cells:
                differs = f"Only for {plan.scenario.name}, which differs from the others"
                row = table.add(label=label, note=differs if cells else note)
                cells[value] = row.set("value", value, f"{style} input", f"{name}_{number}" if cells else name)
                sheet.worksheet.data_validation(row.row, 1, row.row, 1, {"validate": "decimal"} | allowed)
            own[name] = cells[value]
    sheet.heading("Constants")
    constants = {name: sheet.labelled(label, value, "number", name=name) for name, (label, value) in _CONSTANTS.items()}
    return [own | constants for own in rates]


def write_scenario(sheet: LiveSheet, plan: Plan) -> None:
    sheet.for_the_screen("The scenario that was solved, in kW, Gb/s and metres")
    unused = {"scale_across": not plan.scenario.sites, "performance": not plan.scenario.workload.kind}
    unused["standing"] = not plan.scenario.standing.files
    left_out = {"format", "name", "finance", *(section for section, is_unused in unused.items() if is_unused)}
    settings = plan.scenario.model_dump(mode="json", exclude_none=True, exclude=left_out)
    settings["finance"] = plan.scenario.finance.model_dump(mode="json", include={"currency", "years"})
    _write_settings(sheet, settings, "")


def _write_settings(sheet: LiveSheet, section: Mapping[Any, Any], prefix: str) -> None:
    for key, value in section.items():
        if isinstance(value, list):
            has_sections = any(isinstance(item, dict) for item in value)
            value = dict(enumerate(value, 1)) if has_sections or not value else ", ".join(map(str, value))
        if isinstance(value, dict):
            _write_settings(sheet, value, f"{prefix}{key}.")
        else:
            sheet.labelled(f"{prefix}{key}", str(value).lower() if isinstance(value, bool) else value, "left")
