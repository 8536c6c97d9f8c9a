"""Seeded random scenarios on the full catalog. ``python -m tests.stress 0 2000`` runs those seeds and counts the endings."""

import gc
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from random import Random

import planner
from planner.accounting.change_orders import orders_to_send
from planner.inputs.quotes.offers import Charge, Quotes, SupportTerm
from planner.inputs.scenario.file import Draft, changed
from planner.inputs.scenario.floor import rack_name
from planner.negotiating.negotiation import make_negotiation
from planner.planning.planning import make_plan, solve_options_for
from planner.planning.saved import load_verified
from planner.reporting.files import plan_files
from planner.reporting.negotiation_files import negotiation_files
from planner.reporting.output import write_files
from tests.dumps import write_ibnetdiscover
from tests.support import offer, scenario, solve
from tests.toys import STAGES

SECONDS = 60
MOST_GPUS_GROWN = 4000
# Hundreds of parts are quoted, so a negotiation also ends by its time limit.
NEGOTIATION_SECONDS = 10
MOST_GPUS_NEGOTIATED = 200
_NOT_LINK_BY_LINK = ["cluster.phases", "cluster.move_cables", "cluster.nics_per_node", "sites", "fabric.manager"]


def _settings(rng, catalog, gpus):
    """Each key with the chance that it is set, and a value. Some values are wrong on purpose."""
    pick, switches = rng.choice, sorted(catalog.switches)
    first = rng.randint(1, gpus)
    sites = [
        {"name": name, "power": pick([None, None, gpus * rng.uniform(0.8, 3)])} for name in "ABC"[: pick([2, 2, 3])]
    ]
    return {
        "objective": (0.4, pick(["capex", "power", "switches", "delivered"])),
        "cluster.bandwidth_per_gpu": (0.25, pick(["100G", "200G", "200G", "400G", "800G"])),
        "cluster.phases": (0.08, [{"gpus": first, "year": 0}, {"gpus": gpus, "year": rng.randint(0, 4)}]),
        "cluster.move_cables": (0.5, True),
        "fabric.technologies": (
            0.3,
            pick(["infiniband", "ethernet", "ethernet-scheduled", "ethernet, ethernet-scheduled"]),
        ),
        "fabric.optics": (0.15, pick(["pluggable", "co-packaged"])),
        "fabric.media": (0.15, rng.sample(["dac", "acc", "aec", "aoc", "multimode", "single-mode", "linear"], 4)),
        "fabric.include": (0.15, rng.sample(["legacy", "announced", "modular", "unconfirmed"], pick([1, 2]))),
        "fabric.vendors": (0.1, pick(["NVIDIA", "Arista", "juniper", "Edgecore"])),
        "fabric.switches": (0.12, rng.sample(switches, pick([1, 2, 5]))),
        "fabric.mix_vendors": (0.06, True),
        "fabric.rail_optimized": (0.15, False),
        "fabric.rail_only": (0.05, True),
        "fabric.max_oversubscription": (0.2, pick(["2:1", "3:1", 1.5, "7:1"])),
        "fabric.max_core_oversubscription": (0.1, pick([2, 4])),
        "fabric.min_spines": (0.08, pick([1, 3, 8])),
        "fabric.spare_leaf_ports": (0.08, pick([1, 2, 5])),
        "fabric.manager": (0.2, pick([False, False, "appliance", "host", "embedded"])),
        "fabric.support": (0.15, pick(["vendor-supported", "reference"])),
        "fabric.redundant": (0.12, True),
        "cluster.nics_per_node": (0.06, pick([1, 2, 4, 6])),
        "limits.switch_vendors": (0.05, pick(["NVIDIA", "NVIDIA, Arista", "Dell"])),
        "fabric.tiers": (0.1, pick([1, 2, 2, 3])),
        "fabric.planes": (0.06, pick([1, 2, 4, 4, 8])),
        "fabric.nodes_per_group": (0.06, pick([1, 7, 16, 18, 32, 36])),
        "fabric.spines_per_pod": (0.04, pick([2, 6, 16])),
        "fabric.leaf_placement": (0.06, pick(["top-of-rack", "middle-of-group", "beside-spines", "network-racks"])),
        "fabric.spine_switch": (0.03, pick(switches)),
        "fabric.uplink_speed": (0.03, pick([400, 800])),
        "limits.network_power": (0.25, gpus * rng.uniform(0.03, 0.16)),
        "limits.capex": (0.12, round(gpus * rng.uniform(2500, 12000))),
        "limits.max_tiers": (0.06, 2),
        "limits.latency": (0.05, pick([1.5, 2.5, 4])),
        "limits.bandwidth_after_spine_failure": (0.05, pick(["75%", "90%", "100%"])),
        "limits.lead_time": (0.05, pick([10, 16, 20])),
        "limits.supplier_share": (0.03, pick(["60%", "80%"])),
        "limits.second_source": (0.02, pick(["nic", "switch"])),
        "site.rack_power": (0.08, pick([20, 60, 150, 250])),
        "site.liquid_cooling": (0.1, pick([True, False])),
        "site.airflow": (0.1, pick(["port-side-exhaust", "port-side-intake"])),
        "site.route.leaf_spine": (0.05, pick([2, 40, 120])),
        "site.switches_per_rack": (0.08, pick([1, 4, 30])),
        "site.copper_per_rack": (0.08, pick([0, 85, 1000])),
        "site.cable_management": (0.04, pick([0, 20])),
        "site.buy_racks": (0.15, True),
        "site.cabling": (0.2, pick(["structured", *({stage: "structured"} for stage in STAGES)])),
        "site.trunk_fibres": (0.1, pick([32, 144, 144, 72])),
        "site.spare_fibres": (0.1, pick([0, "50%"])),
        "finance.years": (0.1, pick([1, 3, 10])),
        "finance.discount_rate": (0.1, pick([0, "15%"])),
        "finance.spares.switch": (0.1, pick([0, "10%"])),
        "finance.discounts": (0.1, [{"vendor": "NVIDIA", "rate": rng.random() * 0.6}]),
        "finance.tax_rate": (0.15, pick(["21%", "90%"])),
        "finance.residual_value": (0.1, pick(["10%", "90%"])),
        "finance.lease": (0.1, {"years": pick([1, 4, 12]), "rate": pick([0, "9%"])}),
        "workload.job_gpus": (0.03, pick([8, 64, 1024])),
        "workload.expert_parallel_gpus": (0.02, pick([8, 256])),
        "finance.staffing": (0.05, {"ethernet": "200k"}),
        "finance.catalog_price_factors": (0.05, {pick(["switch", "transceiver", "cable"]): pick([0.6, 1.4])}),
        "purchasing.owned": (0.08, {part: rng.randint(1, 40) for part in rng.sample(sorted(catalog.parts), 12)}),
        "purchasing.quoted_only": (0.3, False),
        "purchasing.freight": (0.08, "3%"),
        "purchasing.optics": (0.05, "makers-own"),
        "workload": (0.1, pick(["training", "inference", "mixture-of-experts"])),
        "networks": (
            0.12,
            [*pick([["front-end", "storage"], ["front-end"], ["storage"], ["converged"], []]), "management"][
                : pick([1, 2, 3])
            ],
        ),
        "networks.front-end.border_uplinks": (0.02, pick([0, 1, 16])),
        "networks.front-end.buy_nics": (0.01, True),
        "networks.storage.ports_per_node": (0.02, pick([1, 4, 8])),
        "networks.management.pdus_per_rack": (0.03, pick([0, 1, 4])),
        "networks.management.pdus_per_node_rack": (0.01, pick([0, 6])),
        "networks.management.redundancy": (0.01, 2),
        "sites": (0.06, sites),
        "scale_across": (1, {"distance": pick([200, 1500, "9 km", "70 km"]), "bandwidth_per_gpu": pick([10, 50])}),
        "limits.cluster_capex": (0.06, round(gpus * rng.uniform(45_000, 90_000))),
    }


