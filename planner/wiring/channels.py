"""The way of each link that passes plant: its trunk and leg, its shuffle, its patch cord, and what it loses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.inputs.catalog.parts import LossBudget
from planner.inputs.scenario.schema import Routes
from planner.results.design import StagePlant
from planner.results.listed_plant import NONE as NONE
from planner.results.listed_plant import Cassette, Passage, Trunk
from planner.results.network import STAGES, Flags, Ints, Network, cage_step, is_of, spots_of
from planner.wiring.route_lengths import RouteLengths
from planner.wiring.routes import routes_of

TIER_ABOVE = {"node_leaf": "leaf", "leaf_spine": "spine", "spine_core": "core"}


class Channels(NamedTuple):
    """``links`` are a stage's, with more columns. Parts go by their number in the wiring, and -1 is none.

    ``via_rack`` has the shuffle, or the upper panel, and ``via_device`` is in it. ``route_m`` ends there, and
    ``patch_route_m`` goes on from it. A plan that states its labels has ``trunk_label``, ``shuffle_label`` and
    ``patch_label``. ``shuffle`` numbers the sets of connectors that are shuffled together; those fill the ``cassette``s
    of their rack. ``trunk`` numbers the stage's trunks. The others are ``leg``, ``trunk_part``, ``input``, ``output``,
    ``patch``, ``channel_m``, ``loss_db``, ``reach_m`` and ``budget_db``. The last is NaN where the catalog has none.
    """

    plant: StagePlant
    links: pd.DataFrame


def _rank(groups: Ints, members: Ints) -> Ints:
    """The place of each row's member among the distinct members of its group."""
    return np.asarray(pd.Series(members).groupby(groups).rank(method="dense"), dtype=np.int64) - 1


def passes_plant(network: Network) -> Flags:
    """For each link, whether it passes a trunk or a shuffle."""
    if "passage" in network.links:
        return network.links["passage"].notna().to_numpy()
    return is_of(network.links, *(plant.stage for plant in network.view.layout.plant))


def channels_of(network: Network) -> Iterator[Channels]:
    if "passage" in network.links and passes_plant(network).any():
        yield from _listed_channels(network)
    for plant in network.view.layout.plant:
        if len(links := network.links_of(plant.stage)):
            yield Channels(plant, _Tracer(network, plant, links).traced())


