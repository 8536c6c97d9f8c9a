"""The scenario: what the buyer needs, and what they will accept.

The text in a key's annotation is its description in the JSON Schema.
"""

import datetime as dt
import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from planner.inputs.catalog.parts import (
    Airflow,
    Category,
    Ids,
    ManagerKind,
    Metres,
    NotEmpty,
    Optics,
    Ratio,
    Texts,
    Whole,
)
from planner.inputs.fields import Count, Frozen, Gbps, Id, Listed, Share, Text, YesNo, between, one_of, squeezed
from planner.inputs.scenario.floor import MAX_POSITIONS, MAX_SIDE, Floor, rack_spot
from planner.inputs.scenario.networks import NetworkSettings, by_name
from planner.inputs.text import dates, units
from planner.inputs.text.currencies import currency_code
from planner.inputs.text.typed import shown

SCENARIO_FORMAT = 1
MAX_GPUS = 2_000_000
MAX_PHASES = 6
MAX_SITES = 8
MAX_BLOCKS = 4
_TWO_SITES = "sites: needs two or more, each with a name of its own"
SWITCH_KEYS = ("switches", "leaf_switch", "spine_switch", "core_switch")

Objective = Literal["tco", "capex", "power", "switches", "delivered"]
MediumKind = Literal["dac", "acc", "aec", "aoc", "multimode", "single-mode", "linear", "twisted-pair"]
OptIn = Literal["legacy", "announced", "modular", "unconfirmed"]
Support = Literal["orderable", "vendor-supported", "reference"]
WorkloadKind = Literal["training", "mixture-of-experts", "inference", "custom"]
BreakKind = Literal["all-units", "incremental"]
OpticsPolicy = Literal["any", "makers-own"]
Placement = Literal["top-of-rack", "middle-of-group", "beside-spines", "network-racks"]
CablingKind = Literal["point-to-point", "structured"]


def _readable_format(version: int) -> int:
    if version != SCENARIO_FORMAT:
        raise ValueError(f"this release reads scenario format {SCENARIO_FORMAT}; upgrade fabric-planner")
    return version


def _manager(value: object) -> object:
    try:
        return units.yes_no(value)
    except ValueError:
        kinds = get_args(ManagerKind)
        if squeezed(value) not in kinds:
            raise ValueError(f"{shown(value)} is not a choice here; use true, false, {', '.join(kinds)}") from None
        return squeezed(value)


SpanGbps = Annotated[float, between(units.gbps, 0.001, 1e6, " Gb/s")]
Kilowatts = Annotated[float, between(units.kilowatts, 0.001, 1e9, " kW")]
Money = Annotated[float, between(units.money, 0, 1e15)]
Tiers = Annotated[int, between(units.whole, 1, 3)]
Currency = Annotated[str, BeforeValidator(currency_code)]
Years = Annotated[int, between(units.years, 1, 30)]
Kind = Annotated[Category, one_of(Category)]
Date = Annotated[dt.date, BeforeValidator(dates.day)]
Gpus = Annotated[int, between(units.gpu_count, 1, MAX_GPUS)]
PositiveShare = Annotated[float, between(units.share, 0.01, 1, "%")]
Media = Annotated[tuple[Annotated[MediumKind, one_of(MediumKind)], ...], Listed, NotEmpty]
OpticsKinds = Annotated[tuple[Annotated[Optics, one_of(Optics)], ...], Listed, NotEmpty]
OptIns = Annotated[tuple[Annotated[OptIn, one_of(OptIn)], ...], Listed]
Microseconds = Annotated[float, between(units.microseconds, 0.001, 1e6, " us")]
ShareOrGbps = Annotated[float, between(units.share_or_gbps, 0, 1e6)]
Weeks = Annotated[float, between(units.weeks, 0, 1000, " weeks")]
SupplierShare = Annotated[float, between(units.share, 0.05, 1, "%")]
MostlyAll = Annotated[float, between(units.share, 0, 0.9, "%")]
StepShare = Annotated[float, between(units.share, 0, 0.99, "%")]
ExchangeRate = Annotated[float, between(units.number, 1e-6, 1e6)]
PricePerKwh = Annotated[float, between(units.price_per_kwh, 0, 1e5)]
Factor = Annotated[float, between(units.factor, 0, 1000)]
PrepaidYears = Annotated[int, between(units.years, 0, 30)]
Interest = Annotated[float, between(units.share, 0, 10, "%")]


class Phase(Frozen):
    gpus: Annotated[Gpus, "All GPUs that run from this year on, not only those added"]
    year: Annotated[int, between(units.years, 0, 29), "Counted from 0"]


