"""The design that a bill of materials means: the one that needs least beside its parts."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from planner.auditing.bom import Bom
from planner.auditing.pricing import Buys, Pricing
from planner.auditing.stocktake import Stocktake
from planner.errors import OutOfTimeError
from planner.inputs.catalog.parts import Cable, Module, is_branded
from planner.inputs.scenario.defaults import RACK_LIMITS, resolve
from planner.inputs.scenario.fabrics import BACK_END
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.inputs.scenario.standalone import stands_alone
from planner.optimise.problem import ALLOWED_GAP_SHARE, Problem, SolveOptions
from planner.optimise.solution import Solution
from planner.planning.solving import solve
from planner.results.design import Design

# Another kind of cabling is taken only if it completes the BOM for less than this share.
_WORTH_CHANGING = 0.75
_SECONDS_TO_IMPROVE, _SECONDS_TO_RULE_OUT = 10.0, 0.5
# Below this share of the BOM, what is missing is an oversight and not another fabric.
_MUCH = 0.05
_WEAKER = 1.1, 1.25, 1.5, 2, 3, 4, 7, 15
BUDGETS = "limits.network_power", "limits.site_power", "limits.latency", "limits.bandwidth_after_spine_failure"
_ABOUT_BUYING = {
    "limits.capex": None,
    "limits.cluster_capex": None,
    "limits.lead_time": None,
    "limits.supplier_share": None,
    "limits.second_source": (),
    "limits.suppliers": None,
    "purchasing.need_by": None,
}


class Completion(NamedTuple):
    """``scenario`` has the rules that the design was found under, at the buyer's own prices."""

    scenario: Scenario
    problem: Problem
    solution: Solution
    stocktake: Stocktake
    is_proven: bool

    @property
    def design(self) -> Design:
        return self.solution.builds[0].design


