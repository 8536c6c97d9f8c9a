"""Values that the shell can complete."""

import planner
from planner.resources import data_folder


def examples() -> list[str]:
    return sorted(path.stem for path in data_folder("scenarios").glob("*.yaml"))


def systems() -> list[str]:
    return list(planner.load_catalog().systems)


def parts() -> list[str]:
    return sorted(planner.load_catalog().ids)


def keys() -> list[str]:
    from planner.inputs.fields import dotted_keys
    from planner.inputs.scenario.schema import Scenario

    return [f"{key}=" for key in dotted_keys(Scenario)]
