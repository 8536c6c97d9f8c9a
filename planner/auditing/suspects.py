"""What an audit could not read or count, and which of the parts that seem missing it may be."""

from planner.auditing.bom import Bom, pool_of
from planner.inputs.catalog.parts import Cable, Part, category_of
from planner.inputs.quotes.offers import ReadLine
from planner.inputs.quotes.words import is_bundle, kind_of


def suspects_of(bom: Bom, part: Part, missing: int) -> list[ReadLine]:
    """The lines that may hold the missing units of a part."""
    known = [*bom.uncounted, *(line for line in bom.assumed_options if line.part)]
    unknown = [*bom.unmatched, *(line for line in bom.assumed_options if not line.part)]
    uncounted = [line for line in known if pool_of(bom.catalog.parts[line.part]) == pool_of(part)]
    unmatched = [line for line in unknown if line.quantity != 0 and _may_be(bom, line, part)]
    # Lines that say nothing of what they are must at least have the numbers for it.
    nameless = [line for line in unmatched if not _kinds_of(bom, line) and not is_bundle(line.description)]
    if all(line.quantity for line in nameless) and 2 * sum(line.quantity or 0 for line in nameless) < missing:
        unmatched = [line for line in unmatched if line not in nameless]
    return [*uncounted, *unmatched]


def unread_places(bom: Bom, category: str) -> list[str]:
    """The pages without text, and the tables that are left out and name goods of a category."""
    tables = (where for where, kinds in bom.report.unread_tables.items() if category in kinds)
    return [*bom.report.unread_pages, *tables]


def possible_switches(bom: Bom, or_nameless: bool) -> list[ReadLine]:
    """The uncounted and unmatched lines that are of switches or, if asked, of no known kind."""
    lines = [line for line in (*bom.uncounted, *bom.unmatched, *bom.assumed_options) if line.quantity != 0]
    return [line for line in lines if "switch" in (kinds := _kinds_of(bom, line)) or (or_nameless and not kinds)]


def is_fibre(bom: Bom, line: ReadLine) -> bool:
    """Whether a line is of passive fibre, by its part or by all the parts that it resembles."""
    parts = [bom.catalog.parts[key] for key in (line.part, *line.suggestions) if key]
    return bool(parts) and all(isinstance(part, Cable) and part.is_fibre for part in parts)


def _kinds_of(bom: Bom, line: ReadLine) -> set[str]:
    """The categories that a line may be of, by its part, its words or the parts that it resembles."""
    if line.part:
        return {category_of(bom.catalog.parts[line.part])}
    if kind := kind_of(line.description) or kind_of(line.number):
        return {kind}
    return {category_of(bom.catalog.parts[key]) for key in line.suggestions}


def _may_be(bom: Bom, line: ReadLine, part: Part) -> bool:
    if is_bundle(line.description):
        return True
    kinds = _kinds_of(bom, line)
    if kinds and category_of(part) not in kinds:
        return False
    cables = bom.catalog.cables
    fibres = {cables[key].is_fibre for key in line.suggestions if key in cables}
    return not isinstance(part, Cable) or not fibres or part.is_fibre in fibres
