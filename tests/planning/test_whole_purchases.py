"""Whole plans with their alternatives: how much work they take, what the gap means, and what a time limit leaves."""

import os
import time
from dataclasses import replace
from itertools import count
from random import Random
from unittest import mock

import pytest

import planner
from planner.cores import side_by_side
from planner.families.clos.family import ClosFamily
from planner.gaps import DEFAULT_GAP
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.optimise.best import optimise, priced
from planner.optimise.milp import choice, solver
from planner.optimise.problem import SolveOptions
from planner.optimise.search import Search
from planner.optimise.shortlist import RelaxedList
from planner.optimise.ties import in_fewest_racks
from planner.planning import fitting, solving
from planner.planning.planning import make_plan, prepare_problem
from planner.reporting.content.narrative import proof
from planner.results.plan import OUT_OF_TIME
from tests.purchases import scenario_of, write_purchase, write_quotes

SMALL = 5


@pytest.fixture(scope="module")
def purchase(tmp_path_factory):
    folder = tmp_path_factory.mktemp("purchase")
    return planner.load_scenario(write_purchase(SMALL, folder))


def planned(scenario, **solve_options):
    return make_plan(scenario, planner.load_catalog(), replace(SolveOptions(gap=DEFAULT_GAP), **solve_options)).plan


@pytest.mark.slow(but=["plain"])
@pytest.mark.parametrize(
    ("seed", "most_solves", "most_designs"),
    [(None, 10, 75), (1, 10, 400), (2, 16, 350), (3, 16, 560), (4, 10, 460)],
    ids=["plain", "purchase-1", "purchase-2", "purchase-3", "purchase-4"],
)
def test_a_whole_plan_takes_few_solves_and_builds_few_designs(seed, most_solves, most_designs, tmp_path):
    """The limits are about a quarter above the counts, so that a slowdown fails without a clock."""
    scenario = planner.load_scenario(write_purchase(seed, tmp_path)) if seed else Scenario(cluster={"gpus": 4096})
    with (
        mock.patch.object(ClosFamily, "_candidate", autospec=True, side_effect=ClosFamily._candidate) as built,
        mock.patch.object(choice, "solve", wraps=choice.solve) as solved,
    ):
        plan = planned(scenario)
    assert plan.status == "optimal"
    assert OUT_OF_TIME not in [alternative.note for alternative in plan.rivals]
    assert 0 < solved.call_count <= most_solves
    assert 0 < built.call_count <= most_designs


@pytest.mark.slow
def test_the_default_gap_is_stated_and_a_gap_of_zero_closes_it(purchase):
    near, exact = planner.plan(purchase), planner.plan(purchase, gap=0)
    assert (near.status, exact.status) == ("optimal", "optimal")
    assert 0 < near.solver.gap <= DEFAULT_GAP + 1e-9
    assert f"Proven within {near.solver.gap:.4%} of the least" in proof(near)
    assert "time-limit" not in [finding.code for finding in near.findings]
    assert exact.solver.gap == 0
    assert "Proven the least" in proof(exact)
    assert near.solver.bound <= exact.solver.objective <= near.solver.objective + 0.01


@pytest.mark.slow
def test_solvers_that_take_turns_on_a_hard_award_find_the_same_optimum(monkeypatch, tmp_path):
    phases = [{"gpus": 512, "year": 0}, {"gpus": 1024, "year": 1}]
    first = planner.plan(Scenario(cluster={"phases": phases}))
    quoted = Scenario(cluster={"phases": phases}, prices=write_quotes(Random(1), first, tmp_path))
    monkeypatch.chdir(tmp_path)

    def optimum():
        return make_plan(quoted, planner.load_catalog(), SolveOptions(gap=0), with_alternatives=False).plan.solver

    alone = optimum()
    monkeypatch.setattr(solver, "_SCIP_NODES", 1)
    monkeypatch.setattr(solver, "_HIGHS_NODES", 1)
    with mock.patch.object(solver, "_run", wraps=solver._run) as run:
        in_turns = optimum()
    turns = {(call.args[1].solver, call.args[1].most_nodes) for call in run.call_args_list}
    assert turns >= {("scip", 1), ("highs", 1)}
    assert (in_turns.objective, in_turns.gap) == (pytest.approx(alone.objective, abs=0.01), 0)


