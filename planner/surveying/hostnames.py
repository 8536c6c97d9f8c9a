"""Hosts that share a name, such as the default of their image."""

from collections import Counter, defaultdict
from dataclasses import replace

from planner.inputs.dumps.dump import Dump, Remark


def with_shared_names_dropped(dump: Dump) -> Dump:
    """A host has each adapter's port once. If most come several times, the name is of many and so names none."""
    ports = defaultdict[str, list[tuple[str, str]]](list)
    for link in dump.links:
        if (adapter := dump.devices[link.a.device]).host and adapter.name:
            ports[adapter.host].append((adapter.name, link.a.port))
    repeating = {host: Counter(own) for host, own in ports.items() if len(set(own)) < len(own)}
    # Some sites give all of a host's adapters one name.
    is_usual = 2 * len(repeating) > len(ports) > 1
    shared = {
        host: max(uses.values())
        for host, uses in repeating.items()
        if 2 * list(uses.values()).count(1) < uses.total() and (len(uses) > 1 or not is_usual)
    }
    if not shared:
        return dump
    devices = {
        key: device._replace(host="", name=f"{device.host} {device.name}") if device.host in shared else device
        for key, device in dump.devices.items()
    }
    remarks = (Remark("shared-hostnames", f"{host} ({count} times)") for host, count in shared.items())
    return replace(dump, devices=devices, remarks=(*dump.remarks, *remarks))
