"""Gives a plan that an earlier release saved what it lacks. Nothing that it holds is changed."""

from typing import Any

from planner.accounting.ordering import orders_of, quoted_share
from planner.inputs.catalog.parts import Availability
from planner.inputs.catalog.tables import load_catalog
from planner.results.plan import Plan


def with_missing_keys(saved: dict[str, Any]) -> dict[str, Any]:
    """The steps that work on the file's keys, before they are validated."""
    return _with_findings(_with_availability(saved))


def with_missing_figures(plan: Plan) -> Plan:
    """The steps that work figures out from the validated plan."""
    if "orders" not in plan.model_fields_set:
        plan = _with_orders(plan)
    if plan.design and not plan.switch_makers:
        plan = _with_switch_makers(plan)
    return _with_borrowing_rate(_with_cluster_capex(plan))


def _with_findings(saved: dict[str, Any]) -> dict[str, Any]:
    """A plan that was saved before there were findings has only their messages."""
    messages = saved.get("warnings")
    if "findings" in saved or not isinstance(messages, list):
        return saved
    return saved | {"findings": [{"code": "saved", "severity": "warning", "message": text} for text in messages]}


def _availability_of(row: dict[str, Any]) -> Availability:
    if row.get("part_number") or "billing" in row:
        return "product"
    return "unconfirmed" if "form_factor" in row.get("estimated_fields", ()) else "commodity"


def _with_availability(saved: dict[str, Any]) -> dict[str, Any]:
    """A plan that was saved without it marked an unconfirmed part only by its guessed form factor."""
    try:
        rows = {key: row for table in saved["parts"].values() for key, row in table.items()}
        lines = [
            line if "availability" in line else line | {"availability": _availability_of(rows[line["id"]])}
            for line in saved["bom"]
        ]
    except (LookupError, TypeError, AttributeError):
        return saved  # the fields report what is wrong
    return saved | {"bom": lines}


def _with_orders(plan: Plan) -> Plan:
    totals = plan.totals and plan.totals.model_copy(update={"quoted_share": quoted_share(plan.lines)})
    return plan.model_copy(update={"orders": orders_of(plan.lines, plan.scenario), "totals": totals})


def _with_borrowing_rate(plan: Plan) -> Plan:
    """A plan without that key measured its lease at the discount rate. This rate is the same after tax."""
    finance = plan.scenario.finance
    if not finance.lease.years or "borrowing_rate" in finance.model_fields_set:
        return plan
    finance = finance.model_copy(update={"borrowing_rate": round(finance.discount_rate / (1 - finance.tax_rate), 12)})
    return plan.model_copy(update={"scenario": plan.scenario.model_copy(update={"finance": finance})})


def _with_switch_makers(plan: Plan) -> Plan:
    switches = load_catalog().switches | plan.parts.switches
    return plan.model_copy(update={"switch_makers": tuple(sorted({switch.vendor for switch in switches.values()}))})


def _with_cluster_capex(plan: Plan) -> Plan:
    totals = plan.totals
    if not totals or totals.cluster_capex is not None or totals.systems_price is None:
        return plan
    totals = totals.model_copy(update={"cluster_capex": totals.capex + totals.systems_price})
    return plan.model_copy(update={"totals": totals})