@pytest.mark.slow
def test_the_plan_is_the_same_on_one_core_and_on_two(purchase):
    assert planned(purchase, cores=2).to_json() == planned(purchase, cores=1).to_json()


@pytest.mark.slow
def test_an_alternative_keeps_the_other_networks_and_is_a_plan_that_can_be_had(purchase):
    plan = planned(purchase)
    (alternative,) = (each for each in plan.rivals if each.kind == "technology" and each.tco)
    other = next(each for each in plan.scenario.fabric.technologies if each != plan.design.technology)
    alone = planned(changed(purchase, {"fabric.technologies": [other], "purchasing.quoted_only": False}))
    assert alternative.tco == pytest.approx(alone.totals.tco, rel=0.01)
    for line in plan.lines:
        if line.category == "switch" and line.fabric != plan.design.name:
            assert alternative.ordered[line.id] >= line.installed


@pytest.mark.parametrize(("text", "cause"), [("half", "half"), ("50%", "not a share from 0 to 0.2")])
def test_a_bad_gap_is_refused_with_its_cause(cli, text, cause):
    code, _, errors = cli("plan", "--gpus", 64, "--gap", text)
    assert code == 2
    assert cause in errors


def test_searches_side_by_side_answer_in_order():
    assert side_by_side([lambda number=number: number for number in range(9)], cores=3) == list(range(9))


def test_a_search_whose_process_dies_is_done_again():
    first_process = os.getpid()
    began, beginning = os.pipe()

    def search():
        if os.getpid() != first_process:
            os.write(beginning, b"x")
            os._exit(1)
        return "done"

    assert side_by_side([search, search], cores=2, meanwhile=lambda: os.read(began, 1)) == ["done", "done"]


def test_an_error_in_any_process_reaches_the_caller():
    def search():
        raise planner.InputError("scenario: wrong")

    with pytest.raises(planner.InputError, match="wrong"):
        side_by_side([search, search, search], cores=2)


@pytest.mark.slow
def test_a_first_plan_that_is_made_in_a_hurry_is_whole_and_the_proof_goes_on_from_it(purchase, monkeypatch):
    unhurried = planned(purchase)
    monkeypatch.setattr("planner.planning.fitting._SHARE_FOR_FITTING", -1.0)
    hurried = planned(purchase)
    assert hurried.status == "optimal"
    assert hurried.totals.tco == pytest.approx(unhurried.totals.tco, rel=0.002)


@pytest.mark.slow
def test_where_the_first_designs_break_a_limit_a_whole_plan_comes_before_the_close_proof(purchase):
    free = make_plan(purchase, planner.load_catalog(), SolveOptions(gap=0.01), with_alternatives=False).plan
    tight = changed(purchase, {"limits.network_power": free.totals.network_power_w * 0.97 / 1000})
    with (
        mock.patch.object(solving, "minimise", wraps=solving.minimise) as rough,
        mock.patch.object(solving, "optimise", wraps=solving.optimise) as close,
    ):
        plan = make_plan(tight, planner.load_catalog(), SolveOptions(gap=0.002), with_alternatives=False).plan
    assert plan.status == "optimal"
    assert rough.called
    assert all(known for _, _, known in (call.args for call in close.call_args_list))


@pytest.mark.slow
def test_a_power_budget_that_the_cheapest_designs_break_has_a_plan_after_one_round(tmp_path):
    """No mix of the first hundreds of designs meets this budget."""
    tight = changed(planner.load_scenario(write_purchase(725, tmp_path)), {"limits.network_power": 264.6})
    with mock.patch.object(RelaxedList, "look_into", side_effect=AssertionError("a second round was needed")):
        plan = make_plan(tight, planner.load_catalog(), SolveOptions(gap=0.2), with_alternatives=False).plan
    assert plan.status == "optimal"
    assert plan.totals.network_power_w <= 264_600
    assert "management ports and cable routes" in proof(plan)


