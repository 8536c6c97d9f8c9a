"""Bounds and relaxations against the exact cost of random designs, under quotes, with other networks and phases."""

from random import Random
from unittest import mock

import pytest

import planner
from planner.costing.metrics import Metric
from planner.families.clos.family import ClosFamily
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.reservations import Reservation
from planner.optimise import proof
from planner.optimise.best import minimise
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.solver import solve
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.relaxation import relax
from planner.planning.limits import problem_of
from tests.support import edited, offer, parts_of, scenario, three_quotes
from tests.support import solve as plan_of

NETWORKS = ["front-end", "storage", "management"]
PHASES = {
    "phases": [{"gpus": 200, "year": 0}, {"gpus": 520, "year": 1}, {"gpus": 1000, "year": 1}],
    "move_cables": True,
}
TERMS = {
    "X": {"fees": {"Freight": 40_000}},
    "Y": {"order_discount": {"rate": "8%", "above": "1M"}, "fees": {"Deployment": 90_000}},
    "Z": {"order_discount": {"rate": "20%", "above": "3M"}},
}
CASES = {
    "terms": scenario(1000, "hgx-b200", networks=["storage"], purchasing={"suppliers": TERMS}, limits={"suppliers": 2}),
    "alone": scenario(1000, "hgx-b200"),
    "phases": scenario(1000, "hgx-b200", cluster=PHASES),
    "networks": scenario(1000, "hgx-b200", networks=NETWORKS),
    "networks in phases": scenario(1000, "hgx-h100", cluster=PHASES, networks={"storage": {"buy_nics": True}}),
    "networks in a hall": scenario(
        1000,
        "hgx-b200",
        cluster=PHASES,
        site={"rows": 6, "racks_per_row": 20, "buy_racks": True},
        networks=["storage"],
    ),
}


def asked(wanted, parts=None):
    catalog = planner.load_catalog()
    resolved = resolve(wanted, catalog)
    reservations = {}
    if wanted.site.is_own_hall:
        measured = {"host_routes": [(3, 9), (30, 41), (15, 60)], "uplink_route": 10}
        reservations["storage"] = Reservation(standing_room=measured)
    offers = () if parts == [] else three_quotes(catalog, Random(1), 1500, parts)
    return problem_of(resolved, catalog, Quotes(offers=offers), reservations=reservations)


def path_to_a_design(space, rng):
    while True:
        path = [rng.choice(space.roots)]
        while children := path[-1].children:
            path.append(rng.choice([rng.choice(children), min(children, key=lambda child: child.bound[0])]))
        if path[-1].candidate:
            return path


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow(but=["alone", "phases", "terms"])
def test_no_plan_costs_less_than_the_bounds_of_its_fabrics(case):
    problem, rng = asked(CASES[case]), Random(2)
    for _ in range(8):
        ends = [path_to_a_design(space, rng)[-1] for space in problem.spaces]
        relaxed = [relax(end.candidate, Metric.TCO, {}) for end in ends]
        cheapest = ([[int(extra.argmin())] for extra in each.surcharges] for each in relaxed)
        milp = formulate([CandidateSet([Contender(end.candidate, next(cheapest))]) for end in ends], problem)
        exact = milp.solution(solve(milp.problem, "scip").values).figures
        for end, space in zip(ends, problem.spaces, strict=True):
            assert {lot.part for lot in end.candidate.most_installed} <= space.hardware.parts
        # A branch's bound is at least that of each branch above it.
        assert (sum(end.bound for end in ends) <= exact + 0.01).all()
        assert sum(each.bound for each in relaxed) <= exact[Metric.TCO] + 0.01


@pytest.mark.parametrize("case", ["networks", "networks in phases", "networks in a hall"])
@pytest.mark.slow(but=["networks"])
def test_every_design_has_the_parts_of_a_sketch_of_each_branch_above_it(case):
    problem, rng = asked(CASES[case]), Random(3)
    for space in problem.spaces[1:] * 6:
        *above, end = path = path_to_a_design(space, rng)
        design = end.candidate
        runs = [{rng.randrange(len(run.menu.cablings)): run.count_of_runs} for run in design.classes]
        installed = space.costs.with_services(design.installed(runs))
        for branch in (rng.choice(above), rng.choice(path[-4:]), end):
            alike = [each for each in branch.relaxations if each.kind == end.relaxations[0].kind]
            milp = formulate([CandidateSet([], alike)], Problem((space,), Metric.SWITCHES))
            for number, (lot, units) in enumerate(milp.blocks[0].installed.items()):
                milp.require(f"no_more_{number}", units <= installed[lot])
            assert solve(milp.problem, "scip").values, (branch.shape, design.shape)


