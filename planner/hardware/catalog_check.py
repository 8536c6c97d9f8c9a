"""The parts and reference designs of a catalog that cannot be used as they are, each with the reason."""

from collections.abc import Iterator
from typing import NamedTuple

from planner import phrases
from planner.hardware.connections import Connections, Host, HostCage, PossibleLink
from planner.hardware.misfits import cable_misfit, module_misfit, port_misfit, portless_misfit
from planner.inputs.catalog.parts import (
    INSTALLABLE,
    Cable,
    Manager,
    Module,
    Nic,
    Part,
    Product,
    Reference,
    Service,
    Switch,
    category_of,
    typical_watts,
)
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import suggestion


class Unusable(NamedTuple):
    """``port`` names one port mode of a part that is otherwise of use. It is empty for the whole part."""

    id: str
    port: str
    reason: str


class CatalogCheck(NamedTuple):
    """What a user's files changed, and the findings by whose they are."""

    added: list[str]
    changed: list[str]
    retired: list[str]
    own: list[Unusable]
    caused: list[Unusable]
    built_in: list[Unusable]


def check_catalog(catalog: Catalog, built_in: Catalog) -> CatalogCheck:
    """``caused`` holds the findings on untouched parts that the built-in catalog alone does not have."""
    before = built_in.rows
    own = {key: row for key, row in catalog.rows.items() if row != before.get(key)}
    edits: dict[str, list[str]] = {"added": [], "changed": [], "retired": []}
    for key, row in own.items():
        retired = getattr(row, "status", "") == "retired" != getattr(before.get(key), "status", "")
        edits["added" if key not in before else "retired" if retired else "changed"].append(key)
    findings = find_unusable(catalog)
    usual = {(each.id, each.port) for each in (find_unusable(built_in) if own else findings)}
    others = [each for each in findings if each.id not in own]
    return CatalogCheck(
        **edits,
        own=[each for each in findings if each.id in own],
        caused=[each for each in others if (each.id, each.port) not in usual],
        built_in=[each for each in others if (each.id, each.port) in usual],
    )


def find_unusable(catalog: Catalog) -> list[Unusable]:
    """A retired part is meant to be of no use, so it has no finding."""
    checker, products = _Checker(catalog), [row for row in catalog.rows.values() if isinstance(row, Product)]
    found = [finding for product in products if product.status != "retired" for finding in checker.findings(product)]
    references = catalog.references.values()
    return found + [Unusable(each.id, "", reason) for each in references for reason in checker.reference_faults(each)]


