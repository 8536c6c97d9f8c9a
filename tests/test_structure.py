"""Rules of the architecture that no import contract can state."""

import ast
from collections import defaultdict
from pathlib import Path

import planner

ROOT = Path(planner.__file__).parent
MODULES = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text("utf-8")) for path in ROOT.rglob("*.py")}
# These choose the form in which a fabric is stored, write it or decode it.
KNOW_THE_STORED_FORM = (
    "families/",
    "inputs/scenario/fabrics.py",
    "results/design.py",
    "wiring/device_table.py",
    "wiring/link_counts.py",
    "results/views.py",
    "wiring/networks.py",
)
# These put their questions to the extension family alone.
SERVE_ONLY_EXTENSIONS = "auditing/scope.py", "planning/extending.py", "planning/sizing/extensions.py"


def asks_for_the_stored_form(node):
    if isinstance(node, ast.Name):
        return node.id in ("ExtensionFamily", "extension_family")
    if not isinstance(node, ast.Attribute):
        return False
    return node.attr == "registry" or (node.attr == "blocks" and ast.unparse(node.value).endswith(("design", "spec")))


def test_only_the_families_and_the_storage_ask_how_a_fabric_is_stored():
    asking = {name for name, tree in MODULES.items() if any(map(asks_for_the_stored_form, ast.walk(tree)))}
    assert "results/design.py" in asking
    assert {name for name in asking if not name.startswith(KNOW_THE_STORED_FORM)} <= set(SERVE_ONLY_EXTENSIONS)


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for name, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(name)
    assert homes["Plan"] == ["results/plan.py"]
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}
