"""The request for quotation: a workbook that suppliers fill in. It goes outside, so it holds no price or limit."""

from collections import Counter
from pathlib import Path

from planner import phrases
from planner.inputs.catalog.parts import (
    Airflow,
    Cable,
    Fitting,
    Module,
    Nic,
    Part,
    Service,
    Switch,
    category_of,
    number_to_order,
)
from planner.inputs.catalog.tables import SCHEMAS, Catalog
from planner.reporting.content import switch_classes
from planner.reporting.content.blocks import Column, Notice
from planner.reporting.content.costs import UNCONFIRMED
from planner.reporting.content.narrative import cable_ends
from planner.reporting.excel.book import Book, LiveSheet, LiveTable, Value, open_book
from planner.results.plan import THIRD_PARTY, WORTH_A_QUOTE, Alternative, Plan, designs_of, solved, units_to_order
from planner.wiring.port_modes import unconfirmed_in

_TITLE = "Request for quotation"
_DATE_ENDINGS = (" on", " by", " date")
_SPARE_ROWS = 8
_LAST_CHECKED_ROW = 2000
_ASKED = {
    "line": (Column("Line", "count left"), 6),
    "id": (Column("Catalog ID", "wrap"), 24),
    "maker": (Column("Maker", "wrap"), 11),
    "number": (Column("Part Number", "wrap"), 23),
    "description": (Column("Description", "wrap"), 34),
    "specification": (Column("Specification", "wrap"), 40),
    "quantity": (Column("Qty", "count"), 9),
    "unit": (Column("Unit"), 9),
    "scope": (Column("Scope"), 11),
    "substitutes": (Column("Substitutes Allowed"), 12),
}
# Prices show no currency sign, as the supplier may state another currency.
_ANSWERED = {
    "list": (Column("List Price", "input number"), 12),
    "discount": (Column("Discount %", "input percent"), 10),
    "net": (Column("Net Unit Price", "input number"), 12),
    "min": (Column("Min Qty", "input count"), 8),
    "breaks": (Column("Break Type", "input"), 13),
    "pack": (Column("Pack Size", "input count"), 7),
    "stock": (Column("Max Qty Available", "input count"), 10),
    "lead_time": (Column("Lead Time (Weeks)", "input right"), 10),
    "offered": (Column("Offered Part", "input"), 20),
    "compatible": (Column("Compatible", "input"), 12),
    "freight": (Column("Freight %", "input percent"), 9),
    "duty": (Column("Duty %", "input percent"), 8),
    "origin": (Column("Country of Origin", "input"), 11),
    "warranty": (Column("Warranty", "input"), 11),
    "support": (Column("Support Term and Fee", "input"), 14),
    "valid_until": (Column("Valid Until", "input date"), 12),
    "exceptions": (Column("Exceptions", "input wrap"), 24),
}
_CHOICES = {"breaks": ["all-units", "incremental"], "compatible": ["yes", "no"]}
_INSTRUCTIONS = {
    "Your details": "Give your name, the quote's date and its validity at the top of the Lines sheet. Its yellow cells are yours.",
    "Prices": "Give the net price of one piece, without tax, or a list price and a discount. Price a subscription for one "
    "year. Leave blank what you do not offer: neither a blank nor a zero counts as an offer.",
    "Price breaks": "Add a row for each further break, with the line's Catalog ID, the Min Qty that it starts at and its "
    "price. The lowest Min Qty is the minimum order. With all-units the price holds for the whole order; with "
    "incremental, only for the units from that quantity up.",
    "Other parts": "Put your own number under Offered Part, and say under Compatible whether it is a third party's "
    "equivalent (yes) or the manufacturer's own part (no). Add a row to offer both.",
    "Mandatory fees": "If support must be bought with a part, say mandatory, with the term and the fee for one piece: 'mandatory, "
    "3 years, 900 a year'. That fee counts towards your price.",
    "Services and freight": "Add a row for each fixed fee, with its description, a Qty of 1 and its price. It counts if you get "
    "an order, unless its description says optional.",
    "Supply": "Give the lead time in weeks from order, and a range as 4 to 6. Fill in Max Qty Available only if you cannot supply more.",
}
_CLASS_INSTRUCTION = (
    "A switch with Any under Maker represents a class. Price its line for the model that it names, or the Option line of "
    "another model, together with the lines that the sheet Switch options gives for that model. For a model that is not "
    "listed, put its number under Offered Part, and add rows for its transceivers and licence."
)
_OPTIONS_NOTE = (
    "Each of these would do in place of the planned switch. Quantities include spares, and transceivers are for both ends "
    "of the links. Other parts are as on the Required lines. Give your prices on the Lines sheet."
)


