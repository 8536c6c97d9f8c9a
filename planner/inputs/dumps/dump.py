"""A fabric as a file tells it, whatever the format. What a format does not tell is blank."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Device(NamedTuple):
    """A switch chip, or an adapter. Only the ``key`` is sure to be its own."""

    key: str
    kind: Literal["switch", "adapter"]
    # A switch's name or, for an adapter, its name within its host.
    name: str
    # An adapter's. Blank if it is unnamed.
    host: str = ""
    # As the file has it: a catalog id, a maker's number or a few words. An adapter has its host's.
    model: str = ""
    # The data ports that a switch shows, linked or not.
    ports: int | None = None
    # Shared by the chips of one director.
    chassis: str = ""
    rack: str = ""


class End(NamedTuple):
    device: str
    port: str
    module: str = ""


class Link(NamedTuple):
    """A pair of ports. Links with the same ``label`` share a cable. Parts are as the file names them."""

    a: End
    b: End
    gbps: int | None = None
    cable: str = ""
    length_m: float | None = None
    label: str = ""


@dataclass(frozen=True)
class Dump:
    """Each link is here once, and a link to an adapter has it as end ``a``."""

    format: str
    devices: dict[str, Device]
    links: list[Link]
