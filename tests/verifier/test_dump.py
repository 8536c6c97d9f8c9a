"""An import that misreads the existing fabric must not give a plan, even one that adds up."""

from dataclasses import replace
from functools import cache

import pytest

from planner.errors import VerificationError
from planner.families.extension.dump_importer import DumpImporter
from planner.planning.saved import load_verified
from tests.dumps import write_ibnetdiscover
from tests.support import scenario, solve

KEYS = {"switches": ["qm9700"], "media": ["multimode"], "manager": False}


@cache
def first_plan():
    return solve(scenario(128, **KEYS))


@pytest.fixture(params=["plan.json", "fabric.txt"])
def path(request, tmp_path):
    path = tmp_path / request.param
    if path.suffix == ".json":
        path.write_text(first_plan().to_json())
    else:
        write_ibnetdiscover(first_plan(), path)
    return path


def extend(path):
    return solve(scenario(192, standing=str(path), **KEYS))


def misread(monkeypatch, change):
    standing = DumpImporter.standing

    def changed(importer, kits):
        found = standing(importer, kits)
        return replace(found, links=change(list(found.links)))

    monkeypatch.setattr(DumpImporter, "standing", changed)


def with_two_nodes_swapped(links):
    """Swaps the ports that the first two nodes have on one leaf."""
    one, other = (next(link for link in links if link.a_device == node) for node in (0, 1))
    assert one.b_device == other.b_device
    swapped = {
        one: one._replace(b_cage=other.b_cage, b_lane=other.b_lane),
        other: other._replace(b_cage=one.b_cage, b_lane=one.b_lane),
    }
    return [swapped.get(link, link) for link in links]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda links: links[1:], "links between gpu01 and leaf01, but the plan has"),
        (with_two_nodes_swapped, "other ports"),
    ],
)
def test_a_misread_link_is_found(monkeypatch, path, change, fault):
    misread(monkeypatch, change)
    with pytest.raises(VerificationError, match=fault):
        extend(path)


@pytest.mark.parametrize("path", ["plan.json"], indirect=True)
@pytest.mark.parametrize("change", [{"label": "X1"}, {"b_module": "mma4z00-ns-flt"}, {"cable": "mfp7e10-50m"}])
def test_a_misread_part_is_found(monkeypatch, path, change):
    misread(monkeypatch, lambda links: [links[0]._replace(**change), *links[1:]])
    with pytest.raises(VerificationError, match="other ports, parts or a label"):
        extend(path)


@pytest.mark.parametrize("path", ["fabric.txt"], indirect=True)
def test_names_that_the_plan_must_rewrite_are_no_fault(path):
    text = path.read_text()
    for old, new in {"leaf01": "row a", "leaf02": "Row-A", "leaf03": "row-a-2", "spine01": "???"}.items():
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)
    assert extend(path).status == "optimal"


def test_a_saved_extension_verifies_after_its_files_have_gone(path, tmp_path):
    (saved := tmp_path / "extension.json").write_text(extend(path).to_json())
    path.unlink()
    assert load_verified(saved).design.extension
