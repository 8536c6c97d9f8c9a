"""The plan: everything that reports need, and the ``plan.json`` that holds it."""

import datetime as dt
import json
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, get_args

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from planner.errors import InputError
from planner.inputs.catalog.parts import NOT_GOODS, Availability, Category, Evidence, PriceBasis, ServiceCategory
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import Frozen
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.reservations import Reservation
from planner.inputs.scenario.schema import Objective, Scenario
from planner.results.design import BuiltFabric, Design, Layout
from planner.results.diff import Diff
from planner.results.failures import Failures
from planner.results.order import Order, Reconciliation
from planner.results.plan_keys import as_fields, as_stored
from planner.results.price_range import LikelyRange, PriceToQuote
from planner.results.sizing import Sizing
from planner.results.switch_class import SwitchClass

if TYPE_CHECKING:
    import pandas as pd

PLAN_FORMAT = 1
OUT_OF_TIME = "The time limit passed before this was worked out."
# Only in saved plans, from releases that let unconfirmed parts in unasked.
NEEDS_UNCONFIRMED = "needs-unconfirmed"
WORTH_A_QUOTE = "estimates"
# How the source of a line ends if its units have several prices.
MEAN_OVER_BREAKS = "; the mean over incremental breaks"
THIRD_PARTY = "Third party"
# In place of a fabric, for the fees and discounts that belong to none.
WHOLE_ORDER = "Whole order"

Severity = Literal["error", "warning", "note"]
# The lines that are no parts of the catalog.
OrderCategory = Literal["support", "fee", "discount"]
Status = Literal["optimal", "feasible", "infeasible"]


class SolverReport(Frozen):
    """How the solve ended.

    ``objective`` and ``bound`` are in the unit of what was minimised: money, watts or switches.
    """

    name: str
    minimised: Objective
    objective: float | None = None
    bound: float | None = None
    gap: float | None = None


class Yearly(Frozen):
    """The yearly figures in the last year, when every phase is built and what was paid in advance may have run out."""

    energy: float
    support: float
    licences: float
    replacement: float
    rack_space: float
    leases: float
    staffing: float

    @property
    def total(self) -> float:
        return sum(self.model_dump().values())


class Totals(Frozen):
    capex: float
    tco: float
    network_power_w: float
    nameplate_power_w: float
    node_power_w: float
    site_power_w: float
    yearly: Yearly
    estimated_share: float
    # The share of capex that rests on quotes that are valid when it is ordered.
    quoted_share: float = 0.0
    # This counts only the GPU systems that are not installed yet.
    systems_price: float | None
    # Those systems and all networks together.
    cluster_capex: float | None = None
    # The cost of idle GPU time, at present value. It is not part of the TCO.
    idle_cost: float | None
    # In an extension, the shares of ``tco`` and ``network_power_w`` that are of the parts which were there already.
    existing_tco: float | None = None
    existing_power_w: float | None = None
    # What the prices that are not firm may do. The contingency takes capex to the top of its range.
    capex_range: LikelyRange | None = None
    tco_range: LikelyRange | None = None
    contingency: float = 0.0
    prices_to_quote: tuple[PriceToQuote, ...] = ()


