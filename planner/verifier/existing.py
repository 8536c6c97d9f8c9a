"""What a plan does to the devices and links that exist already, and what its design says of them."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from planner.results.network import STAGES, Network, is_new, is_of
from planner.wiring.channels import passes_plant
from planner.wiring.routes import routes_of

_LOWER_PORT = ["a_device", "a_cage", "a_lane"]
_UPPER_PORT = ["b_device", "b_cage", "b_lane"]
# A cable that is moved keeps all of these.
_OF_A_MOVED_CABLE = [*_LOWER_PORT, "a_module", "cable", "b_module"]


def check_existing(network: Network) -> Iterator[str]:
    names = network.devices["name"].tolist()
    if len(set(map(str.lower, names))) < len(names):
        yield "two devices have one name"
    yield from _check_nodes(network)
    yield from _check_routes(network)
    new = network.with_new_links_only().links
    yield from _check_hosts(network, new)
    yield from _check_labels(network, new)
    yield from _check_stated(network, new)


def _check_hosts(network: Network, new: pd.DataFrame) -> Iterator[str]:
    """Checks that only nodes on a single switch go to another leaf, and that each of their links is plugged in again."""
    unplugged = network.unplugged[~is_of(network.unplugged, "leaf_spine", "spine_core", "leaf_leaf")]
    if unplugged.empty:
        return
    had_uplinks = is_of(network.existing_links(), "leaf_spine", "leaf_leaf").any()
    again = unplugged[is_of(unplugged, "node_leaf")].merge(new, on=[*_LOWER_PORT, "stage", "plane", "gbps"])
    if had_uplinks or len(again) != len(unplugged):
        yield "an existing host is unplugged"


def _check_nodes(network: Network) -> Iterator[str]:
    """Adapters without a host name stand for nodes too, which can then only be estimated."""
    existing = network.devices[~is_new(network.devices)]
    for nodes in network.view.design.node_sets:
        roles = Counter(existing["role"][existing["model"] == nodes.system].tolist())
        if not roles["node"] <= nodes.standing_nodes <= roles["node"] + roles["adapter"]:
            yield f"the design states {nodes.standing_nodes} existing nodes of {nodes.system}, but {roles['node']} exist"


def _check_routes(network: Network) -> Iterator[str]:
    """A plan that states its labels states its routes too, and they must be those between the racks."""
    if not network.labels:
        return
    new = network.links[is_new(network.links)]
    stage, lower, upper = (new[column].to_numpy() for column in ("stage", "a_device", "b_device"))
    routes = routes_of(network.view.spec.room, network.devices, stage, lower, upper, network.allowance_m)
    if (differs := abs(routes - new["route_m"].to_numpy()) > 1e-6).any():
        label = network.labels[new["label"].iloc[differs.argmax()]]
        yield f"cable {label} is not made for its route of {routes[differs.argmax()]:g} m"


def _check_labels(network: Network, new: pd.DataFrame) -> Iterator[str]:
    """Checks that a new link has the label of an existing cable only if it is that cable, moved."""
    kept = network.links[~is_new(network.links)]
    if kept.empty and network.unplugged.empty:
        return
    moved = new[new["label"].isin(network.unplugged["label"])]
    # A cord that ends at a panel or a shuffle is measured with that.
    moved = moved.assign(route_m=moved["route_m"].mask(passes_plant(network)[is_new(network.links)][moved.index], 0.0))
    was = network.unplugged.drop_duplicates(["label", *_OF_A_MOVED_CABLE])
    moved = moved.merge(was, "left", on=["label", *_OF_A_MOVED_CABLE], suffixes=("", "_before"))
    is_another = moved["length_m_before"].isna()
    for label in [*new["label"][new["label"].isin(kept["label"])], *moved["label"][is_another]][:1]:
        yield f"cable {network.labels[label]} is not the existing one with that label"
    if len(short := moved[moved["length_m_before"] < moved["route_m"]]):
        label, route = short["label"].iloc[0], short["route_m"].iloc[0]
        yield f"cable {network.labels[label]} is not made for its route of {route:g} m"


def _not_found_again(unplugged: pd.DataFrame, new: pd.DataFrame, columns: list[str]) -> int:
    """The number of unplugged links that no new link equals in these columns."""
    return 0 if unplugged.empty else len(unplugged) - len(unplugged.merge(new, on=columns))


def _check_stated(network: Network, new: pd.DataFrame) -> Iterator[str]:
    stated = network.view.design.work
    moved = _not_found_again(network.unplugged, new, [*_LOWER_PORT, *_UPPER_PORT])
    recabled = _not_found_again(network.unplugged, new, [*_LOWER_PORT, "label"])
    if (stated.links_moved, stated.links_recabled) != (moved, recabled):
        yield f"{moved} links are moved and {recabled} recabled, which is not what the design states"

    roles = Counter(network.devices["role"][~is_new(network.devices)].tolist())
    stages = Counter(STAGES[stage] for stage in network.existing_links()["stage"].tolist())
    counts = {"leaves": roles["leaf"], "spines": roles["spine"], "cores": roles["core"]}
    counts |= {f"{stage}_links": stages[stage] for stage in ("node_leaf", "leaf_spine", "spine_core")}
    for name, count in counts.items():
        if getattr(stated.before, name) != count:
            yield f"the design states that {getattr(stated.before, name)} {name} exist, but {count} do"
