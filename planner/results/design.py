"""The chosen design, and the layout from which every link of it can be wired."""

from typing import Literal, NamedTuple

from planner import phrases
from planner.inputs.catalog.parts import ManagerKind, Optics
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import Frozen
from planner.inputs.scenario.fabrics import BACK_END
from planner.inputs.scenario.schema import Placement, Support
from planner.results.link_inventory import BlockDesign, Census, Extension, HostPort, LinkInventory, Stage
from planner.results.listed_plant import ListedPlant

Seat = Literal["management-port", "shared-cage", "free-cage", "none"]
_NOTHING_BEFORE = Census.model_validate(dict.fromkeys(Census.model_fields, 0))


class Tier(Frozen):
    """One tier of switches. ``count`` is chips, which the wiring joins, and ``chassis`` is what is bought.

    Ports are a chip's, at ``port_gbps``.
    """

    model: str
    name: str
    count: int
    chassis: int
    radix: int
    port_gbps: int
    optics: Optics
    downlinks: int
    uplinks: int
    uplink_gbps: int | None
    links_per_down_cage: int
    links_per_up_cage: int | None

    @property
    def shares_chassis(self) -> bool:
        return self.count > self.chassis

    @property
    def cages(self) -> int:
        """The cages of one chip that its port mode can use, without those that are only for uplinks."""
        return self.radix // self.links_per_down_cage

    @property
    def oversubscription(self) -> float | None:
        return self.downlinks * self.port_gbps / (self.uplinks * self.uplink_gbps) if self.uplink_gbps else None


class Crossing(NamedTuple):
    """The shares of one kind of traffic that leave the scale-up domain, the leaf and the pod."""

    domain: float = 1.0
    leaf: float = 1.0
    pod: float = 1.0


class Delivered(Frozen):
    """What a back end gives its GPUs. ``taper`` is its oversubscription. Idle time needs a workload."""

    latency_us: float | None
    # The latency from a node to the far side of the top tier.
    latency_up_us: float | None
    bisection_gbps: float
    taper: float
    efficiency: float
    effective_gbps_per_gpu: float
    gbps_per_gpu_after_spine_failure: float
    in_network_reduction: bool
    idle_share: float | None
    idle_cost: float | None
    # A plan that was saved without these had all its traffic cross the top tier.
    leaf_taper: float = 1.0
    all_to_all: Crossing = Crossing()
    other_traffic: Crossing = Crossing()

    @property
    def terms(self) -> str:
        return f"{self.taper:.3g}:1 and {self.efficiency:.0%} efficiency"


class Outage(Frozen):
    """What the worst failure of one chassis does to the tier below it: to nodes for a leaf, and to leaves for a spine.

    ``affected`` of the ``devices`` lose links, and ``cut_off`` of them lose all. The worst hit loses ``links_lost`` of
    its ``links`` to the failed switch's tier, and keeps ``share_left`` of their bandwidth.
    """

    devices: int
    affected: int
    cut_off: int
    links: int
    links_lost: int
    share_left: float


class SiteLinks(Frozen):
    """One site's end of the links to the others. ``cages`` is for each site and plane, and is 0 for its own."""

    gbps: int
    links_per_cage: int
    cages: tuple[int, ...]
    module: str | None
    cable: str
    links_per_cable: int
    leased: bool