class Block(Frozen):
    system: Annotated[Id, "One of the catalog's GPU systems"]
    gpus: Annotated[Gpus, "All GPUs of this system, including the existing ones"]
    bandwidth_per_gpu: Annotated[Gbps | None, "By default the cluster's, or else that of the system's usual NICs"] = (
        None
    )
    nics_per_node: Annotated[Count | None, "Pins the NICs in a node, where they are bought"] = None
    site: Annotated[Text | None, "The name of its site. It is required if there are several"] = None


class Cluster(Frozen):
    gpus: Annotated[Gpus, "Rounded up to whole nodes or racks. By default that of the phases, sites or blocks"]
    system: Annotated[Id, "One of the catalog's GPU systems"] = "hgx-b200"
    bandwidth_per_gpu: Annotated[Gbps | None, "Gb/s over all planes. By default that of the system's usual NICs"] = None
    nics_per_node: Annotated[Count | None, "Pins the back end's NICs in a node, where they are bought"] = None
    phases: Annotated[tuple[Phase, ...], Field(max_length=MAX_PHASES), "Growth, from the first phase to the last"] = ()
    move_cables: Annotated[YesNo, "Whether growth may move uplinks to spines that come later"] = False
    blocks: Annotated[tuple[Block, ...], "Several systems on one fabric"] = ()

    @model_validator(mode="after")
    def _is_its_blocks(self) -> Self:
        if not self.blocks:
            return self
        if max(Counter(block.site for block in self.blocks).values()) > MAX_BLOCKS:
            raise ValueError(f"one fabric may have at most {MAX_BLOCKS} blocks")
        if len({(block.system, block.site) for block in self.blocks}) < len(self.blocks):
            raise ValueError("two of the blocks have the same system; give one block with all its GPUs")
        if (gpus := sum(block.gpus for block in self.blocks)) != self.gpus:
            raise ValueError(f"gpus is {self.gpus:,}, but the blocks hold {gpus:,}; leave gpus out")
        if self.system != self.blocks[0].system or self.nics_per_node:
            raise ValueError("each of the blocks gives its own system and nics_per_node; leave those keys out here")
        return self

    @model_validator(mode="after")
    def _grows(self) -> Self:
        if self.phases and self.phases[0].year:
            raise ValueError("the first of the phases must be in year 0")
        if any(later.gpus <= phase.gpus or later.year < phase.year for phase, later in pairwise(self.phases)):
            raise ValueError(
                "each of the phases gives all its GPUs, so it needs more than the one before, and no earlier year"
            )
        if self.phases and self.phases[-1].gpus != self.gpus:
            raise ValueError(f"gpus is {self.gpus:,}, but the last of the phases has {self.phases[-1].gpus:,}")
        return self


class Fabric(Frozen):
    technologies: Annotated[Ids, NotEmpty, "The technologies to consider for the back end"] = ("infiniband", "ethernet")
    optics: Annotated[OpticsKinds, "The kinds of switch optics to consider"] = ("pluggable", "co-packaged")
    media: Annotated[Media, "The cable media to consider"] = ("dac", "acc", "aec", "aoc", "multimode", "single-mode")
    include: Annotated[OptIns, "Parts that are considered only on request, or if they are named"] = ()
    support: Annotated[Support, one_of(Support), "The level of support that each part needs in its host"] = "orderable"
    redundant: Annotated[YesNo, "Whether every node must stay connected when any one switch fails"] = False
    mix_vendors: Annotated[YesNo, "Whether the tiers may come from different manufacturers"] = False
    vendors: Annotated[Texts, "The switch manufacturers to consider. By default all"] = ()
    switches: Annotated[Ids, "The ids of the switches to consider. By default all"] = ()
    rail_optimized: Annotated[YesNo, "One rail on a leaf, unless the cluster is a single group"] = True
    rail_only: Annotated[YesNo, "No links between rails"] = False
    max_oversubscription: Annotated[Ratio, "Downlink over uplink bandwidth on a full leaf"] = 1.0
    max_core_oversubscription: Annotated[Ratio, "Downlink over uplink bandwidth on a full spine"] = 1.0
    min_spines: Annotated[Count, "The fewest spines in each pod and plane"] = 2
    spare_leaf_ports: Annotated[int, between(units.whole, 0, 10_000), "Node-facing ports left free on each leaf"] = 0
    manager: Annotated[bool | ManagerKind, BeforeValidator(_manager), "InfiniBand's: appliance, host or embedded"] = (
        True
    )

    tiers: Annotated[Tiers | None, "Pins the tiers: 1, 2 or 3"] = None
    planes: Annotated[Count | None, "Pins the ports of each NIC, and so the separate fabrics"] = None
    nodes_per_group: Annotated[Count | None, "Pins a group's nodes. May exceed the cluster, to leave room"] = None
    rails_per_leaf: Annotated[Count | None, "Pins the rails on a leaf: a divisor of the NICs in a node"] = None
    groups_per_pod: Annotated[Count | None, "Pins the groups in a full pod"] = None
    spines_per_pod: Annotated[Count | None, "Pins a pod's spines in each plane"] = None
    leaf_switch: Annotated[Id | None, "Pins the leaves' switch, by its id"] = None
    spine_switch: Annotated[Id | None, "Pins the spines' switch, by its id"] = None
    core_switch: Annotated[Id | None, "Pins the cores' switch, by its id"] = None
    leaf_placement: Annotated[Annotated[Placement, one_of(Placement)] | None, "Pins where the leaves are placed"] = None
    uplink_speed: Annotated[Gbps | None, "Pins the Gb/s of both upper stages"] = None

    @property
    def fewest_spines(self) -> int:
        return max(self.min_spines, self.spines_per_pod or 0)

    @property
    def named_switches(self) -> set[str]:
        return {*self.switches, *filter(None, (self.leaf_switch, self.spine_switch, self.core_switch))}


