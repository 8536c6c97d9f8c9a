"""The scenario: what the buyer needs, and what they will accept."""

import datetime as dt
import math
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from planner.inputs.catalog.parts import Category, Optics, Ratio, Whole
from planner.inputs.fields import Count, Frozen, Id, Listed, Share, Text, YesNo, between, listed, one_of, squeezed
from planner.inputs.text import dates, units
from planner.inputs.text.currencies import currency_code

SCENARIO_FORMAT = 1
MAX_GPUS = 2_000_000
MAX_PHASES = 6
MAX_SITES = 8

Objective = Literal["tco", "capex", "power", "switches", "delivered"]
MediumKind = Literal["dac", "acc", "aec", "aoc", "multimode", "single-mode", "linear", "twisted-pair"]
OptIn = Literal["legacy", "announced", "modular"]
WorkloadKind = Literal["training", "mixture-of-experts", "inference", "custom"]
BreakKind = Literal["all-units", "incremental"]
OpticsPolicy = Literal["any", "makers-own"]
Placement = Literal["top-of-rack", "middle-of-group", "beside-spines"]


def _readable_format(version: int) -> int:
    if version != SCENARIO_FORMAT:
        raise ValueError(f"this release reads scenario format {SCENARIO_FORMAT}; upgrade fabric-planner")
    return version


Gbps = Annotated[float, between(units.gbps, 1, 1e6, " Gb/s")]
Kilowatts = Annotated[float, between(units.kilowatts, 0.001, 1e9, " kW")]
Metres = Annotated[float, between(units.metres, 0.01, 1e6, " m")]
Money = Annotated[float, between(units.money, 0, 1e15)]
Tiers = Annotated[int, between(units.whole, 1, 3)]
Currency = Annotated[str, BeforeValidator(currency_code)]
Years = Annotated[int, between(units.years, 1, 30)]
Kind = Annotated[Category, one_of(Category)]
Date = Annotated[dt.date, BeforeValidator(dates.day)]
Gpus = Annotated[int, between(units.gpu_count, 1, MAX_GPUS)]
Efficiency = Annotated[float, between(units.share, 0.01, 1, "%")]
NotEmpty = Field(min_length=1)


class Phase(Frozen):
    """``gpus`` counts all that run from this year on, not only those added."""

    gpus: Gpus
    year: Annotated[int, between(units.years, 0, 29)]


class Cluster(Frozen):
    gpus: Gpus
    system: Id = "hgx-b200"
    bandwidth_per_gpu: Gbps | None = None
    phases: Annotated[tuple[Phase, ...], Field(max_length=MAX_PHASES)] = ()
    move_cables: YesNo = False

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
    technologies: Annotated[tuple[Id, ...], Listed, NotEmpty] = ("infiniband", "ethernet")
    optics: Annotated[tuple[Annotated[Optics, one_of(Optics)], ...], Listed, NotEmpty] = ("pluggable", "co-packaged")
    media: Annotated[tuple[Annotated[MediumKind, one_of(MediumKind)], ...], Listed, NotEmpty] = (
        "dac",
        "acc",
        "aec",
        "aoc",
        "multimode",
        "single-mode",
    )
    include: Annotated[tuple[Annotated[OptIn, one_of(OptIn)], ...], Listed] = ()
    mix_vendors: YesNo = False
    vendors: Annotated[tuple[Text, ...], Listed] = ()
    switches: Annotated[tuple[Id, ...], Listed] = ()
    rail_optimized: YesNo = True
    rail_only: YesNo = False
    max_oversubscription: Ratio = 1.0
    max_core_oversubscription: Ratio = 1.0
    min_spines: Count = 2
    spare_leaf_ports: Annotated[int, between(units.whole, 0, 10_000)] = 0
    manager: YesNo = True

    tiers: Tiers | None = None
    planes: Count | None = None
    nodes_per_group: Count | None = None
    rails_per_leaf: Count | None = None
    groups_per_pod: Count | None = None
    spines_per_pod: Count | None = None
    leaf_switch: Id | None = None
    spine_switch: Id | None = None
    core_switch: Id | None = None
    leaf_placement: Annotated[Placement, one_of(Placement)] | None = None
    uplink_speed: Gbps | None = None

    @property
    def fewest_spines(self) -> int:
        return max(self.min_spines, self.spines_per_pod or 0)

    @property
    def named_switches(self) -> set[str]:
        return {*self.switches, *filter(None, (self.leaf_switch, self.spine_switch, self.core_switch))}