class Line(Frozen):
    """One part from one supplier, for one fabric and phase: owned + ordered = installed + spares + surplus.

    ``total_price`` is what is paid with the order, with freight and duty, and adds up to capex. What is
    ``billed_yearly`` has its ``paid_years`` in ``unit_price``, and a ``yearly_price`` if later years are due. Fabrics
    share an order's packs, so one line need not be whole packs.
    """

    id: str
    part_number: str
    category: Category | OrderCategory
    vendor: str
    description: str
    supplier: str
    installed: int
    spares: int
    owned: int
    ordered: int
    surplus: int
    unit_price: float
    total_price: float
    yearly_price: float
    unit_power_w: float
    list_price: float
    discount: float
    freight: float
    duty: float
    pack_size: int
    # The fewest units that get this price, or that a lock-in limit gives this supplier.
    least_order: int
    # What an owned unit counts as for support and failures.
    owned_value: float
    lead_time_weeks: float | None
    billed_yearly: bool
    supported: bool
    wears_out: bool
    price_evidence: Evidence | Literal["forecast"]
    price_applies_to: PriceBasis
    price_date: str
    price_source: str
    valid_until: str
    fabric: str
    phase: int
    year: int
    availability: Availability = "product"
    # A real product that a commodity stands for.
    example: str = ""
    # Whether the lead time is the catalog's, and not the supplier's word.
    lead_time_estimated: bool = False
    # The supplier's exceptions, warranty, origin and support.
    conditions: str = ""
    # Of the installed and the owned units, those that are in the fabric already. They get no spares.
    standing: int = 0
    # The years of its support, or of a subscription, that are paid for with the order.
    paid_years: float = 0.0
    # Set for the support of the equipment on the nearest line above.
    support_kind: Literal["", "quoted", "prepaid", "yearly", "owned"] = ""
    # The supplier whose quote gave the price, though it will have ended when this phase is ordered.
    forecast_from: str = ""
    # In a change: the approved order line that these units are of, counted from 1, and the day it was ordered.
    approved_line: int = 0
    ordered_on: dt.date | None = None
    # Set on a charge for cancelling units on order: their part. ``ordered`` counts the units.
    cancels: str = ""

    @property
    def is_part(self) -> bool:
        """Whether its id is one of the catalog's."""
        return self.category not in get_args(OrderCategory)

    @property
    def part_id(self) -> str:
        """The line's id or, for support, that of the equipment."""
        return self.id.removeprefix(f"support-{self.support_kind}-") if self.support_kind else self.id

    @property
    def is_capex(self) -> bool:
        """Whether any of it is paid with the order."""
        return not self.billed_yearly or bool(self.paid_years)

    @property
    def net_value(self) -> float:
        return self.ordered * self.unit_price

    @property
    def lot(self) -> tuple[str, int, str]:
        """What its lines from other suppliers share."""
        return self.fabric, self.phase, self.id

    @property
    def upkeep_base(self) -> float:
        """The value that support and failures are a share of."""
        return self.net_value + self.owned * self.owned_value

    @property
    def evidence(self) -> str:
        """The kind of evidence for the price: quoted, forecast, reported or estimate.

        A converted price is a reported one.
        """
        return "reported" if self.price_evidence == "converted" else self.price_evidence

    @property
    def is_third_party(self) -> bool:
        return self.price_applies_to == "third-party"

    @property
    def price_basis(self) -> str:
        return self.price_evidence + ", third-party" * self.is_third_party


def switches_of(lines: Iterable[Line]) -> int:
    """The number of switches as they are bought: a chassis of several chips is one."""
    return sum(line.installed for line in lines if line.category == "switch")


def units_to_order(lines: Iterable[Line]) -> dict[str, int]:
    """The units to order by part, without labour and leases."""
    units: Counter[str] = Counter()
    for line in lines:
        units[line.id] += line.ordered * (line.is_part and line.category not in NOT_GOODS)
    return dict(+units)


def unquoted_hardware(lines: Iterable[Line]) -> list[Line]:
    services = get_args(ServiceCategory)
    hardware = (line for line in lines if line.ordered and line.is_part and line.category not in services)
    return [line for line in hardware if line.price_evidence not in ("quoted", "forecast")]


class Usage(Frozen):
    """The place where parts go. A tier has its switches and the links that come up to them."""

    id: str
    fabric: str
    phase: int
    tier: str
    installed: int
    standing: int = 0

    @property
    def lot(self) -> tuple[str, int, str]:
        return self.fabric, self.phase, self.id


class Finding(Frozen):
    """One finding about a plan.

    ``code`` is stable, for programs. ``message`` says what is so, and what to do about it.
    """

    code: str
    severity: Severity
    message: str


# Values by dotted key, as they are typed into a scenario. ``None`` restores the default.
Settings = dict[str, str | list[str] | None]


class Remedy(Frozen):
    """One of the reasons why there is no plan, with the settings that remove it."""

    reason: str
    settings: Settings


class Alternative(Frozen):
    """The best design of another kind or, if none meets the limits, why."""

    kind: str
    label: str
    design: str | None = None
    capex: float | None = None
    tco: float | None = None
    network_power_w: float | None = None
    switches: int | None = None
    idle_cost: float | None = None
    # Half the width of the likely range of its cost gap to the plan, and the chance that it costs less.
    uncertainty: float | None = None
    chance_cheaper: float | None = None
    # Units to order by part in the first phase, without installation, so that suppliers can be asked for these too.
    ordered: dict[str, int] = {}
    note: str = ""
    # Its errors and warnings that the plan itself does not have.
    findings: tuple[Finding, ...] = ()
    # In a plan on quotes, the hardware that it needs and nobody has quoted.
    unquoted: tuple[str, ...] = ()
    # The settings that make it the plan, where some do.
    settings: Settings = {}


