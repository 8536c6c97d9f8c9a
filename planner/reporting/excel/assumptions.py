"""The Assumptions sheet: every rate that a formula uses, as a named cell."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from planner.reporting.content.listing import Column
from planner.reporting.excel.book import Sheet
from planner.reporting.excel.formula import Formula
from planner.results.plan import Plan

FIXED_DESIGN = (
    "Yellow cells are inputs: change them and every total follows. The design and the installed quantities stay fixed "
    "until the scenario is solved again."
)
Rates = Mapping[str, Formula]


class _Input(NamedTuple):
    name: str
    label: str
    style: str
    read: Callable[[Plan], float]
    note: str
    least: float = 0
    most: float = 1e12


def _finance(name: str) -> Callable[[Plan], float]:
    return lambda plan: float(getattr(plan.scenario.finance, name))


def _spares(kind: str, label: str, note: str = "Rounded up for each part number") -> _Input:
    return _Input(
        f"spares_{kind}",
        f"Spares: {label}",
        "percent",
        lambda plan: getattr(plan.scenario.finance.spares, kind),
        note,
        most=1,
    )


_INPUTS = (
    _Input(
        "discount_rate",
        "Discount rate",
        "percent",
        _finance("discount_rate"),
        "A year. Recurring costs fall at year end",
        most=1,
    ),
    _Input("electricity_price", "Electricity price", "rate", _finance("electricity_price"), "Per kWh"),
    _Input("pue", "PUE", "number", _finance("pue"), "Site power for each watt of IT load", least=1),
    _Input(
        "support_rate",
        "Support",
        "percent",
        _finance("support_rate"),
        "A year, of the spend on switches and appliances",
        most=1,
    ),
    _Input(
        "failure_rate",
        "Failed parts",
        "percent",
        _finance("failure_rate"),
        "A year, of the spend on modules and active cables",
        most=1,
    ),
    _Input(
        "rack_space_price", "Rack space", "price", _finance("rack_space_price"), "Per kW of network power and month"
    ),
    _spares("switch", "switches", "Rounded to the nearest, so that one switch does not bring a second"),
    _spares("transceiver", "transceivers"),
    _spares("cable", "cables"),
    _spares("nic", "NICs"),
    _Input(
        "depreciation_years",
        "Useful life, years",
        "number",
        _finance("depreciation_years"),
        "For straight-line depreciation",
        least=1,
    ),
    _Input(
        "utilisation",
        "GPU utilisation",
        "percent",
        _finance("utilisation"),
        "Share of hours that cost per GPU-hour counts",
        0.01,
        1,
    ),
    _Input("grid_carbon", "Grid carbon", "number", _finance("grid_carbon"), "Grams of CO2e per kWh"),
)


def _of_workload(key: str, label: str, note: str, style: str = "percent", most: float = 1) -> _Input:
    read = attrgetter(f"scenario.{key}")
    return _Input(key.partition(".")[2], label, style, lambda plan: float(read(plan) or 0), note, most=most)


_WORKLOAD_INPUTS = (
    _of_workload(
        "workload.communication_share", "Communication", "Of step time. An estimate, unless you set it", most=0.99
    ),
    _of_workload("workload.all_reduce_share", "All-reduce", "Of communication. An estimate, unless you set it"),
    _of_workload("workload.all_to_all_share", "All-to-all", "Of communication. An estimate, unless you set it"),
    _of_workload(
        "performance.reduction_saving",
        "Saving by in-network reduction",
        "Of all-reduce. 0 by default: no common test shows a lead",
    ),
    _of_workload("performance.rail_only_slowdown", "Rail-only slowdown", "Of all-to-all. 8 to 11% in arXiv 2307.12169"),
    _of_workload(
        "workload.gpu_hour_price",
        "Worth of a GPU-hour",
        "By default the system's depreciation and energy",
        "price",
        1e6,
    ),
)
_CONSTANTS = {
    "hours_per_year": ("Hours in a year", 8760),
    "months_per_year": ("Months in a year", 12),
    "watts_per_kw": ("Watts in a kW", 1000),
    "grams_per_tonne": ("Grams in a tonne", 1_000_000),
    "check_tolerance": ("Tolerance of the checks", 0.5),
}


def write_assumptions(sheet: Sheet, plans: Sequence[Plan]) -> list[Rates]:
    """The rates of each plan. One that differs from the first plan's gets a cell of its own."""
    sheet.title("Assumptions", FIXED_DESIGN)
    sheet.heading("Inputs")
    table = sheet.table({"label": Column("Input"), "value": Column("Value", "number"), "note": Column("Meaning")})
    rates: list[dict[str, Formula]] = [{} for _ in plans]
    for entry in _INPUTS + _WORKLOAD_INPUTS * any(plan.scenario.workload.kind for plan in plans):
        cells: dict[float, Formula] = {}
        for number, (plan, own) in enumerate(zip(plans, rates, strict=True), 1):
            value = entry.read(plan)
            if value not in cells:
                note = f"Only for {plan.scenario.name}, which differs from the others" if cells else entry.note
                row = table.add(label=entry.label, note=note)
                cells[value] = row.set(
                    "value", value, f"{entry.style} input", f"{entry.name}_{number}" if cells else entry.name
                )
                allowed = {"validate": "decimal", "criteria": "between", "minimum": entry.least, "maximum": entry.most}
                sheet.worksheet.data_validation(row.row, 1, row.row, 1, allowed)
            own[entry.name] = cells[value]
    sheet.heading("Constants")
    constants = {name: sheet.labelled(label, value, "number", name=name) for name, (label, value) in _CONSTANTS.items()}
    return [own | constants for own in rates]


def write_scenario(sheet: Sheet, plan: Plan) -> None:
    sheet.heading("The scenario that was solved (kW, Gb/s and metres)")
    unused = {"scale_across": not plan.scenario.sites, "performance": not plan.scenario.workload.kind}
    left_out = {"format", "name", "finance", *(section for section, is_unused in unused.items() if is_unused)}
    settings = plan.scenario.model_dump(mode="json", exclude_none=True, exclude=left_out)
    settings["finance"] = plan.scenario.finance.model_dump(mode="json", include={"currency", "years"})
    for key, value in _flattened(settings, "").items():
        sheet.put(sheet.row, 0, key)
        sheet.put(sheet.row, 1, value, "left")
        sheet.row += 1


def _flattened(section: Mapping[str, Any], prefix: str) -> dict[str, str | float]:
    flat: dict[str, str | float] = {}
    for key, value in section.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            flat |= _flattened({str(number): item for number, item in enumerate(value, 1)}, f"{prefix}{key}.")
        elif isinstance(value, list):
            flat |= {prefix + key: ", ".join(map(str, value))} if value else {}
        else:
            flat[prefix + key] = str(value).lower() if isinstance(value, bool) else value
    return flat
