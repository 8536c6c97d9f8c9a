from collections import Counter
from itertools import islice, product
from random import Random

import numpy as np
import pytest

import planner
from planner.costing.metrics import Metric
from planner.families.extension.link_counter import LinkCounter
from planner.families.extension.rewiring import rewire
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.optimise.milp.choice import choose
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import SolveOptions
from planner.planning.limits import problem_of
from planner.results.link_inventory import Link
from tests.dumps import write_ibnetdiscover
from tests.support import edited, scenario, solve, three_quotes


@pytest.mark.parametrize("seed", range(60))
def test_no_even_wiring_disturbs_fewer_links(seed):
    rng, leaves, spines = Random(seed), range(3), range(10, 13)
    standing = [
        Link(0, "leaf_spine", 400, leaf, spine, cable, "", spine, leaf, lane, "", label=f"{leaf} {spine} {cable}")
        for leaf, spine in product(leaves, spines[:2])
        for cable in range(rng.randint(0, 2))
        for lane in range(rng.randint(1, 2))
    ]
    uplinks = {leaf: max(rng.randint(3, 8), sum(link.a_device == leaf for link in standing)) for leaf in leaves}
    room = {spine: rng.randint(5, 9) for spine in spines}

    def disturbed(leaf, spine, links):
        cables = Counter(link.label for link in standing if (link.a_device, link.b_device) == (leaf, spine)).values()
        kept = (np.dot(list(cables), keeps) for keeps in product((0, 1), repeat=len(cables)))
        return sum(cables) - max(each for each in kept if each <= links)

    rows = [[row for row in product((n // 3, n // 3 + 1), repeat=3) if sum(row) == n] for n in uplinks.values()]
    wirings = [each for each in product(*rows) if (np.sum(each, axis=0) <= list(room.values())).all()]
    costs = [
        sum(disturbed(leaf, spine, each[leaf][spine - 10]) for leaf, spine in product(leaves, spines))
        for each in wirings
    ]
    found = rewire([[leaf] for leaf in leaves], uplinks, room, standing)
    assert (found and len(found.taken_out)) == min(costs, default=None)
    if found:
        pairs = Counter([*found.pairs, *((link.a_device, link.b_device) for link in found.kept)])
        assert tuple(tuple(pairs[leaf, spine] for spine in spines) for leaf in leaves) in wirings


def every_design(branch, bounds=()):
    """With the bounds of all the branches above it."""
    if branch.candidate:
        yield branch.candidate, bounds
    for child in branch.expand():
        yield from every_design(child, (*bounds, branch.bound))


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.slow(but=["0", "1"])
def test_the_plan_is_the_best_of_every_design_of_a_toy(seed, tmp_path):
    rng, small = Random(seed), {"cages": 6, "port_modes": "12x400@100"}
    kept = "qm9700", "qm9790", "mma4z00-ns", "mma4z00-ns-flt", "mma4z00-ns400", "mms4x00-ns", "mms4x00-ns400"
    built_in = planner.load_catalog()
    dropped = [key for key in (*built_in.switches, *built_in.modules) if key not in kept]
    prices = {key: {"price_usd": rng.randint(300, 1500), "typical_w": rng.randint(5, 17)} for key in kept[2:]}
    catalog = edited(drop=[*dropped, *built_in.references], qm9700=small, qm9790=small | {"base_w": 500}, **prices)
    keys = {"cluster": {"nics_per_node": 2}, "max_oversubscription": rng.choice([1, 2]), "manager": False}
    nodes, changes = rng.randint(7, 16), {"objective": rng.choice(["tco", "tco", "capex", "power"])}
    if seed % 3:
        stands, path = solve(scenario(4 * nodes, "pcie-4gpu", tiers=2, **keys), catalog), tmp_path / "stands"
        path.write_text(stands.to_json()) if seed % 3 == 1 else write_ibnetdiscover(stands, path)
        changes |= {"standing": str(path), "cluster.gpus": 4 * (nodes + rng.randint(1, 30))}
    else:
        blocks = [{"system": "pcie-4gpu", "gpus": 4 * nodes, "nics_per_node": 2}, {"system": "dgx-h100", "gpus": 16}]
        changes |= {"cluster": {"blocks": blocks}, "fabric.manager": rng.choice([False, "appliance"])}
    asked = changed(scenario(8, "pcie-4gpu", purchasing={"quoted_only": False}, **keys), changes)
    offers = three_quotes(catalog, rng, 100, kept) if rng.random() < 0.3 else []
    problem = problem_of(resolve(asked, catalog), catalog, Quotes(offers=offers))

    designs = [each for root in problem.space.roots for each in every_design(root)]
    plan, best = solve(asked, catalog, offers=offers), np.inf
    for candidate, bounds in sorted(designs, key=lambda each: each[0].least[problem.objective]):
        if not offers:
            assert (np.max(bounds, axis=0) <= candidate.least + 0.01).all()
        if candidate.least[problem.objective] < best:
            found = choose(
                formulate([CandidateSet([Contender.whole(candidate)])], problem), problem, SolveOptions()
            ).solution
            value = found.figures[Metric(problem.objective)] if found else np.inf
            assert np.max(bounds, axis=0)[problem.objective] <= value + 0.01
            best = min(best, value)
    assert len(designs) > 3
    assert plan.solver.objective == pytest.approx(best, abs=0.02)


@pytest.mark.parametrize("start", ["pair that stays", "pair under spines", "blocks on one switch"])
def test_the_bounds_hold_for_the_smallest_fabrics(start, tmp_path):
    catalog = edited(qm9700={"cages": 6, "port_modes": "12x400@100"})
    keys = {"cluster": {"nics_per_node": 2}, "switches": ["qm9700"], "media": ["multimode"], "manager": False}
    keys |= {"limits": {"max_tiers": 2}}
    if start == "blocks on one switch":
        blocks = [{"system": "pcie-4gpu", "gpus": 8, "nics_per_node": 2}, {"system": "dgx-h100", "gpus": 8}]
        asked = changed(scenario(8, "pcie-4gpu", **keys), {"cluster": {"blocks": blocks}})
    else:
        pair = solve(scenario(16, "pcie-4gpu", redundant=True, **keys), catalog)
        assert pair.design.leaf_leaf_links
        (path := tmp_path / "plan.json").write_text(pair.to_json())
        asked = scenario(20 if start == "pair that stays" else 40, "pcie-4gpu", standing=str(path), **keys)
    roots = problem_of(resolve(asked, catalog), catalog).space.roots
    designs = [each for root in roots for each in every_design(root)]
    assert min(candidate.shape.tiers for candidate, _ in designs) == (2 if start == "pair under spines" else 1)
    for candidate, bounds in designs:
        assert (np.max(bounds, axis=0) <= candidate.least + 0.01).all()


@pytest.mark.parametrize(("gpus", "gpus_after"), [(96, 200), (64, 80), (328, 560)])
@pytest.mark.slow(but=["96-200"])
def test_media_that_share_their_ports_are_counted_as_if_each_were_patched(gpus, gpus_after, tmp_path, monkeypatch):
    keys = {"switches": ["fs-n9600-64od"], "limits": {"max_tiers": 2}, "max_oversubscription": 1}
    (path := tmp_path / "plan.json").write_text(solve(scenario(gpus, "hgx-b200", tiers=2, **keys)).to_json())
    count, shared = LinkCounter.count, []

    def checked(counter, frame, media):
        counted = count(counter, frame, media)
        if not counted.patching:
            afresh = count(LinkCounter(frame.shape.ground.standing), frame, media)
            assert afresh.patching
            assert counted[:4] == afresh[:4]
            shared.append(media)
        return counted

    monkeypatch.setattr(LinkCounter, "count", checked)
    catalog = planner.load_catalog()
    asked = scenario(gpus_after, "hgx-b200", standing=str(path), **keys)
    for root in problem_of(resolve(asked, catalog), catalog).space.roots:
        list(islice(every_design(root), 150))
    assert len(shared) > 20
