"""How far a plan's totals may move while some of its prices are not firm."""

from planner.inputs.fields import Frozen


class LikelyRange(Frozen):
    """The likely range of a figure.

    One outcome in ten is below ``p10``, half are below ``p50``, and one in ten is above ``p90``.
    """

    p10: float
    p50: float
    p90: float


class PriceToQuote(Frozen):
    """Prices that are not firm and that share a source."""

    # The ids of its lines, the most money first. The description is that of the first.
    parts: tuple[str, ...]
    description: str
    # What the plan counts for them in capex, and their own likely range.
    capex: float
    p10: float
    p90: float
