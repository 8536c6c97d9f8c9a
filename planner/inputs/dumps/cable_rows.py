"""A list of cables, whatever file it came from: devices and ports by their names."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from planner.inputs.dumps.dump import Remark

LINKS_CSV, NETBOX, SHEET = "links-csv", "netbox-cables", "cabling-sheet"
# An unnamed device is an adapter whose host is not known.
Kind = Literal["switch", "host", "panel", "unnamed"]


class CableRow(NamedTuple):
    """The fields are the columns of the planner's own list."""

    a_device: str
    a_port: str
    b_device: str
    b_port: str
    a_model: str = ""
    b_model: str = ""
    a_rack: str = ""
    b_rack: str = ""
    a_module: str = ""
    b_module: str = ""
    gbps: int | None = None
    cable: str = ""
    length_m: float | None = None
    cable_label: str = ""
    stage: str = ""
    network: str = ""

    @property
    def ends(self) -> tuple[tuple[str, str], tuple[str, str]]:
        return (self.a_device, self.a_port), (self.b_device, self.b_port)

    def turned(self) -> "CableRow":
        return CableRow._make(self[at] for at in _TURNED)

    def describe(self) -> str:
        return f"{self.a_device} {self.a_port} to {self.b_device} {self.b_port}"


_OTHER_SIDE = {"a_": "b_", "b_": "a_"}
_TURNED = [CableRow._fields.index(_OTHER_SIDE.get(name[:2], name[:2]) + name[2:]) for name in CableRow._fields]


class CableList(NamedTuple):
    format: str
    rows: list[CableRow]
    remarks: tuple[Remark, ...] = ()
    # What the file says that its devices are, by their names.
    kinds: Mapping[str, Kind] = MappingProxyType({})
    # The cables that the file says are not laid yet. They are not among the rows.
    planned: Sequence[CableRow] = ()


def joined(lists: Sequence[CableList]) -> CableList:
    """Several sheets or files as one list, of the first one's format."""
    return CableList(
        lists[0].format,
        [row for cables in lists for row in cables.rows],
        tuple(remark for cables in lists for remark in cables.remarks),
        {name: kind for cables in lists for name, kind in cables.kinds.items()},
        [row for cables in lists for row in cables.planned],
    )