class Design(Frozen):
    """One fabric. Totals cover all planes and leave out manager links. Counts per group, pod and set are for one plane.

    With no ``tiers`` it is only its nodes, and has no technology, NIC or plane.
    """

    name: str
    network: str
    site: str
    technology: str
    technology_name: str
    system: str
    gpus: int
    nodes: int
    nic: str
    nic_ports: int
    rails: int
    gbps_per_gpu: float
    tiers: int
    planes: int
    leaves: int
    spines: int
    cores: int
    node_leaf_links: int
    leaf_spine_links: int
    spine_core_links: int
    switches: dict[str, Tier]
    groups: int
    nodes_per_group: int
    rails_per_leaf: int
    leaf_placement: Placement
    links_per_node_cage: int
    pods: int
    groups_per_pod: int
    spines_per_pod: int
    links_per_leaf_and_spine: int
    spines_per_set: int
    cores_per_set: int
    links_per_spine_and_core: int
    manager: str | None
    manager_seat: Seat | None
    manager_group: int
    delivered: Delivered | None = None
    site_links: SiteLinks | None = None
    # These are blank in a plan that was saved before they were decided. ``manager`` above is only ever an appliance.
    nics_per_node: int | None = None
    manager_kind: ManagerKind | None = None
    manager_software: str | None = None
    support: Support | None = None
    reference: str | None = None
    # Whether every two nodes stay joined when any one switch fails.
    redundant: bool | None = None
    # Between the two leaves of each plane, in a design of two joined switches. They are the leaves' ``uplinks``.
    leaf_leaf_links: int = 0
    # Set where the layout has a link inventory. Counts for one group, pod or switch are then those of the fullest.
    blocks: tuple[BlockDesign, ...] = ()
    extension: Extension | None = None
    # In the last phase. They are blank where there is no such tier, and in a plan that was saved without them.
    leaf_failure: Outage | None = None
    spine_failure: Outage | None = None

    @property
    def is_back_end(self) -> bool:
        return self.network == BACK_END

    @property
    def node_sets(self) -> tuple[BlockDesign, ...]:
        """The nodes of each system. A design without ``blocks`` has one system, and only new nodes."""
        if self.blocks:
            return self.blocks
        nodes = BlockDesign(
            system=self.system,
            gpus=self.gpus,
            nodes=self.nodes,
            standing_nodes=0,
            filled_nodes=0,
            nic=self.nic,
            nic_ports=self.nic_ports,
            nics_per_node=self.nics_per_node or self.rails * self.planes // (self.nic_ports or 1),
            gbps_per_gpu=self.gbps_per_gpu,
            leaf=self.switches["leaf"].model if self.switches else "",
            groups=self.groups,
            leaves=self.leaves,
        )
        return (nodes,)

    @property
    def has_alike_nodes(self) -> bool:
        """Whether all its nodes are new and of one system, so that they all have its NICs."""
        return len(self.node_sets) == 1 and not self.before.nodes

    @property
    def has_alike_leaves(self) -> bool:
        """Whether its counts for one leaf or group are known to hold for all. Otherwise they are only bounds."""
        return not self.blocks

    @property
    def before(self) -> Census:
        """What exists before the plan, which is nothing for a new build."""
        return self.extension.before if self.extension else _NOTHING_BEFORE

    @property
    def work(self) -> Extension:
        """What the plan does to links. A new build only adds them."""
        links = self.node_leaf_links + self.leaf_spine_links + self.spine_core_links
        return self.extension or Extension(
            before=self.before, links_moved=0, links_recabled=0, links_added=links, assumptions=(), flaws=()
        )

    def block_of(self, system: str) -> BlockDesign:
        """What states the NICs of a system's nodes."""
        return next((nodes for nodes in self.node_sets if nodes.system == system), self.node_sets[0])

    def chassis(self, role: str) -> int:
        """The switches of a tier, as they are bought."""
        return self.switches[role].chassis if role in self.switches else 0

    @property
    def new_gpus(self) -> int:
        return self.gpus - self.before.gpus

    @property
    def optics(self) -> str:
        kinds = {tier.optics for tier in self.switches.values()}
        return kinds.pop() if len(kinds) == 1 else "mixed"

    @property
    def _models(self) -> list[str]:
        """The switch model of each tier. A tier of several models has their names joined."""
        return list(dict.fromkeys(name for tier in self.switches.values() for name in tier.name.split(" + ")))

    @property
    def label(self) -> str:
        """A few words that tell this design from another."""
        if not self.tiers:
            return "No back end"
        models = " + ".join(self._models)
        return f"{self.tiers}-tier {self.technology_name}, {'two joined ' * bool(self.leaf_leaf_links)}{models}"

    @property
    def choice(self) -> str:
        """What a buyer would call a different design: its label and its kind of optics."""
        return f"{self.label} ({self.optics})" if self.tiers else self.label

    @property
    def sentence(self) -> str:
        if not self.tiers:
            return f"No back end is needed for {phrases.count(self.gpus, 'GPU')}."
        nouns = {"leaf": ("leaf", "leaves"), "spine": ("spine", "spines"), "core": ("core", "cores")}
        if self.tiers == 1:
            nouns["leaf"] = "switch", "joined switches" if self.leaf_leaf_links else "switches"
            if self.leaf_leaf_links and self.switches["leaf"].shares_chassis:
                nouns["leaf"] = "switch of joined chips", "switches of joined chips"
        counts = phrases.series(phrases.count(tier.chassis, *nouns[name]) for name, tier in self.switches.items())
        models = phrases.series(self._models)
        planes = f" in {self.planes} planes" if self.planes > 1 else ""
        optics = "pluggable and co-packaged" if self.optics == "mixed" else self.optics
        served = phrases.count(self.gpus, "GPU" if self.is_back_end else "host")
        speeds = sorted({block.gbps_per_gpu for block in self.blocks} or {self.gbps_per_gpu})
        return (
            f"A {('one', 'two', 'three')[self.tiers - 1]}-tier {self.technology_name} fabric of {counts}{planes} "
            f"({models}, {optics} optics) gives {served} {phrases.series(map(phrases.speed, speeds), 'or')} each."
        )