class Limits(Frozen):
    network_power: Annotated[Kilowatts | None, "The network's typical draw, such as 300 kW"] = None
    site_power: Annotated[Kilowatts | None, "kW of nodes and network, times PUE"] = None
    capex: Annotated[Money | None, "The network's budget, without the GPU systems"] = None
    cluster_capex: Annotated[Money | None, "The budget for the GPU systems and all networks"] = None
    max_tiers: Annotated[Tiers, "The most tiers of switches"] = 3
    switch_vendors: Annotated[Texts, "The switch manufacturers to consider, in every network. By default all"] = ()
    latency: Annotated[Microseconds | None, "Microseconds, worst case, in switches and cables"] = None
    bandwidth_after_spine_failure: Annotated[ShareOrGbps | None, "Gb/s for each GPU, or a share such as 90%"] = None
    lead_time: Annotated[Weeks | None, "Weeks. Slower offers are not considered"] = None
    supplier_share: Annotated[SupplierShare | None, "The most of the order that one supplier may get"] = None
    second_source: Annotated[tuple[Kind, ...], Listed, "Kinds of part that need two or more suppliers"] = ()
    suppliers: Annotated[Count | None, "The most suppliers that get an order"] = None


class Routes(Frozen):
    node_leaf: Annotated[Metres | None, "Metres, for every link from a node to a leaf"] = None
    leaf_spine: Annotated[Metres | None, "Metres, for every link from a leaf to a spine"] = None
    spine_core: Annotated[Metres | None, "Metres, for every link from a spine to a core"] = None


Wired = Annotated[CablingKind, one_of(CablingKind)]
Side = Annotated[int, between(units.whole, 1, MAX_SIDE)]
Cables = Annotated[int, between(units.whole, 0, 1_000_000)]
Height = Annotated[int, between(units.rack_units, 0, 99)]


class Cabling(Frozen):
    node_leaf: Annotated[Wired, "From nodes to leaves"] = "point-to-point"
    leaf_spine: Annotated[Wired, "From leaves to spines"] = "point-to-point"
    spine_core: Annotated[Wired, "From spines to cores"] = "point-to-point"

    @property
    def structured(self) -> list[str]:
        return [stage for stage, kind in self if kind == "structured"]


def for_all_stages(value: object) -> object:
    """``cabling: structured`` is short for every stage."""
    return dict.fromkeys(Cabling.model_fields, value) if isinstance(value, str) else value


HALL_KEYS = "rows", "racks_per_row", "network_racks", "floor", "positions"


def _check_hall(hall: "Site | NamedSite", section: str) -> None:
    simple = hall.rows, hall.racks_per_row, hall.network_racks
    if hall.floor and any(simple):
        raise ValueError(
            f"a floor sheet takes the place of {section}rows, {section}racks_per_row and {section}network_racks; "
            "give one or the other"
        )
    if any(simple) and not (hall.rows and hall.racks_per_row):
        raise ValueError("a hall needs both rows and racks_per_row")
    if (hall.rows or 0) * (hall.racks_per_row or 0) > MAX_POSITIONS:
        raise ValueError(f"rows times racks_per_row is more than {MAX_POSITIONS:,}, the most that a hall may have")
    spots = [rack_spot(name, hall.rows or 0, hall.racks_per_row or 0) for name in hall.network_racks]
    if twice := [name for at, name in enumerate(hall.network_racks) if spots.index(spots[at]) < at]:
        raise ValueError(f"network_racks has {shown(twice[0])} twice")


