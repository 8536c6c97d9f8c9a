"""The sites of an extension: those of the saved plan, each with its new size, and then any that join them."""

from collections.abc import Iterator, Mapping, Sequence

from planner.errors import InputError
from planner.inputs.catalog.parts import System
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import squeezed
from planner.inputs.scenario.fabrics import blocks_of, site_nodes
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Block, NamedSite, ScaleAcross, Scenario
from planner.surveying.purchase import EarlierPurchase


def with_saved_sites(scenario: Scenario, purchase: EarlierPurchase, catalog: Catalog) -> Scenario:
    """The scenario with every site. A saved plan without sites is the first that the scenario lists."""
    before = purchase.plan.scenario
    if not (before.sites or scenario.sites):
        return scenario
    saved = before.sites or (NamedSite(name=scenario.sites[0].name),)
    existing = dict(zip((site.name for site in saved), purchase.sites.values(), strict=True))
    asked = {squeezed(site.name): site for site in scenario.sites}
    sites = []
    for old in saved:
        site = asked.pop(squeezed(old.name), NamedSite(name=old.name))
        prefix = existing[old.name].back_end.site_prefix
        sites.append(site.model_copy(update={"name": old.name, "power": site.power or old.power, "prefix": prefix}))
    sites += asked.values()

    gpus_now = {name: earlier.back_end.design.gpus for name, earlier in existing.items()}
    changes = dict(_scale_across(scenario, purchase))
    if scenario.cluster.blocks:
        blocks = _blocks(scenario, sites, existing)
        gpus = sum(block.gpus for block in blocks)
        changes |= {"cluster.blocks": blocks, "cluster.system": blocks[0].system}
    else:
        sites = _with_counts(scenario, sites, gpus_now, catalog.systems[scenario.cluster.system])
        gpus = sum(site.gpus or 0 for site in sites)
    if gpus <= sum(gpus_now.values()):
        raise _too_few(scenario, sum(gpus_now.values()))
    return changed(scenario, changes | {"sites": sites, "cluster.gpus": gpus})


def _too_few(scenario: Scenario, gpus: int) -> InputError:
    return InputError(
        f"{scenario.name}: standing: the sites have {gpus:,} GPUs already. The cluster and its sites are the size "
        "afterwards, so give more than that"
    )


def _scale_across(scenario: Scenario, purchase: EarlierPurchase) -> Iterator[tuple[str, object]]:
    """The existing links fix all but the bandwidth."""
    if not (links := purchase.back_end.design.site_links):
        return
    asked, saved = scenario.scale_across, purchase.plan.scenario.scale_across
    yield "scale_across.bandwidth_per_gpu", asked.bandwidth_per_gpu or saved.bandwidth_per_gpu
    for key, built in {"distance": saved.distance, "leased": links.leased, "patch_length": saved.patch_length}.items():
        if getattr(asked, key) not in (built, getattr(ScaleAcross(), key)):
            value = str(built).lower() if key == "leased" else f"{built:,g} m"
            raise InputError(
                f"{scenario.name}: scale_across.{key}: the existing links between the sites were built with {value}; "
                "leave this key out"
            )
        yield f"scale_across.{key}", built


def _blocks(scenario: Scenario, sites: Sequence[NamedSite], existing: Mapping[str, EarlierPurchase]) -> list[Block]:
    """The blocks, site by site. A site that none of the scenario's blocks names stays as it is."""
    names = {squeezed(site.name): site.name for site in sites}
    by_site: dict[str, list[Block]] = {site.name: [] for site in sites}
    for block in scenario.cluster.blocks:
        if not (name := names.get(squeezed(block.site or ""))):
            raise InputError(
                f"{scenario.name}: cluster.blocks.site: for {block.system}, give one of {', '.join(by_site)}"
            )
        by_site[name].append(block.model_copy(update={"site": name}))
    for name, earlier in existing.items():
        saved = zip(blocks_of(earlier.plan.scenario, earlier.site), earlier.back_end.design.node_sets, strict=True)
        by_site[name] = by_site[name] or [
            block.model_copy(update={"site": name, "gpus": built.gpus}) for block, built in saved
        ]
    return [block for blocks in by_site.values() for block in blocks]


def _with_counts(
    scenario: Scenario, sites: Sequence[NamedSite], gpus_now: Mapping[str, int], system: System
) -> list[NamedSite]:
    """Sites without a count share what is left as in a new plan, but none gets fewer GPUs than it has."""

    def kept_at_their_size(names: set[str]) -> list[NamedSite]:
        return [site.model_copy(update={"gpus": gpus_now[site.name]}) if site.name in names else site for site in sites]

    asked = [site.gpus for site in scenario.sites]
    if asked and all(asked) and sum(filter(None, asked)) == scenario.cluster.gpus:
        # The scenario counts only the sites that it lists, so the others stay as they are.
        return kept_at_their_size({site.name for site in sites if not site.gpus})
    least = sum(site.gpus or gpus_now.get(site.name, 0) for site in sites)
    if least > scenario.cluster.gpus or (all(site.gpus for site in sites) and least != scenario.cluster.gpus):
        if not any(asked):
            raise _too_few(scenario, least)
        raise InputError(
            f"{scenario.name}: sites: with those of the saved plan they hold {least:,} GPUs, but cluster.gpus is "
            f"{scenario.cluster.gpus:,}"
        )
    while True:
        nodes = site_nodes(scenario.model_copy(update={"sites": tuple(sites)}), system)
        shares = {
            site.name: site.gpus or count * system.gpus_per_node for site, count in zip(sites, nodes, strict=True)
        }
        if not (
            short := {site.name for site in sites if not site.gpus and shares[site.name] < gpus_now.get(site.name, 0)}
        ):
            return [site.model_copy(update={"gpus": shares[site.name]}) for site in sites]
        sites = kept_at_their_size(short)
