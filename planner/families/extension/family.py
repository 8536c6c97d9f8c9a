"""The family of fabrics that are planned link by link, and what it makes of a whole shape."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.counting import ceil_div
from planner.families.candidate import Candidate, Menus, RunClass, RunCounts
from planner.families.extension.additions import BlockSpace
from planner.families.extension.connections import ConnectionFinder, Media
from planner.families.extension.dead_end import dead_end_of
from planner.families.extension.delivery import delivered
from planner.families.extension.demands import Demands
from planner.families.extension.description import describe
from planner.families.extension.frame import Frame, UnwirableError
from planner.families.extension.full_switch import with_room_for_uplinks
from planner.families.extension.groups import NewGroup
from planner.families.extension.importing import Importer
from planner.families.extension.joining import SiteJoins
from planner.families.extension.link_counter import LinkCounter
from planner.families.extension.listing import layout_of, manager_runs, plant_of_groups
from planner.families.extension.managing import Managing, manager_lots, managing
from planner.families.extension.most_nodes import most_nodes
from planner.families.extension.patching import Patching, patched
from planner.families.extension.paths import Paths
from planner.families.extension.positions import racks_and_pdus
from planner.families.extension.rewiring import Rewirer
from planner.families.extension.shape import Ground, Grown
from planner.families.extension.standing import parts_by_tier
from planner.families.extension.tree import ExtensionTree, fewest_tiers
from planner.families.extension.twin_uplinks import as_pairs, design_with_twins, layout_with_twins
from planner.families.extension.variants import variants_of
from planner.families.interface import Branch, DeadEnd, Family, Looser, Narrower
from planner.families.starting_point import StartingPoint, carried
from planner.hall.interface import Hall
from planner.hardware.offered import Hardware
from planner.inputs.scenario.fabrics import staffing_id
from planner.inputs.scenario.room import across_m
from planner.inputs.scenario.schema import Limits
from planner.results.design import Design, Layout
from planner.results.link_inventory import Stage
from planner.wiring.identity import ByIdentity


class ExtensionFamily(Family):
    has_tight_bounds = False

    def __init__(self, hardware: Hardware, hall: Hall, prices: PriceBounds) -> None:
        spec, costs, catalog = hardware.spec, hardware.costs, hardware.catalog
        self._spec, self._hall, self._prices, self._menus = spec, hall, prices, Menus(prices)
        self._allowance_m = across_m(spec.room, [(block.host, block.nodes) for block in spec.blocks])
        importer = Importer(hardware, prices, self._allowance_m)
        self.standing, own = importer.standing, importer.hardware_of_blocks()
        self._joins = SiteJoins(own[0])
        self._connections = ConnectionFinder(own[0], prices, self.standing)
        self._has_twins = False
        if not spec.is_back_end and (paired := as_pairs(self.standing)) and not self._has_cables_for_one_uplink():
            self.standing, self._has_twins = paired, True
            own = [Hardware(replace(own[0].spec, limits=Limits(max_tiers=2)), costs)]
            self._connections = ConnectionFinder(own[0], prices, paired, paired.gbps("leaf_spine"))
        self.blocks = self._blocks_of(own)
        # Hosts are unplugged only as a last resort.
        if (roomier := with_room_for_uplinks(self.standing, spec, catalog)) and not self._fits_on_one_tier():
            self.standing = roomier
            self.blocks = self._blocks_of(own)
        self._last_built: tuple[Grown, tuple[Frame, Patching]] | None = None
        # The plant within new groups is the same whatever is built above them.
        self._plant_of_groups: dict[tuple[NewGroup, ...], Counter[str]] = {}
        self._described = cache(self._describe)
        self._link_counter = LinkCounter(self.standing)
        self._rewirer = Rewirer(self.standing.uplinks)
        self._ground = Ground(self.standing, catalog, spec.rules)
        self._demands = Demands(spec, self._ground, self._allowance_m)

    def _blocks_of(self, own: Sequence[Hardware]) -> list[BlockSpace]:
        return [
            BlockSpace(index, each, self.standing, self._connections, self._prices) for index, each in enumerate(own)
        ]

    def _fits_on_one_tier(self) -> bool:
        rules = self._spec.rules
        technology = self._prices.costs.catalog.switches[self.standing.groups[0].model].technology
        may_have_one_tier = fewest_tiers(rules) == 1 and rules.tiers in (None, 1)
        has_ports = may_have_one_tier and all(block.additions(technology, None) for block in self.blocks)
        return has_ports and self._joins.fit_on_one_tier(self.standing, sum(block.new_nodes for block in self.blocks))

    def _has_cables_for_one_uplink(self) -> bool:
        link = next(link for link in self.standing.links if link.stage == "leaf_spine")
        switches = self._prices.costs.catalog.switches
        leaf, spine = (switches[self.standing.devices[end.device].model] for end in (link.a, link.b))
        return self._connections.between(leaf, spine, link.gbps) is not None

    def roots(self) -> Iterator[Branch]:
        if not self.standing.obstacles:
            tree = ExtensionTree(
                self._ground,
                self.blocks,
                self._connections,
                self._prices,
                self._frame,
                self._candidate,
                self._demands,
                self._joins,
            )
            yield from tree.roots()

    def starting_point(self) -> StartingPoint:
        standing = self.standing
        return StartingPoint(
            nodes=standing.nodes,
            tiers=standing.tiers,
            boxes=standing.boxes(self._prices.costs.catalog),
            plant=standing.plant_parts,
            cabling=parts_by_tier([*standing.links, *standing.displaced]) if standing.displaced else standing.cabling,
            cabling_in_place=standing.cabling,
        )

    def most_nodes(self) -> float:
        return most_nodes(self.standing, self.blocks[-1])

    def variants(self, shape: Grown, design: Design) -> Iterator[Narrower | Looser]:
        return variants_of(shape, design)

    def dead_end(self) -> DeadEnd:
        return dead_end_of(self.standing, self.blocks, self._joins)

    def _frame(self, shape: Grown, managed: Managing) -> Frame:
        return Frame(shape, managed, self._connections, self._rewirer, self._hall, self._allowance_m)

    def _patched(self, shape: Grown) -> tuple[Frame, Patching]:
        """A design keeps only its decisions, as many are weighed and few are built. The last is asked for again."""
        if not self._last_built or self._last_built[0] is not shape:
            self._last_built = shape, patched(self._frame(shape, managing(shape) or Managing()), dict(shape.media))
        return self._last_built[1]

    def describe(self, shape: Grown) -> Design:
        return self._described(ByIdentity(shape, shape))

    def _describe(self, key: ByIdentity[Grown]) -> Design:
        shape = key.value
        frame, patching = self._patched(shape)
        design = describe(frame, patching, self._spec)
        if not self._spec.is_back_end:
            return design_with_twins(design) if self._has_twins else design
        paths = Paths(frame, self._allowance_m)
        return design.model_copy(
            update={"delivered": delivered(design, shape, paths), "redundant": paths.is_redundant()}
        )

    def lay_out(self, candidate: Candidate, runs: RunCounts) -> Layout:
        assert isinstance(candidate.shape, Grown)
        layout = layout_of(*self._patched(candidate.shape), candidate.cabled(runs), self._menus, self._allowance_m)
        return layout_with_twins(layout) if self._has_twins else layout

    def _classes(self, frame: Frame) -> list[RunClass]:
        if (of_managers := self._menus.classes(manager_runs(frame))) is None:
            raise UnwirableError
        counts = Counter[RunClass]()
        for run in (*(run for placed in frame.groups for run in placed.group.classes), *of_managers):
            counts[run._replace(count_of_runs=0)] += run.count_of_runs
        return [run._replace(count_of_runs=count) for run, count in counts.items()]

    def _candidate(self, tested: Frame, media: Mapping[Stage, Media]) -> Candidate:
        frame, reused, new, in_hosts, patching = self._link_counter.count(tested, media)
        # Links that are recabled for these media may change in length.
        if frame is not tested and not self._demands.are_met(frame):
            raise UnwirableError
        costs, shape = (
            self._prices.costs,
            replace(frame.shape, media=tuple(media.items()), disturbs_links=bool(frame.taken_out)),
        )
        if patching:
            self._last_built = shape, (frame, patching)
        if any(addition.access.link_type.plant for addition in shape.additions):
            groups = tuple(placed.group for placed in frame.groups)
            if groups not in self._plant_of_groups:
                self._plant_of_groups[groups] = plant_of_groups(frame)
            new["leaf"] += self._plant_of_groups[groups]
        lots = defaultdict[str, Counter[Lot]](Counter)
        for tier, own in (item for addition in shape.additions for item in addition.lots.items()):
            lots[tier] += own
        if shape.spine:
            lots["spine"][Lot(shape.spine.id)] = sum(shape.spine_chassis.values())
            moved = len(frame.taken_out) * (2 if self._has_twins else 1)
            lots["spine"].update(dict.fromkeys(map(Lot, costs.labour["move"]), moved))
        if shape.core:
            lots["core"][Lot(shape.core.id)] = ceil_div(len(frame.new("core")), shape.core.chips)
        for tier, parts in new.items():
            lots[tier].update({Lot(part): count for part, count in parts.items()})
        lots["manager"] = manager_lots(shape, frame.managed)
        if shape.join.lots:
            lots["border"] = Counter(dict(shape.join.lots))
        staff = staffing_id(shape.leaves[0].switch.technology)
        is_first_site = self._spec.site == next(iter(costs.scenario.rooms))
        if self._spec.is_back_end and is_first_site and staff in costs.catalog.services:
            lots["staff"][Lot(staff)] = 1
        if fittings := self.blocks[0].hardware.rack_and_pdu:
            lots["racks"] = racks_and_pdus(frame.devices[len(self.standing.devices) :], *fittings, costs.catalog)
        for tier, boxes in self.standing.boxes(costs.catalog).items():
            reused[tier] += boxes
        fixed = {tier: +own for tier, own in lots.items()}
        candidate = Candidate(
            self, shape, fixed, self._classes(frame), self._prices, site_link=shape.join.kind, standing=reused
        )
        if costs.scenario.objective == "delivered" and self._spec.is_back_end:
            design = describe(frame, patching or Patching(frame, media), self._spec)
            given = delivered(design, shape, Paths(frame, self._allowance_m))
            candidate = replace(candidate, idle_cost=given.idle_cost or 0.0)
        return replace(candidate, carried=carried(costs, reused), in_hosts=in_hosts)
