"""What the reports say of failures: what one failed switch does, how many parts fail a year, and the spares for them."""

from planner import phrases
from planner.reporting.content.blocks import Column, Entry, Listing
from planner.results.design import Design, Outage
from planner.results.plan import Plan


def outage_facts(design: Design) -> dict[str, str]:
    """The worst failure of a leaf and of a spine, where the plan states them."""
    facts = {}
    # Only in these can one failure take more links from some devices than from others.
    is_uneven = not design.has_alike_leaves or any(tier.shares_chassis for tier in design.switches.values())
    if outage := design.leaf_failure:
        noun = "node" if design.is_back_end else "host"
        has_whole_nics = design.is_back_end and design.nic_ports == 1 and design.has_alike_nodes
        label = "If a leaf fails" if design.tiers > 1 else "If a switch fails"
        facts[label] = _effect(outage, noun, f"{noun}s", "NIC" if has_whole_nics else "link", is_uneven)
    if outage := design.spine_failure:
        if design.switches["leaf"].shares_chassis:
            facts["If a spine fails"] = _effect(outage, "leaf chip", "leaf chips", "uplink", is_uneven)
        else:
            facts["If a spine fails"] = _effect(outage, "leaf", "leaves", "uplink", is_uneven)
    return facts


def _effect(outage: Outage, one: str, many: str, link: str, is_uneven: bool) -> str:
    def subject(count: int, singular: str, plural: str) -> str:
        if outage.devices == 1:
            return f"The {one} {singular}"
        if count == outage.devices:
            return f"All {count:,} {many} {plural}"
        return f"{count:,} of the {outage.devices:,} {many} {singular if count == 1 else plural}"

    if outage.cut_off:
        effect = f"{subject(outage.cut_off, 'loses', 'lose')} every {link}"
        if others := outage.affected - outage.cut_off:
            effect += f", and {phrases.count(others, 'other loses', 'others lose')} some"
        return f"{effect}."
    loss = f"{outage.links_lost:,} of {outage.links:,} {link}s"
    if is_uneven:
        loss = f"up to {loss}"
    left = f"{outage.share_left * 100:.3g}% of that bandwidth"
    return f"{subject(outage.affected, 'loses', 'each lose')} {loss}, which leaves {left}."


def listings(plan: Plan) -> list[Listing]:
    """The failures a year by kind of part, and the cover of each part. A plan that was saved without them has none."""
    if not plan.failures or not plan.failures.by_kind:
        return []
    rows: list[list[Entry]] = []
    for kind in plan.failures.by_kind:
        figures: list[Entry] = ["unknown", "unknown"] if kind.rate is None else [kind.rate, kind.failures]
        rows.append([kind.kind, kind.installed, kind.spares, *figures])
    counts = [Column("Installed", "count"), Column("Spares", "count")]
    estimates = [Column("Rate a year", "percent right"), Column("Failures a year", "decimal right")]
    found = [Listing("Expected failures (estimates)", [Column("Kind of part", "wrap"), *counts, *estimates], rows)]

    rows = []
    for cover in plan.failures.cover:
        name = plan.parts.parts[cover.id].name
        if cover.site:
            name += f", at {cover.site}"
        if len(plan.scenario.cluster.phases) > 1:
            name += f", by phase {cover.phase}"
        figures = ["unknown"] * 3 if cover.needed is None else [cover.lead_time_weeks, cover.needed, cover.chance]
        rows.append([name, cover.installed, cover.spares, *figures])
    if rows:
        needed = f"Spares to be {plan.scenario.finance.spares.confidence * 100:g}% sure"
        columns = [Column("Part", "wrap"), *counts, Column("Lead time, weeks", "count right")]
        columns += [Column(needed, "count right"), Column("Chance to last", "percent right")]
        found.append(Listing("Spares over a lead time (estimates)", columns, rows))
    return found
