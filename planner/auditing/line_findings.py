"""What is wrong with the lines of a bill of materials, whatever design it is for."""

from collections.abc import Iterable, Iterator, Sequence

from planner import phrases
from planner.auditing.bom import Bom
from planner.inputs.catalog.parts import LAST_PAID, Switch
from planner.inputs.quotes.doubts import times_usual
from planner.inputs.quotes.matching import key_of
from planner.inputs.quotes.offers import Offer, ReadLine
from planner.results.audit import AuditFinding
from planner.results.plan import Severity

# A price is worth a problem from these multiples of the built-in one, and of another supplier's.
_ABOVE_CATALOG, _BELOW_CATALOG, _ABOVE_OTHERS = 1.5, 0.5, 1.1


def finding(
    bom: Bom,
    code: str,
    severity: Severity,
    message: str,
    problem: str,
    lines: Iterable[ReadLine] = (),
    quantity: int | None = None,
    amount: float | None = None,
) -> AuditFinding:
    """The places of its lines go before the message, and its money after it."""
    places = tuple(dict.fromkeys(line.where for line in lines))
    start = f"{phrases.first_few(places, 3)}: " if places else ""
    money = f" ({phrases.money(amount, bom.finance.currency)})" if amount else ""
    first, stop, rest = message.partition(". ")
    text = f"{start}{first.rstrip('.')}{money}.{stop[1:]}{rest}"
    return AuditFinding(
        code=code,
        severity=severity,
        message=text[0].upper() + text[1:],
        question=problem,
        lines=places,
        quantity=quantity,
        amount=amount and round(amount, 2),
    )


def called(bom: Bom, key: str) -> str:
    part = bom.catalog.parts[key]
    return f"{part.description or key} ({part.part_number or key})"


def line_findings(bom: Bom, others: Sequence[Offer]) -> Iterator[AuditFinding]:
    yield from _arithmetic(bom)
    yield from _prices(bom, others)
    yield from _airflow(bom)
    yield from _readings(bom)
    for key in bom.units:
        if (status := bom.catalog.parts[key].status) != "current":
            state = "is not yet sold" if status == "announced" else "is at the end of its life"
            units = bom.units[key]
            problem = f"Until when can {called(bom, key)} be ordered, and for how long is it supported?"
            yield finding(
                bom,
                "end-of-life",
                "warning",
                f"{called(bom, key)} {state}",
                problem,
                bom.lines_of(key),
                units,
                units * bom.price_of(key),
            )
    if lines := bom.unmatched:
        message = (
            f"{phrases.count(len(lines), 'line')} could not be matched to the catalog, so the audit counts none of it. "
            f"Match any network part among them, and audit again."
        )
        problem = f"What are the manufacturer's part numbers of {phrases.first_few(line.number or line.description for line in lines)}?"
        yield finding(
            bom, "lines-unmatched", "warning", message, problem, lines, None, sum(line.amount or 0 for line in lines)
        )
    if lines := bom.set_aside:
        message = f"{phrases.count(len(lines), 'line is', 'lines are')} set aside, being no part of the network itself"
        yield finding(bom, "lines-set-aside", "note", message, "", lines, None, sum(line.amount or 0 for line in lines))
    if lines := bom.charged:
        message = f"{phrases.count(len(lines), 'line is', 'lines are')} for fees, freight or support, and counted in the totals"
        yield finding(bom, "lines-charged", "note", message, "", lines, None, sum(line.amount or 0 for line in lines))
    if bom.discount:
        message = f"the discount of {bom.discount:.1%} on the whole quote is taken off each price"
        yield finding(
            bom, "discount-spread", "note", message, "Does the discount hold if the quantities change?", bom.discounts
        )
    if ended := [line for line in bom.parts if line.fate == "expired"]:
        yield finding(
            bom,
            "prices-expired",
            "warning",
            "the prices have expired, and are used all the same",
            "Do the prices still hold?",
            ended,
        )


def _readings(bom: Bom) -> Iterator[AuditFinding]:
    """What the audit left uncounted, and what it took a line to mean."""
    if lines := bom.assumed_options:
        names = phrases.first_few(line.number or line.description for line in lines)
        message = f"the stated total is reached without {names}, so that is assumed to be an option and not counted"
        amount = sum(line.amount or 0 for line in lines)
        yield finding(
            bom, "option-assumed", "warning", message, f"Does the total include {names}?", lines, None, amount
        )
    if lines := [line for line in bom.options if line not in bom.assumed_options]:
        message = f"{phrases.count(len(lines), 'line is', 'lines are')} optional, and not counted as ordered"
        yield finding(bom, "lines-optional", "note", message, "", lines, None, sum(line.amount or 0 for line in lines))
    if lines := bom.uncounted:
        names = phrases.first_few(line.number or line.description for line in lines)
        message = f"no quantity is given for {names}, so the audit counts none"
        yield finding(bom, "lines-uncounted", "warning", message, f"How many of {names} are included?", lines)
    if lines := [line for line in bom.parts if line.where in bom.report.read_from_words]:
        names = phrases.first_few(dict.fromkeys(called(bom, line.part) for line in lines))
        message = f"the model is read from the description, and assumed to be {names}"
        yield finding(bom, "read-from-description", "note", message, "", lines)
    if lines := bom.lines_of(*bom.unlisted):
        names = phrases.first_few(dict.fromkeys(called(bom, line.part) for line in lines))
        message = f"the catalog lacks the length of {names}, and has its family. Its built-in price is from the other lengths."
        yield finding(bom, "length-unlisted", "note", message, "", lines)
    if pages := bom.report.unread_pages:
        message = f"no text was read from {phrases.first_few(pages)}, so any lines there are not counted"
        yield finding(bom, "pages-unread", "warning", message, "")
    if tables := tuple(bom.report.unread_tables):
        message = (
            f"the table at {phrases.first_few(tables)} names parts of the catalog, but its columns are unclear, so none "
            "of it is counted. If it is part of the order, head its columns 'Part Number' and 'Qty', and audit again."
        )
        yield finding(bom, "tables-unread", "warning", message, "").model_copy(update={"lines": tables})
    report = bom.report
    told = {*report.unread_pages, *tables, *report.assumed_options, *report.read_from_words}
    for note in report.notes:
        if not any(note.startswith((f"{place}:", f"{place} and ")) for place in told):
            yield finding(bom, "how-read", "note", note, "")


