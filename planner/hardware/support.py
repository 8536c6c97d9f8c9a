"""Whose transceivers and cables a host takes, at each level of ``fabric.support``."""

from typing import NamedTuple

from planner.inputs.catalog.parts import Cable, Module, is_branded
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Support

_MERCHANT = {"", "Generic"}


class Host(NamedTuple):
    vendor: str
    is_nic: bool = False


class SupportRules:
    def __init__(self, catalog: Catalog, level: Support) -> None:
        self._is_strict = level != "orderable"
        self._switch_makers = {switch.vendor for switch in catalog.switches.values()} - _MERCHANT
        modules = catalog.modules.values()
        self._with_a_list = {maker for module in modules for maker in (module.vendor, *module.listed_by)} - _MERCHANT

    def takes(self, host: Host, part: Module | Cable, far: Host) -> bool:
        """``far`` is at the link's other end."""
        if not is_branded(part):
            return True
        if host.is_nic and part.nic_vendors and host.vendor not in part.nic_vendors:
            return False
        makers = {part.vendor, *part.listed_by} - _MERCHANT
        if host.vendor in makers:
            return True
        if self._is_strict:
            # Where a NIC's manufacturer lists nothing, the switch's manufacturer answers for the link.
            return host.is_nic and host.vendor not in self._with_a_list and far.vendor in makers
        return part.vendor not in self._switch_makers or (host.is_nic and far.vendor in makers)
