"""The fewest switches and links that any Clos below a branch buys in each phase."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from planner.costing.bounds import PriceBounds
from planner.costing.lots import by_phase
from planner.costing.metrics import vector
from planner.counting import at_least, ceil_div
from planner.families.clos.room import RackCounts
from planner.families.clos.shape import Clos
from planner.families.clos.stock import StockCredit
from planner.families.relaxation import Due, Need, SubtreeRelaxation, Way, need_of
from planner.families.runs import cables_for
from planner.hall.interface import Hall
from planner.hardware.links import Access, LinkType
from planner.hardware.media import Medium
from planner.hardware.offered import Hardware


def _added(standing: list[int]) -> Iterator[tuple[int, int]]:
    return enumerate(now - before for before, now in pairwise([0, *standing]))


def _phases(phase: int, may_be_early: bool) -> range:
    return range(0 if may_be_early else phase, phase + 1)


class _RouteLength(NamedTuple):
    """The length of a link where the scenario states it, and else the least that the hall allows."""

    metres: float
    is_stated: bool


def _route(stated_m: float | None, least_m: float) -> _RouteLength:
    return _RouteLength(stated_m or least_m, is_stated=bool(stated_m))


def _only_power(watts: float) -> Need:
    figures = vector(power=watts)
    return Need([Way((), figures)], figures, {})


class Relaxer:
    """Builds the relaxations of subtrees.

    A count is the least installed by a phase. Where more may be installed, the next phase's units may come early.
    """

    def __init__(
        self,
        hardware: Hardware,
        hall: Hall,
        prices: PriceBounds,
        credit: StockCredit,
        most_downlinks: Callable[[LinkType, str | None], int],
        core_watts: Callable[[LinkType], float],
    ) -> None:
        self._hardware, self._prices, self._most_downlinks = hardware, prices, most_downlinks
        self._hall, self._credit = hall, credit
        self._racks = RackCounts(hardware, hall)
        self._nodes, self._routes = hardware.spec.nodes_by_phase, hardware.spec.room.route
        self._device = cache(lambda part, phases: need_of([[(Due(part, phases), 1.0)]], prices, is_device=True))
        self._link, self._link_of_media = cache(self._find_link), cache(self._price_link)
        self._any_core = cache(lambda spine: _only_power(core_watts(spine)))
        self._edge = cache(self._find_edge)
        self._to_spines = _route(self._routes.leaf_spine, hall.least_across(1))
        self._to_cores = _route(self._routes.spine_core, hall.least_to_cores(1))

    def relaxations(self, shape: Clos, sizes: range, uplinks: int) -> Iterator[SubtreeRelaxation]:
        """Yields a relaxation for each spine that is still open. A leaf has at least so many ``uplinks``."""
        edge = self._edge(shape.access, shape.rails_per_leaf, sizes)
        if shape.tiers == 1:
            needs = Counter(edge)
            needs.update(self._racks_and_pdus(shape, sizes, 0))
            yield SubtreeRelaxation((shape.leaf.switch.id,), +needs, self._credit.of(shape))
            return
        for spine in [shape.spine] if shape.spine else self._hardware.uplinks(shape.leaf, "spine"):
            if shape.tiers == 3 and not self._hardware.uplinks(spine, "core"):
                continue
            needs = Counter(edge)
            needs.update(self._spines(shape, sizes, spine, max(uplinks, shape.leaf_uplinks)))
            needs.update(self._cores(shape))
            yield SubtreeRelaxation((shape.leaf.switch.id, spine.switch.id), +needs, self._credit.under(shape, spine))

    def _find_edge(self, access: Access, rails_per_leaf: int, sizes: range) -> Counter[Need]:
        hardware, leaf, needs = self._hardware, access.link_type, Counter[Need]()
        links, bundle = access.rails * access.planes, access.bundle(rails_per_leaf)
        # The first nodes of a phase may end a run, whose shared cages and splitters an earlier phase has bought.
        run = leaf.upper.links // gcd(leaf.upper.links, rails_per_leaf)
        for (phase, added), before in zip(_added(list(self._nodes)), [0, *self._nodes], strict=False):
            ending = min(added, -(before % sizes[0]) % run if len(sizes) == 1 else run - 1) if phase else 0
            new = range(before, before + added)
            for nodes, ends_a_run in ((new[ending:], False), (new[:ending], True)):
                for least_m, count in self._hall.least_node_routes(nodes, leaf_blocks=len(nodes)).items():
                    route = _route(self._routes.node_leaf, least_m)
                    needs[self._link(leaf, bundle, route, phase, False, ends_a_run)] += count * links
        leaves = [ceil_div(nodes, sizes[-1]) * links // rails_per_leaf for nodes in self._nodes]
        is_exact = leaf.switch.chips == 1 and len(sizes) == 1
        for phase, added in _added([ceil_div(count, leaf.switch.chips) for count in leaves]):
            needs[self._device(leaf.switch.id, _phases(phase, not is_exact))] += added
        standing = [sum(hardware.access_parts(access, nodes).values(), Counter[str]()) for nodes in self._nodes]
        for lot, count in by_phase(standing).items():
            needs[self._device(lot.part, _phases(lot.phase, False))] += count
        return +needs

    def _spines(self, shape: Clos, sizes: range, spine: LinkType, fewest: int) -> Counter[Need]:
        rules, needs = self._hardware.rules, Counter[Need]()
        per_node = shape.rails_per_leaf * shape.leaf.gbps / spine.gbps / rules.max_oversubscription
        per_leaf = max(at_least(sizes[0] * per_node), rules.fewest_spines, fewest)
        is_exact = len(sizes) == 1
        uplinks = [
            max(ceil_div(nodes, sizes[-1]) * per_leaf, at_least(nodes * per_node)) * shape.leaves_per_group
            for nodes in self._nodes
        ]
        for phase, added in _added(uplinks):
            link = self._link(spine, shape.links_per_spine, self._to_spines, phase, not is_exact, True)
            needs[link] += added * shape.planes
        if shape.tiers == 3 and not shape.core:
            # Without this, three tiers would seem to meet a limit on power as well as two.
            needs[self._any_core(spine)] += uplinks[-1] * shape.planes
        spines = [ceil_div(links, spine.radix) for links in uplinks]
        room = self._most_downlinks(spine, "core" if shape.tiers == 3 else None)
        pods = 2 if shape.tiers == 3 else 1
        spines[-1] = max(
            ceil_div(uplinks[-1], max(1, room)), pods * rules.fewest_spines, shape.spines if shape.spines_per_pod else 0
        )
        chassis = [ceil_div(count * shape.planes, spine.switch.chips) for count in spines]
        for phase, added in _added(chassis):
            needs[self._device(spine.switch.id, _phases(phase, True))] += added
        if self._hardware.rack_and_pdu:
            needs.update(self._racks_and_pdus(shape.but(spine=spine), sizes, chassis[-1]))
        return needs

    def _racks_and_pdus(self, shape: Clos, sizes: range, spines: int) -> dict[Need, int]:
        """The racks and PDUs of the last phase, which may each be bought in any phase."""
        leaves = shape.leaf_chassis(ceil_div(self._nodes[-1], sizes[-1]))
        bought = self._racks.least_bought(shape, leaves, spines)
        return {self._device(part, range(len(self._nodes))): count for part, count in bought.items()}

    def _cores(self, shape: Clos) -> dict[Need, int]:
        if not shape.core:
            return {}
        last = len(self._nodes) - 1
        link = self._link(shape.core, shape.links_per_core, self._to_cores, last, True, True)
        return {
            link: shape.spines * shape.spine_uplinks * shape.planes,
            self._device(shape.core.switch.id, _phases(last, True)): shape.chassis["core"],
        }

    def _find_link(
        self, link_type: LinkType, bundle: int, route: _RouteLength, phase: int, early: bool, top_early: bool
    ) -> Need:
        """What several links share at the upper switch may come before the link does."""
        phases = _phases(phase, early), _phases(phase, early or (top_early and link_type.upper.links > 1))
        return self._link_of_media(
            link_type.media_for(bundle), link_type.lower.links, link_type.upper.links, route, *phases
        )

    def _price_link(
        self, media: tuple[Medium, ...], lower: int, upper: int, route: _RouteLength, own: range, shared: range
    ) -> Need:
        def ways(medium: Medium) -> Iterator[list[tuple[Due, float]]]:
            ends = (medium.lower_module, own, lower), (medium.upper_module, shared, upper)
            modules = [(Due(module, phases), 1 / links) for module, phases, links in ends if module]
            if route.is_stated:
                cables = cables_for(medium, route.metres, 1, self._prices.costs)
            else:
                cables = [cable for length, cable in medium.stock if length >= route.metres]
            for cable in cables:
                yield [
                    *modules,
                    (Due(cable, shared if medium.links_per_cable > 1 else own), 1 / medium.links_per_cable),
                ]

        return need_of((way for medium in media for way in ways(medium)), self._prices)