class Site(Frozen):
    rack_power: Annotated[Kilowatts | None, "kW. By default 45 for air, 130 for liquid, or one system's need"] = None
    rack_units: Annotated[int, between(units.rack_units, 1, 100), "The height of a rack"] = 48
    rack_width: Annotated[float, between(units.metres, 0.1, 5, " m"), "Metres from one rack to the next"] = 0.6
    row_pitch: Annotated[float, between(units.metres, 0.5, 50, " m"), "Metres from one row to the next"] = 3.0
    tray_height: Annotated[float, between(units.metres, 1, 50, " m"), "Metres from a rack up to the cable tray"] = 2.5
    slack: Annotated[float, between(units.metres, 0, 50, " m"), "Metres added to every route through the tray"] = 1.0
    liquid_cooling: Annotated[YesNo | None, "Liquid-cooled switches need it. By default as the system"] = None
    airflow: Annotated[Annotated[Airflow, one_of(Airflow)] | None, "Picks each switch's part number"] = None
    route: Annotated[Routes, "Lengths to use in place of those of the floor plan"] = Routes()

    rows: Annotated[Side | None, "The rows of your own hall"] = None
    racks_per_row: Annotated[Side | None, "The rack positions in each of its rows"] = None
    network_racks: Annotated[Texts, "The positions for spine and core switches: [R02-012, R02-013]"] = ()
    floor: Annotated[Text | None, "A sheet with a cell for each rack position, in place of rows and racks"] = None
    positions: Annotated[Floor | None, "Not a setting: every plan reads these anew from site.floor or standing"] = None

    switches_per_rack: Annotated[Count | None, "The most chassis in a rack. By default 16"] = None
    copper_per_rack: Annotated[Cables | None, "The most DAC, ACC and AEC cables in a rack. By default 171"] = None
    cable_management: Annotated[Height | None, "Units left free in a rack of switches. By default 1 in 12"] = None
    buy_racks: Annotated[YesNo, "Whether the network's racks and their PDUs are bought"] = False
    cabling: Annotated[Cabling, BeforeValidator(for_all_stages), "Point-to-point or structured"] = Cabling()
    trunk_fibres: Annotated[Count, "The fibres in each trunk"] = 96
    spare_fibres: Annotated[Share, "Spare legs between two racks, as a share of those in use"] = 0.10

    @property
    def is_own_hall(self) -> bool:
        return bool(self.rows or self.floor or self.positions)

    @model_validator(mode="after")
    def _one_hall(self) -> Self:
        _check_hall(self, "site.")
        if (self.cable_management or 0) >= self.rack_units:
            raise ValueError(f"cable_management leaves nothing of the {self.rack_units} rack_units")
        return self


# Up to a whole 0.01%, so that the MILP can count spares in small whole numbers.
SparesRate = Annotated[Share, AfterValidator(lambda rate: math.ceil(round(rate * 10_000, 6)) / 10_000)]
Confidence = Annotated[float, between(units.share, 0, 0.9999, "%")]


class Spares(Frozen):
    switch: Annotated[SparesRate, "A share of the switches, rounded to the nearest"] = 0.02
    first_switch_at: Annotated[
        Count | None,
        "So many switches of one model get at least one spare. It is off by default if you give their share",
    ] = 16
    transceiver: Annotated[SparesRate, "A share of the transceivers, rounded up for each part number"] = 0.03
    cable: Annotated[SparesRate, "A share of the cables, rounded up for each part number"] = 0.03
    nic: Annotated[SparesRate, "A share of the NICs"] = 0.02
    switch_failure_rate: Annotated[Share, "The share of switches that fail in a year, to check the spares by"] = 0.026
    nic_failure_rate: Annotated[Share | None, "The share of NICs that fail in a year. By default it is unknown"] = None
    confidence: Annotated[Confidence, "How likely the spares should be to last until a replacement arrives"] = 0.9

    @model_validator(mode="before")
    @classmethod
    def _a_stated_share_stands_alone(cls, values: Any) -> Any:
        """A share of switches that is given without a minimum has none, as in every plan saved without that key."""
        if isinstance(values, dict) and "switch" in values:
            return {"first_switch_at": None} | values
        return values


class Discount(Frozen):
    rate: Annotated[Share, "The share that is taken off"]
    vendor: Annotated[Text | None, "Only for this manufacturer's parts"] = None
    category: Annotated[Kind | None, "Only for this kind of part. Installation is discounted only by name"] = None
    supplier: Annotated[Text | None, "Off this supplier's quotes, instead of the built-in prices"] = None


class Uncertainty(Frozen):
    estimate: Annotated[Share, "How much more an estimated price turns out to be, one time in ten"] = 0.60
    reported: Annotated[Share, "The same for a reported price, or for a quote that is not firm"] = 0.40


class Lease(Frozen):
    years: Annotated[Years | None, "The term. With one, all capex is paid in level sums at the end of each year"] = None
    rate: Annotated[Share | None, "The lessor's interest, a year"] = None

    @model_validator(mode="after")
    def _has_both(self) -> Self:
        if (self.years is None) != (self.rate is None):
            raise ValueError("needs both its years and its rate, such as {years: 4, rate: 9%}")
        return self


