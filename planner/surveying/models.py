"""Which of the catalog's switches a dump's switches are."""

import re
from functools import cache

from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps.dump import Dump, DumpDevice
from planner.inputs.fields import squeezed
from planner.surveying.directors import SLOT


def ports_of(switch: Switch) -> int:
    """The ports of one chip, with none split."""
    return min(mode.ports for mode in switch.port_modes) // switch.chips


def models_of(dump: Dump, catalog: Catalog) -> tuple[dict[str, str], frozenset[str]]:
    """Catalog ids by switch, and the switches of which only the chip is known."""
    by_name = _by_name(catalog)

    @cache
    def named(model: str) -> str | None:
        words = (model, model.partition("-")[0], *model.split())
        return next(filter(None, (by_name.get(squeezed(word)) for word in words)), None)

    @cache
    def assumed(chip: str, model: str, ports: int | None) -> str | None:
        """A switch that does not name its model has no system of its own, and is described by its chip's family."""
        alike = [
            switch
            for switch in catalog.switches.values()
            if chip in (each.removeprefix("0x") for each in switch.device_ids)
            or (not chip and switch.device_ids and switch.description.partition(" ")[0] == model)
        ]
        alike.sort(key=lambda switch: (not _shows(switch, ports), bool(switch.subnet_manager)))
        return alike[0].id if alike else None

    models, guessed = {}, set()
    for key, device in dump.devices.items():
        if device.kind != "switch":
            continue
        if model := named(device.model):
            models[key] = model
        elif not _is_of_a_director(device) and (model := assumed(device.chip, device.model, device.ports)):
            models[key] = model
            guessed.add(key)
    return models, frozenset(guessed)


def _is_of_a_director(device: DumpDevice) -> bool:
    return bool(device.fitted_cages or SLOT.search(device.name))


def _shows(switch: Switch, ports: int | None) -> bool:
    """A planarized switch shows a few internal ports too."""
    if switch.planarized:
        return (ports or 0) >= ports_of(switch)
    return any(ports == mode.ports // switch.chips for mode in switch.port_modes)


def _by_name(catalog: Catalog) -> dict[str, str]:
    """A whole id or number wins.

    A switch reports its number without the suffix for airflow, if that names one model.
    """
    whole, stems = dict[str, str](), dict[str, set[str]]()
    for key, switch in catalog.switches.items():
        numbers = [switch.part_number, *switch.aliases, *switch.numbers_by_airflow.values()]
        whole |= {squeezed(name): key for name in (switch.description, switch.name, *numbers) if name}
        for stem in (name.partition("-")[0] for name in (key, *numbers)):
            if re.search(r"[A-Za-z]\d{3}", stem):
                stems.setdefault(squeezed(stem), set()).add(key)
    single = {stem: min(keys) for stem, keys in stems.items() if len(keys) == 1}
    return single | whole | {squeezed(key): key for key in catalog.switches}
