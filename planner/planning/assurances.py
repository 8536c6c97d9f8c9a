"""The alternatives that a review asks for: what more assurance would cost."""

from collections.abc import Iterator

from planner.inputs.scenario.schema import Fabric
from planner.optimise.problem import Problem
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.limits import varied, with_unconfirmed
from planner.planning.unconfirmed import on_unconfirmed_parts
from planner.results.plan import Alternative, switches_of

# What a published design leaves to the buyer. It settles every other key of the fabric itself.
_BESIDE_A_REFERENCE = {"include", "manager", "redundant", "spare_leaf_ports"}


def assurances(finder: AlternativeFinder) -> list[Iterator[Alternative]]:
    """Gives a search for each."""
    return [_redundant(finder), _with_an_appliance(finder), _vendor_supported(finder), _reference_design(finder)]


def _priced(
    finder: AlternativeFinder, kind: str, label: str, problem: Problem, if_none: str, note: str = ""
) -> Alternative:
    alternative = finder.priced(kind, label, problem, if_none, note)
    if alternative.note == if_none and (wider := with_unconfirmed(problem)):
        return on_unconfirmed_parts(finder, alternative, wider)
    return alternative


def _redundant(finder: AlternativeFinder) -> Iterator[Alternative]:
    if any(build.design.is_back_end and not build.design.redundant for build in finder.winner.builds):
        problem = varied(finder.problem, {"fabric.redundant": True})
        none = "No allowed design gives every node a second switch."
        yield _priced(finder, "redundant", "No single point of failure", problem, none)


def _with_an_appliance(finder: AlternativeFinder) -> Iterator[Alternative]:
    scenario, designs = finder.problem.space.costs.scenario, [build.design for build in finder.winner.builds]
    if scenario.fabric.manager is not True or not any(design.manager_software for design in designs):
        return
    main, system = designs[0], finder.problem.space.hardware.system
    alike = {"fabric.manager": "appliance", "fabric.technologies": [main.technology]}
    none = "No allowed design has a port for one that can be bought."
    appliance = _priced(finder, "manager", "Manager appliance", varied(finder.problem, alike), none)
    yield appliance
    has_a_port = appliance.switches is not None and appliance.switches <= switches_of(finder.bill)
    can_lose_a_node = main.nodes > 2 and not (system.nodes_per_rack or scenario.sites or scenario.cluster.phases)
    if main.manager_software and can_lose_a_node and not has_a_port:
        gpus = main.gpus - system.gpus_per_node
        models = sorted({tier.model for tier in main.switches.values()})
        fewer = varied(finder.problem, alike | {"cluster.gpus": gpus, "fabric.switches": models})
        label = "Manager appliance, with one node fewer"
        yield _priced(finder, "manager", label, fewer, none, f"It serves {gpus:,} GPUs.")


def _vendor_supported(finder: AlternativeFinder) -> Iterator[Alternative]:
    """The vendor-supported alternative.

    It keeps the plan's technology, so that the gap is the price of support alone.
    """
    design = finder.winner.builds[0].design
    if finder.problem.space.spec.rules.support == "orderable":
        changes = {"fabric.technologies": [design.technology], "fabric.support": "vendor-supported"}
        none = (
            f"No allowed {design.technology_name} switch and NIC can be joined by parts that their manufacturers list."
        )
        yield _priced(finder, "support", "Vendor-supported optics", varied(finder.problem, changes), none)


def _reference_design(finder: AlternativeFinder) -> Iterator[Alternative]:
    """The published reference design for the plan's technology."""
    hardware, design = finder.problem.space.hardware, finder.winner.builds[0].design
    catalog = hardware.catalog
    alike: dict[str, object] = {"fabric.technologies": [design.technology]}
    if hardware.rules.support == "reference":
        return
    published = [
        reference
        for reference in catalog.references_for(hardware.system.id)
        if any(catalog.switches[switch].technology == design.technology for switch in reference.switches)
    ]
    if not published:
        note = f"The catalog has no published design for this system on {design.technology_name}."
        yield Alternative(kind="support", label="Reference design", note=note)
        return
    settled = {f"fabric.{key}": value for key, value in Fabric() if key not in _BESIDE_A_REFERENCE}
    problem = varied(finder.problem, settled | alike | {"fabric.support": "reference", "cluster.nics_per_node": None})
    group = min(each.nodes_per_group for each in published)
    note = f"It is built for at least {group} nodes." if hardware.spec.nodes < group else ""
    yield _priced(finder, "support", "Reference design", problem, "No published design meets the scenario.", note)