def _with_order_terms(rng, draft, offers, gpus):
    """Support terms, fees, discounts, deposits and dates, in the scenario and in the quotes."""
    pick, suppliers = rng.choice, sorted({each.supplier for each in offers})
    settings = {
        "finance.prepaid_years": (0.15, pick([1, 3, 7])),
        "finance.borrowing_rate": (0.1, pick([0, "6%"])),
        "purchasing.order_date": (1, "2040-01-02"),
        "purchasing.need_by": (0.1, pick(["2040-04-01", "2040-05-01", "2040-12-01"])),
        "limits.suppliers": (0.3, pick([1, 2])),
    }
    for name in suppliers:
        settings |= {
            f"purchasing.suppliers.{name}.fees": (0.2, {"Setup": round(gpus * rng.uniform(1, 50))}),
            f"purchasing.suppliers.{name}.order_discount": (0.2, {"rate": "4%", "above": gpus * pick([0, 500, 3000])}),
            f"purchasing.suppliers.{name}.deposit": (0.3, "30%"),
        }
    for key, (chance, value) in settings.items():
        if rng.random() < chance:
            draft.set(key, value, key)
    ends = {name: pick(["", "2040-06-30"]) for name in suppliers}
    terms = [None, None, None, SupportTerm(years=1.5, share=0.1), SupportTerm(years=5, price=20)]
    offers = [each.model_copy(update={"valid_until": ends[each.supplier], "support": pick(terms)}) for each in offers]
    kinds = [
        {"kind": "freight"},
        {"kind": "support", "years": 3},
        {"kind": "installation", "installs": ["switch", "dac"]},
    ]
    charges = [
        Charge(supplier=name, description="Services", amount=gpus * rng.uniform(1, 30), currency="USD", **pick(kinds))
        for name in suppliers
        if rng.random() < 0.3
    ]
    return Quotes(offers=offers, charges=charges)


