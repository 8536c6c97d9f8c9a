"""What a purchase costs after its lease, its tax and its sale. docs/finance.md has the rules."""

from typing import Literal

from planner.inputs.scenario.schema import Finance

Adjustment = Literal["lease", "residual", "tax"]


def lease_payment(finance: Finance) -> float:
    """At the end of each year of the lease, for one unit of price."""
    assert finance.lease.years and finance.lease.rate is not None
    return 1 / sum((1 + finance.lease.rate) ** -year for year in range(1, finance.lease.years + 1))


def adjustments(finance: Finance, bought: int, is_hardware: bool) -> dict[Adjustment, list[float]]:
    """By year, what comes on top of paying one unit of price in the year that it is ``bought``. A saving is negative."""
    last, years = finance.years, range(finance.years + 1)
    lease, residual = [0.0] * len(years), [0.0] * len(years)
    residual[last] = -finance.residual_value * is_hardware
    if term := finance.lease.years:
        for year in range(bought + 1, bought + term + 1):
            lease[min(year, last)] += lease_payment(finance) / (1 + finance.discount_rate) ** max(0, year - last)
        deducted = list(lease)
        lease[bought] -= 1
    else:
        deducted = [
            (bought < year <= bought + finance.depreciation_years) / finance.depreciation_years for year in years
        ]
        # What is left in the books is written off when the network goes.
        deducted[last] += 1 - sum(deducted)
    tax = [-finance.tax_rate * (cost + sale) for cost, sale in zip(deducted, residual, strict=True)]
    return {"lease": lease, "residual": residual, "tax": tax}


def present_price(finance: Finance, bought: int, is_hardware: bool) -> float:
    """Of one unit of price, with all its adjustments."""
    flows = [
        (bought, 1.0),
        *(each for own in adjustments(finance, bought, is_hardware).values() for each in enumerate(own)),
    ]
    return sum(amount / (1 + finance.discount_rate) ** year for year, amount in flows)
