"""The finding that a switch represents a class, as built-in prices cannot choose its manufacturer."""

from collections import defaultdict
from collections.abc import Iterator

from planner import phrases
from planner.review.subject import Subject, finds


@finds("switch-class", "note")
def _switch_class(plan: Subject) -> Iterator[str]:
    vendors = defaultdict[str, set[str]](set)
    for switch_class in plan.switch_classes:
        for substitute in switch_class.substitutes:
            for model in substitute.switches:
                vendors[model].add(substitute.vendor)
    limits = plan.scenario.limits
    caution = ""
    if limits.network_power is not None or limits.site_power is not None:
        caution = " They differ in power, so not all may keep to your limit."
    for model, others in vendors.items():
        yield (
            f"The {plan.catalog.switches[model].name} represents a class of switch. Built-in prices do not choose the "
            "manufacturer, as prices in this class are scaled from one another. Models of "
            f"{phrases.series(sorted(others))} have the same ports, speed and routing, and the RFQ asks for any of them."
            f"{caution}"
        )
