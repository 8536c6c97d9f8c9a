"""The trunks, shuffles and panels of a saved plan, under the labels that its cable list gave them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from planner import phrases
from planner.counting import ceil_div
from planner.errors import InputError
from planner.families.extension.standing import ExistingFabric
from planner.inputs.catalog.tables import Catalog
from planner.results.listed_plant import NONE, Cassette, ListedPlant, Passage, RackFitting, Trunk
from planner.surveying.purchase import EarlierPurchase
from planner.wiring.channel_names import label_of

_COLUMNS = "patch", "patch_label", "trunk_label", "trunk_leg", "shuffle_label", "shuffle_input", "shuffle_output"


def with_saved_plant(standing: ExistingFabric, purchase: EarlierPurchase, catalog: Catalog) -> ExistingFabric:
    """The existing back end with its plant, and with each link's way through that."""
    fabric = purchase.back_end
    if not fabric.view.layout.has_plant or standing.obstacles:
        return standing
    links = purchase.links_of(fabric.design.network)
    numbers = {device.name: number for number, device in enumerate(standing.devices)}
    links = links[(links["patch_label"] != "") & links["b_device"].isin(numbers)]
    renumbered = [numbers[name] for name in fabric.devices["name"].tolist()]
    if link_inventory := fabric.view.layout.registry:
        plant = _renumbered(link_inventory.plant, renumbered)
    else:
        plant = _from_counts(purchase, links, renumbered)

    parts = {part for _, part, _ in plant.counts()}
    parts.update(*(links[column] for column in ("cable", "patch", "a_module", "b_module")))
    if missing := sorted(parts - {"", *catalog.parts}):
        raise InputError(
            f"standing: the saved plan's trunks and shuffles have {phrases.first_few(missing)}, which the catalog "
            "lacks. Give the catalog that it was planned with"
        )
    passages = dict(_passages(links, plant))
    passing = [
        link._replace(passage=passages.get((standing.devices[link.b_device].name, f"p{link.b_cage}s{link.b_lane + 1}")))
        for link in standing.links
    ]
    return replace(standing, links=passing, plant=plant)


def _renumbered(plant: ListedPlant, numbers: list[int]) -> ListedPlant:
    return ListedPlant.model_construct(
        trunks=tuple(
            trunk._replace(lower_rack=numbers[trunk.lower_rack], upper_rack=numbers[trunk.upper_rack], is_new=False)
            for trunk in plant.trunks
        ),
        cassettes=tuple(cassette._replace(rack=numbers[cassette.rack], is_new=False) for cassette in plant.cassettes),
        fittings=tuple(fitting._replace(rack=numbers[fitting.rack], is_new=False) for fitting in plant.fittings),
    )


def _from_counts(purchase: EarlierPurchase, links: pd.DataFrame, numbers: list[int]) -> ListedPlant:
    fabric, parts = purchase.back_end, purchase.plan.parts
    spots = fabric.network.devices[["row", "slot"]].itertuples(index=False, name=None)
    by_spot = dict(zip(spots, numbers, strict=True))
    by_name = dict(zip(fabric.devices["rack"].tolist(), numbers, strict=True))

    trunks = list(_built_trunks(purchase, by_spot))
    shuffled = links[links["shuffle_label"] != ""].drop_duplicates("shuffle_label").sort_values("shuffle_label")
    cassettes = [
        Cassette(label, stage, part, by_name[rack], is_new=False)
        for label, stage, part, rack in shuffled[["shuffle_label", "stage", "shuffle", "via_rack"]].to_numpy()
    ]
    legs = Counter[RackFitting]()
    for trunk in trunks:
        for rack in trunk.panel_racks:
            legs[RackFitting(trunk.stage, trunk.panel, rack, 0, 0, False)] += parts.fittings[trunk.part].ports
    fittings = [
        panels._replace(count_of=ceil_div(count, parts.fittings[panels.part].ports)) for panels, count in legs.items()
    ]
    for plant in fabric.view.layout.plant:
        for housed in plant.housings:
            rack = by_spot[housed.row, housed.slot]
            fittings.append(
                RackFitting(plant.stage, housed.part, rack, housed.inside + housed.above, housed.above, False)
            )
    return ListedPlant.model_construct(trunks=tuple(trunks), cassettes=tuple(cassettes), fittings=tuple(fittings))


def _built_trunks(purchase: EarlierPurchase, by_spot: Mapping[tuple[int, int], int]) -> Iterator[Trunk]:
    """The trunks that were built. Their labels count those of earlier sites, and of all phases, built or not."""
    *earlier, own = purchase.plan.fabrics[: list(purchase.sites).index(purchase.site) + 1]
    first = 1 + sum(alike.count_of for fabric in earlier for plant in fabric.layout.plant for alike in plant.trunks)
    for plant in own.layout.plant:
        for alike in plant.trunks:
            if alike.phase <= purchase.phase:
                racks = by_spot[alike.lower_row, alike.lower_slot], by_spot[alike.upper_row, alike.upper_slot]
                for number in range(first, first + alike.count_of):
                    label = label_of("T", number)
                    yield Trunk(label, plant.stage, alike.part, plant.panel or "", *racks, bool(plant.cassette), False)
            first += alike.count_of


def _passages(links: pd.DataFrame, plant: ListedPlant) -> Iterator[tuple[tuple[str, str], Passage]]:
    """Yields each passage, keyed by the device and the port of its link's upper end."""
    trunks = {trunk.label: number for number, trunk in enumerate(plant.trunks)}
    cassettes = {cassette.label: number for number, cassette in enumerate(plant.cassettes)}
    rows = links[["b_device", "b_port", *_COLUMNS]].to_numpy()
    for device, port, patch, patch_label, trunk, leg, cassette, into, out_of in rows:
        on_trunk = (trunks[trunk], int(leg) - 1) if trunk else (NONE, NONE)
        in_shuffle = (cassettes[cassette], int(into) - 1, int(out_of) - 1) if cassette else (NONE, NONE, NONE)
        yield (device, port), Passage(patch, patch_label, *on_trunk, *in_shuffle)
