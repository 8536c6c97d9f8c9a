"""From a scenario's limits to a verified plan of the largest cluster within them."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from planner.cores import side_by_side
from planner.errors import InputError, OutOfTimeError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import SolveOptions
from planner.planning.existing import has_sites, with_earlier_purchase
from planner.planning.planning import make_plan
from planner.planning.quoting import check_quotes, quotes_of
from planner.planning.sizing.headroom import headroom
from planner.planning.sizing.largest import Largest, largest, largest_extension, share_of
from planner.planning.sizing.networks import other_networks
from planner.planning.sizing.size_range import SizeRange
from planner.planning.sizing.trial import Trial
from planner.results.plan import OUT_OF_TIME, Plan
from planner.results.sizing import Sizing, SystemSize
from planner.review.sizing import review_size

# Without a time limit: for the size of one system, and for each of the next unit and the other networks.
_SIZE_SECONDS, _ASIDE_SECONDS = 120, 60
# The share of a time limit that is kept for writing the reports.
_FOR_REPORTS = 0.1


class _Sized(NamedTuple):
    size_range: SizeRange
    size: Largest
    plan: Plan


def make_sized_plan(
    scenario: Scenario,
    catalog: Catalog,
    solve_options: SolveOptions,
    beside: Sequence[str] = (),
    *,
    gave_gpus: bool = True,
    with_alternatives: bool = True,
    quotes: Quotes | None = None,
) -> Plan:
    """Unless the user ``gave_gpus``, the count is a stand-in.

    ``with_alternatives`` covers the other networks' sizes too.
    """
    if refusals := list(_refusals(scenario, catalog, beside)):
        raise InputError(f"{scenario.name or 'scenario'}: {refusal}" for refusal in refusals)
    first, *others = _size_ranges(scenario, catalog, beside, quotes)

    if solve_options.deadline < math.inf:
        solve_options = share_of(solve_options, 1 - _FOR_REPORTS)
    own_time = _part(solve_options, 3 / (3 + len(others)))
    sized = _sized(first, own_time, with_alternatives)
    sizing = _sizing(sized, own_time, with_alternatives and not first.existing_gpus) if sized.size.found else None
    rows = [_system_size(sized)] if others else []
    rows += [
        _beside(size_range, _part(solve_options, 1 / (len(others) - done))) for done, size_range in enumerate(others)
    ]

    changes: dict[str, object] = {}
    if sizing is None:
        changes["reasons"] = (_none_fits(first, sized.size), *sized.plan.reasons, *map(_in_its_place, rows[1:]))
    else:
        changes["sizing"] = sizing = sizing.model_copy(update={"systems": tuple(rows)})
        # A limit may set the size and add nothing to the cost at that size, which would be shown as not binding.
        binding = {each.key for each in sizing.limits if each.binds}
        changes["limits"] = tuple(use for use in sized.plan.limits if use.cost != 0 or use.key not in binding)
        changes["status"] = sized.plan.status if sizing.proven else "feasible"
    given = scenario.cluster.gpus if gave_gpus or scenario.cluster.blocks else None
    findings = (*sized.plan.findings, *review_size(sizing, given))
    return sized.plan.model_copy(update=changes | {"findings": findings})


def _size_ranges(scenario: Scenario, catalog: Catalog, beside: Sequence[str], quotes: Quotes | None) -> list[SizeRange]:
    """A range of sizes for each system. The scenario's own comes first."""
    if scenario.standing.files:
        from planner.planning.sizing.extensions import ExtensionSizeRange, at_the_most

        return [ExtensionSizeRange(scenario, catalog, _checked_quotes(at_the_most(scenario), catalog, quotes))]
    quotes = _checked_quotes(scenario, catalog, quotes)
    scenarios = [scenario, *(changed(scenario, {"cluster.system": each}, catalog, "another system") for each in beside)]
    return [SizeRange(each, catalog, quotes) for each in {each.cluster.system: each for each in scenarios}.values()]


def _checked_quotes(scenario: Scenario, catalog: Catalog, quotes: Quotes | None) -> Quotes:
    resolved = resolve(scenario, catalog)
    quotes = quotes or quotes_of(resolved, catalog)
    check_quotes(resolved, quotes)
    return quotes


def _refusals(scenario: Scenario, catalog: Catalog, beside: Sequence[str]) -> Iterator[str]:
    cluster, limits = scenario.cluster, scenario.limits
    is_extension = bool(scenario.standing.files)
    by_site = "plan the extension with a count for each" if is_extension else "size each site by itself"
    fixed = {
        "cluster.phases": (cluster.phases, "each phase has its own GPU count; size the last one without phases"),
        "cluster.blocks": (
            cluster.blocks and not is_extension,
            "no one mix of systems is the largest; name several systems to size each",
        ),
        "sites": (has_sites(scenario), f"the GPUs could be split in many ways; {by_site}"),
    }
    yield from (f"{key}: cannot be sized: {why}" for key, (is_set, why) in fixed.items() if is_set)
    if has_sites(scenario):
        return
    if is_extension and beside:
        yield "standing: the existing nodes are of one system; to add another, list it last in cluster.blocks"
    has_a_hall = with_earlier_purchase(scenario, catalog)[0].site.is_own_hall
    amounts = limits.site_power, limits.cluster_capex, limits.network_power, limits.capex, limits.latency
    has_few_tiers = min(limits.max_tiers, scenario.fabric.tiers or 3) < 3
    if not (has_a_hall or has_few_tiers or any(each is not None for each in amounts)):
        yield (
            "nothing limits the size; give the site's power (limits.site_power), a budget (limits.cluster_capex), "
            "your hall (site.rows or site.floor), or a limit on the network's power, capex, latency or tiers "
            "(limits.max_tiers: 2 asks what two tiers have ports for)"
        )