@pytest.mark.slow
def test_a_proof_moves_on_to_the_reservations_of_a_better_plan_and_ends_as_well(tmp_path):
    asked = prepare_problem(planner.load_scenario(write_purchase(735, tmp_path)), planner.load_catalog()).problem
    proofs = []

    def recorded(*arguments):
        proofs.append(optimise(*arguments))
        return proofs[-1]

    def staying(fit, problem, known, solve_options):
        return fit, known, optimise(problem, solve_options, known)

    with mock.patch.object(solving, "optimise", recorded):
        moved = solving.solve(asked, SolveOptions(gap=0.001))[1]
    with mock.patch.object(solving, "_following_better_plans", staying):
        stayed = solving.solve(asked, SolveOptions(gap=0.001))[1]
    assert [each.is_finished for each in proofs] == [False, True]
    assert moved.is_finished
    assert moved.solution.tco == pytest.approx(stayed.solution.tco, rel=0.001)


@pytest.mark.slow
def test_a_first_plan_that_was_priced_briefly_still_ends_with_the_exact_award(tmp_path):
    asked = prepare_problem(planner.load_scenario(write_purchase(737, tmp_path)), planner.load_catalog()).problem
    first_plans = []
    options = SolveOptions(gap=0.01, before_proving=lambda _, plan: first_plans.append(plan))
    problem, found = solving.solve(asked, options)
    assert not first_plans[-1].has_exact_award
    exact = priced(problem, found.solution.designs, SolveOptions())
    assert exact.has_exact_award
    assert found.solution.tco == pytest.approx(exact.tco, abs=0.01)


def test_of_back_ends_with_the_same_parts_the_one_in_fewest_racks_is_taken():
    keys = scenario_of(Random(759)) | {"networks": []}
    problem = prepare_problem(Scenario(**keys), planner.load_catalog()).problem
    search = Search(problem)
    designs = [search.next_design().candidate for _ in range(12)]
    saved_racks = 0
    for design in designs:
        plan = priced(problem, [design], SolveOptions())
        (build,) = in_fewest_racks(plan, designs).builds
        assert build.candidate.installed(build.runs) == plan.builds[0].installed
        saved_racks += len(design.any_layout.racks) - len(build.candidate.any_layout.racks)
    assert saved_racks > 0


@pytest.mark.slow
def test_the_time_that_is_kept_for_the_reports_goes_to_a_first_plan_if_there_is_none(purchase):
    asked = prepare_problem(purchase, planner.load_catalog(), None).problem
    too_late = SolveOptions(deadline=time.monotonic())
    assert solving.solve(asked, too_late)[1].solution is None
    proof = solving.solve(asked, replace(too_late, reserve=600))[1]
    assert not proof.is_finished
    assert proof.bound <= proof.solution.figures[asked.objective]


@pytest.mark.slow
@pytest.mark.parametrize("later_fits_fail", [False, True])
def test_routes_that_were_measured_in_a_hurry_never_make_a_purchase_infeasible(purchase, monkeypatch, later_fits_fail):
    needs_of, calls = solving.needs_of, count()

    def out_of_reach(*arguments):
        needed = needs_of(*arguments)
        if next(calls) and not later_fits_fail:
            return needed
        rooms = {place: room.with_routes([1e5] * len(room.routes), 1e5) for place, room in needed.rooms.items()}
        return needed._replace(rooms=rooms)

    monkeypatch.setattr(solving, "needs_of", out_of_reach)
    monkeypatch.setattr(fitting, "needs_of", out_of_reach)
    monkeypatch.setattr(fitting, "_SHARE_FOR_FITTING", -1.0)
    asked = prepare_problem(purchase, planner.load_catalog(), None).problem
    proof = solving.solve(asked, SolveOptions(gap=0.01))[1]
    assert not proof.is_infeasible
    assert (proof.solution is None) == later_fits_fail
