"""Values that the shell can complete."""

from planner.resources import data_folder


def examples() -> list[str]:
    return sorted(path.stem for path in data_folder("scenarios").glob("*.yaml"))


def systems() -> list[str]:
    from planner.inputs.catalog.tables import load_catalog

    return list(load_catalog().systems)


def parts() -> list[str]:
    from planner.inputs.catalog.tables import load_catalog

    return sorted(load_catalog().ids)


def keys() -> list[str]:
    from planner.inputs.fields import dotted_keys
    from planner.inputs.scenario.schema import Scenario

    return [f"{key}=" for key in dotted_keys(Scenario)]
