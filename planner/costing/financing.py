"""What a purchase costs after its lease, its tax and its sale. docs/finance.md has the rules."""

from typing import Literal

from planner.errors import InputError
from planner.inputs.scenario.schema import Finance

Adjustment = Literal["lease", "residual", "tax"]


def _worth_of_payments(rate: float, years: int) -> float:
    return sum((1 + rate) ** -year for year in range(1, years + 1))


def adjustments(finance: Finance, bought: int, is_hardware: bool) -> dict[Adjustment, list[float]]:
    """By year, what comes on top of paying one unit of price in the year that it is ``bought``. A saving is negative."""
    last, years, life = finance.years, range(finance.years + 1), finance.depreciation_years
    lease, residual = [0.0] * len(years), [0.0] * len(years)
    residual[last] = -finance.residual_value * is_hardware
    deducted = [(bought < year <= bought + life) / life for year in years]
    # What is left in the books is written off when the network goes.
    deducted[last] += 1 - sum(deducted)
    if term := finance.lease.years:
        rate, end = finance.lease.rate or 0.0, bought + term
        payment, lease[bought] = 1 / _worth_of_payments(rate, term), -1.0
        for year in range(bought + 1, min(end, last) + 1):
            lease[year] += payment
            deducted[year] += rate * payment * _worth_of_payments(rate, end - year + 1)
        lease[last] += payment * _worth_of_payments(rate, end - last)
    tax = [-finance.tax_rate * (cost + sale) for cost, sale in zip(deducted, residual, strict=True)]
    return {"lease": lease, "residual": residual, "tax": tax}


def present_price(finance: Finance, bought: int, is_hardware: bool) -> float:
    """Of one unit of price, with all its adjustments."""
    flows = [
        (bought, 1.0),
        *(each for own in adjustments(finance, bought, is_hardware).values() for each in enumerate(own)),
    ]
    if (price := sum(amount / (1 + finance.discount_rate) ** year for year, amount in flows)) <= 0:
        raise InputError(
            f"finance: on these terms, buying more in year {bought} would earn money, so no design is the cheapest; "
            "check finance.lease, finance.tax_rate and finance.residual_value"
        )
    return price