class Rack(NamedTuple):
    """A rack's place and what it holds. Devices of each kind fill the racks in the order of the list."""

    row: int
    slot: int
    nodes: int = 0
    leaves: int = 0
    spines: int = 0
    cores: int = 0
    managers: int = 0


class CableAssembly(Frozen):
    """The parts of one kind of link. The manager's transceiver is set where its links share these cages."""

    stage: Stage
    medium: str
    cable: str
    links_per_cable: int
    lower_module: str | None = None
    upper_module: str | None = None
    manager_module: str | None = None


class Stretch(NamedTuple):
    """Consecutive nodes, groups or pods whose links up all use one cable assembly."""

    kit: int
    first: int
    units: int


class Trunks(NamedTuple):
    """The trunks between two racks, by their rows and slots. They are pulled in a ``phase``, counted from 1."""

    lower_row: int
    lower_slot: int
    upper_row: int
    upper_slot: int
    part: str
    count_of: int
    phase: int


class Housed(NamedTuple):
    """Enclosures or shuffle boxes that a phase brings to one rack: ``inside`` it, and ``above`` it once it is full."""

    row: int
    slot: int
    part: str
    inside: int
    above: int
    phase: int


class StagePlant(Frozen):
    """What every link of a stage passes.

    Its cable assembly's cable starts at its lower end, and one of these ``cords`` ends it.
    """

    stage: Stage
    cords: tuple[str, ...]
    panel: str | None
    cassette: str | None
    trunks: tuple[Trunks, ...]
    housings: tuple[Housed, ...]


class Layout(Frozen):
    kits: tuple[CableAssembly, ...]
    stretches: tuple[Stretch, ...]
    racks: tuple[Rack, ...]
    # What is installed in each phase before the last, in the same racks and with the same cable assemblies.
    earlier: tuple[Design, ...] = ()
    plant: tuple[StagePlant, ...] = ()
    # In place of cable assemblies and stretches. The racks are then the new ones.
    registry: LinkInventory | None = None

    @property
    def listed_plant(self) -> ListedPlant:
        return self.registry.plant if self.registry else ListedPlant()

    @property
    def has_plant(self) -> bool:
        return bool(self.plant or self.listed_plant.trunks or self.listed_plant.cassettes)

    def housings(self, parts: Catalog) -> list[Housed]:
        """The enclosures and shuffle boxes that the plan adds, to its own racks or to existing ones."""
        housings = [housed for plant in self.plant for housed in plant.housings]
        if self.registry:
            for fitting in self.registry.plant.fittings:
                if fitting.is_new and parts.fittings[fitting.part].slots:
                    device, inside = self.registry.devices[fitting.rack], fitting.count_of - fitting.above
                    housings.append(Housed(device.row, device.slot, fitting.part, inside, fitting.above, phase=1))
        return housings

    @property
    def parts_taken_out(self) -> set[str]:
        """The parts of the existing links that the plan unplugs."""
        return {part for link in self.registry.taken_out for part in link.parts} if self.registry else set()

    @property
    def existing_host_ports(self) -> tuple[HostPort, ...]:
        return self.registry.host_ports if self.registry else ()


class BuiltFabric(Frozen):
    design: Design
    layout: Layout
