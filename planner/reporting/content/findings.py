"""The findings of a plan, or of all the options of a comparison, as every report shows them."""

from collections import defaultdict
from typing import get_args

from planner import phrases
from planner.reporting.content.blocks import Notice
from planner.results.findings import Severity
from planner.results.plan import Plan


def gravest_first(notices: list[Notice]) -> list[Notice]:
    return sorted(notices, key=lambda notice: get_args(Severity).index(notice.severity))


def plan_notices(plan: Plan) -> list[Notice]:
    return gravest_first([Notice(finding.severity, finding.message) for finding in plan.findings])


def option_notices(plans: dict[str, Plan]) -> list[Notice]:
    """Each finding once, after the names of the options that have it."""
    holders: dict[Notice, list[str]] = defaultdict(list)
    for name, plan in plans.items():
        for notice in dict.fromkeys(plan_notices(plan)):
            holders[notice].append(name)
    return [
        Notice(severity, f"For {'every option' if 1 < len(names) == len(plans) else phrases.series(names)}: {message}")
        for (severity, message), names in holders.items()
    ]
