"""A fabric as a file tells it, whatever the format. What a format does not tell is blank."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple


class DumpDevice(NamedTuple):
    """A switch chip, or an adapter. Only the ``key`` is sure to be its own."""

    key: str
    kind: Literal["switch", "adapter"]
    # A switch's name or, for an adapter, its name within its host.
    name: str
    # An adapter's. Blank if it is unnamed.
    host: str = ""
    # As the file has it: a catalog id, a manufacturer's number or a few words. An adapter has its host's.
    model: str = ""
    # The data ports that a switch shows, linked or not.
    ports: int | None = None
    # Shared by the chips of one director.
    chassis: str = ""
    rack: str = ""
    # The device id of a switch's chip, in hexadecimal.
    chip: str = ""
    # For a director that is taken as one switch, the cages of its line cards.
    fitted_cages: int = 0


class DumpEnd(NamedTuple):
    device: str
    port: str
    module: str = ""


class DumpLink(NamedTuple):
    """A pair of ports. Links with the same ``label`` share a cable. Parts are as the file names them."""

    a: DumpEnd
    b: DumpEnd
    gbps: int | None = None
    cable: str = ""
    length_m: float | None = None
    label: str = ""


class Remark(NamedTuple):
    """What reading a file left out, or took for granted. ``code`` is that of the finding which says so."""

    code: str
    subject: str


@dataclass(frozen=True)
class Dump:
    """Each link is here once, and a link to an adapter has it as end ``a``."""

    format: str
    devices: dict[str, DumpDevice]
    links: list[DumpLink]
    remarks: tuple[Remark, ...] = ()

    @cached_property
    def names(self) -> dict[str, str]:
        """The names to show, by key: an adapter with its host, and with its key where the name is not its own."""
        plain = {key: f"{device.host} {device.name}".strip() for key, device in self.devices.items()}
        uses = Counter(plain.values())
        return {key: name if name and uses[name] == 1 else f"{name} {key}".strip() for key, name in plain.items()}

    def describe(self, link: DumpLink) -> str:
        return " to ".join(map(self._describe_end, (link.a, link.b)))

    def _describe_end(self, end: DumpEnd) -> str:
        name = self.names[end.device]
        return name if self.devices[end.device].kind == "adapter" else f"{name} port {end.port}"
