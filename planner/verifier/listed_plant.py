"""The plant of a fabric that is stored link by link: what exists stays, and each new link has a way of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from planner.results.listed_plant import NONE, ListedPlant, Passage
from planner.results.network import STAGES, Ints, Network, is_new
from planner.wiring.channels import Channels
from planner.wiring.routes import routes_of


def check_listed_plant(network: Network, traced: Sequence[Channels]) -> Iterator[str]:
    plant, rack = network.plant, _racks(network)
    if traced:
        links = pd.concat(channels.links for channels in traced)
        yield from _check_legs(network, links[links["trunk"] != NONE], rack)
        yield from _check_cassettes(plant, links[links["cassette"] != NONE])
        yield from _check_connectors(network, links)
        yield from _check_patch_labels(network)
    if any(trunk.is_new for trunk in plant.trunks):
        yield from _check_new_trunks(network, rack)
    yield from _check_housings(network, rack)


def _racks(network: Network) -> Ints:
    """A number for the rack of each device. One whose rack is not known counts as standing by itself."""
    devices = network.devices
    is_placed = devices["row"] >= 0
    names = devices["rack_name"].where(devices["rack_name"] != "", "\0" + devices["name"])
    places = devices[["row", "slot"]].assign(name=names.mask(is_placed, ""))
    return np.asarray(places.groupby(["row", "slot", "name"]).ngroup(), dtype=np.int64)


def _check_legs(network: Network, links: pd.DataFrame, rack: Ints) -> Iterator[str]:
    trunks, fittings = network.plant.trunks, network.view.parts.fittings
    cords = links.drop_duplicates(["label", "trunk", "leg"])
    if cords.duplicated(["trunk", "leg"]).any() or cords.duplicated("label").any():
        yield "the cords and the legs of the trunks do not go one to one"
    columns = ["trunk", "leg", "stage", "cassette", "a_device", "via_device"]
    for number, leg, stage, cassette, lower, via in cords.loc[is_new(cords), columns].to_numpy().tolist():
        trunk = trunks[number]
        if not 0 <= leg < fittings[trunk.part].ports:
            yield f"trunk {trunk.label} has no leg {leg + 1}"
        if (rack[lower], rack[via]) != (rack[trunk.lower_rack], rack[trunk.upper_rack]):
            yield f"trunk {trunk.label} does not run between the racks of a link that takes it"
        if trunk.stage != STAGES[stage] or trunk.ends_at_shuffles != (cassette != NONE):
            yield f"trunk {trunk.label} does not end as a link that takes it needs"


def _check_cassettes(plant: ListedPlant, links: pd.DataFrame) -> Iterator[str]:
    for number, stage in links[["cassette", "stage"]].drop_duplicates().to_numpy().tolist():
        if plant.cassettes[number].stage != STAGES[stage]:
            yield f"shuffle {plant.cassettes[number].label} serves two stages"
    used = set(links["cassette"].tolist())
    for number, cassette in enumerate(plant.cassettes):
        if cassette.is_new and number not in used:
            yield f"shuffle {cassette.label} is bought for no link"


def _check_connectors(network: Network, links: pd.DataFrame) -> Iterator[str]:
    """A connector takes one cord, and each of a shuffle's inputs comes out on a lane of its own."""
    modules = [network.view.parts.modules.get(part) for part in (*network.part_ids, "")]
    connectors = np.array([module.connectors if module else 1 for module in modules])
    for side, label in (("a", "label"), ("b", "b_label")):
        per_connector = np.maximum(1, links[f"{side}_lanes"] // connectors[links[f"{side}_module"]])
        plugs = links[[f"{side}_device", f"{side}_cage", label]].assign(
            connector=links[f"{side}_lane"] // per_connector
        )
        plugs = plugs.drop_duplicates()
        if plugs.duplicated(label).any() or plugs.duplicated([f"{side}_device", f"{side}_cage", "connector"]).any():
            yield "the cords and the connectors of the transceivers do not go one to one"
    ways = np.array([*(network.view.parts.fittings[each.part].ways for each in network.plant.cassettes), 1])
    ways = ways[links["cassette"]]
    if (links["input"] % ways != links["b_lane"] % ways).any():
        yield "a link comes out of its shuffle on another lane than that of its port"


def _check_patch_labels(network: Network) -> Iterator[str]:
    passages = [*network.links["passage"].dropna(), *network.unplugged["passage"].dropna()]
    cords = {(passage.patch_label, passage.patch) for passage in passages}
    for label, parts in Counter(label for label, _ in cords).items():
        if parts > 1:
            yield f"patch cord {label} is not the existing one with that label"
            return


def _check_new_trunks(network: Network, rack: Ints) -> Iterator[str]:
    """Checks that new trunks are bought only where the existing legs run out, and then bring the spares."""
    site, fittings, trunks = network.view.spec.room, network.view.parts.fittings, network.plant.trunks
    stages, lower, upper = np.array([(STAGES.index(each.stage), each.lower_rack, each.upper_rack) for each in trunks]).T
    routes = routes_of(site, network.devices, stages, lower, upper, network.allowance_m)
    # A leg that the work frees counts as taken until the work is done.
    passages = [*network.links["passage"].dropna(), *network.unplugged["passage"].dropna()]
    taken = Counter(trunk for trunk, _ in {(passage.trunk, passage.leg) for passage in passages})
    alike = defaultdict(list)
    for number, trunk in enumerate(trunks):
        part = fittings[trunk.part]
        if trunk.is_new and part.fibres != site.trunk_fibres:
            yield f"{part.id} does not have the {site.trunk_fibres} fibres of site.trunk_fibres"
        if trunk.is_new or part.length_m >= routes[number]:
            racks = rack[trunk.lower_rack], rack[trunk.upper_rack]
            alike[trunk.stage, *racks, trunk.ends_at_shuffles, part.fibre, part.connector].append(number)
    for numbers in alike.values():
        if new := [fittings[trunks[number].part].ports for number in numbers if trunks[number].is_new]:
            legs = sum(fittings[trunks[number].part].ports for number in numbers)
            cords = sum(taken[number] for number in numbers)
            wanted = round(cords * (1 + site.spare_fibres), 6)
            if cords <= legs - sum(new) or not wanted <= legs < wanted + max(new):
                yield f"two racks have {legs} legs of trunk between them for {cords} cords and their spares"
                return


def _check_housings(network: Network, rack: Ints) -> Iterator[str]:
    """Checks that, in each rack that gets new plant, every leg has a port of a panel, and every panel and cassette a
    slot.
    """
    plant, fittings = network.plant, network.view.parts.fittings
    needed, held = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
    gaining = set[tuple[int, str]]()
    for trunk in plant.trunks:
        for device in trunk.panel_racks:
            needed[rack[device], "panel"] += fittings[trunk.part].ports
            if trunk.is_new:
                gaining.update((rack[device], kind) for kind in ("panel", "enclosure"))
    for cassette in plant.cassettes:
        needed[rack[cassette.rack], "shuffle-box"] += 1
        if cassette.is_new:
            gaining.add((rack[cassette.rack], "shuffle-box"))
    for fitting in plant.fittings:
        part = fittings[fitting.part]
        held[rack[fitting.rack], part.kind] += fitting.count_of * (part.ports if part.kind == "panel" else part.slots)
        if part.kind == "panel":
            needed[rack[fitting.rack], "enclosure"] += fitting.count_of
    for kind in sorted({kind for _, kind in gaining & (needed - held).keys()}):
        yield f"a rack has too little {kind} room for its trunks and shuffles"


def existing_plant_parts(network: Network) -> Counter[str]:
    """The trunks, shuffles and panels that exist, and the patch cords that stay or are moved."""
    parts = Counter[str]()
    for _, part, count in network.plant.existing().counts():
        parts[part] += count
    if "passage" in network.links:
        before = {passage.patch_label for passage in network.existing_links()["passage"].dropna()}
        after = {passage.patch_label: passage.patch for passage in network.links["passage"].dropna()}
        parts.update(part for label, part in after.items() if label in before)
    return parts


def check_against_saved_plant(network: Network, saved: pd.DataFrame, trunks_bought: int) -> Iterator[str]:
    """Checks the existing plant against the saved plan.

    ``saved`` is the cable list of the plan that is extended, for this network.
    """
    plant, links = network.plant, network.existing_links()
    if (trunks := len(plant.existing().trunks)) != trunks_bought:
        yield f"the saved plan has {trunks_bought} trunks, but the plan keeps {trunks}"

    def as_listed(label: int, passage: Passage) -> tuple[object, ...]:
        on_trunk, in_shuffle = ("", "", ""), ("", "", "", "")
        if passage.trunk != NONE:
            trunk = plant.trunks[passage.trunk]
            on_trunk = trunk.label, trunk.part, str(passage.leg + 1)
        if passage.cassette != NONE:
            cassette = plant.cassettes[passage.cassette]
            in_shuffle = cassette.label, cassette.part, str(passage.input + 1), str(passage.output + 1)
        return network.labels[label], passage.patch_label, passage.patch, *on_trunk, *in_shuffle

    planned, listed = set(), set()
    if "passage" in links:
        planned = {as_listed(*way) for way in links[["label", "passage"]].dropna().itertuples(index=False)}
    if "patch_label" in saved:
        columns = ["cable_label", "patch_label", "patch", "trunk_label", "trunk", "trunk_leg"]
        columns += ["shuffle_label", "shuffle", "shuffle_input", "shuffle_output"]
        rows = saved.loc[saved["patch_label"] != "", columns].astype(str)
        listed = set(rows.itertuples(index=False, name=None))
    if differing := planned ^ listed:
        yield f"cable {min(differing)[0]} passes other trunks or shuffles in the saved plan than in the plan"