class LimitUse(Frozen):
    """How much of a limit the plan uses.

    ``cost`` is how much the objective would fall without this limit; a limit that costs something binds.
    """

    key: str
    limit: float | None = None
    used: float | None = None
    cost: float | None
    # For the default limits on racks, which are priced together: what the fullest racks of the better plan need, by key.
    needs: dict[str, int] = {}


class Growth(Frozen):
    """Day-one capex of the best plans without phases: for all the GPUs, and for the first phase's alone."""

    all_at_once: float | None
    cannot_grow: float | None


class Plan(Frozen):
    """The result of planning.

    ``design`` and ``layout`` are those of the back end, at the first site if there are several.
    """

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format: int = PLAN_FORMAT
    planner_version: str
    status: Status
    solver: SolverReport
    design: Design | None = None
    totals: Totals | None = None
    findings: tuple[Finding, ...] = ()
    reasons: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    lines: tuple[Line, ...] = Field(default=(), validation_alias="bom", serialization_alias="bom")
    orders: tuple[Order, ...] = ()
    reconciliations: tuple[Reconciliation, ...] = ()
    usage: tuple[Usage, ...] = ()
    failures: Failures | None = None
    switch_classes: tuple[SwitchClass, ...] = ()
    # What only the substitutes of those classes need.
    substitute_parts: Catalog = Catalog()
    rivals: tuple[Alternative, ...] = ()
    limits: tuple[LimitUse, ...] = ()
    not_offered: dict[str, str] = {}
    scenario: Scenario
    # The keys that the scenario left blank, and that were worked out from its other keys or from the day.
    defaults: tuple[str, ...] = ()
    quotes: Quotes = Quotes()
    parts: Catalog = Catalog()
    # The manufacturers of all switches in the catalog, whose optics work only in switches that list them.
    switch_makers: tuple[str, ...] = ()
    layout: Layout | None = None
    other_fabrics: tuple[BuiltFabric, ...] = ()
    # By network, what it was sized for beyond the scenario's settings.
    reservations: dict[str, Reservation] = {}
    growth: Growth | None = None
    sizing: Sizing | None = None
    # With a baseline, what differs from that plan.
    change: Diff | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_stored_keys(cls, values: Any) -> Any:
        return as_fields(values) if isinstance(values, dict) else values

    @model_serializer(mode="wrap")
    def _to_stored_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return as_stored(dump(self))

    @property
    def warnings(self) -> tuple[str, ...]:
        """The findings' messages."""
        return tuple(finding.message for finding in self.findings)

    @property
    def fabrics(self) -> tuple[BuiltFabric, ...]:
        """Every fabric, back ends first. Format 1 stores the first one apart from the others."""
        if self.design is None or self.layout is None:
            return ()
        return BuiltFabric.model_construct(design=self.design, layout=self.layout), *self.other_fabrics

    @property
    def bom(self) -> "pd.DataFrame":
        """The bill of materials, a row for each line."""
        import pandas as pd

        return pd.DataFrame([line.model_dump() for line in self.lines], columns=list(Line.model_fields))

    def to_json(self) -> str:
        return _as_json(self.model_dump(mode="json"), "\n") + "\n"


def _as_json(value: object, new_line: str) -> str:
    """Indents a value. A row that starts with a number stays on one line, as a plan may have a million of them."""
    inner = new_line + "  "
    if isinstance(value, dict) and value:
        entries = (f"{json.dumps(key)}: {_as_json(entry, inner)}" for key, entry in value.items())
        return f"{{{inner}{f',{inner}'.join(entries)}{new_line}}}"
    if isinstance(value, list) and value and type(value[0]) not in (int, float):
        return f"[{inner}{f',{inner}'.join(_as_json(entry, inner) for entry in value)}{new_line}]"
    return json.dumps(value)


def solved(plan: Plan) -> tuple[Design, Totals, Layout]:
    """The parts of a plan that an infeasible one lacks."""
    if plan.design is None or plan.totals is None or plan.layout is None:
        raise InputError(f"{plan.scenario.name}: the plan is infeasible, so it has no design")
    return plan.design, plan.totals, plan.layout


def designs_of(plan: Plan) -> list[Design]:
    return [fabric.design for fabric in plan.fabrics]


def back_ends_of(plan: Plan) -> list[Design]:
    """The back end of each site."""
    return [design for design in designs_of(plan) if design.is_back_end]


def gpus_of(plan: Plan) -> int:
    return sum(design.gpus for design in back_ends_of(plan))


def new_gpus_of(plan: Plan) -> int:
    """The number of GPUs that the plan's capex is for."""
    return sum(design.new_gpus for design in back_ends_of(plan))
