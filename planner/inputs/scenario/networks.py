"""What a scenario asks of a network beside the back end."""

from typing import Annotated, Any

from pydantic import model_validator

from planner.counting import ceil_div
from planner.inputs.catalog.networks import PerRack
from planner.inputs.catalog.parts import Ids, Metres, Ratio, Texts, Whole
from planner.inputs.fields import Frozen, Gbps, Id, YesNo, between, listed
from planner.inputs.scenario.reservations import Reservation
from planner.inputs.text import units


class NetworkSettings(Frozen):
    ports_per_node: Annotated[Annotated[int, between(units.whole, 1, 32)] | None, "Over all planes"] = None
    speed: Annotated[Gbps | None, "Gb/s of each port"] = None
    oversubscription: Annotated[Ratio | None, "At the leaf"] = None
    core_oversubscription: Annotated[Ratio | None, "At the spine"] = None
    redundancy: Annotated[Annotated[int, between(units.whole, 1, 8)] | None, "Separate planes for the ports"] = None
    technologies: Annotated[Ids, "The technologies to consider"] = ()
    vendors: Annotated[Texts, "The switch manufacturers to consider. By default all"] = ()
    switches: Annotated[Ids, "The ids of the switches to consider. By default all"] = ()
    nic: Annotated[Id | None, "The id of the node's adapter"] = None
    buy_nics: Annotated[YesNo | None, "Whether the adapters are bought, rather than come with the nodes"] = None
    other_hosts: Annotated[Whole, "Storage and login servers with the same ports, at each site"] = 0
    nodes_left_out: Annotated[Whole, "Existing nodes with no port in it. An extension counts them itself"] = 0
    node_route: Annotated[Metres | None, "Metres from a node to its leaf"] = None
    uplink_route: Annotated[Metres | None, "Metres between switches"] = None
    border_uplinks: Annotated[Whole | None, "Links to the site's own network, over all planes, at each site"] = None
    pdus_per_rack: Annotated[PerRack | None, "PDUs with a management port, in a rack of switches"] = None
    pdus_per_node_rack: Annotated[PerRack | None, "PDUs with a management port, in a rack of nodes"] = None

    @model_validator(mode="before")
    @classmethod
    def _without_reservation(cls, values: Any) -> Any:
        """``plan.json`` stores a network's reservation among these keys. Every new plan works that out anew."""
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if key not in Reservation.model_fields}

    @property
    def manages_devices(self) -> bool:
        return self.pdus_per_rack is not None

    @property
    def border_links(self) -> int:
        """The site's network takes the place of whole hosts."""
        ports = self.ports_per_node or 1
        return ceil_div(self.border_uplinks or 0, ports) * ports


def by_name(value: object) -> object:
    """Networks may be listed by name alone, or each with its settings."""
    items = listed(value)
    if isinstance(items, list | tuple) and all(isinstance(item, str | dict) for item in items):
        items = {name: keys for item in items for name, keys in ({item: {}} if isinstance(item, str) else item).items()}
    return {name: keys or {} for name, keys in items.items()} if isinstance(items, dict) else value
