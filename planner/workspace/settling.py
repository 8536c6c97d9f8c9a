"""The buyer's answers to what a quote leaves open. Each becomes a setting of every option that uses the quote."""

import copy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from planner.errors import InputError
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import Charge, Quotes, ReadLine
from planner.inputs.scenario.file import Draft
from planner.inputs.scenario.order_terms import order_terms
from planner.inputs.scenario.schema import Scenario
from planner.planning.quoting import quotes_of
from planner.workspace.documents import users_of
from planner.workspace.options import SavedOption, Values
from planner.workspace.project import Project
from planner.workspace.reading import read_lines


class QuotedFee(NamedTuple):
    """``paid`` is what an option pays for it, in that option's ``currency``. It is 0 for a fee that is not taken."""

    charge: Charge
    paid: float
    currency: str


def with_settings(values: Values, settings: Mapping[str, object]) -> Values:
    draft = Draft(values=copy.deepcopy(values))
    for key, value in settings.items():
        draft.set(key, value, "")
    return draft.values


def _settle(project: Project, file: str, answer: Callable[[SavedOption], Values]) -> list[SavedOption]:
    with project.lock:
        if not (users := users_of(project, file)):
            raise InputError(f"No option uses {Path(file).name}. Use it in one first, as the answer is kept there.")
        if faulty := [option.name for option in users if option.problems()]:
            raise InputError(f"{name} has a setting to correct first." for name in faulty)
        answers = [answer(option) for option in users]
        for option, values in zip(users, answers, strict=True):
            option.save(values)
    return users


def confirm_price(project: Project, file: str, where: str) -> list[SavedOption]:
    """Confirms the doubted price of the line at ``where``, and gives the options that use it."""

    def held(scenario: Scenario) -> ReadLine | None:
        reports = read_lines(project, "quotes", project.folder / file, scenario).reports
        lines = (line for report in reports for line in report.lines)
        return next((line for line in lines if line.where == where and line.fate == "held"), None)

    def confirmed(option: SavedOption) -> Values:
        scenario = option.scenario(project.catalog())
        if not (line := held(scenario)):
            return option.values
        if line.price:
            price = line.price * (scenario.finance.rate_of(line.currency) or 1)
            values = with_settings(option.values, {f"purchasing.confirmed_prices.{line.part}": f"{price:.2f}"})
            if not held(SavedOption.unsaved(project, values).scenario(project.catalog())):
                return values
        raise InputError(f"{where}: its net price is worked out from several cells, so type it in: {line.remark}")

    return _settle(project, file, confirmed)


def _fees(scenario: Scenario, quotes: Quotes) -> list[QuotedFee]:
    paid = {fee.source: fee.amount for terms in order_terms(scenario, quotes).values() for fee in terms.fees}
    return [
        QuotedFee(charge, paid.get(charge.source, 0.0), scenario.finance.currency)
        for charge in quotes.charges
        if charge.kind != "discount" and charge.amount
    ]


def fees_on(option: SavedOption, file: str) -> list[QuotedFee]:
    """The fees of one quote, as an option takes them."""
    project = option.project
    scenario = option.scenario(project.catalog())
    return _fees(scenario, read_lines(project, "quotes", project.folder / file, scenario))


def _lasting_name(fee: Charge, charges: tuple[Charge, ...]) -> str:
    """Its description or number, which outlast a revision of the quote. Its row serves if another fee shares those."""
    others = [other for other in charges if other.supplier == fee.supplier and other.source != fee.source]
    taken = {squeezed(name) for other in others for name in (other.number, other.description)}
    return next((name for name in (fee.description, fee.number) if squeezed(name) not in {"", *taken}), fee.source)


def decide_fee(project: Project, file: str, source: str, is_accepted: bool) -> list[SavedOption]:
    """Accepts or declines the fee in the row ``source``, and gives the options that use its quote."""

    def decided(option: SavedOption) -> Values:
        fee = next((each.charge for each in fees_on(option, file) if each.charge.source == source), None)
        if not fee:
            raise InputError(f"{Path(file).name} no longer has that fee.")
        scenario = option.scenario(project.catalog())
        section = f"purchasing.suppliers.{fee.supplier}.fees"
        names = {squeezed(name) for name in (fee.number, fee.description, fee.source)}
        stated = [name for name in scenario.purchasing.terms_of(fee.supplier).fees if squeezed(name) in names]
        values = with_settings(option.values, {f"{section}.{name}": None for name in stated})
        # Where the quote itself has the answer, no amount is written, so that a revised one holds.
        as_quoted = next(each for each in fees_on(SavedOption.unsaved(project, values), file) if each.charge == fee)
        if bool(as_quoted.paid) == is_accepted:
            return values
        amount = fee.amount * (scenario.finance.rate_of(fee.currency) or 1) if is_accepted else 0
        name = _lasting_name(fee, quotes_of(scenario, project.catalog(), only_looks=True).charges)
        return with_settings(values, {f"{section}.{name}": f"{amount:.2f}"})

    return _settle(project, file, decided)
