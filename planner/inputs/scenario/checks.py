"""What a scenario's fields cannot check by themselves: its currencies, and what it names of the catalog."""

from collections.abc import Iterator
from typing import Any, get_args

from planner import phrases
from planner.inputs.catalog.parts import CableKind, vendor_matches
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import Place, listed, suggestion
from planner.inputs.scenario.networks import by_name
from planner.inputs.scenario.schema import SWITCH_KEYS
from planner.inputs.text.currencies import also_meant_by, currency_code, split_currency
from planner.inputs.text.typed import tidy
from planner.inputs.text.units import without_kwh

# In these keys, * stands for every key of a section or item of a list.
_PRICES = "finance.electricity_price", "finance.rack_space_price", "finance.unit_prices.*", "finance.staffing.*"
_TERMS = "purchasing.confirmed_prices.*", "purchasing.suppliers.*.fees.*", "purchasing.suppliers.*.order_discount.above"
_MONEY = "limits.capex", "limits.cluster_capex", "workload.gpu_hour_price", *_TERMS, *_PRICES
_SYSTEMS = ["cluster.system", "cluster.blocks.*.system"]
_SWITCHES = [f"fabric.{key}" for key in SWITCH_KEYS]
_TECHNOLOGIES = ["fabric.technologies", "networks.*.technologies", "finance.staffing", "performance.efficiency"]


def _found(value: object, *keys: str, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """The values that dotted keys lead to, however wrong the rest of the scenario is."""
    section = dict(enumerate(value)) if isinstance(value, list) else value
    for step, _, rest in (key.partition(".") for key in keys):
        for name, inner in section.items() if isinstance(section, dict) else ():
            if step in ("*", name):
                yield from _found(inner, rest, place=(*place, name)) if rest else [((*place, name), inner)]


def _names(values: dict[str, Any], *keys: str) -> Iterator[tuple[Place, str]]:
    for place, value in _found(values, *keys):
        items = [value] if place[-1] == "vendor" else listed(value)
        if isinstance(items, list | tuple | dict):
            yield from ((place, tidy(item)) for item in items if isinstance(item, str) and item.strip())


def foreign_money(values: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    try:
        currency = currency_code(next((code for _, code in _found(values, "finance.currency") if code), "USD"))
    except ValueError:
        return  # the field reports it
    for place, value in _found(values, *_MONEY):
        named = split_currency(without_kwh(str(value)))[1]
        if named not in (None, currency) and currency not in also_meant_by(str(value), named):
            yield place, f"'{value}' is in {named}, but finance.currency is {currency}"


def catalog_faults(values: dict[str, Any], catalog: Catalog) -> Iterator[tuple[Place, str]]:
    """The names that the catalog lacks, and those that cannot serve where they are used."""
    values = values | {"networks": by_name(values.get("networks"))}
    for kind, known, keys in (
        ("system", catalog.systems, _SYSTEMS),
        ("technology", catalog.technologies, _TECHNOLOGIES),
        ("part", catalog.parts, ["finance.unit_prices", "purchasing.owned", "purchasing.confirmed_prices"]),
        ("network", catalog.networks, ["networks"]),
        ("switch", catalog.switches, [*_SWITCHES, "networks.*.switches", "standing.switch"]),
        ("cable or kind of cable", {*catalog.cables, *get_args(CableKind)}, ["standing.cables.*"]),
        ("NIC", catalog.nics, ["networks.*.nic"]),
    ):
        for place, name in _names(values, *keys):
            if name.lower() not in known:
                yield place, f"the catalog has no {kind} '{name}'{suggestion(name, known)}"
    networks = {name.lower(): place for place, name in _names(values, "networks") if name.lower() in catalog.networks}
    for name, place in networks.items():
        if beside := [served for served in catalog.networks[name].serves if served in networks]:
            both = phrases.series(catalog.networks[name].serves)
            yield place, f"'{name}' is one fabric for {both}, so leave out either it or {phrases.series(beside)}"
    makers = "fabric.vendors", "limits.switch_vendors", "networks.*.vendors", "finance.discounts.*.vendor"
    for place, name in _names(values, *makers):
        parts = catalog.parts if place[0] == "finance" else catalog.switches
        vendors = sorted({part.vendor for part in parts.values() if part.vendor})
        if not any(vendor_matches(name, vendor) for vendor in vendors):
            yield place, f"the catalog has no vendor '{name}'{suggestion(name, vendors)}"
    for place, name in _names(values, *_SYSTEMS):
        if (system := catalog.systems.get(name.lower())) and system.status == "retired":
            yield place, f"the catalog has retired '{system.id}'"
    for place, name in _names(values, "fabric.technologies", *_SWITCHES):
        switch = catalog.switches.get(name := name.lower())
        if (technology := catalog.technologies.get(switch.technology if switch else name)) and not technology.rdma:
            cause = "has no RDMA, so GPUs could not reach each other's memory over it. Use it under 'networks'"
            yield place, f"'{name}' cannot be the back end: {technology.name} {cause}"
