"""The options that one scenario splits into. Each changes one thing about it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from planner.errors import InputError, about, advising
from planner.inputs.catalog.parts import Switch, vendor_matches
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario

BEST_SPLIT = "Best split"
_USUAL_RATIOS = 1.0, 2.0, 3.0


class Variant(NamedTuple):
    """An option's name, and the scenario keys that it changes."""

    name: str
    changes: Mapping[str, object]
    # Options of different groups differ in more than the one thing, so they are not set against each other.
    group: str = ""
    # What reports call it, where that is not its name.
    title: str = ""

    def of(self, scenario: Scenario) -> Scenario:
        return changed(scenario, {"name": self.name, **self.changes})


def with_unconfirmed_parts(scenario: Scenario) -> Scenario:
    return changed(scenario, {"fabric.include": list(dict.fromkeys([*scenario.fabric.include, "unconfirmed"]))})


def _is_allowed(vendor: str, scenario: Scenario) -> bool:
    lists = scenario.fabric.vendors, scenario.limits.switch_vendors
    return all(any(vendor_matches(wanted, vendor) for wanted in vendors) for vendors in lists if vendors)


def _technologies(scenario: Scenario, catalog: Catalog) -> list[str]:
    """The scenario's technologies, with any that a named switch brings."""
    return list(dict.fromkeys(resolve(scenario, catalog).fabric.technologies))


def _switches(scenario: Scenario, catalog: Catalog) -> list[Switch]:
    """The switches that the scenario lets into some tier of its back end."""
    fabric = scenario.fabric
    technologies = _technologies(scenario, catalog)

    def is_considered(switch: Switch) -> bool:
        if switch.id in fabric.named_switches:
            return True
        return not fabric.switches and switch.status in ("current", *fabric.include)

    return [
        switch
        for switch in catalog.switches.values()
        if is_considered(switch)
        and switch.technology in technologies
        and switch.optics in fabric.optics
        and _is_allowed(switch.vendor, scenario)
    ]


def by_technology(scenario: Scenario, catalog: Catalog) -> Iterator[Variant]:
    """A vendor whose routing needs its own choice of NICs sells a platform, which is an option beside merchant switches."""
    switches = _switches(scenario, catalog)
    for technology in _technologies(scenario, catalog):
        name = catalog.technologies[technology].name
        only: dict[str, object] = {"fabric.technologies": [technology]}
        vendors = {switch.vendor for switch in switches if switch.technology == technology}
        platforms = {switch.vendor for switch in switches if switch.technology == technology and switch.routing_nics}
        merchants = vendors - platforms
        if not (platforms and merchants):
            yield Variant(name, only)
            continue
        for vendor in sorted(filter(None, platforms)):
            yield Variant(f"{vendor} {name}", only | {"fabric.vendors": [vendor]})
        if scenario.fabric.mix_vendors or "" in vendors:
            # No list of vendors holds the designs that mix the two, or a switch that has no vendor.
            yield Variant(name, only, title=f"{name} of any vendor")
        else:
            yield Variant(name, only | {"fabric.vendors": sorted(merchants)}, title=f"Merchant {name}")


def optics_technologies(scenario: Scenario, catalog: Catalog) -> list[str]:
    """The technologies that optics are compared within: those for which the scenario has a switch."""
    technologies = _technologies(scenario, catalog)
    offered = {switch.technology for switch in _switches(scenario, catalog)}
    return [technology for technology in technologies if technology in offered] or technologies


def by_optics(scenario: Scenario, catalog: Catalog) -> Iterator[Variant]:
    technologies = optics_technologies(scenario, catalog)
    for technology in technologies:
        group = catalog.technologies[technology].name
        for kind in dict.fromkeys(scenario.fabric.optics):
            name = f"{kind.capitalize()} {group}" if len(technologies) > 1 else kind.capitalize()
            yield Variant(name, {"fabric.technologies": [technology], "fabric.optics": [kind]}, group)


def by_oversubscription(scenario: Scenario, _: Catalog) -> Iterator[Variant]:
    ratios = sorted({*_USUAL_RATIOS, scenario.fabric.max_oversubscription})
    for name, ratio in {f"Up to {ratio:.3g}:1": ratio for ratio in ratios}.items():
        yield Variant(name, {"fabric.max_oversubscription": ratio})


def by_vendor(scenario: Scenario, catalog: Catalog) -> Iterator[Variant]:
    vendors = {switch.vendor for switch in _switches(scenario, catalog) if switch.vendor}
    if not vendors:
        raise InputError(about("by", "the scenario allows no vendor's switches"))
    for vendor in sorted(vendors):
        yield Variant(vendor, {"fabric.vendors": [vendor]})


def lock_in_limits(scenario: Scenario) -> Sequence[str]:
    """The keys of the scenario's limits that are there to keep an order from going to one supplier."""
    keys = []
    if (scenario.limits.supplier_share or 1) < 1:
        keys.append("limits.supplier_share")
    if scenario.limits.second_source:
        keys.append("limits.second_source")
    return keys


def by_supplier(scenario: Scenario, quotes: Quotes) -> Iterator[Variant]:
    """The best split comes first. A sole award is priced without the limits on lock-in, which it could seldom meet."""
    suppliers = scenario.purchasing.award_to or sorted({offer.supplier for offer in quotes.offers})
    if not suppliers:
        raise InputError(advising("prices", "a comparison by supplier needs quotes with a price for some catalog part"))
    yield Variant(BEST_SPLIT, {})
    lifted: dict[str, object] = dict.fromkeys(lock_in_limits(scenario))
    for supplier in suppliers:
        yield Variant(f"Only {supplier}", lifted | {"purchasing.award_to": [supplier]})
