"""A standing fabric's links, in the columns that a survey reads as an inventory."""

import pandas as pd

from planner.inputs.dumps.cable_rows import CableRow
from planner.inputs.dumps.dump import Dump, DumpEnd


def standing_links(dump: Dump) -> pd.DataFrame:
    """A device whose name is not its own goes by its key."""

    def named(end: DumpEnd) -> tuple[str, str]:
        device = dump.devices[end.device]
        if device.kind == "switch" or not device.host:
            return device.name if dump.names[end.device] == device.name else device.key, end.port
        return device.host, device.name if device.name and end.port in (
            "1",
            device.name,
        ) else f"{device.name} {end.port}".strip()

    rows = []
    for a, b, *cable in dump.links:
        one, other = dump.devices[a.device], dump.devices[b.device]
        rows.append((*named(a), *named(b), one.model, other.model, one.rack, other.rack, a.module, b.module, *cable))
    return pd.DataFrame(rows, columns=list(CableRow._fields[: CableRow._fields.index("stage")]))