class _Checker:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, systems = catalog, catalog.systems.values()
        self._unpriced_services = [service for service in catalog.services.values() if service.price_usd is None]
        # Those that only come inside a system need no price of their own.
        bought = {name for system in systems if not system.nics_included for name in system.nics}
        self._included_nics = {name for system in systems for name in system.nics} - bought
        self.offered = Connections(catalog, lambda part: not self._withheld(part))
        # With the parts that are retired or cannot be costed, to tell a missing part from a withheld one.
        goods = (row for row in catalog.rows.values() if isinstance(row, Host | Module | Cable))
        self.listed = Connections(catalog, lambda part: True) if any(map(self._withheld, goods)) else self.offered

    def _withheld(self, product: Product) -> str | None:
        return "it is retired" if product.status == "retired" else next(self._unknowns(product), None)

    def _unknowns(self, product: Product) -> Iterator[str]:
        if not isinstance(product, Part):
            return
        if product.price_usd is None:
            yield "its price is unknown"
        if typical_watts(product) is None:
            yield "its power is unknown"
        if isinstance(product, Service):
            return
        kind = product.kind if isinstance(product, Cable) else category_of(product)
        licence = getattr(product, "licence", "") or getattr(product, "adapter_licence", "")
        for service in self._unpriced_services:
            if service.id == licence or (kind in service.installs and service.status != "retired"):
                yield f"the price of {service.id} is unknown"

    def findings(self, product: Product) -> Iterator[Unusable]:
        if (unknowns := list(self._unknowns(product))) and product.id not in self._included_nics:
            yield Unusable(product.id, "", f"not offered: {phrases.series(unknowns)}")
        if product.availability == "commodity" and not product.example:
            yield Unusable(product.id, "", "no example: a commodity must name a real product under 'example'")
        if isinstance(product, Manager) and product.kind != "appliance":
            return  # software has no port
        if isinstance(product, Service):
            yield from (Unusable(product.id, "", reason) for reason in self._service_faults(product))
        elif isinstance(product, Module | Cable) and (reason := self._unlinked(product)):
            yield Unusable(product.id, "", f"connects nothing: {reason}")
        elif isinstance(product, Host):
            yield from self._host_findings(product)

    def reference_faults(self, reference: Reference) -> Iterator[str]:
        families = {cable.family for cable in self.catalog.cables.values()}
        for family in reference.cable_families:
            if family not in families:
                yield f"unknown cables: no cable has the family '{family}'{suggestion(family, sorted(families))}"
        for system in reference.systems:
            for other in self.catalog.references_for(system):
                if other is not reference and (shared := [key for key in reference.switches if key in other.switches]):
                    yield f"ambiguous: {other.id} is also a design for {system} on {phrases.series(shared)}"
            ports = self.offered.ports_of(self.catalog.systems[system])
            links = (link for port in ports for link in self.offered.links(port))
            if not any(link.upper.host in reference.switches and link.medium.is_in(reference) for link in links):
                yield f"cannot be cabled: none of its transceivers and cables joins {system} to one of its switches"

    def _service_faults(self, service: Service) -> Iterator[str]:
        for kind in service.installs:
            if kind not in INSTALLABLE:
                yield f"it installs '{kind}', which is no kind of part{suggestion(kind, INSTALLABLE)}"
        licences = {switch.licence for switch in self.catalog.switches.values()}
        licences |= {manager.adapter_licence for manager in self.catalog.managers.values()}
        licences |= {module.line_system for module in self.catalog.modules.values()}
        if not service.installs and service.id not in licences and service.category != "lease":
            yield "never bought: it installs nothing, and no switch or manager names it as its licence"

    def _unlinked(self, part: Module | Cable) -> str | None:
        with_offered, with_any = self.offered.used_media, self.listed.used_media
        if part.id in with_offered or (part.id in with_any and self._withheld(part)):
            return None
        if part.id in with_any:
            return self._needs(part.id, self.listed.links_with(part.id))
        return module_misfit(part, self.listed) if isinstance(part, Module) else cable_misfit(part, self.listed)

    def _host_findings(self, host: Host) -> Iterator[Unusable]:
        ports = self.offered.ports_of(host)
        # A NIC's mode is one port for each technology that shares its protocol, and any of them will do.
        reasons = {port: self._dead_end(port) for port in ports}
        live = {port.label for port, reason in reasons.items() if not reason}
        ports = list({port.label: port for port in reversed(ports)}.values())[::-1]
        dead = {port: reason for port in ports if port.label not in live and (reason := reasons[port])}
        if not ports:
            yield Unusable(host.id, "", f"cannot be cabled: {portless_misfit(host)}")
        elif set(dead) == set(ports):
            yield Unusable(host.id, "", f"cannot be cabled: {'; '.join(dict.fromkeys(dead.values()))}")
        elif isinstance(host, Switch | Nic):
            yield from (Unusable(host.id, port.label, f"cannot be cabled: {why}") for port, why in dead.items())
            if reason := self._left_out(host):
                yield Unusable(host.id, "", f"never offered: {reason}")

    def _dead_end(self, port: HostCage) -> str | None:
        if any(self.offered.links(port)):
            return None
        links = list(self.listed.links(port))
        return self._needs(port.host, links) if links else port_misfit(port, self.listed)

    def _needs(self, part_id: str, links: list[PossibleLink]) -> str:
        """The parts that are withheld from the link that lacks fewest."""
        products: dict[str, Product] = {**self.catalog.parts, **self.catalog.systems}

        def withheld(link: PossibleLink) -> dict[str, str]:
            modules = link.medium.lower_module, link.medium.upper_module
            cables = [cable for _, cable in link.medium.stock]
            cable = part_id if part_id in cables else min(cables, key=lambda key: bool(self._withheld(products[key])))
            others = (key for key in (link.lower.host, link.upper.host, *modules, cable) if key and key != part_id)
            return {key: reason for key in others if (reason := self._withheld(products[key]))}

        fewest = min(filter(None, map(withheld, links)), key=len, default={})
        names = phrases.series(f"{key} ({reason})" for key, reason in fewest.items())
        return "it needs parts that are not offered" + (f", such as {names}" if names else "")

    def _left_out(self, host: Switch | Nic) -> str | None:
        if isinstance(host, Switch):
            if host.id in (self.listed if self._withheld(host) else self.offered).reached_switches:
                return None
            return "it can be cabled to no system's NIC as a leaf, and to no other switch as a spine or core"
        named = {name for system in self.catalog.systems.values() if system.status != "retired" for name in system.nics}
        named |= {name for manager in self.catalog.managers.values() for name in manager.adapters}
        named |= {name for network in self.catalog.networks.values() for name in network.nics}
        named |= {row.nic for row in self.catalog.ports.values()}
        return None if host.id in named else "no system names it under 'nics'"
