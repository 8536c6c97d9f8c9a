"""What a bill of materials lacks or has too much of, held against the design that it means."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

from planner import phrases
from planner.auditing.bom import Bom, pool_of
from planner.auditing.completion import Completion
from planner.auditing.line_findings import called, finding
from planner.auditing.suspects import is_fibre, suspects_of, unread_places
from planner.hardware.support import Host, SupportRules
from planner.inputs.catalog.parts import Cable, Module, Nic, Switch, category_of, is_branded
from planner.inputs.quotes.offers import ReadLine
from planner.inputs.scenario.schema import Support
from planner.results.audit import AuditFinding, Verdict
from planner.results.plan import Line, Plan, Severity, designs_of

_NODES, _SWITCHES = "the nodes", "the switches"
# Spares of up to this share of a part pass without a word, however few the scenario asks for.
_SENSIBLE_SPARES = 0.1
# And up to this share of all its equals together, whose mix of lengths rests on the hall.
_POOLED_SPARES = 0.04


@dataclass(frozen=True)
class BomComparison:
    """``missing`` is empty where the BOM would do if its cables reached.

    ``barred`` are units that the scenario rules out.
    """

    bom: Bom
    found: Completion
    plan: Plan
    missing: Counter[str]
    barred: Counter[str]

    @cached_property
    def _lines(self) -> list[Line]:
        """The corrected design's lines of this order."""
        return [line for line in self.plan.lines if line.phase == 1]

    def used(self, key: str) -> int:
        """How many of the BOM's units of a part are used."""
        if key in self.bom.catalog.services:
            return min(self.bom.units[key], sum(line.installed for line in self._lines if line.id == key))
        return max(0, self.bom.units[key] - self.barred[key] - self.found.stocktake.left[key])

    def _sensible_spares(self, key: str, share: float) -> int:
        """Each network has its own."""
        planned = sum(line.spares + line.surplus for line in self._lines if line.id == key)
        return max(planned, math.ceil(self.used(key) * share)) if self.used(key) else 0

    @cached_property
    def surplus(self) -> Counter[str]:
        """All that is left of a part, where that is more than sensible spares, of the part and of its equals together."""
        catalog, parts = self.bom.catalog, self.bom.catalog.parts
        goods = (
            key for key in self.bom.units if key not in catalog.services or catalog.services[key].category == "licence"
        )
        left = {key: self.bom.units[key] - self.used(key) for key in goods}
        beyond: Counter[Hashable] = Counter()
        for key, units in left.items():
            beyond[pool_of(parts[key])] += units - self._sensible_spares(key, _POOLED_SPARES)
        if not self.missing and self.found.stocktake.missing:  # they are left over only for being too short
            left = {key: units for key, units in left.items() if key not in catalog.cables}
        return Counter(
            {
                key: units
                for key, units in left.items()
                if units > self._sensible_spares(key, _SENSIBLE_SPARES) and beyond[pool_of(parts[key])] > 0
            }
        )

    @cached_property
    def suspects(self) -> dict[str, list[ReadLine]]:
        """For each missing part, the lines that were not read or counted and may be it."""
        return {key: suspects_of(self.bom, self.bom.catalog.parts[key], units) for key, units in self.missing.items()}

    @cached_property
    def unread_cables(self) -> list[ReadLine]:
        """Lines that may be missing cables with their own ends, whose links would then need no transceivers."""
        cables = self.bom.catalog.cables
        lines = (line for key, lines in self.suspects.items() if key in cables for line in lines)
        return [line for line in dict.fromkeys(lines) if not is_fibre(self.bom, line)]

    @cached_property
    def unread(self) -> dict[str, list[str]]:
        """For each missing part, the places of the pages and tables that were not read and may hold it."""
        return {key: unread_places(self.bom, category_of(self.bom.catalog.parts[key])) for key in self.missing}

    @cached_property
    def undecided(self) -> set[str]:
        """The parts that may only seem missing, because of what was not read."""
        modules = self.bom.catalog.modules
        return {
            key
            for key in self.missing
            if self.suspects[key] or self.unread[key] or (key in modules and self.unread_cables)
        }

    @property
    def undecided_on(self) -> tuple[str, ...]:
        """The places of the lines, pages and tables that may hold missing parts."""
        lines = [line.where for lines in self.suspects.values() for line in lines]
        return tuple(dict.fromkeys([*lines, *(place for places in self.unread.values() for place in places)]))

    @property
    def verdict(self) -> Verdict:
        if not self.missing:
            return "buildable"
        return "undecided" if self.undecided == set(self.missing) else "incomplete"

    def findings(self) -> Iterator[AuditFinding]:
        yield from map(self._missing, self.missing)
        yield from map(self._too_many, self.surplus)
        yield from self._lengths()
        yield from self._unsupported()
        yield from self._no_spares()
        yield from self._no_services()
        yield from (AuditFinding(**each.model_dump()) for each in self.plan.findings)

    def _missing(self, key: str) -> AuditFinding:
        bom, part, units = self.bom, self.bom.catalog.parts[key], self.missing[key]
        designs = [
            each
            for each in designs_of(self.plan)
            if any(line.id == key and line.fabric == each.name for line in self._lines)
        ]
        verb = "is" if units == 1 else "are"
        if key in self.undecided:
            verb = "may be"
        message = f"{units:,} x {called(bom, key)} {verb} missing"
        if isinstance(part, Switch):
            tiers = [
                (role, tier.chassis)
                for design in designs
                for role, tier in design.switches.items()
                if tier.model == key
            ]
            counts = phrases.series(
                phrases.count(count, role, "leaves" if role == "leaf" else None) for role, count in tiers
            )
            if self.plan.scenario.cluster.phases or not self.found.design.has_alike_nodes:
                # A tier's count may be of several models, or of other orders too.
                counts = f"{self.found.stocktake.installed[key]:,} from this order"
            message += f". The design needs {counts}, and the BOM has {phrases.count(bom.units[key], 'switch', 'switches')} of that model."
        elif isinstance(part, Cable):
            links = (
                units
                * max(
                    kit.links_per_cable
                    for fabric in self.plan.fabrics
                    for kit in fabric.layout.kits
                    if kit.cable == key
                )
                if self._kits(key)
                else units
            )
            message += f". So {phrases.count(links, 'link has', 'links have')} no cable."
        elif isinstance(part, Module):
            message += f". They go into {self._place_of(key)}."
        if len(self.plan.fabrics) > 1:
            message += (
                f"{'' if message.endswith('.') else '.'} It is for: {phrases.series(each.name for each in designs)}."
            )
        problem = f"The design needs {units:,} more of {called(bom, key)}. Where are they, and what do they cost?"
        severity: Severity = "error"
        if key in self.undecided:
            suspects = self.suspects[key] or self.unread_cables
            names = [f"{line.where} ('{line.number or line.description}')" for line in suspects]
            names += self.unread[key]
            message = message.rstrip(".") + f". But {phrases.first_few(names, 3)} may be this part: "
            message += "check that before you ask the supplier."
            problem = ""
            severity = "warning"
        return finding(bom, "missing", severity, message, problem, bom.lines_of(key), units, units * bom.price_of(key))

    def _kits(self, key: str) -> bool:
        return any(kit.cable == key for fabric in self.plan.fabrics for kit in fabric.layout.kits)

    def _place_of(self, module: str) -> str:
        kits = [kit for fabric in self.plan.fabrics for kit in fabric.layout.kits]
        in_hosts = self.found.solution.builds[0].candidate.in_hosts
        if module in in_hosts or any(kit.stage == "node_leaf" and kit.lower_module == module for kit in kits):
            return _NODES
        is_managers = any(module in (kit.manager_module, kit.stage == "manager" and kit.lower_module) for kit in kits)
        return "the fabric manager appliances" if is_managers else _SWITCHES

    @cached_property
    def _hosts(self) -> tuple[list[Nic], list[Switch]]:
        designs, parts = [each for each in designs_of(self.plan) if each.tiers], self.plan.parts
        return [parts.nics[each.nic] for each in designs], [
            parts.switches[tier.model] for each in designs for tier in each.switches.values()
        ]

    @property
    def _all_hosts(self) -> list[Nic | Switch]:
        return [*self._hosts[0], *self._hosts[1]]

    def _too_many(self, key: str) -> AuditFinding:
        bom, units, used = self.bom, self.surplus[key], self.used(key)
        start, lines, amount = f"{units:,} x {called(bom, key)}", bom.lines_of(key), units * bom.price_of(key)
        if misfit := self._misfit(key):
            code, cause = misfit
            problem = f"What are {start} meant for? Please replace or remove them."
            return finding(
                bom,
                code,
                "error" if self.verdict == "incomplete" else "warning",
                f"{start} cannot be used. {cause}",
                problem,
                lines,
                units,
                amount,
            )
        use = (
            f"The design takes {used:,}, and this is more than sensible spares."
            if used
            else "The design has no use for any."
        )
        if key in bom.catalog.managers and not used and any(each.manager_software for each in designs_of(self.plan)):
            cause = "Every leaf is full. Give up a node, add switches, or run the subnet manager on hosts, as the corrected design does."
            problem = "Which ports are the fabric manager appliances meant for?"
            return finding(
                bom,
                "manager-without-port",
                "error",
                f"{start} cannot be plugged in. {cause}",
                problem,
                lines,
                units,
                amount,
            )
        if owned := self.plan.scenario.purchasing.owned.get(key):
            use = f"You own {owned:,} already (purchasing.owned)."
        elif not used and key in bom.catalog.switches and not self.plan.scenario.networks:
            use += " If it is for another network, name that (networks)."
        return finding(
            bom, "surplus", "warning", f"{start} too many. {use}", f"What are {start} for?", lines, units, amount
        )

    def _misfit(self, key: str) -> tuple[str, str] | None:
        """Why a transceiver or cable is left over, if there is a reason beside its number."""
        catalog, part, switches = self.bom.catalog, self.bom.catalog.parts[key], self._hosts[1]
        if not isinstance(part, Module | Cable) or not switches:
            return None
        if self.barred[key] or not self._is_taken(part, self.plan.scenario.fabric.support):
            return (
                "not-supported",
                "The hosts' manufacturers do not accept it at the level of support asked for (fabric.support).",
            )
        if set(part.protocols).isdisjoint(catalog.technologies[each.technology].link_protocol for each in switches):
            return (
                "does-not-fit",
                f"It is for {phrases.series(catalog.technologies[each].name for each in part.protocols)} only.",
            )
        modules = [catalog.modules[each] for each in self.found.stocktake.installed if each in catalog.modules]
        if isinstance(part, Cable) and part.is_fibre:
            ends = {each.connector for each in modules if each.fibre == part.kind}
            is_mated = self.used(key) or {part.end_a, part.end_b} <= ends
            return (
                None
                if is_mated
                else ("does-not-mate", f"No {part.kind} transceiver of the design has its connector, {part.end_a}.")
            )
        cages = {form for each in self._all_hosts for form in (*each.cage_takes, *getattr(each, "uplink_takes", ()))}
        if foreign := [
            form
            for form in ([part.form_factor] if isinstance(part, Module) else [part.end_a, part.end_b])
            if form not in cages
        ]:
            return "does-not-fit", f"No switch or NIC has a cage for {foreign[0]}."
        return self._module_misfit(part, modules) if isinstance(part, Module) else None

    def _module_misfit(self, part: Module, modules: list[Module]) -> tuple[str, str] | None:
        catalog, (nics, switches) = self.bom.catalog, self._hosts
        fibres = (catalog.cables[each] for each in self.bom.hardware if each in catalog.cables)
        if not self.used(part.id) and not any(
            each.kind == part.fibre and part.connector in (each.end_a, each.end_b) for each in fibres
        ):
            return "does-not-mate", f"No fibre on the BOM suits it: it needs {part.fibre} with {part.connector}."
        for lacking in (catalog.modules[each] for each in self.missing if each in catalog.modules):
            hosts: dict[str, Nic | Switch] = {_NODES: nics[0], _SWITCHES: switches[0]}
            if not (host := hosts.get(place := self._place_of(lacking.id))):
                continue
            if part.form_factor not in host.cage_takes and lacking.form_factor in host.cage_takes:
                return (
                    "does-not-fit",
                    f"It is {part.form_factor}, and does not fit {place}, which lack transceivers: "
                    f"the {host.name} takes {lacking.form_factor}.",
                )
        if (
            not self.used(part.id)
            and modules
            and all((each.optic, each.fibre) != (part.optic, part.fibre) for each in modules)
        ):
            return "does-not-mate", f"No transceiver at the other end has its optic, {part.optic} on {part.fibre}."
        return None

    def _is_taken(self, part: Module | Cable, level: Support) -> bool:
        """Whether the part is accepted by the manufacturer of some host that it fits, if it fits any."""
        rules, forms = (
            SupportRules(self.bom.catalog, level),
            {part.form_factor} if isinstance(part, Module) else {part.end_a},
        )
        hosts = [
            Host(each.vendor, isinstance(each, Nic))
            for each in self._all_hosts
            if not forms.isdisjoint(each.cage_takes)
        ]
        return not hosts or any(rules.takes(host, part, Host(far.vendor)) for host in hosts for far in self._hosts[1])

    def _makers_against(self, line: ReadLine) -> list[str]:
        """The manufacturers of the hosts that a line's part goes into."""
        part = self.bom.catalog.parts[line.part]
        forms = {getattr(part, end, "") for end in ("form_factor", "end_a", "end_b")}
        hosts = [host for host in self._all_hosts if not forms.isdisjoint(host.cage_takes)]
        return [host.vendor for host in hosts or self._hosts[1]]

    def _unsupported(self) -> Iterator[AuditFinding]:
        """Parts that work, but that their hosts' manufacturers do not support."""
        bom = self.bom
        plugs = [
            part
            for key in bom.hardware
            if isinstance(part := bom.catalog.parts[key], Module | Cable) and is_branded(part) and self.used(key)
        ]
        unlisted = [part.id for part in plugs if not self._is_taken(part, "vendor-supported")]
        lines = [
            line for line in bom.lines_of(*(part.id for part in plugs)) if line.compatible or line.part in unlisted
        ]
        if lines:
            makers = phrases.series(dict.fromkeys(maker for line in lines for maker in self._makers_against(line)))
            units, amount = (
                sum(line.quantity or 0 for line in lines),
                sum((line.quantity or 0) * bom.price_of(line.part) for line in lines),
            )
            message = (
                f"{units:,} transceivers and cables are not approved by their hosts' manufacturers. "
                f"They fit, but {makers} may refuse support for such links."
            )
            yield finding(
                bom,
                "not-supported",
                "warning",
                message,
                f"Who supports the links on {phrases.first_few(line.number or line.part for line in lines)}?",
                lines,
                units,
                amount,
            )

    def _lengths(self) -> Iterator[AuditFinding]:
        bom, stocktake = self.bom, self.found.stocktake
        short = Counter({key: units for (key, _), units in stocktake.too_short.items()})
        if stocktake.missing and not self.missing:
            short += Counter(
                {
                    key: units
                    for key, units in stocktake.left.items()
                    if key in bom.catalog.cables and units > _SENSIBLE_SPARES * self.used(key)
                }
            )
        where = "in the hall that the planner assumes"
        if self.plan.scenario.has_own_hall:
            where = "with the new racks where an extension puts them, which may not be where your plan has them"
        recabled = self.found.design.work.links_recabled
        if stocktake.missing and not self.missing and recabled:
            message = (
                f"{where}, {recabled:,} existing cables cannot be kept for "
                f"their new links, and the corrected BOM adds {phrases.first_few(called(bom, key) for key in stocktake.missing)}. "
                "Check their lengths against your own floor plan."
            )
            problem = "Which existing cables are to be moved, and do they reach?"
            yield finding(
                bom, "cables-too-short", "warning", message, problem, (), stocktake.missing.total(), stocktake.cost
            )
        if short:
            instead = dict.fromkeys([*(key for _, key in stocktake.too_short), *(stocktake.missing - self.missing)])
            message = (
                f"{where}, {short.total():,} cables do not reach. The corrected BOM takes "
                f"{phrases.first_few(called(bom, key) for key in instead)} there. Check the lengths against your own floor plan."
            )
            amount = sum(units * bom.price_of(key) for key, units in short.items())
            yield finding(
                bom,
                "cables-too-short",
                "warning",
                message,
                "Which floor plan do the cable lengths rest on?",
                bom.lines_of(*short),
                short.total(),
                amount,
            )

    def _no_spares(self) -> Iterator[AuditFinding]:
        bom, parts = self.bom, self.bom.catalog.parts
        spared = {pool_of(parts[key]) for key in self.found.stocktake.left}
        wanted = {
            line.id: line.spares
            for line in self._lines
            if line.spares and line.id in bom.hardware and line.id not in self.missing
        }
        if bare := {key: units for key, units in wanted.items() if pool_of(parts[key]) not in spared}:
            message = (
                f"there are no spares of {phrases.first_few(called(bom, key) for key in bare)}. "
                f"The corrected BOM adds {sum(bare.values()):,} (finance.spares)."
            )
            amount = sum(units * bom.price_of(key) for key, units in bare.items())
            yield finding(
                bom,
                "no-spares",
                "warning",
                message,
                "What do spares cost, or how soon are failed parts replaced?",
                bom.lines_of(*bare),
                sum(bare.values()),
                amount,
            )

    def _no_services(self) -> Iterator[AuditFinding]:
        bom, currency = self.bom, self.bom.finance.currency
        for design in (each for each in designs_of(self.plan) if each.manager_software and not each.manager):
            if self.plan.scenario.fabric.manager == "host" and bom.catalog.managers.keys().isdisjoint(bom.units):
                message = (
                    f"the BOM has no fabric manager appliance for its {design.technology_name}. "
                    f"The corrected design runs a subnet manager on two of the nodes."
                )
                yield finding(bom, "no-manager", "warning", message, "How is the fabric to be managed?")
                break
        for line in (line for line in self._lines if line.category in ("licence", "appliance")):
            if (short := line.installed - line.standing - bom.units[line.id]) > 0:
                cost = (
                    f". They cost {phrases.money(short * line.yearly_price, currency)} a year."
                    if line.billed_yearly
                    else ""
                )
                message = f"the BOM lacks {short:,} x {called(bom, line.id)}{cost}"
                problem = f"Is {called(bom, line.id)} included, and what does it cost otherwise?"
                code = "no-licence" if line.category == "licence" else "no-manager"
                yield finding(
                    bom, code, "warning", message, problem, bom.lines_of(line.id), short, short * line.unit_price
                )
