"""What exists of one fabric, taken from the files once for all the problems that a plan poses."""

from dataclasses import replace
from pathlib import Path

from planner.costing.bounds import PriceBounds
from planner.families.extension.cage_modes import modes_beside
from planner.families.extension.cages import idle_legs
from planner.families.extension.dump_importer import DumpImporter, models_of
from planner.families.extension.joining import SiteJoins
from planner.families.extension.link_parts import ExistingParts
from planner.families.extension.managing import licensed_software_of
from planner.families.extension.saved_network import saved_network
from planner.families.extension.saved_plant import with_saved_plant
from planner.families.extension.standing import ExistingFabric
from planner.hardware.offered import Hardware
from planner.inputs.scenario.fabrics import FabricSpec
from planner.inputs.scenario.room import floor_of
from planner.results.link_inventory import speeds_in_use
from planner.surveying.purchase import earlier_purchase, exists_already
from planner.surveying.reading import read_standing
from planner.surveying.structure import Structure


class Importer:
    """Gives the existing part of a fabric, and the hardware that each of its blocks may add to it."""

    def __init__(self, hardware: Hardware, prices: PriceBounds, allowance_m: float) -> None:
        self._spec = hardware.spec
        self._costs = hardware.costs
        self._prices = prices
        self._allowance_m = allowance_m
        self._scenario = hardware.costs.scenario
        self._purchase = earlier_purchase(self._scenario, self._spec.site)
        self._key = self._scenario.standing, self._spec.site, self._spec.network
        self._models = frozenset[str]()
        self.standing = ExistingFabric()
        if self._spec.is_back_end and exists_already(self._scenario, self._spec.site):
            self.standing = self._back_end()
        elif self._purchase and self._spec.network in self._purchase.fabrics:
            if (key := (ExistingFabric, self._key)) not in self._costs.fits:
                network = saved_network(self._purchase, self._spec.network, self._costs.catalog)
                self._costs.fits[key] = self._with_modes(network)
            self.standing = self._costs.fits[key]
        self._models |= {self.standing.devices[switch].model for switch in self.standing.plane_of}

    def hardware_of_blocks(self) -> list[Hardware]:
        switches = map(self._costs.catalog.switches.__getitem__, self._models)
        speeds = frozenset[tuple[str, int]]()
        if any(switch.unconfirmed_modes or switch.odd_cage_modes for switch in switches):
            speeds = speeds_in_use(self.standing.devices, self.standing.links)
        return [self._hardware(replace(block, standing_speeds=speeds)) for block in self._spec.blocks]

    def _hardware(self, block: FabricSpec) -> Hardware:
        # The manager is chosen once, for the whole fabric.
        rules = self._spec.rules.model_copy(update={"manager": False})
        return Hardware(replace(block, rules=rules, standing_switches=self._models), self._costs)

    def _structure(self) -> Structure:
        if (key := (Structure, self._key)) not in self._costs.fits:
            files = list(map(Path, self._scenario.standing.files))
            saved = self._purchase.dump if self._purchase else None
            self._costs.fits[key] = read_standing(files, self._costs.catalog, saved)
        structure: Structure = self._costs.fits[key]
        return structure

    def _back_end(self) -> ExistingFabric:
        spec, catalog, structure = self._spec, self._costs.catalog, self._structure()
        self._models = frozenset(models_of(structure, self._scenario).values())
        # The sizes of several blocks decide which of them an existing group belongs to.
        blocks = tuple((block.host.id, block.node_gbps, len(spec.blocks) > 1 and block.nodes) for block in spec.blocks)
        key = ExistingFabric, self._key, blocks, floor_of(spec.room), bool(spec.rules.manager)
        known: ExistingFabric | None = self._costs.fits.get(key)
        # The import itself refuses a cluster that is too small.
        if known and known.nodes.total() < spec.nodes + bool(spec.site):
            return known

        hardware = self._hardware(spec.blocks[0])
        parts = ExistingParts(hardware, self._prices, self._allowance_m)
        standing = DumpImporter(structure, self._scenario, spec.blocks, catalog).standing(parts)
        if self._purchase:
            saved = self._purchase.back_end.design.node_sets
            nics = {nodes.system: (nodes.nic, nodes.nics_per_node) for nodes in saved}
            standing = replace(with_saved_plant(standing, self._purchase, catalog), nics=nics)
        if self._purchase and spec.rules.manager:
            standing = replace(
                standing, licensed_software=licensed_software_of(self._purchase.back_end.design, catalog)
            )
        standing = self._with_modes(SiteJoins(hardware).with_existing_links(standing))
        # What is assumed depends on the size of the hall and on the parts that are allowed.
        if not parts.has_assumed:
            self._costs.fits[key] = standing
        return standing

    def _with_modes(self, standing: ExistingFabric) -> ExistingFabric:
        catalog = self._costs.catalog
        modes = modes_beside(standing.devices, standing.links, catalog)
        return replace(standing, modes=modes, idle_legs=idle_legs(standing.devices, standing.links, modes, catalog))
