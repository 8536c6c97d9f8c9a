"""A fabric that no few counts describe, stored device by device and link by link: an extension, or one of blocks."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import PlainSerializer

from planner.inputs.fields import Frozen
from planner.results.listed_plant import ListedPlant, Passage
from planner.results.listed_plant import Stage as Stage

# An ``adapter`` is of a node that has no name. A ``host`` has no GPUs, and a ``switch`` is of no tier.
Role = Literal["node", "leaf", "spine", "core", "manager", "adapter", "host", "switch"]
UNKNOWN = -1


class Unit(NamedTuple):
    """A device. Groups and pods count from 0. Only a rack that has a ``row`` is on the floor plan."""

    group: int
    pod: int
    role: Role
    name: str
    model: str
    rack: str = ""
    row: int = UNKNOWN
    slot: int = 0
    # The cages of a director's line cards. It is 0 for a device that has all the cages of its model.
    fitted_cages: int = 0


class End(NamedTuple):
    """One end of a link.

    ``device`` counts the link inventory's. Cages count from 1, and a link's ``lane`` in its cage from 0.
    """

    device: int
    cage: int
    lane: int
    module: str = ""


class Link(NamedTuple):
    """One link. End ``a`` is the lower tier. A blank cable is unknown. Only a link that is put in has a route.

    With a ``passage``, its cable ends at a panel or a shuffle.
    """

    plane: int
    stage: Stage
    gbps: int
    a_device: int
    a_cage: int
    a_lane: int
    a_module: str
    b_device: int
    b_cage: int
    b_lane: int
    b_module: str
    cable: str = ""
    label: str = ""
    length_m: float = 0.0
    route_m: float = 0.0
    passage: Passage | None = None

    @property
    def a(self) -> End:
        return End(self.a_device, self.a_cage, self.a_lane, self.a_module)

    @property
    def b(self) -> End:
        return End(self.b_device, self.b_cage, self.b_lane, self.b_module)

    @property
    def parts(self) -> tuple[str, ...]:
        patch = (self.passage.patch,) if self.passage else ()
        return self.cable, self.a_module, self.b_module, *patch


def speeds_in_use(devices: Sequence[Unit], links: Iterable[Link]) -> frozenset[tuple[str, int]]:
    """Each model with each speed that these links run at in its numbered cages, which leaves out a management port."""
    return frozenset(
        (devices[end.device].model, link.gbps) for link in links for end in (link.a, link.b) if end.cage > 0
    )


class HostPort(NamedTuple):
    """A port at which an existing link of another network ends. ``number`` counts its device's for that network."""

    number: int
    device: str
    role: str
    model: str
    rack: str

    @property
    def is_of_server(self) -> bool:
        return self.role in ("node", "host")


class SiteEnd(NamedTuple):
    """One site's end of a link to another ``site``, which counts the scenario's.

    Two sites list the links between them in the same order, with the existing ones first.
    """

    site: int
    plane: int
    device: int
    cage: int
    lane: int
    is_new: bool = True
    label: str = ""


def _as_rows(links: tuple[Link, ...]) -> list[tuple[object, ...]]:
    """The links as rows to store. A row has the column for a passage only if its link has one."""
    return [link if link.passage else link[:-1] for link in links]


_Links = Annotated[tuple[Link, ...], PlainSerializer(_as_rows, when_used="json")]


def _device_rows(devices: tuple[Unit, ...]) -> list[tuple[object, ...]]:
    """The devices as rows to store. Only a director's has the column for its cages."""
    return [device if device.fitted_cages else device[:-1] for device in devices]


class LinkInventory(Frozen):
    """Every device and link of a fabric.

    The first so many devices exist already. A cable that is moved is taken out and put in under one label.
    """

    devices: Annotated[tuple[Unit, ...], PlainSerializer(_device_rows, when_used="json")]
    standing_devices: int
    kept: _Links
    taken_out: _Links
    put_in: _Links
    # The route of a new link that has an end with no place on the floor plan.
    allowance_m: float
    # In another network, whose nodes only stand for ports: those ports, in the order of its existing nodes.
    host_ports: tuple[HostPort, ...] = ()
    plant: ListedPlant = ListedPlant()
    site_ends: tuple[SiteEnd, ...] = ()

    def existing_part(self) -> "LinkInventory":
        before = {"kept": self.kept + self.taken_out, "taken_out": (), "put_in": (), "plant": self.plant.existing()}
        before["site_ends"] = tuple(end for end in self.site_ends if not end.is_new)
        return self.model_copy(update=before | {"devices": self.devices[: self.standing_devices]})


class BlockDesign(Frozen):
    """One system's share of a fabric. Its NICs and its ``leaf`` are those of its new nodes, if it has any."""

    system: str
    gpus: int
    nodes: int
    standing_nodes: int
    # New nodes that go on existing leaves.
    filled_nodes: int
    nic: str
    nic_ports: int
    nics_per_node: int
    gbps_per_gpu: float
    leaf: str
    groups: int
    leaves: int


class Census(Frozen):
    gpus: int
    nodes: int
    leaves: int
    spines: int
    cores: int
    node_leaf_links: int
    leaf_spine_links: int
    spine_core_links: int


class Extension(Frozen):
    """The existing fabric, and what is done to its links.

    A link that is ``recabled`` gets a new cable, whether it moves or not.
    """

    before: Census
    links_moved: int
    links_recabled: int
    links_added: int
    # What the files did not tell, in sentences.
    assumptions: tuple[str, ...]
    # What is amiss in the existing fabric, and stays so.
    flaws: tuple[str, ...]
