"""What a purchase costs after its lease, its tax and its sale. docs/costs.md has the rules."""

from typing import Literal

from planner.inputs.scenario.schema import Finance, Lease

Adjustment = Literal["lease", "residual", "tax"]


def _worth_of_payments(rate: float, years: int) -> float:
    return sum((1 + rate) ** -year for year in range(1, years + 1))


def adjustments(finance: Finance, bought: int, is_hardware: bool) -> dict[Adjustment, list[float]]:
    """The yearly amounts that come on top of paying one unit of price in the year that it is ``bought``.

    A saving is negative.

    A lease is a debt, so its flows are restated to be worth, at the discount rate, what they are at the cost of debt.
    """
    last, years, life = finance.years, range(finance.years + 1), finance.depreciation_years
    residual = [0.0] * len(years)
    residual[last] = -finance.residual_value * is_hardware
    written_off = [(bought < year <= bought + life) / life for year in years]
    # What is left in the books is written off when the network goes.
    written_off[last] += 1 - sum(written_off)
    payments, interest = _lease_schedule(finance, bought)
    tax = [-finance.tax_rate * (written_off[year] + interest[year] + residual[year]) for year in years]
    drift = (1 + finance.discount_rate) / (1 + finance.cost_of_debt * (1 - finance.tax_rate))
    lease = [
        payments[year] + (payments[year] - finance.tax_rate * interest[year]) * (drift ** (year - bought) - 1)
        for year in years
    ]
    return {"lease": lease, "residual": residual, "tax": tax}


def _lease_schedule(finance: Finance, bought: int) -> tuple[list[float], list[float]]:
    """The yearly payments for one unit of price, less what the lessor lends, and the interest in them."""
    last = finance.years
    payments, interest = [0.0] * (last + 1), [0.0] * (last + 1)
    if term := finance.lease.years:
        rate, end = finance.lease.rate or 0.0, bought + term
        payment = 1 / _worth_of_payments(rate, term)
        payments[bought] = -1.0
        for year in range(bought + 1, min(end, last) + 1):
            payments[year] += payment
            interest[year] = rate * payment * _worth_of_payments(rate, end - year + 1)
        payments[last] += payment * _worth_of_payments(rate, end - last)
    return payments, interest


def _present(finance: Finance, bought: int, is_hardware: bool) -> float:
    added = (flow for flows in adjustments(finance, bought, is_hardware).values() for flow in enumerate(flows))
    return sum(amount / (1 + finance.discount_rate) ** year for year, amount in ((bought, 1.0), *added))


def without_lease(finance: Finance) -> Finance:
    return finance.model_copy(update={"lease": Lease()}) if finance.lease.years else finance


def present_price(finance: Finance, bought: int, is_hardware: bool) -> float:
    """What one unit of price costs after tax and its sale, if it is bought and not leased."""
    return _present(without_lease(finance), bought, is_hardware)


def lease_cost(finance: Finance, bought: int) -> float:
    """What leasing one unit of price costs more than buying it, at present value."""
    return _present(finance, bought, False) - present_price(finance, bought, False) if finance.lease.years else 0.0


def share_due(age: int, paid_years: float) -> float:
    """The share of a yearly charge that falls in a year of a part's life, counted from 1, after those paid in advance."""
    return min(1.0, max(0.0, age - paid_years))
