"""Trunks, panels and shuffles: every cord has its way through them, within the reach and the loss budget of its optics."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from planner.inputs.catalog.parts import Fitting
from planner.inputs.scenario.floor import Spot
from planner.results.design import StagePlant
from planner.results.network import STAGES, Network, is_new, is_of
from planner.verifier.listed_plant import check_listed_plant
from planner.wiring.channels import NONE, Channels


def check_plant(network: Network, traced: Sequence[Channels]) -> Iterator[str]:
    view, rack = network.view, network.devices["rack"].to_numpy()
    for stage in (stage for stage in STAGES if stage in view.spec.room.cabling.structured):
        is_untrunked = is_of(network.links, stage) & is_new(network.links)
        for plant, links in traced:
            if plant.panel:
                is_untrunked &= ~network.links.index.isin(links.index)
        links = network.links[is_untrunked]
        if (rack[links["a_device"]] != rack[links["b_device"]]).any():
            yield f"{stage} links leave their rack without a trunk, though site.cabling is structured"
    for plant, links in traced:
        # What exists is assumed to work, so only new links must mate and reach.
        new = links[is_new(links)]
        faults = [*_check_cords(network, plant, new), *_check_light(new)]
        if plant in view.layout.plant:
            faults += _check_housings(network, plant, links)
            faults += _check_trunks(network, plant, links) if plant.panel else ()
        faults += _check_shuffles(view.parts.fittings[plant.cassette], links) if plant.cassette else ()
        yield from (f"{plant.stage}: {fault}" for fault in faults)
    if not view.layout.plant and view.layout.has_plant:
        yield from check_listed_plant(network, traced)


def _too_short(network: Network, parts: "pd.Series[int]", routes: "pd.Series[float]") -> Iterator[str]:
    longest = routes.groupby(parts).max().drop(NONE, errors="ignore")
    for number, route in zip(longest.index, longest.tolist(), strict=True):
        if getattr(network.view.parts.parts[part := network.part_ids[number]], "length_m", 0.0) < route:
            yield f"{part} is too short for a route of {route:g} m"


def _check_cords(network: Network, plant: StagePlant, links: pd.DataFrame) -> Iterator[str]:
    parts = network.view.parts
    cords = [parts.cables[network.part_ids[cord]] for cord in np.unique(links[["cable", "patch"]])]
    passed = {*filter(None, (plant.panel, plant.cassette)), *(each.part for each in plant.trunks)}
    passed.update(network.part_ids[trunk] for trunk in links["trunk_part"].unique() if trunk != NONE)
    for cord in cords:
        if not cord.is_fibre or cord.legs > 1:
            yield f"{cord.id} cannot pass a panel or a shuffle"
        for fitting in map(parts.fittings.__getitem__, sorted(passed)):
            if {cord.end_a, cord.end_b} != {fitting.connector} or fitting.fibre not in (None, cord.kind):
                yield f"{cord.id} does not mate with {fitting.id}"
    yield from _too_short(network, links["patch"], links["patch_route_m"])
    yield from _too_short(network, links["trunk_part" if plant.panel else "cable"], links["route_m"])
    for label, end in (
        ("label", ["a_device", "a_cage", "via_rack", "cable"]),
        ("b_label", ["b_device", "b_cage", "patch"]),
    ):
        if links[label].nunique() != len(links.drop_duplicates([label, *end])):
            yield "the links of one cord part ways"


def _check_light(links: pd.DataFrame) -> Iterator[str]:
    if len(far := links[links["channel_m"] > links["reach_m"]]):
        yield f"a channel of {far['channel_m'].iloc[0]:g} m is longer than the {far['reach_m'].iloc[0]:g} m that its optics reach"
    if len(dim := links[links["loss_db"] > links["budget_db"] + 1e-6]):
        yield f"a channel loses {dim['loss_db'].iloc[0]:.2f} dB, and its optics allow {dim['budget_db'].iloc[0]:g}"


def _spots(network: Network, racks: object) -> list[Spot]:
    return [network.view.layout.racks[rack][:2] for rack in np.asarray(racks).tolist()]


def _check_trunks(network: Network, plant: StagePlant, links: pd.DataFrame) -> Iterator[str]:
    site, fittings, cords = network.view.spec.room, network.view.parts.fittings, links.drop_duplicates("label")
    lower = _spots(network, network.devices["rack"].to_numpy()[cords["a_device"]])
    needed, legs = Counter(zip(lower, _spots(network, cords["via_rack"]), strict=True)), Counter[tuple[Spot, Spot]]()
    for each in plant.trunks:
        legs[each[:2], each[2:4]] += each.count_of * fittings[each.part].ports
        if fittings[each.part].fibres != site.trunk_fibres:
            yield f"{each.part} does not have the {site.trunk_fibres} fibres of site.trunk_fibres"
    largest = max((fittings[each.part].ports for each in plant.trunks), default=0)
    for pair in needed | legs:
        wanted = round(needed[pair] * (1 + site.spare_fibres), 6)
        if not wanted <= legs[pair] < wanted + largest:
            yield f"two racks have {legs[pair]} legs of trunk between them for {needed[pair]} cords and their spares"
            return


def _check_shuffles(cassette: Fitting, links: pd.DataFrame) -> Iterator[str]:
    for label, port in (("label", "input"), ("b_label", "output")):
        plugged = links.drop_duplicates([label, "cassette", port])
        if plugged.duplicated(label).any() or plugged.duplicated(["cassette", port]).any():
            yield f"the cords and the {port}s of {cassette.id} do not go one to one"
    sides = links[["input", "output"]].to_numpy() // cassette.ways
    is_beyond = ((sides < 0) | (sides >= cassette.ports // cassette.ways)).any()
    if links.duplicated(["label", "b_label"]).any() or (sides[:, 0] != sides[:, 1]).any() or is_beyond:
        yield f"{cassette.id} does not join its inputs and outputs as the links need"


def _in_racks(network: Network, plant: StagePlant, links: pd.DataFrame) -> Iterator[tuple[Fitting, str, Counter[Spot]]]:
    """Panels and cassettes, each with the kind of housing that it needs and how many each rack has."""
    fittings = network.view.parts.fittings
    if plant.panel:
        legs, panel = Counter[Spot](), fittings[plant.panel]
        for each in plant.trunks:
            for spot in (each[:2],) if plant.cassette else (each[:2], each[2:4]):
                legs[spot] += each.count_of * fittings[each.part].ports
        yield panel, "enclosure", Counter({spot: -(-count // panel.ports) for spot, count in legs.items()})
    if plant.cassette:
        yield (
            fittings[plant.cassette],
            "shuffle-box",
            Counter(_spots(network, links.drop_duplicates("cassette")["via_rack"])),
        )


def _check_housings(network: Network, plant: StagePlant, links: pd.DataFrame) -> Iterator[str]:
    for fitting, kind, counts in _in_racks(network, plant, links):
        slots = Counter[Spot]()
        for each in plant.housings:
            housing = network.view.parts.fittings[each.part]
            slots[each[:2]] += (each.inside + each.above) * housing.slots * (housing.kind == kind)
        if counts - slots:
            yield f"a rack has more of {fitting.id} than slots for them"


def plant_parts(network: Network, traced: Sequence[Channels]) -> Counter[str]:
    """The parts of the plant: all but the cords at the lower ends, which are counted as every link's cable is."""
    parts = Counter[str]()
    for _, part, count in network.plant.counts():
        parts[part] += count
    for plant, links in traced:
        parts.update(network.part_ids[cord] for cord in links.drop_duplicates("b_label")["patch"].tolist())
        if plant not in network.view.layout.plant:
            continue
        parts.update({fitting.id: counts.total() for fitting, _, counts in _in_racks(network, plant, links)})
        for trunks in plant.trunks:
            parts[trunks.part] += trunks.count_of
        for housed in plant.housings:
            parts[housed.part] += housed.inside + housed.above
    return parts
