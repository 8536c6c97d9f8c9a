"""What a catalog holds: one schema for the rows of each table."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from planner.inputs.fields import Count, Frozen, Id, Listed, Text, YesNo, between, one_of, squeezed
from planner.inputs.text import units
from planner.inputs.text.typed import shown

Status = Literal["current", "legacy", "announced", "retired"]
Availability = Literal["product", "commodity", "unconfirmed"]
ManagerKind = Literal["appliance", "host", "embedded"]
Evidence = Literal["quoted", "reported", "converted", "estimate"]
PriceBasis = Literal["maker", "third-party"]
Optics = Literal["pluggable", "co-packaged"]
Cooling = Literal["air", "liquid"]
Airflow = Literal["port-side-exhaust", "port-side-intake"]
FibreKind = Literal["multimode", "single-mode"]
CableKind = Literal["dac", "acc", "aec", "aoc", "multimode", "single-mode", "twisted-pair"]
Category = Literal[
    "switch",
    "transceiver",
    "cable",
    "trunk",
    "panel",
    "shuffle",
    "nic",
    "appliance",
    "rack",
    "pdu",
    "line-system",
    "licence",
    "installation",
    "lease",
    "staffing",
]
FittingKind = Literal["trunk", "panel", "enclosure", "shuffle", "shuffle-box", "rack", "pdu"]
COPPER = "dac", "acc", "aec"
ServiceCategory = Literal["line-system", "licence", "installation", "lease", "staffing"]
Role = Literal["leaf", "spine", "core"]
Routing = Literal["adaptive", "ecmp", "scheduled"]
# What no supplier of hardware discounts or quotes for.
# How the source of a price starts that an extension takes over from the purchase before it.
LAST_PAID = "Last paid"
NOT_GOODS = "installation", "lease", "staffing"
Billing = Literal["once", "yearly"]
_KINDS = *get_args(Category), *get_args(CableKind), "move", "line"
INSTALLABLE = [kind for kind in _KINDS if kind not in ("cable", *get_args(ServiceCategory))]


class PortMode(NamedTuple):
    """``128x400@100``: 128 ports of 400 Gb/s on 100 Gb/s lanes. A transceiver's modes leave the lane rate out."""

    ports: int
    gbps: int
    lane_gbps: int | None

    def __str__(self) -> str:
        return f"{self.ports}x{self.gbps}" + (f"@{self.lane_gbps}" if self.lane_gbps else "")


def _port_mode(value: object, with_lane: bool) -> PortMode:
    figure = r"([1-9]\d{0,4})"
    pattern = rf"{figure}[x\u00d7]{figure}g?" + (rf"@{figure}g?" if with_lane else "")
    match = re.fullmatch(pattern, str(value).lower().replace(" ", ""))
    if not match:
        example = "128x400@100 (ports x Gb/s @ Gb/s per lane)" if with_lane else "2x400 (ports x Gb/s)"
        raise ValueError(f"{shown(value)} is not a port mode; write it like {example}")
    return PortMode(int(match[1]), int(match[2]), int(match[3]) if with_lane else None)


HostMode = Annotated[PortMode, BeforeValidator(lambda value: _port_mode(value, True)), PlainSerializer(str)]
ModuleMode = Annotated[PortMode, BeforeValidator(lambda value: _port_mode(value, False)), PlainSerializer(str)]
Amount = Annotated[float, between(units.number, 0, 1e9)]
NotEmpty = Field(min_length=1)
Texts = Annotated[tuple[Text, ...], Listed]
Ids = Annotated[tuple[Id, ...], Listed]
Whole = Annotated[int, between(units.whole, 0, 1_000_000)]
Metres = Annotated[float, between(units.metres, 0.01, 1e6, " m")]
Ratio = Annotated[float, between(units.ratio, 1, 1000, ":1")]


class Row(Frozen):
    id: Annotated[Id, NotEmpty]
    description: Text = ""
    spec_source: Text = ""
    notes: Text = ""

    @property
    def name(self) -> str:
        return self.description or self.id


