"""Rules of the architecture that no import contract can state."""

import ast
from collections import defaultdict
from pathlib import Path

import planner

ROOT = Path(planner.__file__).parent
MODULES = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text("utf-8")) for path in ROOT.rglob("*.py")}
# These choose the form in which a fabric is stored, write it or decode it.
KNOW_THE_KIND_OF_FABRIC = (
    "families/",
    "inputs/scenario/fabrics.py",
    "inputs/scenario/link_by_link.py",
    "results/design.py",
    "results/views.py",
    "wiring/device_table.py",
    "wiring/link_counts.py",
    "wiring/networks.py",
)
# These have ``blocks`` of another meaning: the scenario's key, and the pieces of a hall, a MILP or a report.
OTHER_BLOCKS = "cluster", "self", "milp", "section", "decision", "full_pod"


def asks_for_the_kind_of_fabric(node):
    if not isinstance(node, ast.Attribute):
        return False
    if node.attr == "blocks":
        return not ast.unparse(node.value).endswith(OTHER_BLOCKS)
    return node.attr in ("registry", "extension", "is_link_by_link")


def test_only_the_families_and_the_storage_ask_which_kind_a_fabric_is():
    asking = {name for name, tree in MODULES.items() if any(map(asks_for_the_kind_of_fabric, ast.walk(tree)))}
    assert {name for name in asking if not name.startswith(KNOW_THE_KIND_OF_FABRIC)} == set()
    assert all(any(name.startswith(allowed) for name in asking) for allowed in KNOW_THE_KIND_OF_FABRIC)


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for name, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(name)
    assert homes["Plan"] == ["results/plan.py"]
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}
