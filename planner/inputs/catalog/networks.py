"""What a catalog says of the networks beside the back end."""

from typing import Annotated

from planner.inputs.catalog.parts import Ids, Metres, NotEmpty, Ratio, Row, Texts, Whole
from planner.inputs.fields import Count, Id, YesNo, between
from planner.inputs.text import units

PerRack = Annotated[int, between(units.whole, 0, 32)]


class NetworkKind(Row):
    """What a network other than the back end is like, unless the scenario says otherwise."""

    # The kinds whose traffic it carries, and which so cannot be planned beside it.
    serves: Ids = ()
    ports_per_node: Count
    gbps: Count
    oversubscription: Ratio = 1.0
    core_oversubscription: Ratio = 1.0
    redundancy: Count = 1
    technologies: Annotated[Ids, NotEmpty]
    nics: Annotated[Ids, NotEmpty]
    node_route_m: Metres
    border_uplinks: Whole | None = None
    # Set for the kind that also has a port for every switch, appliance and PDU.
    pdus_per_rack: PerRack | None = None


class Ports(Row):
    """What a node of some systems has for some networks. The networks that name one ``nic`` share those adapters."""

    systems: Annotated[Ids, NotEmpty]
    networks: Annotated[Ids, NotEmpty]
    nic: Annotated[Id, NotEmpty]
    nics_per_node: Count
    ports_per_node: Count
    gbps: Count
    included: YesNo = True
    # What a rack of these nodes holds, for the network that manages it.
    pdus_per_rack: PerRack | None = None
    switch_trays: PerRack = 0
    power_shelves: PerRack = 0
    management_switches: PerRack = 0
    estimated_fields: Texts = ()


def host_id(network: str) -> str:
    """The id of the system that stands for a node as this network sees it."""
    return f"{network}-host"
