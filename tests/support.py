"""Short ways to make scenarios, catalogs and plans."""

from collections import Counter
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from unittest import mock

import pandas as pd

import planner
from planner.inputs.catalog.tables import SCHEMAS, Catalog
from planner.inputs.quotes.offers import Offer, Quotes
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import SolveOptions
from planner.optimise.relaxation import relax
from planner.planning.planning import make_plan
from planner.wiring.inventory import Inventory

OPTICAL = ["multimode", "single-mode"]


def scenario(gpus, system="dgx-h100", bandwidth=None, **keys):
    """Keys that are not a section of the scenario go under ``fabric``."""
    sections = {name: keys.pop(name) for name in list(keys) if name in Scenario.model_fields}
    cluster = {"gpus": gpus, "system": system, "bandwidth_per_gpu": bandwidth} | sections.pop("cluster", {})
    return Scenario(cluster=cluster, fabric=keys, **sections)


def solve(wanted, catalog=None, solver="auto", offers=None, charges=()):
    """A verified plan, without the time that its alternatives take."""
    quotes = None if offers is None else Quotes(offers=offers, charges=charges)
    return make_plan(
        wanted, catalog or planner.load_catalog(), SolveOptions(solver), with_alternatives=False, quotes=quotes
    ).plan


@contextmanager
def short_lists():
    """Batches of two designs, relaxations for all but one, and bounds 5% lower: even a toy goes round every loop of the proof."""

    def lowered(*arguments):
        relaxation = relax(*arguments)
        return relaxation._replace(bound=relaxation.bound - 0.05 * abs(relaxation.bound))

    with (
        mock.patch.multiple("planner.optimise.proof", BATCH=2, FIRST_DESIGNS=1),
        mock.patch.multiple("planner.optimise.best", FIRST_DESIGNS=1, BATCHES_BEFORE_SPLITTING=1),
        mock.patch.multiple("planner.optimise.shortlist", _MOST_NEAR=1),
        mock.patch.multiple(
            "planner.optimise.search", relax=lowered, _levelled=lambda bound: bound - 0.05 * abs(bound)
        ),
    ):
        yield


def offer(part, supplier, price, **terms):
    """``price`` is one price, or prices by the quantity from which they hold."""
    breaks = sorted(price.items()) if isinstance(price, dict) else [(1, price)]
    return Offer(part=part, supplier=supplier, breaks=breaks, **{"currency": "USD"} | terms)


def three_quotes(catalog, rng, units, parts=None):
    """Offers for some parts, or all, from three suppliers, with packs, and breaks and stock of up to so many units."""
    offers = []
    for part, supplier in product(map(catalog.parts.get, parts or catalog.parts), "XYZ"):
        price, most = (part.price_usd or 1) * rng.uniform(0.8, 1.1), units // (32 if part.id in catalog.switches else 1)
        prices = {1: price} | ({rng.randint(2, most + 2): price * 0.9} if rng.random() < 0.6 else {})
        is_goods = part.id not in catalog.services
        stock = rng.randint(1, most + 1) if supplier == "X" and is_goods else None
        pack = rng.choice([1, 10, 24]) if part.id in catalog.modules or part.id in catalog.cables else 1
        offers.append(offer(part.id, supplier, prices, stock=stock, pack_size=pack))
    return offers


def fewest_switches(gpus, switch, system="dgx-h100", **keys):
    return solve(scenario(gpus, system, objective="switches", switches=[switch], **{"manager": False} | keys))


def counts(plan):
    return plan.design.leaves, plan.design.spines, plan.design.cores


def installed(plan, table, **attributes):
    """Installed units of the parts of one table that have these attributes."""
    parts = plan.parts.table(table)
    chosen = {
        key for key, part in parts.items() if all(getattr(part, name) == value for name, value in attributes.items())
    }
    return sum(line.installed for line in plan.lines if line.id in chosen)


def ordered(plan):
    totals = Counter()
    for line in parts_of(plan):
        totals[line.id] += line.ordered
    return totals


def parts_of(plan):
    """Its lines without support, fees and discounts."""
    return [line for line in plan.lines if line.is_part]


def link_table(plan):
    return pd.concat(Inventory(plan).links(), ignore_index=True)


def edited(catalog=None, drop=(), **changes):
    """A catalog without some ids, and with fields changed: ``edited(qm9700={"price_usd": 1})``."""
    catalog = catalog or planner.load_catalog()
    tables = {}
    for name, schema in SCHEMAS.items():
        rows = {key: row for key, row in catalog.table(name).items() if key not in drop}
        for key in rows.keys() & changes.keys():
            rows[key] = schema.model_validate(rows[key].model_dump(mode="json") | changes[key])
        tables[name] = rows
    return Catalog(**tables)


def example(name):
    return planner.load_scenario(Path(__file__).parent.parent / "scenarios" / f"{name}.yaml")


# Against this catalog no quoted price is doubted.
UNPRICED = edited(
    **{
        part: {"price_usd": None, "price_low_usd": None, "price_high_usd": None}
        for part in planner.load_catalog().parts
    }
)
