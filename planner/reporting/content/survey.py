"""What the reports say of a standing fabric."""

from collections import Counter
from collections.abc import Mapping

from planner import phrases
from planner.reporting.content.blocks import Column, Entry, Facts, Highlights, Listing, Notice
from planner.results.survey import Survey

TIER_NAMES = {
    "leaf": ("leaf", "leaves"),
    "spine": ("spine", "spines"),
    "core": ("core", "cores"),
    "other": ("other switch", "other switches"),
}


def title(survey: Survey) -> str:
    return f"Survey of {survey.file}"


def headline(survey: Survey) -> str:
    switches = phrases.series(phrases.count(tier.switches, *TIER_NAMES[tier.tier]) for tier in survey.tiers)
    warnings = sum(each.severity != "note" for each in survey.findings)
    verdict = (
        phrases.count(warnings, "finding needs", "findings need") + " a check." if warnings else "No fault was found."
    )
    hosts = f"{phrases.count(survey.hosts, 'named host')} and {phrases.count(survey.adapters, 'adapter')}"
    return f"{switches or 'No switch'}, with {hosts}. {verdict}"


def _ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}:1"


def _models(models: Mapping[str, int]) -> str:
    return phrases.first_few((f"{count:,} x {model}" for model, count in models.items()), 4)


def main_figures(survey: Survey) -> Highlights:
    rows = [
        ("Switches", f"{survey.switches:,}", f"{phrases.count(survey.switch_links, 'link')} between them"),
        ("Hosts", f"{survey.hosts:,}", phrases.count(survey.host_links, "link")),
    ]
    if survey.free_ports is not None:
        rows.append(("Free ports", f"{survey.free_ports:,}", "once faults are mended"))
    if survey.oversubscription is not None:
        rows.append(("Oversubscription", _ratio(survey.oversubscription), "at the leaves"))
    return Highlights(rows)


def facts(survey: Survey) -> Facts:
    links = f"{survey.host_links:,} to hosts and {survey.switch_links:,} between switches"
    speeds = phrases.series(f"{count:,} at {phrases.speed(gbps)}" for gbps, count in survey.speeds.items())
    rows = [("Read as", survey.dump_format), ("Links", f"{links}; {speeds or 'the file tells no speeds'}")]
    if cables := Counter(link.cable for link in survey.dump.links if link.cable):
        kinds = phrases.first_few((f"{count:,} over {cable}" for cable, count in cables.most_common()), 3)
        rows.append(("Cables", f"Known for {phrases.count(cables.total(), 'link')}: {kinds}"))
    if survey.nodes:
        planes = f" in each of {survey.planes:,} planes" * (survey.planes > 1)
        rails = f"usually with {phrases.count(survey.rails, 'rail')}{planes}"
        rows.append(("Nodes", f"{survey.nodes:,} of the hosts, {rails}"))
    if widths := Counter(len(group.leaves) for group in survey.groups):
        groups = (f"{count:,} of {phrases.count(width, 'leaf', 'leaves')}" for width, count in widths.most_common())
        rows.append(("Groups", phrases.series(groups)))
    return Facts(rows)


def tiers(survey: Survey) -> Listing:
    counts = (
        Column(heading, "count") for heading in ("Switches", "Links down", "Links up", "Unlinked ports", "Free ports")
    )
    columns = [
        Column("Tier"),
        Column("Models", "wrap"),
        *counts,
        Column("Down to up", "right"),
        Column("At worst", "right"),
    ]
    rows: list[list[Entry]] = [
        [
            each.tier.capitalize(),
            _models(each.models),
            each.switches,
            each.downlinks,
            each.uplinks,
            each.unlinked_ports,
            each.free_ports,
            _ratio(each.oversubscription),
            _ratio(each.worst_oversubscription),
        ]
        for each in survey.tiers
    ]
    return Listing("Tiers", columns, rows)


def notices(survey: Survey) -> list[Notice]:
    return [Notice(each.severity, each.message) for each in survey.findings]


def subjects(survey: Survey) -> Listing:
    rows: list[list[Entry]] = [
        [each.code, each.severity, subject] for each in survey.findings for subject in each.subjects
    ]
    return Listing("Findings", [Column("Finding"), Column("Severity"), Column("Link, device or row")], rows)


_SWITCH_COLUMNS = {
    "name": Column("Switch"),
    "tier": Column("Tier"),
    "model": Column("Model"),
    "plane": Column("Plane", "count"),
    "group": Column("Group", "count"),
    "rail": Column("Rail", "count"),
    "host_links": Column("Links to hosts", "count"),
    "downlinks": Column("Links down", "count"),
    "uplinks": Column("Links up", "count"),
    "other_links": Column("Other links", "count"),
    "missing_links": Column("Missing links", "count"),
    "unlinked_ports": Column("Unlinked ports", "count"),
    "free_ports": Column("Free ports", "count"),
    "oversubscription": Column("Down to up", "amount"),
    "rack": Column("Rack"),
    "key": Column("GUID or key"),
}


def switches(survey: Survey) -> Listing:
    rows = [[getattr(switch, name) for name in _SWITCH_COLUMNS] for switch in survey.switch_list]
    return Listing("Switches", list(_SWITCH_COLUMNS.values()), rows)


def hosts(survey: Survey) -> Listing:
    rows: list[list[Entry]] = [
        [host.name, "node" if host.is_node else "other", host.links, ", ".join(host.switches)]
        for host in survey.host_list
    ]
    return Listing("Hosts", [Column("Host"), Column("Wired like"), Column("Links", "count"), Column("Switches")], rows)