class Finance(Frozen):
    currency: Annotated[Currency, "The currency of the plan, and of all money in the scenario"] = "USD"
    exchange_rates: Annotated[dict[Currency, ExchangeRate], "The worth of one unit of another: {USD: 0.92}"] = {}
    years: Annotated[Years, "The years that the TCO counts"] = 5
    discount_rate: Annotated[Share, "The yearly rate that discounts later costs"] = 0.08
    electricity_price: Annotated[PricePerKwh | None, "Per kWh. By default 0.085 USD"] = None
    pue: Annotated[float, between(units.number, 1, 5), "The facility's power over that of its IT equipment"] = 1.3
    support_rate: Annotated[Share, "A yearly share of the spend on switches and appliances"] = 0.10
    prepaid_years: Annotated[PrepaidYears, "The years of support and subscriptions that are bought with the order"] = 0
    failure_rate: Annotated[Share, "A yearly share of the spend on transceivers and active cables"] = 0.016
    rack_space_price: Annotated[Money, "Per kW and month"] = 0.0
    staffing: Annotated[dict[Id, Money], "The yearly cost, by the back end's technology: {ethernet: 250k}"] = {}
    spares: Annotated[Spares, "What is bought beyond what is installed"] = Spares()
    discounts: Annotated[tuple[Discount, ...], "Rules, of which the most specific wins"] = ()
    unit_prices: Annotated[dict[Id, Money], "Net prices by part id, which override quotes: {qm9700: 24000}"] = {}
    price_factors: Annotated[dict[Kind, Factor], "Scales every price of a kind of part: {transceiver: 0.8}"] = {}
    catalog_price_factors: Annotated[dict[Kind, Factor], "The same, but it leaves quoted prices as they are"] = {}
    uncertainty: Annotated[Uncertainty, "By a price's evidence. A valid quote is firm"] = Uncertainty()
    depreciation_years: Annotated[Years, "The useful life, over which a purchase lowers tax"] = 6
    tax_rate: Annotated[MostlyAll, "The tax on profit. Depreciation, a lease's interest and running costs lower it"] = (
        0.0
    )
    residual_value: Annotated[MostlyAll, "The share of its price that hardware sells for after the last year"] = 0.0
    lease: Annotated[Lease, "To lease the network instead of buying it"] = Lease()
    borrowing_rate: Annotated[
        Interest | None, "What a lease is measured against. By default the lower of its rate and the discount rate"
    ] = None
    grid_carbon: Annotated[float, between(units.number, 0, 2000), "Grams of CO2e per kWh"] = 369.0
    utilisation: Annotated[PositiveShare, "The share of all hours that cost per GPU-hour counts"] = 1.0

    @property
    def dollar(self) -> float:
        """What one US dollar, the catalog's currency, is worth in the scenario's."""
        return self.rate_of("USD") or 1.0

    @property
    def cost_of_debt(self) -> float:
        """The rate at which the buyer could borrow instead of leasing. The default assumes no gain from a lease."""
        if self.borrowing_rate is not None:
            return self.borrowing_rate
        return min(self.lease.rate or 0.0, self.discount_rate)

    @property
    def is_adjusted(self) -> bool:
        """Whether a purchase costs anything else than its price."""
        return bool(self.tax_rate or self.residual_value or self.lease.years)

    def rate_of(self, currency: str) -> float | None:
        """What one unit of another currency is worth in the plan's."""
        return 1.0 if currency == self.currency else self.exchange_rates.get(currency)

    @model_validator(mode="after")
    def _converts_the_catalog(self) -> Self:
        if self.rate_of("USD") is None:
            raise ValueError(
                f"catalog prices are in USD, so give the worth of 1 USD in {self.currency} as USD: ... (finance.exchange_rates)"
            )
        return self


class DiscountOnOrder(Frozen):
    rate: Annotated[MostlyAll, "The share that is taken off the whole order"] = 0.0
    above: Annotated[Money, "The net value from which an order earns it"] = 0.0

    @model_validator(mode="after")
    def _has_a_rate(self) -> Self:
        if "rate" not in self.model_fields_set and self.above:
            raise ValueError("needs its rate, such as {rate: 4%, above: 2M}")
        return self


class Supplier(Frozen):
    freight: Annotated[Share | None, "A share of this supplier's net prices"] = None
    duty: Annotated[Share | None, "A share of this supplier's net prices"] = None
    breaks: Annotated[BreakKind, one_of(BreakKind), "The units that a break's price is for"] = "all-units"
    fees: Annotated[
        dict[Text, Money], "Paid once if it gets an order: {Deployment: 90000}. 0 declines a quoted fee"
    ] = {}
    order_discount: Annotated[DiscountOnOrder, "Off its whole order: {rate: 4%, above: 2M}"] = DiscountOnOrder()
    deposit: Annotated[Share, "The share that is paid with the order. The rest is paid on delivery"] = 0.0


