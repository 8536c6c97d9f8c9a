"""What a scenario's fields cannot check by themselves: its currencies, and what it names of the catalog."""

from collections.abc import Iterator, Mapping
from typing import Any

from planner.inputs.catalog.parts import Part, vendor_matches
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import Place, listed, suggestion
from planner.inputs.scenario.schema import SWITCH_KEYS, by_name
from planner.inputs.text.currencies import also_meant_by, currency_code, split_currency
from planner.inputs.text.typed import tidy
from planner.inputs.text.units import without_kwh

_MONEY_KEYS = (
    ("limits", "capex"),
    ("finance", "electricity_price"),
    ("finance", "rack_space_price"),
    ("workload", "gpu_hour_price"),
)


def _at(values: Any, *place: str) -> Any:
    for step in place:
        values = values.get(step) if isinstance(values, dict) else None
    return values


def foreign_money(values: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    try:
        currency = currency_code(_at(values, "finance", "currency") or "USD")
    except ValueError:
        return  # the field reports it
    prices = {name: _at(values, "finance", name) for name in ("unit_prices", "staffing")}
    priced = [("finance", name, key) for name, keys in prices.items() if isinstance(keys, dict) for key in keys]
    for place in (*_MONEY_KEYS, *priced):
        text = str(_at(values, *place) or "")
        named = split_currency(without_kwh(text))[1]
        if named not in (None, currency) and currency not in also_meant_by(text, named):
            yield place, f"'{text}' is in {named}, but finance.currency is {currency}"


def unknown_names(values: dict[str, Any], catalog: Catalog) -> Iterator[tuple[Place, str]]:
    ids: dict[tuple[str, ...], tuple[str, Mapping[str, object]]] = {
        ("cluster", "system"): ("system", catalog.systems),
        ("fabric", "technologies"): ("technology", catalog.technologies),
        ("finance", "unit_prices"): ("part", catalog.parts),
        ("purchasing", "owned"): ("part", catalog.parts),
        ("finance", "staffing"): ("technology", catalog.technologies),
        ("performance", "efficiency"): ("technology", catalog.technologies),
        ("networks",): ("network", catalog.networks),
    }
    listed_networks = by_name(values.get("networks"))
    networks: dict[str, Any] = listed_networks if isinstance(listed_networks, dict) else {}
    values = values | {"networks": networks}
    for network in networks:
        ids["networks", network, "technologies"] = "technology", catalog.technologies
        ids["networks", network, "switches"] = "switch", catalog.switches
        ids["networks", network, "nic"] = "NIC", catalog.nics
    for key in SWITCH_KEYS:
        ids["fabric", key] = "switch", catalog.switches
    for place, (kind, known) in ids.items():
        for name in _names(_at(values, *place)):
            if name.lower() not in known:
                yield place, f"the catalog has no {kind} '{name}'{suggestion(name, known)}"

    discounts = _at(values, "finance", "discounts")
    discounted = [_at(rule, "vendor") for rule in discounts] if isinstance(discounts, list) else []
    choices: list[tuple[Place, object, Mapping[str, Part]]] = [
        (("fabric", "vendors"), _at(values, "fabric", "vendors"), catalog.switches),
        (("finance", "discounts"), discounted, catalog.parts),
    ]
    choices += [(("networks", name, "vendors"), _at(networks, name, "vendors"), catalog.switches) for name in networks]
    for key_place, wanted, parts in choices:
        vendors = sorted({part.vendor for part in parts.values() if part.vendor})
        for name in _names(wanted):
            if not any(vendor_matches(name, vendor) for vendor in vendors):
                yield key_place, f"the catalog has no vendor '{name}'{suggestion(name, vendors)}"


def unfit_choices(values: dict[str, Any], catalog: Catalog) -> Iterator[tuple[Place, str]]:
    system = catalog.systems.get(str(_at(values, "cluster", "system") or "").strip().lower())
    if system and system.status == "retired":
        yield ("cluster", "system"), f"the catalog has retired '{system.id}'"
    for key in ("technologies", *SWITCH_KEYS):
        for name in map(str.lower, _names(_at(values, "fabric", key))):
            technology = catalog.technologies.get(
                catalog.switches[name].technology if name in catalog.switches else name
            )
            if technology and not technology.rdma:
                cause = "has no RDMA, so GPUs could not reach each other's memory over it. Use it under 'networks'"
                yield ("fabric", key), f"'{name}' cannot be the back end: {technology.name} {cause}"


def _names(value: object) -> list[str]:
    value = listed(value)
    items = value if isinstance(value, list | tuple | dict) else []
    return [tidy(item) for item in items if isinstance(item, str) and item.strip()]
