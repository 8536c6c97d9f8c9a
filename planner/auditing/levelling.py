"""Several bills of materials for one cluster, each completed to the same scope, and ranked."""

from collections.abc import Sequence

from planner.accounting.accounts import account_of
from planner.results.audit import Audit, Levelled, Levelling
from planner.results.plan import designs_of

_SAME_SCOPE = "Each BOM is completed to the scenario, with its spares, licences and installation, and ranked by TCO."
_NO_MANAGERS = " Only some have a fabric manager appliance, so it is left out of all, with its licences."


def levelled(audits: Sequence[Audit]) -> Levelling:
    kinds = {design.manager_kind for audit in audits if audit.plan for design in designs_of(audit.plan)} - {None}
    is_uneven = "appliance" in kinds and len(kinds) > 1
    ranking = sorted((_levelled(audit, is_uneven) for audit in audits), key=lambda each: (each.tco is None, each.tco))
    return Levelling(ranking=tuple(ranking), note=_SAME_SCOPE + _NO_MANAGERS * is_uneven, audits=tuple(audits))


def _levelled(audit: Audit, without_manager: bool) -> Levelled:
    quoted = sum(line.amount or 0 for line in audit.lines if line.verdict not in ("set aside", "optional"))
    row = Levelled(file=audit.file, verdict=audit.verdict, quoted=round(quoted, 2))
    if not (audit.plan and audit.design):
        return row
    whole, managers = account_of(audit.plan), audit.plan.parts.managers.values() if without_manager else ()
    left_out = whole.having("id", *(key for each in managers for key in (each.id, each.adapter_licence)))
    figures = {
        "capex": whole.capex - left_out.capex,
        "tco": whole.tco - left_out.tco,
        "network_power_w": whole.watts - left_out.watts,
    }
    if audit.corrected and audit.corrected.systems_price is not None:
        figures["cluster_capex"] = figures["capex"] + audit.corrected.systems_price
    return row.model_copy(
        update={key: round(value, 2) for key, value in figures.items()} | {"design": audit.design.label}
    )