class Purchasing(Frozen):
    owned: Annotated[dict[Id, Annotated[int, between(units.whole, 0, 1e8)]], "Units by part id: {qm9700: 12}"] = {}
    freight: Annotated[Share, "A share of the net price of hardware"] = 0.0
    duty: Annotated[Share, "A share of the net price of hardware"] = 0.0
    suppliers: Annotated[dict[Text, Supplier], "Terms that a supplier's quotes leave open, by its name"] = {}
    award_to: Annotated[Texts, "The suppliers whose quotes may be used. By default all"] = ()
    quoted_only: Annotated[
        YesNo | None, "Whether unquoted hardware is left out. By default, if the rest makes a design"
    ] = None
    confirmed_prices: Annotated[
        dict[Id, Money], "Quoted prices that are right, though they were flagged as needing confirmation"
    ] = {}
    optics: Annotated[
        OpticsPolicy, one_of(OpticsPolicy), "Whether third-party transceivers, copper and AOC are allowed"
    ] = "any"
    makers_own_factor: Annotated[float, between(units.factor, 1, 100), "Unquoted original's price over third-party"] = (
        1.4
    )
    second_source_share: Annotated[float, between(units.share, 0.01, 0.5, "%"), "The least for other suppliers"] = 0.2
    order_date: Annotated[Date | None, "Quotes that expire before it are not used. By default today"] = None
    need_by: Annotated[Date | None, "When the first phase must be on site. Later offers are not used"] = None
    cancellation: Annotated[Share, "What a unit of the baseline's orders still costs if it is dropped"] = 1.0

    @model_validator(mode="after")
    def _names_each_supplier_once(self) -> Self:
        names = [squeezed(name) for name in self.suppliers]
        if twice := [name for name in self.suppliers if names.count(squeezed(name)) > 1]:
            raise ValueError(f"suppliers has {shown(twice[0])} and {shown(twice[1])}, which are one supplier; keep one")
        return self

    def terms_of(self, supplier: str) -> Supplier:
        """What the scenario says of a supplier, however it spells the name."""
        stated = {squeezed(name): terms for name, terms in self.suppliers.items()}
        return stated.get(squeezed(supplier)) or Supplier()

    @property
    def weeks_to_deliver(self) -> float:
        """The longest lead time that meets ``need_by``."""
        return (self.need_by - self.order_date).days / 7 if self.need_by and self.order_date else math.inf


class NamedSite(Frozen):
    name: Annotated[Text, NotEmpty, "The site's name in the reports"]
    gpus: Annotated[Gpus | None, "With the existing ones. By default a share of what the other sites leave"] = None
    power: Annotated[Kilowatts | None, "The most kW for its nodes and network, times PUE"] = None
    rows: Annotated[Side | None, "The rows of this site's own hall"] = None
    racks_per_row: Annotated[Side | None, "The rack positions in each of its rows"] = None
    network_racks: Annotated[Texts, "The positions for its spine and core switches: [R02-012, R02-013]"] = ()
    floor: Annotated[Text | None, "A sheet with a cell for each of its rack positions"] = None
    positions: Annotated[Floor | None, "Not a setting: every plan reads these anew from the floor sheet"] = None
    prefix: Annotated[str | None, "Not a setting: an extension keeps what the site's names start with"] = None
    nodes_left_out: Annotated[dict[Id, Whole], "Not a setting: an extension counts these for each network"] = {}

    @model_validator(mode="after")
    def _one_hall(self) -> Self:
        _check_hall(self, "its ")
        return self

    def as_given(self) -> Self:
        """The site without what an earlier plan worked out for it."""
        return self.model_copy(update={"positions": None, "prefix": None, "nodes_left_out": {}})


class ScaleAcross(Frozen):
    distance: Annotated[Metres | None, "Between any two sites"] = None
    bandwidth_per_gpu: Annotated[SpanGbps | None, "Out of each site"] = None
    leased: Annotated[YesNo | None, "Whether the span is leased. By default whichever costs less"] = None
    patch_length: Annotated[Metres, "Metres from a switch to the leased fibre"] = 50.0


class Workload(Frozen):
    kind: Annotated[Annotated[WorkloadKind, one_of(WorkloadKind)] | None, "Gives the defaults of the shares"] = None
    communication_share: Annotated[
        StepShare | None, "The share of step time on a perfect network that compute does not hide"
    ] = None
    all_reduce_share: Annotated[Share | None, "Of that communication"] = None
    all_to_all_share: Annotated[Share | None, "Of that communication"] = None
    gpu_hour_price: Annotated[Money | None, "What an idle GPU-hour costs you"] = None
    job_gpus: Annotated[Gpus | None, "The GPUs of the usual job. By default it spans the cluster"] = None
    pipeline_stages: Annotated[
        Count, "The stages of that job. A pod that holds a whole stage keeps its heavy traffic inside"
    ] = 16
    expert_parallel_gpus: Annotated[Gpus | None, "The GPUs that share all-to-all traffic. By default the whole job"] = (
        None
    )