def _part(solve_options: SolveOptions, share: float, otherwise_seconds: float = math.inf) -> SolveOptions:
    """The solve options with a share of what is left of a time limit or, if there is none, so many seconds."""
    if solve_options.deadline == math.inf:
        return replace(solve_options, deadline=time.monotonic() + otherwise_seconds)
    return share_of(solve_options, share)


def _sized(size_range: SizeRange, solve_options: SolveOptions, with_alternatives: bool) -> _Sized:
    """Finds the largest size and its plan. If no size fits, the plan says why one unit fails."""
    for_the_size = _part(solve_options, 0.5, _SIZE_SECONDS)
    if size_range.existing_gpus:
        found = largest_extension(
            Trial(size_range), size_range.most, for_the_size, tries_all=solve_options.deadline < math.inf
        )
    else:
        found = largest(Trial(size_range), size_range.most, for_the_size)
    if found.bound and not (found.found or found.ruled_out):
        raise OutOfTimeError("the time limit passed before any size was found to fit")
    asked, answered = size_range.asked(found.found or 1), size_range.answers.get(found.found)
    planned = make_plan(
        asked, size_range.catalog, _part(solve_options, 0.7), with_alternatives, size_range.quotes, answered
    )
    return _Sized(size_range, found, planned.plan)


def _sizing(sized: _Sized, solve_options: SolveOptions, with_networks: bool) -> Sizing:
    size_range, found, plan = sized
    solve_options.progress("Working out what one more would need")
    solve_options = solve_options.for_sharing()
    is_next_out = found.is_proven or found.ruled_out > 0
    searches: list[Callable[[], Any]] = [
        partial(headroom, size_range, plan, found.found, is_next_out, _part(solve_options, 0.5, _ASIDE_SECONDS))
    ]
    if with_networks:
        # The last rows take longest, so they start first.
        searches += reversed(other_networks(size_range, plan, found, _part(solve_options, 1, 2 * _ASIDE_SECONDS)))
    (limits, obstacles), *networks = side_by_side(searches, solve_options.cores)
    return Sizing(
        gpus=size_range.gpus(found.found),
        existing_gpus=size_range.existing_gpus,
        unit="rack" if size_range.system.nodes_per_rack else "node",
        gpus_per_unit=size_range.gpus_per_unit,
        ceiling_gpus=size_range.gpus(size_range.ceiling),
        bound_gpus=size_range.gpus(found.bound),
        ruled_out_gpus=size_range.gpus(found.found + found.ruled_out) if found.ruled_out else None,
        proven=found.is_proven,
        limits=tuple(limits),
        obstacles=tuple(obstacles),
        networks=tuple(reversed(networks)),
    )


def _beside(size_range: SizeRange, solve_options: SolveOptions) -> SystemSize:
    try:
        return _system_size(_sized(size_range, solve_options, with_alternatives=False))
    except OutOfTimeError:
        return SystemSize(
            system=size_range.system.id, name=size_range.system.name, gpus=0, proven=False, note=OUT_OF_TIME
        )


def _system_size(sized: _Sized) -> SystemSize:
    size_range, found, plan = sized
    return SystemSize(
        system=size_range.system.id,
        name=size_range.system.name,
        gpus=size_range.gpus(found.found),
        proven=found.is_proven,
        site_power_w=plan.totals.site_power_w if plan.totals else None,
        cluster_capex=plan.totals.cluster_capex if plan.totals else None,
        note=plan.design.sentence if plan.design else " ".join(plan.reasons),
    )


def _none_fits(size_range: SizeRange, size: Largest) -> str:
    unit = "rack" if size_range.system.nodes_per_rack else "node"
    if size_range.existing_gpus:
        larger = "any larger extension"
        if not size.is_proven:
            larger = f"any size up to {size_range.gpus(size.ruled_out):,} GPUs. Larger ones were not tried"
        return (
            f"Not even one more {unit} of {size_range.system.name} fits beside the {size_range.existing_gpus:,} existing GPUs, "
            f"and nor does {larger}. For one more {unit}:"
        )
    return f"Not even one {unit} of {size_range.system.name} fits, and nor does any larger cluster. For one {unit}:"


def _in_its_place(other: SystemSize) -> str:
    return f"Of {other.name}, {other.gpus:,} GPUs fit." if other.gpus else f"{other.name}: {other.note}"