@pytest.mark.parametrize("case", ["networks", "networks in a hall"])
def test_a_relaxation_counts_the_power_of_cores_that_are_not_chosen_yet_and_never_too_much(case):
    space, rng = asked(CASES[case]).spaces[1], Random(4)
    paths = [path_to_a_design(space, rng) for _ in range(30)]
    three_tiers = [path for path in paths if path[0].shape.tiers == 3]
    assert three_tiers
    for *above, end in three_tiers:
        for branch in above:
            alike = [each for each in branch.relaxations if each.kind == end.relaxations[0].kind]
            relaxation = min(alike, key=lambda each: each.least[Metric.POWER])
            assert relaxation.least[Metric.POWER] <= end.candidate.least[Metric.POWER] + 0.01
            only_power = [need for need in relaxation.needs if need.least[Metric.POWER] and not need.least[Metric.TCO]]
            assert bool(only_power) == (branch.shape.core is None)


def test_a_break_that_two_fabrics_reach_together_on_moving_cables_is_in_the_bounds():
    phases = {"phases": [{"gpus": 256, "year": 0}, {"gpus": 1024, "year": 3}], "move_cables": True}
    storage = {"switches": ["qm9700"], "technologies": ["infiniband"], "ports_per_node": 8, "speed": 400}
    wanted = scenario(
        1024,
        cluster=phases,
        switches=["qm9700"],
        networks={"storage": storage | {"oversubscription": 1, "redundancy": 1}},
    )
    plan = plan_of(wanted, offers=[offer("move-link", "X", {1: 330_081, 2: 0.01}, incremental=True)])
    assert {line.fabric for line in plan.lines if line.id == "move-link"} == {"Back end", "Storage"}


def test_a_sketch_leaves_shared_labour_unrounded():
    """Packs of labour that also serve the cables must not be filled by the switches alone."""
    catalog = edited(**{"install-switch": {"installs": "switch;multimode;single-mode", "pack_size": 1000}})
    wanted = resolve(scenario(256, "hgx-b200", networks=["storage"]), catalog)
    space = problem_of(wanted, catalog).spaces[1]
    end, alone = path_to_a_design(space, Random(1))[-1], Problem((space,))
    candidate_sets = CandidateSet([], end.relaxations), CandidateSet([Contender.whole(end.candidate)])
    relaxation, design = (
        solve(formulate([candidate_set], alone).problem, "highs").bound for candidate_set in candidate_sets
    )
    assert relaxation <= design


@pytest.mark.parametrize(
    ("wanted", "quoted", "most_built", "most_listed"),
    [
        (scenario(4096, "hgx-b200"), False, 7, 5),
        # The bounds do not know the limit on copper in a rack, so each design that it holds back is built.
        (scenario(32768, "hgx-b200", limits={"network_power": 3000}), False, 220, 3),
        (scenario(2048, "hgx-b200", objective="delivered", max_oversubscription=2), False, 30, 7),
        (CASES["alone"], True, 82, 5),
        (scenario(1000, "hgx-b200", cluster=PHASES | {"phases": PHASES["phases"][::2]}), True, 214, 18),
        (CASES["networks"], True, 54, 23),
    ],
    ids=["plain", "budget", "delivered", "quotes", "phases", "networks"],
)
@pytest.mark.slow(but=["plain", "delivered", "quotes"])
def test_the_bounds_keep_the_lists_short(wanted, quoted, most_built, most_listed):
    """The limits are a tenth above the counts. A looser bound fails here; a change of catalog may move them."""
    parts = sorted({line.id for line in parts_of(plan_of(wanted))}) if quoted else []
    with (
        mock.patch.object(ClosFamily, "_candidate", autospec=True, side_effect=ClosFamily._candidate) as built,
        mock.patch.object(proof, "formulate", wraps=formulate) as solved,
    ):
        assert minimise(asked(wanted, parts), SolveOptions()).solution
    listed = {
        each.candidate
        for call in solved.call_args_list
        for candidate_set in call.args[0]
        for each in candidate_set.contenders
    }
    assert built.call_count <= most_built
    assert len(listed) <= most_listed