class Performance(Frozen):
    adaptive: Annotated[PositiveShare, "The share of link bandwidth that traffic gets under adaptive routing"] = 0.95
    ecmp: Annotated[PositiveShare, "The share of link bandwidth that traffic gets under static ECMP"] = 0.60
    scheduled: Annotated[PositiveShare, "The share of link bandwidth that traffic gets in a scheduled fabric"] = 0.95
    efficiency: Annotated[dict[Id, PositiveShare], "For a whole technology, whatever its routing: {ethernet: 80%}"] = {}
    reduction_saving: Annotated[float, between(units.share, 0, 0.9, "%"), "Of all-reduce time, in the network"] = 0.0
    between_pods: Annotated[Share, "The share of traffic, all-to-all aside, that leaves a pod holding a stage"] = 0.02
    rail_only_slowdown: Annotated[Share, "Of all-to-all time"] = 0.10


def file_names(value: object) -> object:
    """A file's name may hold a comma, so only a semicolon separates names."""
    return [name for name in value.split(";") if name.strip()] if isinstance(value, str) else value


def by_kind(value: object) -> object:
    """``workload: training`` is short for its kind."""
    return {"kind": value} if isinstance(value, str) else value


class StandingCables(Frozen):
    node_leaf: Annotated[Id | None, "From nodes to leaves: a catalog id, or a kind such as dac or multimode"] = None
    leaf_spine: Annotated[Id | None, "From leaves to spines"] = None
    spine_core: Annotated[Id | None, "From spines to cores"] = None


class Standing(Frozen):
    files: Annotated[
        tuple[Text, ...],
        BeforeValidator(file_names),
        "A dump or a saved plan, then inventories, relative to the scenario",
    ] = ()
    phase: Annotated[Count | None, "The last phase of a saved plan that was built. By default its last"] = None
    leave_out: Annotated[Ids, "The saved plan's other networks that are not extended"] = ()
    switch: Annotated[Id | None, "The model of the switches whose model the files do not identify"] = None
    speed: Annotated[Gbps | None, "Gb/s of the links whose speed the files do not give"] = None
    cables: Annotated[StandingCables, "The cables that the files do not give"] = StandingCables()
    lengths: Annotated[Routes, "The lengths of the cables that the files do not give"] = Routes()

    @model_validator(mode="after")
    def _has_a_file(self) -> Self:
        if not self.files and any(value != type(self).model_fields[key].default for key, value in self):
            raise ValueError("needs files: the dump or the saved plan of the existing fabric")
        return self


def by_files(value: object) -> object:
    """``standing: fabric.txt`` is short for its files."""
    return {"files": value} if isinstance(value, str | list | tuple) else value