def second_round(plan: Plan) -> dict[str, int]:
    """The parts that could make a plan on quotes cheaper, if they were quoted too."""
    rivals = (
        alternative
        for alternative in plan.rivals
        if alternative.kind == WORTH_A_QUOTE and plan.scenario.purchasing.quoted_only is None
    )
    return {
        key: alternative.ordered[key]
        for alternative in rivals
        for key in alternative.unquoted
        if key in alternative.ordered
    }


def write_rfq(plan: Plan, path: Path, rivals: bool = False, phase: int = 1, whole: bool = False) -> None:
    """Writes the RFQ.

    With ``rivals``, it also asks for the parts of the alternative designs, so that quotes can change the design.

    A plan on quotes gets a second round, for what is still unquoted, unless the ``whole`` order is wanted.
    """
    solved(plan)
    plan = _with_substitute_parts(plan)
    required = units_to_order(line for line in plan.lines if line.phase == phase)
    substitutes = switch_classes.option_units(plan, phase)
    optional = Counter({key: units for key, units in substitutes.items() if key not in required})
    for alternative in plan.rivals if rivals and phase == 1 else ():
        optional |= Counter(
            {key: units for key, units in _worth_asking(plan, alternative).items() if key not in required}
        )
    if not whole and phase == 1 and (unquoted := second_round(plan)):
        wanted = {key for alternative in plan.rivals for key in alternative.unquoted}
        required, optional = {}, Counter({key: units for key, units in optional.items() if key in wanted} | unquoted)
    with open_book(path, _TITLE, plan.scenario.finance.currency) as book:
        _request(book, plan, phase, bool(optional), [key for key in required if _is_unconfirmed(plan, key)])
        _lines(book, plan, {"Required": required, "Option": optional})
        if required and substitutes:
            _switch_options(book, plan, phase, [*required, *optional])


def _with_substitute_parts(plan: Plan) -> Plan:
    tables = {name: plan.substitute_parts.table(name) | plan.parts.table(name) for name in SCHEMAS}
    return plan.model_copy(update={"parts": Catalog.model_validate(tables)})


def _is_unconfirmed(plan: Plan, part: str) -> bool:
    """A line knows whether a quote has confirmed its part."""
    stated = next((line.availability for line in plan.lines if line.id == part), plan.parts.parts[part].availability)
    return stated == "unconfirmed"


def _unconfirmed_modes(plan: Plan) -> dict[str, str]:
    """By switch, the port modes that the plan runs and nobody is known to run."""
    modes: dict[str, list[str]] = {}
    for switch, mode in unconfirmed_in(designs_of(plan), (fabric.layout for fabric in plan.fabrics), plan.parts):
        modes.setdefault(switch.id, []).append(switch_classes.mode_in_words(mode))
    return {model: phrases.series(own) for model, own in modes.items()}


def _worth_asking(plan: Plan, alternative: Alternative) -> dict[str, int]:
    """Quotes can make another design win, but not one that only adds assurance to the scenario."""
    if alternative.kind in ("support", "redundant", "manager", "hall"):
        return {}
    return {
        key: units
        for key, units in alternative.ordered.items()
        if alternative.kind != "unconfirmed" or _is_unconfirmed(plan, key)
    }