class Limits(Frozen):
    network_power: Kilowatts | None = None
    site_power: Kilowatts | None = None
    capex: Money | None = None
    max_tiers: Tiers = 3
    latency: Annotated[float, between(units.microseconds, 0.001, 1e6, " us")] | None = None
    bandwidth_after_spine_failure: Annotated[float, between(units.share_or_gbps, 0, 1e6)] | None = None
    lead_time: Annotated[float, between(units.weeks, 0, 1000, " weeks")] | None = None
    supplier_share: Annotated[float, between(units.share, 0.05, 1, "%")] | None = None
    second_source: Annotated[tuple[Kind, ...], Listed] = ()


class Routes(Frozen):
    node_leaf: Metres | None = None
    leaf_spine: Metres | None = None
    spine_core: Metres | None = None


class Site(Frozen):
    rack_power: Kilowatts | None = None
    rack_units: Annotated[int, between(units.rack_units, 1, 100)] = 48
    rack_width: Annotated[float, between(units.metres, 0.1, 5, " m")] = 0.6
    row_pitch: Annotated[float, between(units.metres, 0.5, 50, " m")] = 3.0
    tray_height: Annotated[float, between(units.metres, 1, 50, " m")] = 2.5
    slack: Annotated[float, between(units.metres, 0, 50, " m")] = 1.0
    liquid_cooling: YesNo | None = None
    route: Routes = Routes()


# Up to a whole 0.01%, so that the MILP can count spares in small whole numbers.
SparesRate = Annotated[Share, AfterValidator(lambda rate: math.ceil(round(rate * 10_000, 6)) / 10_000)]


class Spares(Frozen):
    switch: SparesRate = 0.02
    transceiver: SparesRate = 0.03
    cable: SparesRate = 0.03
    nic: SparesRate = 0.02


class Discount(Frozen):
    """Off the built-in prices or, if it names a supplier, off that supplier's quotes."""

    rate: Share
    vendor: Text | None = None
    category: Kind | None = None
    supplier: Text | None = None


class Uncertainty(Frozen):
    """How far a price may be off, by its evidence. A quoted price is taken as certain."""

    estimate: Share = 0.25
    reported: Share = 0.10


class Finance(Frozen):
    currency: Currency = "USD"
    exchange_rates: dict[Currency, Annotated[float, between(units.number, 1e-6, 1e6)]] = {}
    years: Years = 5
    discount_rate: Share = 0.08
    electricity_price: Annotated[float, between(units.price_per_kwh, 0, 1e5)] | None = None
    pue: Annotated[float, between(units.number, 1, 5)] = 1.3
    support_rate: Share = 0.10
    failure_rate: Share = 0.016
    rack_space_price: Money = 0.0
    staffing: dict[Id, Money] = {}
    spares: Spares = Spares()
    discounts: tuple[Discount, ...] = ()
    unit_prices: dict[Id, Money] = {}
    price_factors: dict[Kind, Annotated[float, between(units.factor, 0, 1000)]] = {}
    uncertainty: Uncertainty = Uncertainty()
    depreciation_years: Years = 6
    grid_carbon: Annotated[float, between(units.number, 0, 2000)] = 369.0
    utilisation: Annotated[float, between(units.share, 0.01, 1, "%")] = 1.0

    @property
    def dollar(self) -> float:
        """What one US dollar, the catalog's currency, is worth in the scenario's."""
        return self.rate_of("USD") or 1.0

    def rate_of(self, currency: str) -> float | None:
        """What one unit of another currency is worth in the plan's."""
        return 1.0 if currency == self.currency else self.exchange_rates.get(currency)

    @model_validator(mode="after")
    def _converts_the_catalog(self) -> Self:
        if self.rate_of("USD") is None:
            raise ValueError(
                f"catalog prices are in USD, so give the worth of 1 USD in {self.currency} as exchange_rates: {{USD: ...}}"
            )
        return self


class Supplier(Frozen):
    """Terms that the supplier's quotes do not state themselves."""

    freight: Share | None = None
    duty: Share | None = None
    breaks: Annotated[BreakKind, one_of(BreakKind)] = "all-units"


class Purchasing(Frozen):
    owned: dict[Id, Annotated[int, between(units.whole, 0, 1e8)]] = {}
    freight: Share = 0.0
    duty: Share = 0.0
    suppliers: dict[Text, Supplier] = {}
    award_to: Annotated[tuple[Text, ...], Listed] = ()
    quoted_only: YesNo = False
    optics: Annotated[OpticsPolicy, one_of(OpticsPolicy)] = "any"
    makers_own_factor: Annotated[float, between(units.factor, 1, 100)] = 1.4
    second_source_share: Annotated[float, between(units.share, 0.01, 0.5, "%")] = 0.2
    order_date: Date | None = None
    need_by: Date | None = None


