"""What the reports say of the catalog: a table, a row, and its check."""

from collections import defaultdict

from planner import phrases
from planner.hardware.catalog_check import CatalogCheck, Unusable
from planner.inputs.catalog.parts import Product, Row
from planner.inputs.catalog.tables import SCHEMAS, Catalog
from planner.reporting.content.blocks import Column, Entry, Facts, Listing, Paragraph

LISTED = {
    "systems": ("gpus_per_node", "usual_nic_gbps", "max_kw", "cooling"),
    "switches": ("technology", "optics", "port_modes", "base_w"),
    "nics": ("infiniband_modes", "ethernet_modes", "typical_w"),
    "modules": ("protocols", "typical_w"),
    "cables": ("protocols",),
    "managers": ("technology", "kind", "typical_w"),
    "fittings": ("kind",),
    "services": ("billing",),
    "references": ("systems", "switches", "nodes_per_group", "planes"),
}
_MOST_IDS = 8


def _value(row: Row, field: str) -> str:
    if field == "price" and isinstance(row, Product):
        return _price(row)
    value = getattr(row, field)
    if isinstance(value, bool):
        text = "yes" if value else "no"
    elif type(value) is tuple:
        text = " ".join(map(str, value)) if field.endswith("modes") else ", ".join(map(str, value))
    else:
        text = "unknown" if value is None else f"{value:,.10g}" if isinstance(value, float) else str(value)
    return f"{text} (estimate)" if text and field in getattr(row, "estimated_fields", ()) else text


def _price(product: Product) -> str:
    if product.price_usd is None:
        return "unknown"
    third_party = ", third-party" if product.price_applies_to == "third-party" else ""
    return f"{phrases.money(product.price_usd, 'USD')} ({product.price_evidence}{third_party})"


def _name(row: Row) -> str:
    """A part's name, with whatever sets it apart from a current product."""
    marks = [getattr(row, "status", "current"), getattr(row, "availability", "product")]
    unusual = ", ".join(mark for mark in marks if mark not in ("current", "product"))
    return f"{row.name} ({unusual})" if unusual else row.name


def listing(catalog: Catalog, table: str) -> Listing:
    fields = *LISTED.get(table, ()), *["price"] * issubclass(SCHEMAS[table], Product)
    rows: list[list[Entry]] = [
        [row.id, _name(row), *(_value(row, field) for field in fields)] for row in catalog.table(table).values()
    ]
    return Listing(table, [Column(field.replace("_", " ")) for field in ("id", "name", *fields)], rows)


def facts(row: Row) -> Facts:
    last = ("spec_basis", "spec_source", "notes")
    fields = [field for field in type(row).model_fields if field not in (*last, "estimated_fields")]
    values = {
        field: _value(row, field) for field in (*fields, *last) if getattr(row, field, None) not in (None, "", ())
    }
    if isinstance(row, Product):
        values["price_usd"] = _price(row)
    return Facts(list(values.items()))


def check_blocks(check: CatalogCheck, has_own_files: bool) -> list[Paragraph | Facts | Listing]:
    blocks: list[Paragraph | Facts | Listing] = []
    if has_own_files:
        edits = {"Added": check.added, "Changed": check.changed, "Retired": check.retired}
        made = [(f"{label} {len(ids):,}", phrases.first_few(ids, _MOST_IDS)) for label, ids in edits.items() if ids]
        verdict = "Your files have no faults" + ("." if made else ", and change nothing.")
        blocks += Paragraph(verdict, "good"), Facts(made) if made else Paragraph("")
        if made:
            blocks += _findings("Your parts", check.own)
        if check.caused:
            blocks += _findings("Built-in parts that your changes affect", check.caused)
    return [*blocks, *_findings("Built-in parts", check.built_in)]


def _findings(title: str, findings: list[Unusable]) -> tuple[Paragraph, Paragraph | Listing]:
    if not findings:
        return Paragraph(title, "heading"), Paragraph("Nothing keeps any of them out of a plan.\n")
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: bool(finding.port)):
        alike[finding.port, finding.reason].append(finding.id)
    rows: list[list[Entry]] = [[", ".join(ids), port or "whole part", reason] for (port, reason), ids in alike.items()]
    return Paragraph(title, "heading"), Listing("", [Column("Part"), Column("Concerns"), Column("Finding")], rows)
