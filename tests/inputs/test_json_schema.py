from planner.inputs.catalog.tables import load_catalog
from planner.inputs.scenario.json_schema import scenario_schema


def descriptions(schema, path=()):
    """Of every key, also within lists, mappings and alternatives."""
    for name, key in schema.get("properties", {}).items():
        if path != ("networks",):  # those are the catalog's names, not keys
            yield ".".join((*path, name)), key.get("description", "")
            yield from descriptions(key, (*path, name))
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if inner:
            yield from descriptions(inner, path if "anyOf" in schema else (*path, "*"))


def test_every_key_has_a_description():
    found = dict(descriptions(scenario_schema(load_catalog())))
    assert [key for key, text in found.items() if not text.partition(". Default")[0]] == []
    assert {"limits", "workload.kind", "sites.*.power", "networks.*.speed", "finance.discounts.*.rate"} <= set(found)
    assert found["fabric.min_spines"] == "The fewest spines in each pod and plane. Default: 2"
