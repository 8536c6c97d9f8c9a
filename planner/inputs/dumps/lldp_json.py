"""LLDP neighbours as JSON: of lldpd on Cumulus and SONiC, of Cumulus's NVUE, and of EOS."""

from collections.abc import Iterator
from typing import Any

from planner.inputs.dumps.neighbours import Neighbour

# The keys under which an API or a script holds a reply, and which name no device.
_WRAPPERS = "result", "results", "output", "stdout", "data", "interface"
_NAMES = "hostname", "host", "device", "switch", "name"


def tables_in(value: Any, owner: str) -> Iterator[tuple[str, list[Neighbour]]]:
    """Each table with its owner. Many in one file are under their devices' names, or beside them."""
    if isinstance(value, list):
        for entry in value:
            yield from tables_in(entry, owner)
    elif isinstance(value, dict):
        owner = next((value[key] for key in _NAMES if isinstance(value.get(key), str)), owner)
        if "lldpNeighbors" in value:
            yield owner, list(_of_eos(value["lldpNeighbors"]))
        elif _is_lldpd(value):
            yield owner, list(_of_lldpd(value["lldp"]))
        elif any(map(_is_nvue_port, value.values())):
            yield owner, list(_of_nvue(value))
        else:
            for key, entry in value.items():
                yield from tables_in(entry, owner if key in (*_WRAPPERS, "lldp") else key)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_lldpd(value: dict[str, Any]) -> bool:
    return "lldp" in value and all(each == {} or "interface" in each for each in _listed(value["lldp"]))


def _is_nvue_port(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("lldp"), dict) and "neighbor" in value["lldp"]


def _of_eos(neighbours: Any) -> Iterator[Neighbour]:
    if isinstance(neighbours, list):
        for each in neighbours:
            yield Neighbour(_text(each["port"]), _text(each.get("neighborDevice")), _text(each["neighborPort"]))
        return
    for port, entry in neighbours.items():
        for each in entry["lldpNeighborInfo"]:
            far = each["neighborInterfaceInfo"]
            name = far.get("interfaceId_v2") or far["interfaceId"]
            yield Neighbour(port, _text(each.get("systemName")), _text(name), _text(far.get("interfaceDescription")))


def _of_nvue(ports: dict[str, Any]) -> Iterator[Neighbour]:
    for port, entry in ports.items():
        for name, each in entry["lldp"]["neighbor"].items() if _is_nvue_port(entry) else ():
            device, far = each.get("chassis", {}).get("system-name", name), each["port"]
            yield Neighbour(port, _text(device), _text(far["name"]), _text(far.get("description")))


def _of_lldpd(tables: Any) -> Iterator[Neighbour]:
    """Reads lldpd's neighbours.

    Its ``json`` has things under their names, alone or in a list. Its ``json0`` has all in lists, with a name.
    """
    for table in _listed(tables):
        for entry in _listed(table.get("interface", [])):
            for port, each in [(entry["name"], entry)] if "name" in entry else entry.items():
                chassis, far = _listed(each["chassis"])[0], _listed(each["port"])[0]
                device = chassis.get("name") if "id" in chassis else next(iter(chassis), "")
                yield Neighbour(_text(port), _text(device), _text(far["id"]), _text(far.get("descr")))


def _text(value: Any) -> str:
    value = _listed(value)[0]
    return str((value.get("value") if isinstance(value, dict) else value) or "").strip('" ')