class Network(Frozen):
    """What is left open comes from the catalog's ``networks`` table."""

    ports_per_node: Annotated[int, between(units.whole, 1, 32)] | None = None
    speed: Gbps | None = None
    oversubscription: Ratio | None = None
    core_oversubscription: Ratio | None = None
    redundancy: Annotated[int, between(units.whole, 1, 8)] | None = None
    technologies: Annotated[tuple[Id, ...], Listed] = ()
    vendors: Annotated[tuple[Text, ...], Listed] = ()
    switches: Annotated[tuple[Id, ...], Listed] = ()
    nic: Id | None = None
    buy_nics: YesNo = False
    other_hosts: Whole = 0
    node_route: Metres | None = None
    uplink_route: Metres | None = None


def by_name(value: object) -> object:
    """Networks may be listed by name alone, or each with its settings."""
    items = listed(value)
    if isinstance(items, list | tuple) and all(isinstance(item, str | dict) for item in items):
        items = {name: keys for item in items for name, keys in ({item: {}} if isinstance(item, str) else item).items()}
    return {name: keys or {} for name, keys in items.items()} if isinstance(items, dict) else value


class NamedSite(Frozen):
    """One of several sites. ``power`` is for its nodes and network, times PUE."""

    name: Annotated[Text, NotEmpty]
    gpus: Gpus | None = None
    power: Kilowatts | None = None


class ScaleAcross(Frozen):
    distance: Metres | None = None
    bandwidth_per_gpu: Annotated[float, between(units.gbps, 0.001, 1e6, " Gb/s")] | None = None
    leased: YesNo | None = None
    patch_length: Metres = 50.0


class Workload(Frozen):
    kind: Annotated[WorkloadKind, one_of(WorkloadKind)] | None = None
    communication_share: Annotated[float, between(units.share, 0, 0.99, "%")] | None = None
    all_reduce_share: Share | None = None
    all_to_all_share: Share | None = None
    gpu_hour_price: Money | None = None


class Performance(Frozen):
    """The share of link bandwidth that traffic gets, by routing or for a whole technology."""

    adaptive: Efficiency = 0.95
    ecmp: Efficiency = 0.60
    scheduled: Efficiency = 0.95
    efficiency: dict[Id, Efficiency] = {}
    reduction_saving: Annotated[float, between(units.share, 0, 0.9, "%")] = 0.0
    rail_only_slowdown: Share = 0.10


def file_names(value: object) -> object:
    """A file's name may hold a comma, so only a semicolon separates names."""
    return [name for name in value.split(";") if name.strip()] if isinstance(value, str) else value


class Scenario(Frozen):
    """Power is in kW, bandwidth in Gb/s, lengths in metres and money in ``finance.currency``."""

    format: Annotated[Count, AfterValidator(_readable_format)] = SCENARIO_FORMAT
    name: Text = ""
    objective: Annotated[Objective, one_of(Objective)] = "tco"
    cluster: Cluster
    fabric: Fabric = Fabric()
    limits: Limits = Limits()
    site: Site = Site()
    finance: Finance = Finance()
    prices: Annotated[tuple[Text, ...], BeforeValidator(file_names)] = ()
    purchasing: Purchasing = Purchasing()
    networks: Annotated[dict[Id, Network], BeforeValidator(by_name)] = {}
    sites: Annotated[tuple[NamedSite, ...], Field(max_length=MAX_SITES)] = ()
    scale_across: ScaleAcross = ScaleAcross()
    workload: Annotated[Workload, BeforeValidator(lambda v: {"kind": v} if isinstance(v, str) else v)] = Workload()
    performance: Performance = Performance()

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
        phases, across = self.cluster.phases, self.scale_across
        if phases and phases[-1].year >= self.finance.years:
            raise ValueError(
                f"cluster.phases: year {phases[-1].year} is not within the {self.finance.years} of finance.years"
            )
        if self.workload.kind == "custom" and self.workload.communication_share is None:
            raise ValueError("workload.communication_share: is required for a custom workload")
        if not self.sites:
            return self
        given = [site.gpus for site in self.sites if site.gpus]
        if len({squeezed(site.name) for site in self.sites}) < max(2, len(self.sites)):
            raise ValueError("sites: needs two or more, each with a name of its own")
        if sum(given) != self.cluster.gpus if len(given) == len(self.sites) else sum(given) >= self.cluster.gpus:
            raise ValueError(
                f"sites: those with a count hold {sum(given):,} GPUs, but cluster.gpus is {self.cluster.gpus:,}"
            )
        if across.distance is None or across.bandwidth_per_gpu is None:
            raise ValueError("scale_across: sites need its distance and bandwidth_per_gpu")
        if phases:
            raise ValueError("sites: cannot be combined with cluster.phases; plan the growth of each site by itself")
        return self