class _Tracer:
    def __init__(self, network: Network, plant: StagePlant, links: pd.DataFrame) -> None:
        self._network, self._plant, self._links, self._parts = network, plant, links, network.view.parts
        self._rack, self._spots = network.devices["rack"].to_numpy(), spots_of(network.racks)
        self._tier = network.view.design.switches[TIER_ABOVE[plant.stage]]
        self._lengths = _lengths(network)

    def traced(self) -> pd.DataFrame:
        links, site = self._links.assign(**self._shuffles()), self._network.view.spec.room
        lower, via, upper = self._rack[links["a_device"]], links["via_rack"].to_numpy(), self._rack[links["b_device"]]
        route, patch_route = (
            RouteLengths(site).between(self._spots[:, end], self._spots[:, via]) for end in (lower, upper)
        )
        cords = np.array([self._network.part_ids.index(cord) for cord in self._plant.cords])
        patch = cords[np.minimum(self._lengths[cords].searchsorted(patch_route), len(cords) - 1)]
        links = links.assign(
            route_m=getattr(site.route, self._plant.stage) or route, patch_route_m=patch_route, patch=patch
        )
        return _with_losses(self._network, self._plant, links.assign(**self._trunks(lower, via)))

    def _shuffles(self) -> dict[str, Ints]:
        links, design = self._links, self._network.view.design
        upper = links["b_device"].to_numpy().astype(np.int64)
        if not self._plant.cassette:
            none = np.full(len(links), NONE)
            via = {"via_rack": self._rack[upper], "via_device": upper}
            return via | dict.fromkeys(("shuffle", "cassette", "input", "output"), none)
        cassette = self._parts.fittings[self._plant.cassette]
        cage = (links["b_cage"].to_numpy() - 1) // cage_step(self._parts.switches[self._tier.model], self._tier)
        position = cage * self._tier.links_per_down_cage + links["b_lane"].to_numpy()
        connector, way = np.divmod(position, cassette.ways)
        stride = design.rails // design.rails_per_leaf if self._plant.stage == "node_leaf" else 1
        turn = (upper - upper.min()) // stride % cassette.ways
        holder = upper + (connector % cassette.ways - turn) * stride
        shuffle, rack = np.unique((holder << 24) + connector, return_inverse=True)[1], self._rack[holder]
        in_rack, seat = np.divmod(_rank(rack, shuffle), cassette.ports // cassette.ways)
        return {
            "via_rack": rack,
            "via_device": holder,
            "shuffle": shuffle,
            "cassette": np.unique((rack << 24) + in_rack, return_inverse=True)[1],
            "input": seat * cassette.ways + way,
            "output": seat * cassette.ways + turn,
        }

    def _trunks(self, lower: Ints, via: Ints) -> dict[str, Ints]:
        """The cords between two racks take the legs of their trunks in order."""
        racks = {(row, slot): number for number, (row, slot) in enumerate(self._spots.T.tolist())}
        legs: list[tuple[int, int, int, int]] = []
        trunks = (each for each in self._plant.trunks for _ in range(each.count_of))
        for number, each in enumerate(trunks):
            pair, part = racks[each[:2]] * len(racks) + racks[each[2:4]], self._network.part_ids.index(each.part)
            legs += [(pair, number, leg, part) for leg in range(self._parts.fittings[each.part].ports)]
        table = np.array([*sorted(legs), (len(racks) ** 2, NONE, NONE, NONE)])
        pairs = lower.astype(np.int64) * len(racks) + via
        at = np.minimum(table[:, 0].searchsorted(pairs) + _rank(pairs, self._links["label"].to_numpy()), len(legs))
        return dict(
            zip(("trunk", "leg", "trunk_part"), table[np.where(table[at, 0] == pairs, at, -1), 1:].T, strict=True)
        )


def _listed_channels(network: Network) -> Iterator[Channels]:
    """The links are those of one stage that pass the same kinds of panel and cassette, on one kind of fibre."""
    plant, site = network.plant, network.view.spec.room
    links = network.links[passes_plant(network)]
    passages = pd.DataFrame(links["passage"].tolist(), links.index, list(Passage._fields))
    # The row after the last stands for none.
    trunks = pd.DataFrame([*plant.trunks, Trunk("", "other", "", "", NONE, NONE, False, False)]).iloc[passages["trunk"]]
    cassettes = pd.DataFrame([*plant.cassettes, Cassette("", "other", "", NONE, False)]).iloc[passages["cassette"]]
    numbers = {"": NONE} | {part: number for number, part in enumerate(network.part_ids)}

    stage, lower, upper = (links[column].to_numpy() for column in ("stage", "a_device", "b_device"))
    via = np.where(passages["cassette"] == NONE, upper, cassettes["rack"])
    unstated = site.model_copy(update={"route": Routes()})
    patch_routes = routes_of(unstated, network.devices, stage, via, upper, network.allowance_m)
    names = network.devices["rack_name"].to_numpy()
    is_in_rack = (via == upper) | ((names[via] == names[upper]) & (names[via] != ""))
    links = links.join(passages).assign(
        patch=passages["patch"].map(numbers),
        trunk_part=trunks["part"].map(numbers).to_numpy(),
        trunk_label=trunks["label"].to_numpy(),
        shuffle_label=cassettes["label"].to_numpy(),
        via_device=via,
        via_rack=via,
        route_m=routes_of(site, network.devices, stage, lower, via, network.allowance_m),
        patch_route_m=np.where(is_in_rack, 0.0, patch_routes),
    )
    cables = network.view.parts.cables
    fibres = passages["patch"].map(lambda cord: cables[cord].kind).to_numpy()
    kinds = [stage, trunks["panel"].to_numpy(), cassettes["part"].to_numpy(), fibres]
    for (number, panel, cassette, _), alike in links.groupby(kinds):
        kind = StagePlant.model_construct(
            stage=STAGES[int(str(number))],
            cords=(),
            panel=panel or None,
            cassette=cassette or None,
            trunks=(),
            housings=(),
        )
        yield Channels(kind, _with_losses(network, kind, alike))


def _lengths(network: Network) -> NDArray[np.float64]:
    """The length of each part, by its number. The last entry is for none."""
    parts = network.view.parts.parts
    return np.array([*(getattr(parts[part], "length_m", 0.0) for part in network.part_ids), 0.0])


def _optics(network: Network, link: "pd.Series[int]") -> tuple[float, LossBudget | None]:
    """A switch with no transceiver has its optics built in."""
    parts, ends = network.view.parts, []
    for side in "ab":
        if (number := link[f"{side}_module"]) != NONE:
            module = parts.modules[network.part_ids[number]]
            ends.append((module.reach_m, module.optic, module.optical_lane_gbps))
        else:
            switch = parts.switches[network.devices["model"].iloc[link[f"{side}_device"]]]
            lane = next(mode.lane_gbps or 0 for mode in switch.port_modes if mode.gbps == link["gbps"])
            ends.append((switch.optic_reach_m or 0.0, switch.optic, lane))
    reach, optic, lane = min(ends)
    return reach, parts.budget_for(optic, lane, reach)


def _with_losses(network: Network, plant: StagePlant, links: pd.DataFrame) -> pd.DataFrame:
    lengths = _lengths(network)
    metres = sum(lengths[links[name].to_numpy()] for name in ("cable", "trunk_part", "patch"))
    panel, cassette = (network.view.parts.fittings.get(part or "") for part in (plant.panel, plant.cassette))
    at_connections = (panel.loss_db if panel else 0.0) + next(each.loss_db for each in (cassette, panel) if each)

    models = pd.factorize(network.devices["model"])[0]
    ends = links[["a_device", "a_module", "b_device", "b_module", "gbps"]]
    facts = models[ends["a_device"]], ends["a_module"] + 1, models[ends["b_device"]], ends["b_module"] + 1, ends["gbps"]
    keys = np.ravel_multi_index(facts, [int(fact.max()) + 1 for fact in facts])
    firsts, kind = np.unique(keys, return_index=True, return_inverse=True)[1:]
    optics = (_optics(network, ends.iloc[first]) for first in firsts)
    figures = [(reach, *((own.loss_db, own.db_per_km) if own else (np.nan, np.nan))) for reach, own in optics]
    reach, budget, per_km = np.array(figures)[kind].T
    loss = (at_connections + metres * per_km / 1000).round(6)
    return links.assign(channel_m=metres, reach_m=reach, budget_db=budget, loss_db=loss)
