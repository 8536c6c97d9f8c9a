"""The one cost model behind the solver, the JSON and the workbook."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from planner.costing.metrics import NOTHING, Vector, vector
from planner.inputs.catalog import Catalog
from planner.inputs.parts import Cable, Part, Service, Switch, category_of, typical_watts
from planner.inputs.scenario import Finance
from planner.inputs.scenario_file import vendor_matches

HOURS_PER_YEAR = 8760
MONTHS_PER_YEAR = 12


def discount_factors(finance: Finance) -> list[float]:
    """For years 1 to N. Recurring costs fall at year end; day-one spend is not discounted."""
    return [(1 + finance.discount_rate) ** -year for year in range(1, finance.years + 1)]


@dataclass(frozen=True)
class Terms:
    """How one part is bought and what it costs to keep."""

    list_price: float
    discount: float
    billed_yearly: bool
    pack_size: int
    spares_rate: Fraction
    spares_to_nearest: bool
    supported: bool
    wears_out: bool
    watts: float
    services: tuple[str, ...]
    per_ordered: Vector
    per_installed: Vector

    @property
    def net_price(self) -> float:
        return self.list_price * (1 - self.discount)

    def spares(self, installed: int) -> int:
        exact = self.spares_rate * installed
        return math.floor(exact + Fraction(1, 2)) if self.spares_to_nearest else math.ceil(exact)

    def ordered(self, installed: int) -> int:
        return -(-(installed + self.spares(installed)) // self.pack_size) * self.pack_size


class CostModel:
    def __init__(self, finance: Finance, catalog: Catalog) -> None:
        self.finance = finance
        self.catalog = catalog
        self.annuity = sum(discount_factors(finance))
        self.energy_per_watt_year = finance.pue * HOURS_PER_YEAR * (finance.electricity_price or 0.0) / 1000
        self.space_per_watt_year = finance.rack_space_price * MONTHS_PER_YEAR / 1000
        self._terms: dict[str, Terms] = {}
        self._rates: dict[str, Vector] = {}

    def list_price(self, part: Part) -> float | None:
        if part.id in self.finance.unit_prices:
            return self.finance.unit_prices[part.id]
        return None if part.price_usd is None else part.price_usd * (self.finance.rate_of("USD") or 1.0)

    def unknown(self, part: Part) -> str | None:
        """Why a part cannot be costed, if it cannot."""
        if self.list_price(part) is None:
            return "its price is unknown"
        if typical_watts(part) is None:
            return "its power is unknown"
        unpriced = [name for name in self._services(part) if self.list_price(self.catalog.services[name]) is None]
        return f"the price of {unpriced[0]} is unknown" if unpriced else None

    def terms(self, part_id: str) -> Terms:
        if part_id not in self._terms:
            self._terms[part_id] = self._work_out(self.catalog.parts[part_id])
        return self._terms[part_id]

    def with_services(self, installed: Mapping[str, int]) -> Counter[str]:
        """The hardware, and the labour and licences that each unit of it brings."""
        bill = Counter({part: count for part, count in installed.items() if count})
        for part, count in list(bill.items()):
            bill.update(dict.fromkeys(self.terms(part).services, count))
        return bill

    def total(self, installed: Mapping[str, int]) -> Vector:
        """The exact figures of some hardware, with its services, spares and whole packs."""
        total = NOTHING
        for part, count in self.with_services(installed).items():
            terms = self.terms(part)
            total = total + terms.per_ordered * terms.ordered(count) + terms.per_installed * count
        return total

    def rate(self, part_id: str) -> Vector:
        """The least that each installed unit can cost, whatever the quantity."""
        if part_id not in self._rates:
            terms = self.terms(part_id)
            share = 1 if terms.spares_to_nearest else 1 + float(terms.spares_rate)
            services = sum(map(self.rate, terms.services), NOTHING)
            self._rates[part_id] = terms.per_ordered * share + terms.per_installed + services
        return self._rates[part_id]

    def least(self, part_id: str, count: float) -> Vector:
        """The least that ``count`` or more units can cost, whatever else in the plan uses the same part."""
        terms = self.terms(part_id)
        spares = float(terms.spares_rate) * count - 0.5 if terms.spares_to_nearest else 0.0
        cost = self.rate(part_id) * count
        return cost + terms.per_ordered * spares if spares > 0 else cost

    def rounding(self, part_id: str, count: int) -> Vector:
        """What spares and whole packs add to ``rate`` when the plan's whole quantity is ``count``."""
        terms = self.terms(part_id)
        assumed = count if terms.spares_to_nearest else count * (1 + float(terms.spares_rate))
        return terms.per_ordered * (terms.ordered(count) - assumed)

    def beats(self, part_id: str, other_id: str) -> bool:
        """Whether a part is no worse than another at any quantity. Between equals, the lower id wins."""
        one, other = self.terms(part_id), self.terms(other_id)
        if (one.pack_size, one.spares_rate, one.services) != (other.pack_size, other.spares_rate, other.services):
            return False
        savings = [*(other.per_ordered - one.per_ordered), *(other.per_installed - one.per_installed)]
        return min(savings) >= 0 and (max(savings) > 0 or part_id < other_id)

    def _services(self, part: Part) -> tuple[str, ...]:
        if isinstance(part, Service):
            return ()
        kind = part.kind if isinstance(part, Cable) else category_of(part)
        services = self.catalog.services.values()
        labour = [service.id for service in services if kind in service.installs and service.status != "retired"]
        return (*labour, part.licence) if isinstance(part, Switch) and part.licence else tuple(labour)

    def _discount(self, part: Part) -> float:
        """The most specific rule wins, and the later of two alike. A price of the user's own is already net."""
        if part.id in self.finance.unit_prices:
            return 0.0
        category = category_of(part)
        rules = [
            rule
            for rule in self.finance.discounts
            if (rule.category == category or (rule.category is None and category != "installation"))
            and (rule.vendor is None or vendor_matches(rule.vendor, part.vendor))
        ]
        rules.sort(key=lambda rule: (rule.vendor is not None, rule.category is not None))
        return rules[-1].rate if rules else 0.0

    def _work_out(self, part: Part) -> Terms:
        finance, category = self.finance, category_of(part)
        list_price = (self.list_price(part) or 0.0) * finance.price_factors.get(category, 1.0)
        discount = self._discount(part)
        net = list_price * (1 - discount)
        watts = typical_watts(part) or 0.0
        yearly = isinstance(part, Service) and part.billing == "yearly"
        wears_out = category == "transceiver" or (isinstance(part, Cable) and part.kind in ("acc", "aec", "aoc"))
        supported = category in ("switch", "appliance")
        upkeep = finance.support_rate * supported + finance.failure_rate * wears_out
        running = watts * (self.energy_per_watt_year + self.space_per_watt_year) + (net if yearly else 0.0)
        return Terms(
            list_price=list_price,
            discount=discount,
            billed_yearly=yearly,
            pack_size=1 if yearly else part.pack_size,
            spares_rate=Fraction(getattr(finance.spares, category, 0.0)).limit_denominator(10_000),
            spares_to_nearest=category == "switch",
            supported=supported,
            wears_out=wears_out,
            watts=watts,
            services=self._services(part),
            per_ordered=NOTHING if yearly else vector(tco=net * (1 + self.annuity * upkeep), capex=net),
            per_installed=vector(tco=running * self.annuity, power=watts, switches=float(category == "switch")),
        )