class Technology(Row):
    max_addresses: Annotated[int, between(units.whole, 1, 1e12)] | None = None
    protocol: Id = ""
    rdma: YesNo = True
    lock_in: Text = ""
    skills: Text = ""
    isolation: Text = ""
    support_terms: Text = ""

    @property
    def link_protocol(self) -> str:
        """What its NICs, transceivers and cables must speak."""
        return self.protocol or self.id


class Product(Row):
    """Anything with a price. A blank price or wattage is unknown, and such a part is not offered."""

    vendor: Text = ""
    part_number: Text = ""
    aliases: Texts = ()
    status: Annotated[Status, one_of(Status)] = "current"
    availability: Annotated[Availability, one_of(Availability)] = "product"
    # A real product that a commodity stands for.
    example: Text = ""
    price_usd: Amount | None = None
    price_low_usd: Amount | None = None
    price_high_usd: Amount | None = None
    price_evidence: Annotated[Evidence, one_of(Evidence)] = "estimate"
    price_applies_to: Annotated[PriceBasis, one_of(PriceBasis)] = "maker"
    price_date: Text = ""
    price_source: Text = ""
    # The part from whose price its own was scaled or copied. Such prices move together, and cannot rank manufacturers.
    price_scaled_from: Id = ""
    pack_size: Count = 1
    lead_time_weeks: Amount | None = None
    estimated_fields: Texts = ()
    spec_basis: Text = ""

    @property
    def name(self) -> str:
        maker = "" if self.vendor in ("", "Generic") else f"{self.vendor} "
        return maker + super().name