@dataclass(frozen=True)
class Completer:
    bom: Bom
    asked: Scenario
    solve_options: SolveOptions
    # By network, the parts that are there before this order.
    existing: Mapping[str, Counter[str]]
    # Whether a cable that does not reach is a missing one, and not just a warning.
    knows_routes: bool
    # False where the BOM's fabric manager appliance has no port.
    seats_appliance: bool = True

    @cached_property
    def stock(self) -> Counter[str]:
        owned = {
            part: units for part, units in self.asked.purchasing.owned.items() if part not in self.bom.catalog.services
        }
        return self.bom.hardware + Counter(owned) - self.barred

    @cached_property
    def barred(self) -> Counter[str]:
        """Third parties' equivalents, where the scenario takes only the manufacturers' own."""
        barred: Counter[str] = Counter()
        if self.asked.fabric.support != "orderable" or self.asked.purchasing.optics == "makers-own":
            for line in (line for line in self.bom.parts if line.compatible):
                barred[line.part] += (line.quantity or 0) * is_branded(self.bom.catalog.parts[line.part])
        return +barred

    def _parts(self, kind: type) -> list[Any]:
        return [part for key in self.stock if isinstance(part := self.bom.catalog.parts[key], kind)]

    @cached_property
    def switches(self) -> list[str]:
        """The BOM's switches that the back end may use."""
        catalog, named = self.bom.catalog, self.asked.fabric.switches
        if not self._needs_back_end:
            return []
        own = (catalog.switches[key] for key in self.bom.hardware if key in catalog.switches)
        return [
            each.id for each in own if catalog.technologies[each.technology].rdma and (not named or each.id in named)
        ]

    @property
    def _needs_back_end(self) -> bool:
        return not stands_alone(self.asked, self.bom.catalog.systems[self.asked.cluster.system])

    @property
    def lacks_a_back_end(self) -> bool:
        """An extension may need no switch, as its nodes may go on free ports."""
        return self._needs_back_end and not (self.switches or self.existing)

    def _existing_switches(self, network: str) -> list[str]:
        return [key for key in self.existing.get(network, ()) if key in self.bom.catalog.switches]

    @property
    def has_switches(self) -> bool:
        return not self.bom.catalog.switches.keys().isdisjoint(self.bom.hardware)

    @cached_property
    def rules(self) -> dict[str, object]:
        """The BOM brings its switches, its kinds of cabling and its fabric manager. Software needs no port."""
        catalog, fabric = self.bom.catalog, self.asked.fabric
        parts = [catalog.parts[key] for key in self.stock]
        statuses = {part.status for part in parts} & {"legacy", "announced"}
        has_appliance = self.seats_appliance and not catalog.managers.keys().isdisjoint(self.stock)
        switches = list(dict.fromkeys([*self.switches, *self._existing_switches(BACK_END)]))
        manager = "appliance" if has_appliance else "host"
        # An existing fabric keeps the manager that it has.
        keeps_manager = self.existing or fabric.manager in (False, "embedded")
        rules: dict[str, object] = _ABOUT_BUYING | {
            "objective": "tco",
            "prices": (),
            "purchasing.quoted_only": False,
            "purchasing.award_to": (),
            "finance.unit_prices": {
                key: price for key, price in self.asked.finance.unit_prices.items() if key not in self.bom.prices
            },
            "purchasing.suppliers": {},
            "finance.discounts": [rule.model_dump() for rule in self.asked.finance.discounts if not rule.supplier],
            "fabric.include": sorted({*fabric.include, *statuses}),
            "fabric.media": sorted({*fabric.media, *("linear" for each in self._parts(Module) if each.linear)}),
            "fabric.switches": switches or fabric.switches,
            "fabric.mix_vendors": fabric.mix_vendors or len({catalog.switches[key].vendor for key in switches}) > 1,
            "fabric.manager": fabric.manager if keeps_manager else manager,
        }
        if (
            any(catalog.switches[key].cooling == "liquid" for key in self.switches)
            and self.asked.site.liquid_cooling is None
        ):
            rules["site.liquid_cooling"] = True
        for name, network in resolve(self.asked, catalog).networks.items():
            speaks = {
                *network.technologies,
                *(catalog.technologies[each].link_protocol for each in network.technologies),
            }
            own = [key for key in self.stock if key in catalog.switches and catalog.switches[key].technology in speaks]
            rules[f"networks.{name}.switches"] = network.switches or list(
                dict.fromkeys([*own, *self._existing_switches(name)])
            )
        return rules

    def complete(self) -> Completion | None:
        """The BOM's design. It has an unconfirmed port mode only if the BOM's switches do not serve without one."""
        found = self._complete()
        catalog = self.bom.catalog
        include = self.asked.fabric.include
        if "unconfirmed" in include or not any(catalog.switches[key].unconfirmed_modes for key in self.switches):
            return found
        if found and catalog.switches.keys().isdisjoint(found.stocktake.missing):
            return found
        wider = replace(self, asked=changed(self.asked, {"fabric.include": [*include, "unconfirmed"]}))._complete()
        if wider and (found is None or wider.stocktake.cost < found.stocktake.cost * _WORTH_CHANGING):
            return wider
        return found

    def _complete(self) -> Completion | None:
        """Completes the BOM in its own kinds of cabling and its own manufacturers' transceivers, as far as that works."""
        if self.has_switches and self.lacks_a_back_end:
            return None
        own_kinds = self._own_media()
        found = self.attempt({"fabric.media": own_kinds}) if own_kinds else None
        if found and not found.stocktake.missing:
            return self._as_a_pair(found) or found
        other = self.attempt({}, most=found.stocktake.cost * _WORTH_CHANGING if found else math.inf)
        if other and (not found or self._is_worth_changing(found.stocktake, other.stocktake)):
            found = other
        for changes in self._last_resorts() if found is None else ():
            if found := self.attempt(changes, "anything"):
                break
        return found and (self._as_a_pair(found) or found)

    def _worth(self, units: Counter[str]) -> float:
        return sum(self.bom.price_of(key) * count for key, count in units.items())

    def _is_worth_changing(self, own: Stocktake, other: Stocktake) -> bool:
        """Another cabling must not strand parts that are right for the supplier's."""
        stranded = self._worth(other.left - own.left)
        return other.cost < own.cost * _WORTH_CHANGING and stranded < _MUCH * self._worth(self.stock)

    def without_its_appliance(self, found: Completion) -> "tuple[Completer, Completion] | None":
        """The completion without the appliance, if switches are missing only so that the appliance has a port."""
        switches = self.bom.catalog.switches.keys()
        if self.existing or not (found.design.manager and switches & found.stocktake.missing.keys()):
            return None
        other = replace(self, seats_appliance=False)
        bare = other.complete()
        return (other, bare) if bare and switches.isdisjoint(bare.stocktake.missing) else None

    def _last_resorts(self) -> Iterator[Mapping[str, object]]:
        yield {}
        yield (freer := {f"networks.{name}.switches": each.switches for name, each in self.asked.networks.items()})
        yield freer | dict.fromkeys(BUDGETS) | {"fabric.manager": False}
        if self.existing and not self.switches:
            # The BOM has no switch, and the existing models cannot grow this far.
            yield freer | {"fabric.switches": self.asked.fabric.switches}

    def _own_media(self) -> list[str]:
        hinted = (self.bom.catalog.cables.get(key) for line in self.bom.unmatched for key in line.suggestions[:1])
        kinds = {cable.kind for cable in (*self._parts(Cable), *filter(None, hinted))}
        return sorted(kinds | {"linear" for each in self._parts(Module) if each.linear and kinds})

    def _as_a_pair(self, found: Completion) -> Completion | None:
        """A second switch is meant for redundancy, if the BOM may hold the cables that join the two."""
        if (
            found.design.redundant is not False
            or not found.design.has_alike_nodes
            or sum(self.stock[key] for key in self.switches) < 2
            or found.design.tiers > 1
        ):
            return None
        pair = self.attempt({"fabric.media": self._own_media() or None, "fabric.redundant": True})
        unread = sum(line.quantity or 0 for line in self.bom.unmatched)
        return pair if pair and pair.stocktake.missing.total() <= found.stocktake.missing.total() + unread else None

    def ignoring_lengths(self, found: Completion) -> bool:
        """Whether the BOM would do as it is, if every cable reached."""
        catalog, left = self.bom.catalog, found.stocktake.left
        is_cabling = all(key in catalog.cables or key in catalog.modules for key in found.stocktake.missing)
        if self.knows_routes or not is_cabling:
            return False
        limited = (catalog.cables[key] for key in left if key in catalog.cables)
        is_recabled = found.design.work.links_recabled > 0
        if not (is_recabled or any(not cable.is_fibre or cable.kind == "multimode" for cable in limited)):
            return False
        nearby = dict.fromkeys(("site.route.node_leaf", "site.route.leaf_spine", "site.route.spine_core"), 0.1)
        return bool(
            self._as_it_is(nearby | {"fabric.leaf_placement": "middle-of-group" if found.design.tiers else None})
        )

    def weaker(self, found: Completion) -> Completion | None:
        """The strongest fabric that the BOM builds as it is, where much of what was asked for is missing."""
        if not found.design.tiers or found.stocktake.cost < _MUCH * self._worth(self.stock):
            return None
        ratios = [each for each in _WEAKER if each > self.asked.fabric.max_oversubscription]
        can_taper = found.design.tiers > 1 and ratios and found.design.support != "reference"
        best = self._as_it_is({"fabric.max_oversubscription": ratios.pop()}) if can_taper else None
        while best and ratios:
            middle = len(ratios) // 2
            stronger = self._as_it_is({"fabric.max_oversubscription": ratios[middle]})
            best, ratios = (stronger, ratios[:middle]) if stronger else (best, ratios[middle + 1 :])
        return best or self._as_it_is({"cluster.bandwidth_per_gpu": max(1, found.design.gbps_per_gpu / 2)})

    def _as_it_is(self, changes: Mapping[str, object]) -> Completion | None:
        try:
            found = self.attempt(changes, "nothing")
        except OutOfTimeError:
            return None
        return found if found and not found.stocktake.missing else None

    def attempt(
        self, changes: Mapping[str, object], buys: Buys = "own makers", most: float = math.inf
    ) -> Completion | None:
        """First guesses with the BOM's parts nearly free.

        Only if the guess needs more does the MILP count the stock.
        """
        scenario, pricing = resolve(changed(self.asked, self.rules | dict(changes)), self.bom.catalog), self._pricing
        guess = self._solved(scenario, pricing.guess(scenario, buys), self.solve_options)
        # The usual limits on racks are findings in a supplier's design, not reasons to buy other parts.
        usual = [f"site.{key}" for key in RACK_LIMITS if getattr(self.asked.site, key) is None]
        if usual and (guess is None or guess.stocktake.missing):
            freer = changed(scenario, dict.fromkeys(usual))
            other = self._solved(freer, pricing.guess(freer, buys), self.solve_options)
            if other and (guess is None or other.stocktake.cost < guess.stocktake.cost):
                scenario, guess = freer, other
        if guess is None or not guess.stocktake.missing:
            return guess
        seconds = _SECONDS_TO_RULE_OUT if buys == "nothing" else _SECONDS_TO_IMPROVE
        solve_options = replace(
            self.solve_options, deadline=min(self.solve_options.deadline, time.monotonic() + seconds)
        )
        most = 0.0 if buys == "nothing" else min(guess.stocktake.cost, most)
        try:
            better = self._solved(
                scenario, pricing.count(scenario, buys, guess.solution, guess.stocktake, most), solve_options
            )
        except OutOfTimeError:
            return guess._replace(is_proven=False)
        is_better = better and better.stocktake.cost <= (1 - ALLOWED_GAP_SHARE) * guess.stocktake.cost
        return better if is_better else guess._replace(is_proven=not better or better.is_proven)

    @cached_property
    def _pricing(self) -> Pricing:
        return Pricing(self.bom, self.stock, sum(self.existing.values(), Counter()))

    def _solved(self, scenario: Scenario, problem: Problem, solve_options: SolveOptions) -> Completion | None:
        problem, proof = solve(problem, solve_options)
        if proof.solution is None:
            if solve_options.seconds_left <= 0:
                raise OutOfTimeError("the time limit passed before a design for the BOM was found")
            return None
        stocktake = Stocktake(self.bom, self.stock, problem, proof.solution, self.knows_routes)
        return Completion(scenario, problem, proof.solution, stocktake, solve_options.seconds_left > 0)
