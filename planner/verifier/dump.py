"""The existing part of an extension, compared with the dump or the saved plan that it was taken from.

It shares the readers of those files with the search, but not the import that turns them into devices and links.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps.dump import Dump, DumpLink
from planner.results.network import Network, is_new
from planner.results.plan import Plan
from planner.surveying.directors import with_whole_directors
from planner.surveying.ports import seat_of
from planner.surveying.purchase import EarlierPurchase, earlier_purchase
from planner.surveying.reading import read_dump
from planner.verifier.listed_plant import check_against_saved_plant
from planner.wiring.inventory import Inventory

_Pair = tuple[str, ...]
_OF_A_SITE_LINK = ["cable_label", "cable", "gbps", "a_device", "a_port", "a_module", "b_device", "b_port", "b_module"]


class _NamedEnd(NamedTuple):
    device: str
    switch: Switch | None
    seat: tuple[int, int]
    module: str


class _PlannedLink(NamedTuple):
    ends: tuple[_NamedEnd, ...]
    gbps: int
    cable: str
    label: str


def check_all_against_files(plan: Plan, networks: Sequence[Network], catalog: Catalog) -> Iterator[str]:
    """Checks each back end that exists. Those come first, in the order of the saved plan's sites."""
    standing = plan.scenario.standing
    if not (purchase := earlier_purchase(plan.scenario)):
        yield from check_against_files(networks[0], standing.files, catalog)
        return
    back_ends = [network for network in networks if network.view.design.is_back_end]
    if len(back_ends) < len(purchase.sites):
        yield "a site of the saved plan is dropped"
    for network, earlier in zip(back_ends, purchase.sites.values(), strict=False):
        yield from check_against_files(network, standing.files, catalog, earlier.dump)
        yield from _check_plant(network, earlier)
    if purchase.site:
        yield from _check_site_links(plan, purchase)


def _check_site_links(plan: Plan, purchase: EarlierPurchase) -> Iterator[str]:
    def between_sites(tables: Iterable[pd.DataFrame]) -> set[tuple[str, ...]]:
        rows = (links.loc[links["stage"] == "site_site", _OF_A_SITE_LINK].astype(str) for links in tables)
        return {row for links in rows for row in links.itertuples(index=False, name=None)}

    existing = Inventory(plan).earlier
    if differing := between_sites(existing.links() if existing else ()) ^ between_sites([purchase.links]):
        yield f"cable {min(differing)[0]} between the sites is not kept as the saved plan has it"


def check_against_files(
    network: Network, files: Sequence[str], catalog: Catalog, saved: Dump | None = None
) -> Iterator[str]:
    """Checks the existing part of a network against its files.

    ``saved`` is what was built of a saved plan, at the site of this network.
    """
    dump = with_whole_directors(read_dump([Path(file) for file in files], catalog, saved))
    names = _Names(dump)
    planned = _planned_links(network, names, catalog)
    given = defaultdict[_Pair, list[DumpLink]](list)
    for link in dump.links:
        given[tuple(sorted(names.by_key[end.device] for end in (link.a, link.b)))].append(link)

    for pair in sorted(planned.keys() | given.keys()):
        if len(planned[pair]) != len(given[pair]):
            yield f"the files have {len(given[pair])} links between {' and '.join(pair)}, but the plan has {len(planned[pair])}"
            return
    for pair, links in given.items():
        for link in links:
            if not any(_is_same(dump, names, catalog, link, other) for other in planned[pair]):
                yield f"the files give the link from {dump.describe(link)} other ports, parts or a label than the plan"
                return
    fitted = {names.of(name): cages for name, cages in network.devices[["name", "fitted_cages"]].to_numpy() if cages}
    if fitted != {names.by_key[key]: each.fitted_cages for key, each in dump.devices.items() if each.fitted_cages}:
        yield "the files give a director other line cards than the plan"
    # A slow link counts at the speed of its peers, and a link of no known speed may have any.
    speeds = {link.gbps for link in dump.links}
    if all(speeds) and (unknown := {link.gbps for links in planned.values() for link in links} - speeds):
        yield f"no link in the files runs at {min(unknown)} Gb/s, as one that exists does in the plan"