def _arithmetic(bom: Bom) -> Iterator[AuditFinding]:
    currency = bom.finance.currency
    for line in bom.lines:
        # A price that was worked out, for tax, a term or a fee, is not the one that the amount rests on.
        is_as_printed = not any(word in line.remark for word in ("taken off", "months", "support fee"))
        if (
            is_as_printed
            and line.quantity
            and line.price
            and line.amount
            and abs(excess := line.amount - line.quantity * line.price) > 1 + 0.005 * line.quantity
        ):
            product, amount = (phrases.money(each, currency) for each in (line.quantity * line.price, line.amount))
            message = f"{line.quantity:,} x {phrases.unit_money(line.price, currency)} is {product}, but the line charges {amount}"
            yield finding(
                bom,
                "line-does-not-multiply",
                "error",
                message,
                f"Which figure of {line.where} is right?",
                [line],
                line.quantity,
                excess,
            )
    unread = [*bom.report.unread_pages, *bom.report.unread_tables]
    for total in (each for each in bom.report.totals if each.difference):
        if unread and total.difference > 0:
            message = f"{total.sentence} The rest may be at {phrases.first_few(unread)}, which was not read."
            differs = finding(bom, "total-differs", "warning", message, "")
        else:
            problem = "What does the total hold that the lines do not?"
            differs = finding(bom, "total-differs", "error", total.sentence, problem)
        yield differs.model_copy(update={"lines": (total.where,), "amount": total.difference})


def _prices(bom: Bom, others: Sequence[Offer]) -> Iterator[AuditFinding]:
    finance = bom.finance
    for line in (line for line in bom.parts if line.price and line.quantity and line.fate != "missing"):
        part, price, units = bom.catalog.parts[line.part], line.price or 0.0, line.quantity or 0
        yardsticks = {}
        for offer in (
            each
            for each in others
            if each.part == part.id and each.supplier != line.supplier and each.compatible <= line.compatible
        ):
            reached = [step.price for step in offer.breaks if step.min_quantity <= units]
            if reached and price > _ABOVE_OTHERS * (theirs := reached[-1] * (finance.rate_of(offer.currency) or 1.0)):
                yardsticks[f"{offer.supplier} asks"] = theirs
        if not _BELOW_CATALOG <= times_usual(part, price, finance.dollar) <= _ABOVE_CATALOG:
            usual_price = (
                "the price last paid is" if part.price_source.startswith(LAST_PAID) else "the built-in price is"
            )
            yardsticks[usual_price] = (part.price_usd or 0.0) * finance.dollar
        if yardsticks:
            whose = min(yardsticks, key=yardsticks.__getitem__)
            asked, usual = (phrases.unit_money(each, finance.currency) for each in (price, yardsticks[whose]))
            held = ". It is too far off to be used, so the built-in price is used instead." * (line.fate == "held")
            message = f"{called(bom, part.id)} costs {asked}, and {whose} {usual}{held}"
            problem = f"Is {asked} for {called(bom, part.id)} right, and is it your best price?"
            yield finding(
                bom, "price-far-off", "warning", message, problem, [line], units, (price - yardsticks[whose]) * units
            )


def _airflow(bom: Bom) -> Iterator[AuditFinding]:
    by_way: dict[str, list[ReadLine]] = {"exhaust": [], "intake": []}
    for line in bom.parts:
        if isinstance(part := bom.catalog.parts[line.part], Switch):
            for way, number in part.numbers_by_airflow.items():
                by_way[way.removeprefix("port-side-")] += [line] * (key_of(number) == key_of(line.number))
    if all(by_way.values()):
        exhaust, intake = (sum(line.quantity or 0 for line in lines) for lines in by_way.values())
        message = (
            f"the airflow is mixed: {exhaust:,} switches blow out at their ports, and {intake:,} draw air in there"
        )
        fewer = min(by_way.values(), key=lambda lines: sum(line.quantity or 0 for line in lines))
        amount = sum((line.quantity or 0) * bom.price_of(line.part) for line in fewer)
        problem = "Which racks is each airflow meant for?"
        yield finding(
            bom,
            "mixed-airflow",
            "warning",
            message,
            problem,
            [*by_way["exhaust"], *by_way["intake"]],
            min(exhaust, intake),
            amount,
        )