def _request(book: Book, plan: Plan, phase: int, has_options: bool, unconfirmed: list[str]) -> None:
    purchasing = plan.scenario.purchasing
    sheet = book.sheet("Request", [24, 72], title=_TITLE, landscape=False, protected=False)
    if unconfirmed:
        # Not the plan's own finding, which speaks to the buyer of their scenario.
        ask = "Say first whether you can supply such parts, and give the manufacturer's part number."
        sheet.notices([Notice("warning", f"No manufacturer is known to sell {phrases.series(unconfirmed)}. {ask}")])
    for model, modes in _unconfirmed_modes(plan).items():
        doubt = f"The {plan.parts.switches[model].name} must run as {modes}, and that port mode is unconfirmed."
        sheet.notices(
            [Notice("warning", f"{doubt} Say whether its manufacturer supports it, and with which transceivers.")]
        )
    where = "The parts are on the Lines sheet." if plan.lines else "The plan needs none."
    sheet.paragraph(f"Network equipment for a GPU cluster. {where}", "note")
    sheet.heading("Request, completed by the buyer")
    request: dict[str, Value] = {
        **dict.fromkeys(("Reference", "Issued on", "Reply due by", "Buyer", "Contact", "Delivery site")),
        "Planned order date": purchasing.order_date,
        "Needed on site by": purchasing.need_by if phase == 1 else None,
        "Preferred currency": plan.scenario.finance.currency,
        **dict.fromkeys(("Delivery terms", "Payment terms", "Required validity")),
        "Substitutes": "Only on lines that allow them.",
        "Award": "The buyer may award in part, and may order other quantities.",
    }
    _form(sheet, request)
    sheet.heading("How to reply")
    options = {"Options": "Lines with the scope Option belong to other designs, and may be ordered instead."}
    if has_options and plan.switch_classes:
        options["Switches"] = _CLASS_INSTRUCTION
    sheet.facts((_INSTRUCTIONS | (options if has_options else {})).items())
    sheet.heading("For the supplier")
    _form(sheet, dict.fromkeys(("Name and position", "Signature", "Signed on")))


def _form(sheet: LiveSheet, entries: dict[str, Value]) -> None:
    first = sheet.row
    for label, value in entries.items():
        sheet.labelled(label, value, "input date left" if label.endswith(_DATE_ENDINGS) else "input left")
    _rule(sheet, first, 1, 1)


def _rule(sheet: LiveSheet, first_row: int, first_column: int, last_column: int) -> None:
    """Borders down to the last written row. As a condition, they reach the rows that a supplier inserts too."""
    border = sheet.book.workbook.add_format({"border": 1, "border_color": "#C9CED6"})
    rule = {"type": "formula", "criteria": "TRUE", "format": border}
    sheet.worksheet.conditional_format(first_row, first_column, sheet.row - 1, last_column, rule)


def _lines(book: Book, plan: Plan, scopes: dict[str, dict[str, int]]) -> None:
    columns = _ASKED | _ANSWERED
    # Unprotected, because suppliers add rows.
    sheet = book.sheet("Lines", [width for _, width in columns.values()], title=_TITLE, protected=False)
    details = {"Supplier": None, "Quote date": None, "Valid until": None, "Currency": plan.scenario.finance.currency}
    for label, value in details.items():
        sheet.put(sheet.row, 1, label, "bold")
        sheet.worksheet.merge_range(sheet.row, 2, sheet.row, 3, "", sheet.look("input"))
        sheet.put(sheet.row, 2, value, "input date left")
        sheet.row += 1
    _rule(sheet, sheet.row - len(details), 2, 3)
    sheet.row += 1
    table = sheet.table({key: column for key, (column, _) in columns.items()})
    airflow = plan.scenario.site.airflow
    classes = switch_classes.class_speeds(plan)
    modes = _unconfirmed_modes(plan)
    asked = [(scope, plan.parts.parts[key], units) for scope, parts in scopes.items() for key, units in parts.items()]
    for line, (scope, part, quantity) in enumerate(asked, 1):
        maker, number = _asked_as(plan, part)
        description = part.description
        speeds = classes.get(part.id, set())
        if speeds and isinstance(part, Switch):
            maker = "Any"
            description = switch_classes.class_description(plan, part, speeds)
        specification = [_availability(plan, part), _specification(part, airflow, speeds)]
        if part.id in modes:
            specification.append(f"{UNCONFIRMED} port mode: it must run as {modes[part.id]}")
        table.add(
            line=line,
            id=part.id,
            maker=maker,
            number=number,
            description=description,
            specification=". ".join(filter(None, specification)),
            quantity=quantity,
            unit="per year" if isinstance(part, Service) and part.billing == "yearly" else "each",
            scope=scope,
            substitutes="yes" if speeds or _allows_substitutes(plan, part) else "no",
            **dict.fromkeys(_ANSWERED, ""),
        )
    for _ in range(_SPARE_ROWS):
        table.add(**dict.fromkeys(columns, "")).set("id", None, "input")
    _finish(sheet, table, list(columns))