class Scenario(Frozen):
    """Power is in kW, bandwidth in Gb/s, lengths in metres and money in ``finance.currency``."""

    format: Annotated[Count, AfterValidator(_readable_format), "The version of this format"] = SCENARIO_FORMAT
    name: Annotated[Text, "The title of the reports, and their folder. By default the file's name"] = ""
    objective: Annotated[Objective, one_of(Objective), "What is minimised. Ties go to TCO, then fewer switches"] = "tco"
    cluster: Annotated[Cluster, "The GPUs and their systems"]
    fabric: Annotated[Fabric, "What is considered for the back end, and what is pinned"] = Fabric()
    limits: Annotated[Limits, "What a plan must stay within"] = Limits()
    site: Annotated[Site, "The racks and the room"] = Site()
    finance: Annotated[Finance, "Prices, and how costs add up"] = Finance()
    prices: Annotated[
        tuple[Text, ...], BeforeValidator(file_names), "Quotes and your own matches. Without any, prices are built-in"
    ] = ()
    purchasing: Annotated[Purchasing, "The terms of the order"] = Purchasing()
    networks: Annotated[
        dict[Id, NetworkSettings], BeforeValidator(by_name), "Other networks, with the catalog's defaults"
    ] = {}
    sites: Annotated[tuple[NamedSite, ...], Field(max_length=MAX_SITES), "Several halls or buildings"] = ()
    scale_across: Annotated[ScaleAcross, "The links between sites"] = ScaleAcross()
    workload: Annotated[Workload, BeforeValidator(by_kind), "Prices the time that GPUs wait"] = Workload()
    performance: Annotated[Performance, "The share of its bandwidth that a fabric delivers"] = Performance()
    standing: Annotated[Standing, BeforeValidator(by_files), "An existing fabric to extend to the cluster's size"] = (
        Standing()
    )
    baseline: Annotated[Text | None, "An approved plan.json to plan a change to"] = None

    @property
    def is_link_by_link(self) -> bool:
        """Whether its back end is planned, and stored, link by link."""
        return bool(self.standing.files or self.cluster.blocks)

    @property
    def rooms(self) -> dict[str, Site]:
        """The racks and the room of each site, by its name. Without ``sites`` there is one, whose name is empty."""
        halls = {site.name: {key: getattr(site, key) for key in HALL_KEYS} for site in self.sites}
        return {name: self.site.model_copy(update=hall) for name, hall in halls.items()} or {"": self.site}

    @property
    def has_own_hall(self) -> bool:
        """Whether the buyer gives the hall of any site."""
        return any(room.is_own_hall for room in self.rooms.values())

    def nodes_left_out(self, network: str, site: str) -> int:
        """The existing nodes of a site that have no port in a network."""
        by_site = {each.name: each.nodes_left_out.get(network, 0) for each in self.sites}
        return by_site[site] if site else self.networks[network].nodes_left_out

    def site_faults(self) -> Iterator[str]:
        """What the sites lack. An extension is checked only once it has those of its saved plan."""
        names, blocks = [site.name for site in self.sites], self.cluster.blocks
        for block in blocks:
            if (block.site or "") not in self.rooms:
                choices = f"one of {', '.join(names)}" if names else "none, as there are no sites"
                yield f"cluster.blocks.site: for {block.system}, give {choices}"
        if not self.sites:
            return
        if len(names) < 2:
            yield _TWO_SITES
        given = [site.gpus for site in self.sites if site.gpus]
        if sum(given) != self.cluster.gpus if len(given) == len(self.sites) else sum(given) >= self.cluster.gpus:
            yield f"sites: those with a count hold {sum(given):,} GPUs, but cluster.gpus is {self.cluster.gpus:,}"
        for site in self.sites if blocks else ():
            if not (gpus := sum(block.gpus for block in blocks if block.site == site.name)):
                yield f"sites: none of cluster.blocks is at {site.name}"
            elif site.gpus not in (None, gpus):
                yield f"sites: {site.name} has {site.gpus:,} GPUs, but its blocks hold {gpus:,}; leave its gpus out"
        if self.scale_across.distance is None or self.scale_across.bandwidth_per_gpu is None:
            yield "scale_across: sites need its distance and bandwidth_per_gpu"

    @model_validator(mode="before")
    @classmethod
    def _gpus_from_blocks(cls, values: Any) -> Any:
        try:
            cluster = values["cluster"]
            first = cluster["blocks"][0]["system"]
            gpus = sum(units.gpu_count(block["gpus"]) for block in cluster["blocks"])
        except (LookupError, TypeError, ValueError):
            return values  # there are none, or the fields report what is wrong
        return values | {"cluster": {"gpus": gpus, "system": first} | cluster}

    @model_validator(mode="before")
    @classmethod
    def _gpus_from_phases_or_sites(cls, values: Any) -> Any:
        cluster = values.get("cluster") if isinstance(values, dict) else None
        if not isinstance(cluster, dict) or "gpus" in cluster:
            return values
        try:
            sites = (units.gpu_count(site["gpus"]) for site in values.get("sites", ()))
            gpus = units.gpu_count(cluster["phases"][-1]["gpus"]) if cluster.get("phases") else sum(sites)
        except (LookupError, TypeError, ValueError):
            return values  # the fields report what is wrong
        return values | {"cluster": cluster | {"gpus": gpus}} if gpus else values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        phases = self.cluster.phases
        if phases and phases[-1].year >= self.finance.years:
            raise ValueError(
                f"cluster.phases: year {phases[-1].year} is not within the {self.finance.years} of finance.years"
            )
        if self.workload.kind == "custom" and self.workload.communication_share is None:
            raise ValueError("workload.communication_share: is required for a custom workload")
        if self.cluster.move_cables and "leaf_spine" in self.site.cabling.structured:
            raise ValueError(
                "cluster.move_cables: uplinks that run through trunks (site.cabling) cannot move to other racks; leave one out"
            )
        # A saved plan may bring its hall.
        may_have_halls = self.standing.files or all(room.is_own_hall for room in self.rooms.values())
        if self.fabric.leaf_placement == "network-racks" and not may_have_halls:
            keys = "rows or floor, for each of the sites" if self.sites else "site.rows or site.floor"
            raise ValueError(f"fabric.leaf_placement: network-racks needs your own hall ({keys})")
        if self.sites and self.site.is_own_hall:
            raise ValueError(
                "sites: cannot share one hall (site.rows, site.floor); give each of them its own rows or floor"
            )
        if len({squeezed(site.name) for site in self.sites}) < len(self.sites):
            raise ValueError(_TWO_SITES)
        if not self.standing.files and (fault := next(self.site_faults(), None)):
            raise ValueError(fault)
        if self.sites and phases:
            raise ValueError("sites: cannot be combined with cluster.phases; plan the growth of each site by itself")
        return self