class System(Product):
    gpus_per_node: Count
    nodes_per_rack: Count | None = None
    # Whether the nodes of one rack may belong to two groups, and so to different leaves.
    splits_racks: YesNo = False
    nics: Annotated[Ids, NotEmpty]
    nics_included: YesNo = False
    # Whether its price may be for a build with the NICs that a plan buys separately.
    price_may_hold_nics: YesNo = False
    nics_per_node: Count
    nics_per_cage: Count = 1
    usual_nic_gbps: Count
    rack_units: Count
    max_kw: Annotated[float, between(units.number, 0.001, 1e6)]
    cooling: Annotated[Cooling, one_of(Cooling)] = "air"
    scale_up: Text = ""
    scale_up_gpus: Count | None = None

    @property
    def nodes_per_unit(self) -> int:
        """Nodes in the thing that is sold: a server, or a whole rack."""
        return self.nodes_per_rack or 1

    @property
    def usual_gbps_per_gpu(self) -> float:
        return self.nics_per_node * self.usual_nic_gbps / self.gpus_per_node

    def nodes_for(self, gpus: int) -> int:
        """The nodes that hold so many GPUs, in whole servers, or whole racks."""
        return -(-gpus // (self.gpus_per_node * self.nodes_per_unit)) * self.nodes_per_unit

    @model_validator(mode="after")
    def _whole_cages(self) -> Self:
        if self.nics_per_node % self.nics_per_cage:
            raise ValueError("nics_per_node must be a multiple of nics_per_cage")
        return self


class Switch(Product):
    technology: Id
    optics: Annotated[Optics, one_of(Optics)] = "pluggable"
    chips: Count = 1
    cages: Count
    cage_takes: Annotated[Texts, NotEmpty]
    cage_max_w: Amount | None = None
    port_modes: Annotated[tuple[HostMode, ...], Listed, NotEmpty]
    # Those of its port modes that nobody was seen to run. They count as an unconfirmed part does.
    unconfirmed_modes: Annotated[tuple[HostMode, ...], Listed] = ()
    # Those that it runs in its odd cages alone, with the even ones empty.
    odd_cage_modes: Annotated[tuple[HostMode, ...], Listed] = ()
    # Cages that serve only as uplinks. With them, the other cages serve only as downlinks.
    uplink_cages: Whole = 0
    uplink_takes: Texts = ()
    uplink_modes: Annotated[tuple[HostMode, ...], Listed] = ()
    min_uplinks: Whole = 0
    roles: Annotated[tuple[Annotated[Role, one_of(Role)], ...], Listed, NotEmpty] = ("leaf", "spine", "core")
    modular: YesNo = False
    routing: Annotated[Routing, one_of(Routing)] = "adaptive"
    # The only NICs and link speeds with which its routing is better than ECMP. Blank is any.
    routing_nics: Ids = ()
    routing_gbps: Annotated[tuple[Count, ...], Listed] = ()
    in_network_reduction: YesNo = False
    latency_ns: Amount | None = None
    optic: Text = ""
    optic_reach_m: Metres | None = None
    linear_optics: YesNo = False
    subnet_manager: YesNo | None = None
    manager_cage: Text = ""
    manager_mode: HostMode | None = None
    # What its chip reports as ``devid``, in hexadecimal.
    device_ids: Ids = ()
    # Whether a dump shows it as several chips, each with a lane of every port.
    planarized: YesNo = False
    rack_units: Count
    cooling: Annotated[Cooling, one_of(Cooling)] = "air"
    base_w: Amount | None = None
    max_w: Amount | None = None
    licence: Id = ""
    # The manufacturer's numbers by airflow.
    port_side_exhaust_number: Text = ""
    port_side_intake_number: Text = ""

    @property
    def numbers_by_airflow(self) -> dict[Airflow, str]:
        numbers = self.port_side_exhaust_number, self.port_side_intake_number
        return {airflow: number for airflow, number in zip(get_args(Airflow), numbers, strict=True) if number}

    @property
    def lane_gbps(self) -> int:
        """The rate of its fastest lanes, which tells its generation."""
        return max(mode.lane_gbps or 0 for mode in self.port_modes)

    def cage_step(self, mode: PortMode) -> int:
        """How far apart the cages are that a port mode uses."""
        return 2 if mode in self.odd_cage_modes else 1

    def links_per_cage(self, mode: PortMode) -> int:
        """The links in each cage that one of its ``port_modes`` uses."""
        return mode.ports * self.cage_step(mode) // self.cages

    def routes_well(self, nic: str, switches: Iterable["Switch"], speeds: Iterable[int]) -> bool:
        """Whether its routing works in a fabric.

        If it names its NICs, it needs its own manufacturer's switches throughout.
        """
        is_whole = nic in self.routing_nics and all(each.vendor == self.vendor for each in switches)
        return (is_whole or not self.routing_nics) and (not self.routing_gbps or set(speeds) <= set(self.routing_gbps))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.cages % self.chips:
            raise ValueError("cages must be a multiple of chips")
        if uneven := [str(mode) for mode in self.port_modes if mode.ports % self.cages]:
            raise ValueError(f"port mode {uneven[0]} does not spread evenly over {self.cages} cages")
        if self.odd_cage_modes and (self.uplink_cages or self.cages // self.chips % 2):
            raise ValueError(
                "a switch with odd_cage_modes needs an even number of cages on a chip, and no uplink_cages"
            )
        if self.optics == "co-packaged" and not (self.optic and self.optic_reach_m):
            raise ValueError("a co-packaged switch needs optic and optic_reach_m")
        if bool(self.manager_cage) != bool(self.manager_mode):
            raise ValueError("manager_cage and manager_mode go together")
        if len({bool(self.uplink_cages), bool(self.uplink_takes), bool(self.uplink_modes)}) > 1:
            raise ValueError("uplink_cages, uplink_takes and uplink_modes go together")
        if self.uplink_cages and (self.roles != ("leaf",) or self.chips > 1):
            raise ValueError("a switch with uplink_cages must have one chip, and leaf as its only role")
        if uneven := [str(mode) for mode in self.uplink_modes if mode.ports % self.uplink_cages]:
            raise ValueError(f"uplink mode {uneven[0]} does not spread evenly over {self.uplink_cages} cages")
        return self


class Nic(Product):
    cages: Count = 1
    cage_takes: Annotated[Texts, NotEmpty]
    infiniband_modes: Annotated[tuple[HostMode, ...], Listed] = ()
    ethernet_modes: Annotated[tuple[HostMode, ...], Listed] = ()
    linear_optics: YesNo = False
    typical_w: Amount | None = None
    max_w: Amount | None = None

    def modes(self, protocol: str) -> tuple[PortMode, ...]:
        return {"infiniband": self.infiniband_modes, "ethernet": self.ethernet_modes}.get(protocol, ())


class Plug(Product):
    """What goes into a cage, and so needs its host's support."""

    # Other manufacturers that list it for their hosts.
    listed_by: Texts = ()
    # The manufacturers of the only NICs that take it. Blank is any.
    nic_vendors: Texts = ()
    # Third parties' numbers for their compatibles of it.
    compatible_numbers: Texts = ()
    # The manufacturer's own price, where ``price_usd`` is a third party's.
    maker_price_usd: Amount | None = None
    maker_price_source: Text = ""


class Module(Plug):
    form_factor: Text
    port_modes: Annotated[tuple[ModuleMode, ...], Listed, NotEmpty]
    host_lane_gbps: Count
    optic: Text
    optical_lane_gbps: Count
    fibre: Annotated[FibreKind, one_of(FibreKind)]
    connector: Text
    connectors: Count = 1
    reach_m: Metres
    # Links that share one leased fibre pair, and what each end of that pair needs.
    wavelengths: Count = 1
    line_system: Id = ""
    linear: YesNo = False
    protocols: Annotated[Ids, NotEmpty]
    typical_w: Amount | None = None
    max_w: Amount | None = None


class Cable(Plug):
    family: Id
    kind: Annotated[CableKind, one_of(CableKind)]
    length_m: Metres
    end_a: Text
    end_b: Text
    legs: Count = 1
    polarity: Text = ""
    # Set for fibre that can be patched to a leased span.
    fibre_pairs: Count | None = None
    gbps: Count | None = None
    lane_gbps: Count | None = None
    protocols: Annotated[Ids, NotEmpty]
    end_a_w: Amount | None = None
    end_b_w: Amount | None = None

    @property
    def is_fibre(self) -> bool:
        return self.kind in ("multimode", "single-mode")

    @property
    def typical_w(self) -> float | None:
        if self.is_fibre:
            return 0.0
        if self.end_a_w is None or self.end_b_w is None:
            return None
        return self.end_a_w + self.legs * self.end_b_w

    @model_validator(mode="after")
    def _has_a_rate(self) -> Self:
        if not self.is_fibre and not (self.gbps and self.lane_gbps):
            raise ValueError(f"a cable of kind {self.kind} needs gbps and lane_gbps")
        return self


class Manager(Product):
    """An appliance, or software on the nodes or in a switch, which needs no port and costs only its licences."""

    technology: Id
    kind: Annotated[ManagerKind, one_of(ManagerKind)] = "appliance"
    # The newest generation of switch that it manages, by the rate of its lanes. Blank is any.
    max_lane_gbps: Count | None = None
    # Adapters in one plane: the most that it manages, and the most that its default settings suit. Both bind.
    max_adapters: Count | None = None
    untuned_adapters: Count | None = None
    # Whether it sets up the switches' adaptive routing and in-network reduction.
    full_featured: YesNo = True
    per_plane: Count = 1
    adapters: Ids = ()
    rack_units: Count = 1
    typical_w: Amount | None = None
    max_w: Amount | None = None
    adapter_licence: Id = ""

    def manages(self, switch: Switch) -> bool:
        """Whether the switch is of its technology, and of no newer generation."""
        is_too_new = self.max_lane_gbps is not None and switch.lane_gbps > self.max_lane_gbps
        return switch.technology == self.technology and not is_too_new

    @model_validator(mode="after")
    def _can_be_cabled(self) -> Self:
        if self.kind == "appliance" and not self.adapters:
            raise ValueError("an appliance needs adapters")
        return self


class Reference(Row):
    """A published back end for some systems. The design space is narrowed to it, and searched as ever."""

    systems: Annotated[Ids, NotEmpty]
    switches: Annotated[Ids, NotEmpty]
    # Ids of transceivers, and families of copper and AOC. Any fibre that suits the transceivers may be used.
    modules: Ids = ()
    cable_families: Ids = ()
    nodes_per_group: Count
    planes: Count = 1


class Service(Product):
    category: Annotated[ServiceCategory, one_of(ServiceCategory)]
    billing: Annotated[Billing, one_of(Billing)] = "once"
    installs: Ids = ()
    typical_w: Amount = 0.0


# The category of each kind of fitting, and the columns that it needs.
_FITTINGS: dict[FittingKind, tuple[Category, tuple[str, ...]]] = {
    "trunk": ("trunk", ("fibre", "connector", "ports", "fibres", "length_m")),
    "panel": ("panel", ("connector", "ports", "loss_db")),
    "enclosure": ("panel", ("slots", "rack_units")),
    "shuffle": ("shuffle", ("fibre", "connector", "ports", "ways", "loss_db")),
    "shuffle-box": ("shuffle", ("slots", "rack_units")),
    "rack": ("rack", ("rack_units", "width_m")),
    "pdu": ("pdu", ("kva",)),
}


class Fitting(Product):
    """A part that lies between cords, or houses and feeds the switches."""

    kind: Annotated[FittingKind, one_of(FittingKind)]
    fibre: Annotated[FibreKind, one_of(FibreKind)] | None = None
    connector: Text = ""
    polarity: Text = ""
    # A trunk's legs at each end, a panel's adapters, a shuffle's inputs or a PDU's outlets.
    ports: Whole = 0
    fibres: Whole = 0
    length_m: Amount = 0.0
    # A shuffle spreads each connector over so many others.
    ways: Whole = 0
    loss_db: Amount = 0.0
    slots: Whole = 0
    # What a housing takes, or a rack has.
    rack_units: Whole = 0
    width_m: Amount = 0.0
    kva: Amount = 0.0

    @property
    def typical_w(self) -> float:
        return 0.0

    @model_validator(mode="after")
    def _has_its_figures(self) -> Self:
        if lacking := [column for column in _FITTINGS[self.kind][1] if not getattr(self, column)]:
            raise ValueError(f"a fitting of kind {self.kind} needs {', '.join(lacking)}")
        if self.kind == "shuffle" and (self.ways < 2 or self.ports % self.ways):
            raise ValueError("a shuffle needs 2 or more ways, and a multiple of them as its ports")
        return self


class LossBudget(Row):
    """What a channel may lose between optics of one kind that reach at least so far."""

    optic: Annotated[Text, NotEmpty]
    lane_gbps: Count
    reach_m: Metres
    loss_db: Amount
    db_per_km: Annotated[float, between(units.number, 0.01, 100)]
    estimated_fields: Texts = ()


Part = Switch | Nic | Module | Cable | Manager | Fitting | Service
_CATEGORIES: dict[type, Category] = {
    Switch: "switch",
    Nic: "nic",
    Module: "transceiver",
    Cable: "cable",
    Manager: "appliance",
}


def category_of(part: Part) -> Category:
    if isinstance(part, Fitting):
        return _FITTINGS[part.kind][0]
    return part.category if isinstance(part, Service) else _CATEGORIES[type(part)]


def number_to_order(part: Part, airflow: Airflow | None) -> str:
    """The manufacturer's number for a hall's airflow, where that is known."""
    return (airflow and isinstance(part, Switch) and part.numbers_by_airflow.get(airflow)) or part.part_number


def vendor_matches(wanted: str, vendor: str) -> bool:
    """``juniper`` names HPE Juniper."""
    return squeezed(wanted) in (squeezed(vendor), *map(squeezed, vendor.split()))


def is_branded(part: Part) -> bool:
    """Transceivers, copper and AOC hold a chip that names their manufacturer. Fibre and twisted pair do not."""
    return isinstance(part, Module) or (isinstance(part, Cable) and not part.is_fibre and part.kind != "twisted-pair")


def typical_watts(part: Part) -> float | None:
    return part.base_w if isinstance(part, Switch) else part.typical_w


def nameplate_watts(part: Part) -> float:
    """The published maximum or, where there is none, the typical draw."""
    return float(getattr(part, "max_w", None) or typical_watts(part) or 0.0)
