"""The failures that a plan should expect in a year, and how well its spares cover them."""

from planner.inputs.fields import Frozen


class YearlyFailures(Frozen):
    """The yearly failures of one kind of part, once every phase is built.

    Both figures are estimates, and blank where no rate is known.
    """

    kind: str
    installed: int
    spares: int
    rate: float | None
    failures: float | None


class SpareCover(Frozen):
    """One part at one site, over all its fabrics, by the end of a phase. What an existing fabric has is left out.

    ``spares`` holds surplus units too. They last until a replacement arrives with a probability of ``chance``, and
    ``needed`` spares would reach the scenario's confidence. Both are blank without a failure rate and a lead time.
    """

    id: str
    site: str
    phase: int
    installed: int
    spares: int
    lead_time_weeks: float | None
    chance: float | None
    needed: int | None

    @property
    def is_short(self) -> bool:
        return self.needed is not None and self.spares < self.needed


class Failures(Frozen):
    """``cover`` has each switch model, and each other part with a failure rate, in the phase when it is least covered."""

    by_kind: tuple[YearlyFailures, ...]
    cover: tuple[SpareCover, ...]
