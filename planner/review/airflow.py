"""Findings on which way the switches blow."""

from collections import defaultdict
from collections.abc import Iterator

from planner import phrases
from planner.inputs.catalog.parts import Switch
from planner.inputs.fields import squeezed
from planner.results.plan import Line
from planner.review.subject import Subject, finds


def _air_cooled(plan: Subject) -> Iterator[tuple[Line, Switch]]:
    for line in plan.goods:
        if (switch := plan.catalog.switches.get(line.id)) and switch.cooling == "air":
            yield line, switch


@finds("airflow-unconfirmed", "warning")
def _airflow_unconfirmed(plan: Subject) -> Iterator[str]:
    if not (airflow := plan.scenario.site.airflow):
        return
    for line, switch in _air_cooled(plan):
        if not (wanted := switch.numbers_by_airflow.get(airflow)):
            known = [f"{number} is {way}" for way, number in switch.numbers_by_airflow.items()]
            yield (
                f"No part number is known for the {switch.name} with {airflow} airflow "
                f"(site.airflow){''.join(f'; {each}' for each in known)}. "
                "Ask whether it is made, or leave that switch out."
            )
        elif squeezed(line.part_number) != squeezed(wanted):
            yield (
                f"The {switch.name} is quoted as {line.part_number}, but {airflow} airflow (site.airflow) is {wanted}. "
                f"Ask {line.supplier} for that one."
            )
        elif wanted != switch.part_number and _is_quoted_otherwise(plan, line):
            yield f"The order has {wanted} for its airflow (site.airflow), which the quote does not name. Confirm its price."


def _is_quoted_otherwise(plan: Subject, line: Line) -> bool:
    offers = (offer for offer in plan.quotes.offers if (offer.supplier, offer.part) == (line.supplier, line.id))
    numbers = {squeezed(offer.number) for offer in offers}
    return bool(numbers) and squeezed(line.part_number) not in numbers


@finds("airflow-mixed", "warning")
def _airflow_mixed(plan: Subject) -> Iterator[str]:
    by_way = defaultdict[str, dict[str, None]](dict)
    for line, switch in _air_cooled(plan):
        for way, number in switch.numbers_by_airflow.items():
            if squeezed(number) == squeezed(line.part_number):
                by_way[way][number] = None
    if len(by_way) > 1 and not plan.scenario.site.airflow:
        ways = phrases.series(f"{way} ({phrases.first_few(numbers)})" for way, numbers in sorted(by_way.items()))
        yield f"The switches' part numbers mix {ways} airflow. Set site.airflow to order them all one way."