def _check_plant(network: Network, purchase: EarlierPurchase) -> Iterator[str]:
    """Checks the existing plant against the files. Only a saved plan lists trunks and shuffles."""
    view = purchase.back_end.view
    fittings = view.parts.fittings
    trunks = sum(line.installed for line in view.lines if line.id in fittings and fittings[line.id].kind == "trunk")
    links = purchase.links_of(view.design.network)
    yield from check_against_saved_plant(network, links[links["b_device"].isin(network.devices["name"])], trunks)


class _Names:
    """A plan writes each name as a host name, and numbers those that are then alike.

    Such devices go by one name here.
    """

    def __init__(self, dump: Dump) -> None:
        plain = {
            key: re.sub(r"[^\w.-]+", "-", device.host or dump.names[key]).strip("-").lower()
            for key, device in dump.devices.items()
        }
        devices = {(plain[key], device.host or (key,)) for key, device in dump.devices.items()}
        uses = Counter(name for name, _ in devices)
        self._shared = {name: name for name, count in uses.items() if count > 1}
        if uses[""]:
            # A device with nothing left of its name is called after its role.
            self._shared |= dict.fromkeys(("node", "adapter", "host", "manager", "leaf", "spine", "core", "switch"), "")
        self.by_key = {key: self.of(name) for key, name in plain.items()}

    def of(self, name: str) -> str:
        name = stem = name.lower()
        while True:
            name = self._shared.get(stem, name)
            stem, _, number = stem.rpartition("-")
            if not (stem and number.isdecimal()):
                return name


def _planned_links(network: Network, names: _Names, catalog: Catalog) -> dict[_Pair, list[_PlannedLink]]:
    existing = network.devices[~is_new(network.devices)]
    devices = {
        row: (names.of(name), catalog.switches.get(model))
        for row, name, model in existing[["name", "model"]].itertuples(name=None)
    }
    parts = [*network.part_ids, ""]
    links = network.existing_links()
    sides = []
    for side in "ab":
        columns = (links[f"{side}_{column}"].tolist() for column in ("device", "cage", "lane", "module"))
        sides.append(
            [
                _NamedEnd(*devices.get(device, ("a new device", None)), (cage, lane), parts[module])
                for device, cage, lane, module in zip(*columns, strict=True)
            ]
        )
    planned = defaultdict[_Pair, list[_PlannedLink]](list)
    facts = (links[column].tolist() for column in ("gbps", "cable", "label"))
    for a, b, gbps, cable, label in zip(*sides, *facts, strict=True):
        planned[tuple(sorted((a.device, b.device)))].append(
            _PlannedLink((a, b), gbps, parts[cable], network.labels[label])
        )
    return planned


def _is_same(dump: Dump, names: _Names, catalog: Catalog, given: DumpLink, planned: _PlannedLink) -> bool:
    """What the files leave out, or call by a name that is no catalog id, is the import's to assume."""
    if given.label and given.label != planned.label:
        return False
    if given.cable in catalog.cables and planned.cable not in (given.cable, ""):
        return False

    def agrees(side: int, end: _NamedEnd) -> bool:
        key, port, module = (given.a, given.b)[side]
        device = dump.devices[key]
        if names.by_key[key] != end.device:
            return False
        # An inventory may name two transceivers for one cage, of which the import takes one.
        if dump.format == "plan" and module in catalog.modules and end.module not in (module, ""):
            return False
        if end.switch is None:
            return True
        if device.model in catalog.switches and device.model != end.switch.id:
            return False
        return seat_of(port, device, end.switch, planned.gbps) == end.seat

    one, other = planned.ends
    return (agrees(0, one) and agrees(1, other)) or (agrees(0, other) and agrees(1, one))