def _hall(rng, racks, folder, name="hall"):
    """About so many positions, by three keys or in a sheet with gaps, weak racks and trays."""
    slots = min(200, rng.choice([8, 25, 60]) + racks // 100)
    rows = min(100, 1 + round(racks * rng.uniform(0.8, 3) / slots))
    network = rng.choice([0, 0.1, 0.3])
    if rng.random() < 0.5:
        spots = [rack_name(row, slot) for row in range(rows) for slot in range(slots) if rng.random() < network]
        return {"site.rows": rows, "site.racks_per_row": slots, "site.network_racks": spots}
    cells = {"compute": 1, "network": network, "blocked": 0.03, "taken": 0.05, "": 0.02, "compute 25 kW": 0.05}
    lines = [["Row", *range(1, slots + 1)], ["Trays", "tray", *rng.choices(["tray", ""], [1, 9], k=slots - 1)]]
    lines += [[f"H{row}", *rng.choices(list(cells), list(cells.values()), k=slots)] for row in range(rows)]
    (path := Path(folder, f"{name}.csv")).write_text("\n".join(",".join(map(str, line)) for line in lines))
    return {"site.floor": str(path)}


def _with_site_halls(rng, draft, gpus, folder):
    """Sites cannot share a hall, so most of them get their own."""
    for key in ("rows", "racks_per_row", "network_racks", "floor"):
        draft.set(f"site.{key}", None, key)
    for site in draft.values["sites"]:
        if rng.random() < 0.7:
            hall = _hall(rng, gpus // 50 + 4, folder, site["name"])
            site.update({key.removeprefix("site."): value for key, value in hall.items()})


def _placements(has_hall):
    """The places of leaves that an extension takes only if it is asked to."""
    return ["top-of-rack", "beside-spines", "network-racks"] if has_hall else ["top-of-rack", "beside-spines"]


def _built_with(rng, hall):
    """The keys of a first plan that its extension inherits: the hall, the leaves' place and a management network."""
    keys = dict(hall) if rng.random() < 0.8 else {}
    if rng.random() < 0.4:
        keys["fabric.leaf_placement"] = rng.choice(_placements(bool(keys)))
    if rng.random() < 0.3:
        keys["networks.management"] = {"buy_nics": rng.random() < 0.5, "redundancy": rng.choice([None, 2, 3])}
    return keys


def _to_grow(rng, catalog, system, gpus, folder, hall):
    """A plan for fewer GPUs to extend, as it was saved or as a dump, or a second system, or both."""
    keys, first = {}, max(1, round(gpus * rng.uniform(0.2, 0.9)))
    if rng.random() < 0.7:
        media = rng.choice([None, ["multimode", "single-mode"]])
        asked = changed(scenario(first, system), {"fabric.media": media, "fabric.min_spines": rng.choice([1, 2, 4])})
        # A generator of its own leaves the other draws as they are.
        plant = Random(f"plant {system} {gpus}")
        cabling = plant.choice([None, None, "structured", *({stage: "structured"} for stage in STAGES[:2])])
        asked = changed(asked, {"site.cabling": cabling, "fabric.planes": plant.choice([None, None, None, 4])})
        asked = changed(asked, _built_with(Random(f"built {system} {gpus}"), hall))
        stands, path = (
            solve(changed(asked, {"fabric.technologies": rng.choice([None, ["infiniband"]])})),
            Path(folder, "stands"),
        )
        if stands.status != "infeasible" and stands.design.technology == "infiniband" and rng.random() < 0.5:
            write_ibnetdiscover(stands, path)
        else:
            path.write_text(stands.to_json())
        keys["standing"] = str(path)
    if not keys or rng.random() < 0.4:
        blocks = [{"system": system, "gpus": first}, {"system": rng.choice(sorted(catalog.systems)), "gpus": gpus}]
        keys |= {"cluster.gpus": None, "cluster.system": None, "cluster.blocks": blocks}
    # Few seeds grow a fabric, so these get a second chance, by a generator that leaves the other draws as they are.
    demands = {
        "fabric.redundant": True,
        "fabric.leaf_placement": Random(gpus).choice(_placements(bool(hall))),
        "limits.latency": 4,
        "limits.bandwidth_after_spine_failure": "60%",
        "workload": {"kind": "training", "gpu_hour_price": 2},
    }
    keys |= {key: value for key, value in demands.items() if Random(f"{key} {system} {gpus}").random() < 0.2}
    return keys


def _on_sites(rng, draft):
    """Spreads a fabric that grows over sites: those of a saved plan, or a new one beside the existing fabric."""
    cluster, standing = draft.values["cluster"], draft.values.get("standing")
    for key in ("rows", "racks_per_row", "network_racks", "floor"):
        draft.set(f"site.{key}", None, key)
    for block in cluster.get("blocks", ()):
        block["site"] = "A"
    gpus = cluster.get("gpus") or cluster["blocks"][0]["gpus"]
    sites = [{"name": "A"}, {"name": "B"}]
    if "blocks" in cluster:
        cluster["blocks"].append(rng.choice(cluster["blocks"]) | {"site": "B"})
    else:
        sites = [{"name": "A", "gpus": gpus}, {"name": "B", "gpus": max(1, round(gpus * rng.uniform(0.3, 1)))}]
        draft.set("cluster.gpus", None, "sites")
    draft.set("sites", sites, "sites")
    if rng.random() < 0.7:
        # No InfiniBand optic reaches the longer distances.
        draft.set("scale_across.distance", 200, "sites")
    if standing and rng.random() < 0.7:
        system = cluster.get("system") or cluster["blocks"][0]["system"]
        first = [
            {"name": name, "gpus": max(1, round(gpus * rng.uniform(0.1, 0.3)))} for name in rng.choice(["AB", "AC"])
        ]
        networks = rng.choice([[], ["management"], ["front-end", "management"]])
        across = draft.values["scale_across"]
        asked = scenario(
            sum(site["gpus"] for site in first), system, sites=first, scale_across=across, networks=networks
        )
        (path := Path(standing).with_name("sites.json")).write_text(solve(asked).to_json())
        draft.set("standing", str(path), "standing")


def _offers(rng, catalog, gpus):
    offers = []
    for part in catalog.parts.values():
        for supplier in rng.sample("XYZ", rng.choice([0, 0, 1, 3])):
            price, units = part.price_usd * rng.uniform(0.7, 1.2), gpus // (32 if part.id in catalog.switches else 1)
            prices = {1: price} | ({rng.randint(2, units + 2): price * 0.9} if rng.random() < 0.3 else {})
            stock = rng.randint(0, units + 1) if rng.random() < 0.15 and part.id not in catalog.services else None
            offers.append(offer(part.id, supplier, prices, stock=stock, pack_size=rng.choice([None, None, None, 10])))
    return offers


def ending(seed, largest=20_000, grows=0.15):
    """How one random scenario ends. Anything but a verified plan, a true infeasibility or an input error raises."""
    with tempfile.TemporaryDirectory() as folder:
        return _ending(seed, largest, grows, folder)


def _ending(seed, largest, grows, folder):
    rng, catalog = Random(seed), planner.load_catalog()
    gpus = round(largest ** rng.uniform(0.1, 1))
    draft = Draft("stress", {"cluster": {"gpus": gpus, "system": rng.choice(sorted(catalog.systems))}})
    for key, (chance, value) in _settings(rng, catalog, gpus).items():
        if rng.random() < chance:
            draft.set(key, value, key)
    hall = _hall(rng, gpus // 28 + 4, folder) if rng.random() < 0.3 else {}
    for key, value in hall.items():
        draft.set(key, value, key)
    if draft.values.get("sites") and (halls := Random(f"halls {seed}")).random() < 0.6:
        _with_site_halls(halls, draft, gpus, folder)
    offers = _offers(rng, catalog, gpus) if rng.random() < 0.2 else ()
    quotes = _with_order_terms(Random(f"terms {seed}"), draft, offers, gpus)
    solver = rng.choice(["auto", "auto", "highs", "scip"])
    if rng.random() < grows and gpus <= MOST_GPUS_GROWN:
        # Most of these would only be refused.
        for key in _NOT_LINK_BY_LINK if rng.random() < 0.9 else ():
            draft.set(key, None, key)
        for key, value in _to_grow(rng, catalog, draft.values["cluster"]["system"], gpus, folder, hall).items():
            draft.set(key, value, key)
        if (sites := Random(f"sites {seed}")).random() < 0.3:
            _on_sites(sites, draft)
        if draft.values.get("workload") and draft.values["cluster"].get("blocks"):
            draft.set("workload", {"kind": "training", "gpu_hour_price": 2}, "workload")

    def plan_of(scenario, with_alternatives=False):
        return make_plan(scenario, catalog, solve_options_for(solver, SECONDS), with_alternatives, quotes).plan

    try:
        plan = plan_of(draft.validate(catalog), with_alternatives=seed % 5 == 0)
    except planner.InputError as error:
        assert all(re.match(r"[^:]+: .{10}", problem) for problem in error.problems), error.problems
        return "input error"
    if plan.status == "infeasible":
        assert plan.reasons
        _check_the_least(plan, plan_of)
    elif seed % 5 == 0:
        write_files(plan_files(plan, Path(folder)))
        assert load_verified(Path(folder, "plan.json")).totals == plan.totals
        _check_its_audit(plan, Path(folder, "bom.csv"))
    if plan.design and seed % 4 == 1 and gpus <= MOST_GPUS_GROWN:
        _check_a_change(Random(f"change {seed}"), plan, Path(folder, "approved.json"), plan_of)
    if plan.design and plan.design.extension and seed % 3 == 0 and not (offers or plan.scenario.sites):
        _check_its_size(plan)
    if plan.design and offers and seed % 2 == 0 and gpus <= MOST_GPUS_NEGOTIATED:
        _check_a_negotiation(
            plan,
            make_negotiation(plan.scenario, catalog, solve_options_for(solver, NEGOTIATION_SECONDS), quotes),
            Path(folder),
        )
    return plan.status


def _check_a_negotiation(plan, negotiation, folder):
    """It starts from the same plan, only an offer without an award has a price to win, and its files can be written."""
    if plan.status == negotiation.status == "optimal":
        assert abs(negotiation.plan.solver.objective - plan.solver.objective) <= 1e-3 * plan.solver.objective
    for each in (each for part in negotiation.parts for each in part.offers):
        assert each.price_to_win is None or (not each.awarded and each.price_to_win <= each.unit_price), each
    write_files(negotiation_files(negotiation, folder / "negotiation", with_targets=True))


def _check_a_change(rng, plan, path, plan_of):
    """With the same inputs nothing changes. With others, the change ends in a verified plan or in reasons."""
    path.write_text(plan.to_json())
    same = changed(plan.scenario, {"baseline": str(path), "purchasing.cancellation": rng.choice([0, "30%", None])})
    again = plan_of(same)
    assert again.change, again.reasons
    is_on_order = not plan.scenario.cluster.phases or plan.status == "optimal"
    assert not (is_on_order and again.change.capex.difference), again.change.lines
    assert not (is_on_order and again.quotes.baseline.reopened), again.quotes.baseline.obstacles
    cluster = plan.scenario.cluster
    keys = {"fabric.spare_leaf_ports": rng.choice([1, 3])}
    if not (cluster.phases or cluster.blocks or plan.scenario.sites):
        keys = {"cluster.gpus": max(1, round(cluster.gpus * rng.uniform(0.8, 1.3)))}
    try:
        other = plan_of(changed(same, keys))
    except planner.InputError:
        return  # an extension may have shrunk below what exists
    assert other.change or other.reasons
    signed = {order.supplier: order.total for order in orders_to_send(plan) if order.phase == 1}
    for order in orders_to_send(other) if other.change else ():
        assert order.previous_total == (signed.get(order.supplier) if order.phase == 1 else None), order
        (planned,) = (each for each in other.orders if (each.supplier, each.phase) == (order.supplier, order.phase))
        assert abs(order.new_total + order.allowance - planned.total) < 0.011, order


def _check_its_audit(plan, path):
    asked = plan.scenario
    # The BOM of a plan in phases holds all its orders.
    if plan.design.tiers and not (asked.cluster.phases or plan.quotes.offers or asked.purchasing.owned):
        audit = planner.audit(path, plan.scenario, time_limit=SECONDS)
        assert audit.verdict == "buildable", audit.findings[0]


def _check_its_size(plan):
    """Within the power that an extension draws, at least its own GPUs fit."""
    sized = planner.size(plan.scenario, site_power=plan.totals.site_power_w / 1000 + 0.01, time_limit=SECONDS)
    assert sized.sizing, sized.reasons
    assert sized.sizing.bound_gpus >= plan.design.gpus


def _check_the_least(plan, plan_of):
    """The nearest values that the reasons name must work."""
    pattern = r"[\w ]+ \((limits\.\w+)\) is [^ ]+(?: kW)?, but (?:within .* )?the least (?:network power|capex) is \$?([\d,.]+\d)"
    reasons = [each for each in plan.reasons if not each.startswith("With ")]
    if len(reasons) == 1 and (named := re.match(pattern, plan.reasons[0])):
        sites = [site.model_dump() | {"power": site.power and site.power * 1e3} for site in plan.scenario.sites]
        nearest = changed(plan.scenario, {named[1]: named[2].replace(",", ""), "sites": sites})
        assert plan_of(nearest).status != "infeasible", plan.reasons


def main(first, stop):
    gc.set_threshold(1_000_000, 50, 50)
    endings = Counter()
    for seed in range(first, stop):
        started = time.monotonic()
        try:
            result = ending(seed)
        except Exception:
            result = "fault"
            print(f"seed {seed}: {traceback.format_exc(-3)}", flush=True)
        endings[result] += 1
        if (seconds := time.monotonic() - started) > 10:
            print(f"seed {seed}: {result} after {seconds:.0f} s", flush=True)
    print(dict(endings))
    return bool(endings["fault"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
