"""Plans options, or splits one scenario into options, for a comparison."""

from collections.abc import Sequence
from dataclasses import replace

from planner import phrases
from planner.errors import InputError, OutOfTimeError
from planner.inputs.catalog.parts import vendor_matches
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.results.comparison import Comparison, Excluded, Option
from planner.results.plan import Plan
from planner.studies.break_even import optics_break_evens, technology_break_evens
from planner.studies.jobs import failed
from planner.studies.runner import Runner

_USUAL_RATIOS = 1.0, 2.0, 3.0


def _variants(scenario: Scenario, aspect: str, runner: Runner) -> dict[str, dict[str, object]]:
    """Each option's name, and the keys that it changes."""
    fabric, catalog = scenario.fabric, runner.catalog
    if aspect == "technology":
        return {catalog.technologies[name].name: {"fabric.technologies": [name]} for name in fabric.technologies}
    if aspect == "optics":
        return {kind.capitalize(): {"fabric.optics": [kind]} for kind in fabric.optics}
    if aspect == "oversubscription":
        ratios = sorted({*_USUAL_RATIOS, fabric.max_oversubscription})
        return {f"Up to {ratio:.3g}:1": {"fabric.max_oversubscription": ratio} for ratio in ratios}
    if aspect == "vendor":
        vendors = {
            switch.vendor
            for switch in catalog.switches.values()
            if (switch.id in fabric.switches if fabric.switches else switch.status in ("current", *fabric.include))
            and switch.technology in fabric.technologies
            and switch.optics in fabric.optics
            and (not fabric.vendors or any(vendor_matches(wanted, switch.vendor) for wanted in fabric.vendors))
        }
        return {vendor: {"fabric.vendors": [vendor]} for vendor in sorted(vendors) if vendor}
    suppliers = scenario.purchasing.award_to or sorted({offer.supplier for offer in runner.quotes(scenario).offers})
    if not suppliers:
        raise InputError("--by supplier: needs quotes with a price for some catalog part; give them with --prices")
    # A sole award is lock-in by choice, so those limits hold only for the split.
    sole: dict[str, object] = {"limits.supplier_share": None, "limits.second_source": []}
    return {"Best split": {}} | {f"Only {name}": sole | {"purchasing.award_to": [name]} for name in suppliers}


def compare(sources: Sequence[Scenario | Plan], runner: Runner, title: str = "Comparison") -> Comparison:
    """Scenarios are planned, and saved plans are taken as they are."""
    entries: list[Option | Excluded] = []
    for number, source in enumerate(sources, 1):
        name = (source.scenario if isinstance(source, Plan) else source).name or f"Option {number}"
        name = phrases.untaken(
            name, lambda name: name.casefold() in (each.name.casefold() for each in entries), "{} ({})"
        )
        runner.progress(f"Planning {number} of {len(sources)}: {name}")
        try:
            plan = source if isinstance(source, Plan) else runner.plan(source)
        except OutOfTimeError as error:
            runner.tried.append(failed(error))
            entries.append(Excluded(name, f"No plan: {error}."))
        else:
            reason = f"Infeasible. {' '.join(plan.reasons)}"
            entries.append(Excluded(name, reason) if plan.status == "infeasible" else Option(name, plan))
    return Comparison(title, entries)


def compare_by(scenario: Scenario, aspect: str, runner: Runner, with_break_evens: bool = True) -> Comparison:
    variants = _variants(scenario, aspect, runner)
    scenarios = [changed(scenario, {"name": name} | changes) for name, changes in variants.items()]
    comparison = compare(scenarios, runner, f"{scenario.name}, by {aspect}")
    find = {"technology": technology_break_evens, "optics": optics_break_evens}.get(aspect)
    if find and with_break_evens and len(comparison.options) > 1:
        return replace(comparison, break_evens=list(find(scenario, runner)))
    return comparison
