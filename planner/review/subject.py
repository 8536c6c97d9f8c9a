"""What a check looks at, and the list of all checks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from planner.inputs.catalog.parts import NOT_GOODS, Part
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.reservations import Reservations
from planner.inputs.scenario.schema import Scenario
from planner.results.design import Design
from planner.results.order import Reconciliation
from planner.results.plan import Alternative, Line, Severity, Totals
from planner.results.switch_class import SwitchClass
from planner.results.views import FabricView


class Subject(NamedTuple):
    """A plan in the making. ``not_offered`` has, for each fabric, the parts that were not considered and why."""

    scenario: Scenario
    catalog: Catalog
    quotes: Quotes
    designs: Sequence[Design]
    lines: Sequence[Line]
    not_offered: Sequence[Mapping[str, str]]
    gap: float
    ran_out_of_time: bool
    # Of each fabric as it is laid out. An alternative has none.
    views: Sequence[FabricView] = ()
    reconciliations: Sequence[Reconciliation] = ()
    rivals: Sequence[Alternative] = ()
    totals: Totals | None = None
    switch_classes: Sequence[SwitchClass] = ()
    reservations: Reservations = {}

    @property
    def new_lines(self) -> list[Line]:
        return [line for line in self.lines if line.is_part and line.installed > line.standing]

    @property
    def goods(self) -> list[Line]:
        return [line for line in self.lines if line.ordered and line.is_part and line.category not in NOT_GOODS]

    @property
    def devices(self) -> list[Part]:
        ids = dict.fromkeys(line.id for line in self.lines if line.category in ("switch", "nic", "transceiver"))
        return [self.catalog.parts[part] for part in ids]


Check = Callable[[Subject], Iterator[str]]
CHECKS: dict[str, tuple[Severity, Check]] = {}


def finds(code: str, severity: Severity) -> Callable[[Check], None]:
    return lambda check: CHECKS.update({code: (severity, check)})
