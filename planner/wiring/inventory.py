"""Every device and link of a plan by name and place, over all its fabrics. All exports take their names from here."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np
import pandas as pd

from planner.results.network import ROLES, STAGES, is_new
from planner.results.plan import Plan
from planner.results.views import before_extension, fabric_views
from planner.wiring.channel_names import ChannelNames
from planner.wiring.device_table import has_a_row_for_each_host
from planner.wiring.house_names import NODE_PORT, HouseNames, check_apart
from planner.wiring.named_fabric import NamedFabric, Names, texts
from planner.wiring.networks import site_link_table, span_m
from planner.wiring.port_list import MODELS, Device, Port, managed_in, ports_of

_LINKS_AT_A_TIME = 20_000


def _prefixes(names: list[str], stem: str) -> dict[str, str]:
    """Safe in a host name, and apart even where the names differ only in what is dropped."""
    slugs = [re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:16].strip("-") for name in names]
    if len(set(slugs)) < len(slugs) or not all(slug[:1].isalpha() for slug in slugs):
        slugs = [f"{stem}{number}" for number in range(1, len(names) + 1)]
    return {name: f"{slug}-" for name, slug in zip(names, slugs, strict=True)}


class Inventory:
    """The inventory of what is installed in one phase, by default the last."""

    def __init__(self, plan: Plan, phase: int | None = None, names: HouseNames | None = None) -> None:
        self.plan, self.names = plan, names or HouseNames()
        # Filled as links are named: the models and ports whose system has no known name for them.
        self.unnamed_ports: set[tuple[str, str]] = set()
        self.fabrics: list[NamedFabric] = []
        kept = {site.name: site.prefix for site in plan.scenario.sites if site.prefix is not None}
        sites = _prefixes([site.name for site in plan.scenario.sites], "site") | kept
        networks = _prefixes(list(plan.scenario.networks), "net")
        joined = [site + network for site in sites.values() for network in ("", *networks.values())]
        if len(set(joined)) < len(joined):
            sites = {name: f"site{number}-" for number, name in enumerate(sites, 1)} | kept
        for view in fabric_views(plan):
            design = view.design
            back_end = next((each for each in self.fabrics if each.design.site == design.site), None)
            prefixes = sites.get(design.site, ""), networks[design.network] if back_end else ""
            self.fabrics.append(NamedFabric(view, phase, *prefixes, back_end, self.names))
        for index, fabric in enumerate(self.fabrics):
            network = plan.scenario.networks.get(fabric.design.network)
            if network and (
                network.manages_devices or network.border_links or not has_a_row_for_each_host(fabric.view)
            ):
                fabric.port_list = cache(partial(self._port_list, index))
            if network and fabric.view.spec.room.is_own_hall:
                fabric.allowance_m = network.node_route
        if self.names.patterns:
            check_apart(self._all_names())

    def _all_names(self) -> Iterator[str]:
        for fabric in self.fabrics:
            yield from chain(*fabric.own_names.values())
            yield from (each.name for each in fabric.mounted() if each.mount.is_enclosure)
            yield from (device.name for device in fabric.existing_devices.values() if device.role in ROLES)
        cabled = pd.concat(fabric.devices for fabric in self.fabrics)
        yield from cabled["name"][~cabled["role"].isin(ROLES)].unique()

    @cached_property
    def earlier(self) -> "Inventory | None":
        """The inventory of the phase before, or of the existing fabric."""
        if existing := before_extension(self.plan):
            return Inventory(existing, None, self.names)
        phase = self.fabrics[0].view.phase
        return Inventory(self.plan, phase - 1, self.names) if phase > 1 else None

    def _port_list(self, index: int) -> list[Port]:
        """What an earlier phase cabled keeps its place in the list, also if it has moved down its rack."""
        fabric = self.fabrics[index]
        existing = fabric.view.layout.existing_host_ports
        before = [Port(Device(port.device, port.role, port.model, port.rack), port.number) for port in existing]
        if not is_new(fabric.network.links).any():
            return before
        if fabric.view.phase > 1 and self.earlier:
            before = self.earlier._port_list(index)
        ports = chain(before, self._ports(fabric))
        return list({(port.device.name, port.number): port for port in ports}.values())

    def _ports(self, fabric: NamedFabric) -> Iterator[Port]:
        """Rack by rack, so that what is close together shares a leaf."""
        scenario, design = self.plan.scenario, fabric.design
        network, hosts = scenario.networks[design.network], list[Device]()
        if network.manages_devices:
            for each in (each for each in self.fabrics if each.design.site == design.site):
                by_rack = each.managed_by_rack()
                # The buyer's own names need not sort as the racks are placed.
                for rack in by_rack if each.route_lengths.floor else sorted(by_rack):
                    # A rack lists its nodes first.
                    own = self.plan.parts.ports_of(by_rack[rack][0].model, design.network)
                    yield from managed_in(rack, by_rack[rack], network, own)
        elif fabric.back_end:
            hosts = fabric.back_end.own_devices["node"]
        for host in hosts + fabric.other_hosts(network.other_hosts):
            yield from ports_of(host, network.ports_per_node or 1)
        border = Device(f"{fabric.site_prefix}{fabric.network_prefix}border", "border", MODELS["border"])
        yield from ports_of(border, network.border_links)

    @cached_property
    def devices(self) -> pd.DataFrame:
        """Each device once, by its name."""
        devices = pd.concat(fabric.devices for fabric in self.fabrics).drop_duplicates("name")
        return devices.set_index("name", drop=False).rename_axis(None)

    def devices_at(self, links: pd.DataFrame, side: str) -> pd.DataFrame:
        """The device at one end of each of these links."""
        return self.devices.loc[links[f"{side}_device"]].set_axis(links.index)

    def within(self, site: str, links: pd.DataFrame) -> pd.DataFrame:
        """Those of these links that have both ends at one site."""
        own = self.devices.index[self.devices["site"] == site]
        return links[links["b_device"].isin(own) & (links["stage"] != "site_site")]

    def links(self, only_new: bool = False) -> Iterator[pd.DataFrame]:
        """A row for each link, a slice at a time. End ``a`` is the lower tier, or the earlier site.

        ``only_new`` leaves out the links that an extension keeps as they are. Labels are those of the last phase.
        """
        cables = [int(fabric.final_network.links["label"].to_numpy().max(initial=-1)) + 1 for fabric in self.fabrics]
        across, last = site_link_table(self.plan), Inventory(self.plan) if self.fabrics[0].view.later else self
        digits, plant = len(str(sum(cables) + len(across))), ChannelNames(last.fabrics)
        for index, fabric in enumerate(self.fabrics):
            labels = fabric.cable_labels(sum(cables[:index]) + 1, digits)
            is_wanted = is_new(fabric.links)
            wanted = fabric.links[is_wanted] if only_new and not is_wanted.all() else fabric.links
            # With no link at all, one empty slice still has the columns.
            for start in range(0, len(wanted) or not any(cables), _LINKS_AT_A_TIME):
                links = wanted.iloc[start : start + _LINKS_AT_A_TIME]
                named = self._named(links, (fabric, fabric), labels[links["label"]])
                yield plant.added_to(named, index, pd.Index(fabric.final_rows[links.index]))
        for _, links in (across[is_new(across)] if only_new else across).groupby(["a_site", "b_site"]):
            one, other = (self.fabrics[links[f"{side}_site"].iloc[0]] for side in "ab")
            if "cable_label" in links:
                labels = links["cable_label"].to_numpy(dtype=object)
            else:
                labels = texts(links["label"].to_numpy(), lambda label: f"C{sum(cables) + label + 1:0{digits}}")
            named = self._named(links, (one, other), labels)
            # A leased link's cable is only the patch cable at each of its ends.
            yield plant.added_to(named.assign(length_m=span_m(self.plan)), None, links.index)

    def _named(self, links: pd.DataFrame, ends: tuple[NamedFabric, NamedFabric], labels: Names) -> pd.DataFrame:
        column = {name: links[name].to_numpy() for name in links}
        parts = np.array([*ends[0].network.part_ids, ""], dtype=object)
        lengths = np.array([cable.length_m if (cable := self.plan.parts.cables.get(part)) else 0.0 for part in parts])
        table = {
            "plane": column["plane"] + 1,
            "stage": np.array([*STAGES, "site_site"], dtype=object)[column["stage"]],
            "gbps": column["gbps"],
            "cable_label": labels,
            "cable": parts[column["cable"]],
            "route_m": column["route_m"],
            "length_m": column.get("length_m", lengths[column["cable"]]),
        }
        for side, fabric in zip("ab", ends, strict=True):
            table |= fabric.end(side, *(column[f"{side}_{name}"] for name in ("device", "cage", "lane")))
            table[f"{side}_module"] = parts[column[f"{side}_module"]]
            if self.names.ports or NODE_PORT in self.names.patterns:
                own, ports = fabric.house_ports(side, links, table["stage"]), table[f"{side}_port"]
                table[f"{side}_port"] = np.where(is_left := pd.isna(own), ports, own)
                is_left &= (table["stage"] != "node_leaf") | (side == "b")
                left = zip(table[f"{side}_model"][is_left], ports[is_left], strict=True)
                self.unnamed_ports |= {(model, port) for model, port in left if model in self.names.ports}
        return pd.DataFrame(table | {"network": ends[0].design.network})