def _switch_options(book: Book, plan: Plan, phase: int, asked: list[str]) -> None:
    """A part has one line however many models need it, so this sheet gives each model its lines and quantities."""
    sheet = book.sheet("Switch options", [26, 88], _OPTIONS_NOTE, landscape=False, protected=False)
    parts = plan.parts.parts
    for option in switch_classes.options(plan, phase):
        sheet.heading(phrases.series(parts[model].name for model in option.models))
        replaced = phrases.series(parts[model].name for model in option.planned)
        if len(plan.fabrics) > 1:
            replaced += f", in {phrases.series(option.fabrics)}"
        rows = [("In place of", replaced)]
        for part, units in option.ordered.items():
            label = f"Line {asked.index(part) + 1}, {category_of(parts[part])}"
            rows.append((label, f"{units:,} x {parts[part].description or part}"))
        sheet.facts(rows)


def _finish(sheet: LiveSheet, table: LiveTable, keys: list[str]) -> None:
    worksheet = sheet.worksheet
    _rule(sheet, table.header_row + 1, 0, len(keys) - 1)
    for key, choices in _CHOICES.items():
        at, rule = keys.index(key), {"validate": "list", "source": choices}
        worksheet.data_validation(table.header_row + 1, at, _LAST_CHECKED_ROW, at, rule)
    worksheet.freeze_panes(table.header_row + 1, 2)
    # On paper, the buyer's columns fill one page and the supplier's the next.
    worksheet.repeat_rows(table.header_row)
    worksheet.repeat_columns(0, 1)
    worksheet.set_print_scale(55)
    worksheet.set_v_pagebreaks([len(_ASKED)])


def _asked_as(plan: Plan, part: Part) -> tuple[str, str]:
    """The manufacturer and the number to ask for.

    A part that the plan prices as a third party's is asked for as one.
    """
    number = number_to_order(part, plan.scenario.site.airflow)
    if part.vendor in ("", "Generic"):
        return "Any", number
    lines = [line for line in plan.lines if line.id == part.id and line.ordered]
    is_equivalent = part.price_applies_to == "third-party" and _allows_substitutes(plan, part)
    if all(line.is_third_party for line in lines) if lines else is_equivalent:
        return THIRD_PARTY, f"{number} compatible" if number else ""
    return part.vendor, number


def _allows_substitutes(plan: Plan, part: Part) -> bool:
    is_optic = category_of(part) in ("transceiver", "cable")
    takes_any = plan.scenario.purchasing.optics == "any" and plan.scenario.fabric.support == "orderable"
    return part.vendor in ("", "Generic") or (is_optic and takes_any)


def _availability(plan: Plan, part: Part) -> str:
    """A part's availability in words.

    It has no column of its own, because suppliers give their stock under that heading.
    """
    if _is_unconfirmed(plan, part.id):
        return f"{UNCONFIRMED}: no manufacturer is known to sell it"
    return f"Standard part, such as {part.example}" if part.example else ""


def _specification(part: Part, airflow: Airflow | None, class_speeds: set[int]) -> str:
    """What a substitute must match. A part's notes and sources stay out: they may mention prices."""
    facts: list[str] = []
    if isinstance(part, Switch | Nic):
        facts = [f"{part.cages} x {' or '.join(part.cage_takes)}"]
        if isinstance(part, Switch):
            facts += [*switch_classes.port_facts(part, class_speeds), f"{part.cooling}-cooled", f"{part.rack_units}U"]
        if isinstance(part, Switch) and part.cooling == "air":
            own = next((way for way, number in part.numbers_by_airflow.items() if number == part.part_number), None)
            facts += [f"{way} airflow" if (way := airflow or own) else "state the airflow"]
    elif isinstance(part, Module):
        facts = [part.form_factor, part.optic, part.fibre, f"{part.connectors} x {part.connector}"]
        facts += [f"reach {part.reach_m:g} m", *(["linear"] if part.linear else [])]
    elif isinstance(part, Cable):
        kind = part.kind if part.is_fibre else part.kind.upper()
        facts = [
            kind,
            cable_ends(part),
            f"{part.length_m:g} m",
            *([f"polarity {part.polarity}"] if part.polarity else []),
        ]
    elif isinstance(part, Fitting):
        facts = [each for each in (part.fibre, part.connector, part.polarity and f"polarity {part.polarity}") if each]
        facts += [f"at most {part.loss_db:g} dB"] * bool(part.loss_db) + [f"{part.kva:g} kVA"] * bool(part.kva)
    return ", ".join(facts)
