"""Parts, power and money, recounted from the wiring and held against the bill of materials and the limits."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from planner.inputs.parts import Cable, category_of, typical_watts
from planner.results.plan import Plan, solved
from planner.results.verifier.orders import check_orders
from planner.results.verifier.ports import Plugs, first_of_each
from planner.results.wiring import ROLES, Wiring


def check_accounts(plan: Plan, wiring: Wiring, plugs: Plugs) -> Iterator[str]:
    wired = _parts_wired(plan, wiring, plugs)
    listed: Counter[str] = Counter()
    for line in plan.lines:
        listed[line.id] += line.installed
    for part in sorted(wired.keys() | listed.keys()):
        if wired[part] != listed[part]:
            yield f"the BOM installs {listed[part]} of {part}, but the wiring has {wired[part]}"
    yield from check_orders(plan)
    yield from _check_totals(plan, wired)


def _parts_wired(plan: Plan, wiring: Wiring, plugs: Plugs) -> Counter[str]:
    design, parts = solved(plan)[0], plan.parts
    modules = plugs.cages["module"].to_numpy()
    cables = wiring.links["cable"].to_numpy()[first_of_each(wiring.links["label"].to_numpy())]
    counts = np.bincount(np.concatenate([modules[modules >= 0], cables]), minlength=len(wiring.part_ids))
    wired = Counter(dict(zip(wiring.part_ids, counts.tolist(), strict=True)))
    for role, tier in design.switches.items():
        switch = parts.switches[tier.model]
        chassis = int(np.ceil(wiring.racks[ROLES[role]] / switch.chips).sum())
        wired.update(dict.fromkeys(filter(None, (switch.id, switch.licence)), chassis))
    adapters = int((wiring.links["stage"] == 0).sum()) // design.planes
    if not parts.systems[design.system].nics_included:
        wired[design.nic] += adapters
    if manager := parts.managers.get(design.manager or ""):
        wired[manager.id] += int(wiring.racks["managers"].sum())
        wired.update({manager.adapter_licence: adapters} if manager.adapter_licence else {})
    for part, count in [(parts.parts[name], count) for name, count in wired.items() if name not in parts.services]:
        kind = part.kind if isinstance(part, Cable) else category_of(part)
        wired.update({service.id: count for service in parts.services.values() if kind in service.installs})
    return +wired


def _check_totals(plan: Plan, wired: Counter[str]) -> Iterator[str]:
    design, totals, _ = solved(plan)
    finance, limits, system = plan.scenario.finance, plan.scenario.limits, plan.parts.systems[design.system]
    watts = sum(count * (typical_watts(plan.parts.parts[part]) or 0) for part, count in wired.items())
    site_watts = (watts + design.nodes / system.nodes_per_unit * system.max_kw * 1000) * finance.pue
    capex = sum(line.total_price for line in plan.lines)
    yearly = watts / 1000 * (finance.pue * 24 * 365 * (finance.electricity_price or 0) + 12 * finance.rack_space_price)
    for line in plan.lines:
        upkeep = finance.support_rate * line.supported + finance.failure_rate * line.wears_out
        yearly += (line.ordered * line.unit_price + line.owned * line.owned_value) * upkeep
        yearly += line.ordered * line.yearly_price
    tco = capex + sum(yearly / (1 + finance.discount_rate) ** year for year in range(1, finance.years + 1))

    for name, recounted in (("capex", capex), ("tco", tco), ("network_power_w", watts), ("site_power_w", site_watts)):
        if abs(getattr(totals, name) - recounted) > 0.5:
            yield f"{name} is stated as {getattr(totals, name):,.0f}, but the recount gives {recounted:,.0f}"
    for name, used, scale in (
        ("network_power", watts, 1000),
        ("site_power", site_watts, 1000),
        ("capex", capex, 1),
        ("max_tiers", design.tiers, 1),
    ):
        if (limit := getattr(limits, name)) is not None and used > limit * scale + 0.1:
            yield f"the plan breaks limits.{name}"
