"""The saved plan that a scenario extends, as far as it was built."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from planner import phrases
from planner.errors import InputError
from planner.inputs.dumps.dump import Dump
from planner.inputs.scenario.fabrics import BACK_END
from planner.inputs.scenario.floor import Spot
from planner.inputs.scenario.room import floor_of
from planner.inputs.scenario.schema import Scenario
from planner.results.link_inventory import HostPort
from planner.results.plan import Plan
from planner.storage.reading import is_saved_plan, read_plan
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import NamedFabric


class EarlierPurchase:
    """What a saved plan built at one ``site``. ``phase`` is the last one that was built, counted from 1.

    Its ``plan``, ``inventory`` and ``links`` cover all sites.
    """

    def __init__(self, plan: Plan, phase: int, site: str, first: "EarlierPurchase | None" = None) -> None:
        self.plan = plan
        self.phase = phase
        self.site = site
        self._first = first
        self._host_ports: dict[str, tuple[HostPort, ...]] = {}

    @cached_property
    def sites(self) -> dict[str, "EarlierPurchase"]:
        """The purchase at each site, in the saved plan's order."""
        if self._first:
            return self._first.sites
        _, *others = self.plan.scenario.rooms
        return {self.site: self} | {site: EarlierPurchase(self.plan, self.phase, site, self) for site in others}

    @cached_property
    def inventory(self) -> Inventory:
        return self._first.inventory if self._first else Inventory(self.plan, self.phase)

    @cached_property
    def links(self) -> pd.DataFrame:
        """Every link of every network, by name."""
        return self._first.links if self._first else pd.concat(self.inventory.links(), ignore_index=True)

    @cached_property
    def fabrics(self) -> dict[str, NamedFabric]:
        """The site's fabrics, by their networks."""
        return {fabric.design.network: fabric for fabric in self.inventory.fabrics if fabric.design.site == self.site}

    @cached_property
    def dump(self) -> Dump:
        """The site's back end, as a survey reads it."""
        from planner.surveying.back_end import dump_of_links  # with networkx, which a new build does without

        return dump_of_links(self.inventory, [self.links_of(BACK_END)])

    @property
    def back_end(self) -> NamedFabric:
        return self.fabrics[BACK_END]

    @property
    def gpus(self) -> int:
        """The GPUs of all sites."""
        return sum(site.back_end.design.gpus for site in self.sites.values())

    def fabric(self, network: str) -> NamedFabric:
        return self.fabrics[network]

    def links_of(self, network: str) -> pd.DataFrame:
        links = self.links[self.links["network"] == network]
        return self.inventory.within(self.site, links) if self.site else links

    def host_ports(self, network: str) -> tuple[HostPort, ...]:
        """The ports at which the host links of another network end, in the order of its nodes."""
        if network not in self._host_ports:
            fabric = self.fabric(network)
            links = fabric.links[fabric.links["stage"] == 0]
            links = links.loc[fabric.network.links.loc[links.index].sort_values(["a_device", "a_cage", "a_lane"]).index]
            numbers = (links["a_cage"] - 1) * fabric.design.links_per_node_cage + links["a_lane"]
            hosts = fabric.devices[["name", "role", "model", "rack"]].iloc[links["a_device"]].to_numpy().tolist()
            ports = zip(numbers.tolist(), hosts, strict=True)
            self._host_ports[network] = tuple(HostPort(number, *host) for number, host in ports)
        return self._host_ports[network]

    def skipped_ports(self, network: str) -> int:
        """The ports that were left empty where a purchase's last devices did not reach every plane.

        The next purchase starts in the first plane again, so that each of its servers has a port in all of them.
        """
        fabric = self.fabric(network)
        cabled = fabric.network.links.loc[fabric.links.index].query("stage == 0")
        return int(cabled["a_device"].nunique()) * fabric.design.rails * fabric.design.planes - len(cabled)

    def occupied(self) -> Iterator[Spot]:
        """The positions of its own hall in which it, or a purchase before it, has a rack."""
        if floor := floor_of(self.plan.scenario.rooms[self.site]):
            yield from floor.occupied
            for fabric in self.fabrics.values():
                yield from (
                    (rack.row, rack.slot) for rack in fabric.view.layout.racks if rack.row >= 0 and any(rack[2:])
                )


@lru_cache(maxsize=2)
def _read(path: Path, phase: int | None, version: tuple[int, int]) -> EarlierPurchase | None:
    """Every round and every alternative asks for it again. ``version`` tells when the file has been rewritten."""
    if not is_saved_plan(path):
        return None
    plan = read_plan(path)
    if plan.status == "infeasible":
        raise InputError(f"standing: {path} is an infeasible plan, so it has no fabric to extend")
    phases = len(plan.scenario.cluster.phases) or 1
    if phase and phase > phases:
        raise InputError(f"standing.phase: is {phase}, but {path} has {phrases.count(phases, 'phase')}")
    return EarlierPurchase(plan, phase or phases, next(iter(plan.scenario.rooms)))


def earlier_purchase(scenario: Scenario, site: str = "") -> EarlierPurchase | None:
    """The purchase at a site, by default the first. ``None`` for a new fabric, and for one that is known from a dump."""
    if not scenario.standing.files:
        return None
    path = Path(scenario.standing.files[0])
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None  # the reader of dumps says what is wrong with it
    purchase = _read(path, scenario.standing.phase, (status.st_ctime_ns, status.st_size))
    if purchase and purchase.site and site:
        return purchase.sites.get(site)
    return purchase if _is_first(scenario, site) else None


def exists_already(scenario: Scenario, site: str) -> bool:
    """Whether the files describe a site. Those that name no site describe the first."""
    return bool(earlier_purchase(scenario, site) or (scenario.standing.files and _is_first(scenario, site)))


def _is_first(scenario: Scenario, site: str) -> bool:
    return not site or site == scenario.sites[0].name
