"""Plant: the trunks, panels and shuffles that lie between the cords of a stage, and the media that can pass them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.hardware.media import Light, Medium
from planner.inputs.catalog.parts import Cable, Fitting, FittingKind, Part
from planner.inputs.scenario.schema import Site

Stock = tuple[tuple[float, str], ...]
# The length of a cord from a port to a panel of its own rack, through the cable managers.
PATCH_M = 3.0
# Room in a rack for the ports that trunks and cassettes bring beyond those in use.
_PART_FILLED = 1.25


class Trunking(NamedTuple):
    stock: Stock
    legs: int
    spare: float
    panel: Fitting
    enclosure: Fitting


class Shuffling(NamedTuple):
    cassette: Fitting
    box: Fitting


@dataclass(frozen=True, eq=False)
class Plant:
    """A link's own cable starts at its lower end. One of these ``cords`` joins the plant to its upper end.

    Shuffles are at the upper end, and a trunk lands on them in place of a panel.
    """

    cords: Stock
    links_per_cord: int
    trunking: Trunking | None
    shuffling: Shuffling | None

    @property
    def panels(self) -> int:
        return 0 if not self.trunking else 1 if self.shuffling else 2

    @property
    def loss_db(self) -> float:
        at_panels = self.trunking.panel.loss_db * self.panels if self.trunking else 0.0
        return at_panels + (self.shuffling.cassette.loss_db if self.shuffling else 0.0)

    @property
    def parts(self) -> list[str]:
        trunks = [*(part for _, part in own.stock), own.panel.id, own.enclosure.id] if (own := self.trunking) else []
        return [*trunks, *(each.id for each in self.shuffling or ()), *(cord for _, cord in self.cords)]

    def shares(self, length_m: float) -> Iterator[tuple[str, float]]:
        """The least of each fitting that one cord's links take, with trunks of this length."""
        if trunking := self.trunking:
            panels = self.panels * (1 + trunking.spare) / trunking.panel.ports
            yield dict(trunking.stock)[length_m], (1 + trunking.spare) / trunking.legs
            yield from ((trunking.panel.id, panels), (trunking.enclosure.id, panels / trunking.enclosure.slots))
        if self.shuffling:
            cassette, box = self.shuffling
            yield from ((cassette.id, 1 / cassette.ports), (box.id, 1 / cassette.ports / box.slots))

    def units_for(self, links: int, at_upper_end: bool) -> float:
        """The height that is kept free for the housings of so many links."""
        cords = links / self.links_per_cord * _PART_FILLED
        if at_upper_end and (own := self.shuffling):
            return cords / own.cassette.ports / own.box.slots * own.box.rack_units
        if trunking := self.trunking:
            enclosure = trunking.enclosure
            return cords * (1 + trunking.spare) / trunking.panel.ports / enclosure.slots * enclosure.rack_units
        return 0.0


class Fittings:
    """The fittings to choose from.

    Of the fittings that would do the same job, the one that costs least for each port or slot is used.
    """

    def __init__(self, site: Site, costs: CostModel, can_buy: Callable[[Part], bool], include: tuple[str, ...]) -> None:
        self._site, self._costs, self._catalog, self._can_buy = site, costs, costs.catalog, can_buy
        self._statuses = "current", *include
        self._plant, self._of_kind = cache(self._find_plant), cache(self._find_of_kind)

    def _is_offered(self, part: Part) -> bool:
        return part.status in self._statuses and self._can_buy(part)

    def _price(self, part: Part) -> tuple[float, str]:
        size = (part.slots or part.ports or 1) if isinstance(part, Fitting) and part.kind != "pdu" else 1
        return self._costs.terms(Lot(part.id)).owned_value / size, part.id

    def _find_of_kind(self, kind: FittingKind) -> list[Fitting]:
        own = (each for each in self._catalog.fittings.values() if each.kind == kind)
        return sorted(filter(self._is_offered, own), key=self._price)

    def _first(self, kind: FittingKind, **wanted: object) -> Fitting | None:
        return next((each for each in self._of_kind(kind) if wanted.items() <= vars(each).items()), None)

    def rack_and_pdu(self) -> tuple[Fitting, Fitting] | None:
        rack = next((each for each in self._of_kind("rack") if each.rack_units >= self._site.rack_units), None)
        pdu = self._first("pdu")
        return (rack, pdu) if rack and pdu else None

    def _stock(self, parts: Iterable[Cable | Fitting]) -> Stock:
        return tuple(sorted({each.length_m: each.id for each in sorted(parts, key=self._price, reverse=True)}.items()))

    def _trunking(self, fibre: str, connector: str) -> Trunking | None:
        wanted = fibre, connector, self._site.trunk_fibres
        trunks = [each for each in self._of_kind("trunk") if (each.fibre, each.connector, each.fibres) == wanted]
        panel, enclosure = self._first("panel", connector=connector), self._first("enclosure")
        if not (trunks and panel and enclosure):
            return None
        legs = max(each.ports for each in trunks)
        stock = self._stock(each for each in trunks if each.ports == legs)
        return Trunking(stock, legs, self._site.spare_fibres, panel, enclosure)

    def _find_plant(self, cords: frozenset[str], links: int, is_trunked: bool, is_shuffled: bool) -> Plant | None:
        cables = [self._catalog.cables[cord] for cord in cords]
        fibre, connector, shuffling = cables[0].kind, cables[0].end_a, None
        if is_shuffled:
            cassette = self._first("shuffle", fibre=fibre, connector=connector, ways=links)
            shuffling = Shuffling(cassette, box) if cassette and (box := self._first("shuffle-box")) else None
        trunking = self._trunking(fibre, connector) if is_trunked else None
        stock = self._stock(each for each in cables if each.length_m >= PATCH_M)
        is_whole = stock and bool(trunking) == is_trunked and bool(shuffling) == is_shuffled
        return Plant(stock if is_shuffled else stock[:1], links, trunking, shuffling) if is_whole else None

    def plants(self, media: Iterable[Medium], is_trunked: bool) -> Iterator[tuple[Plant, tuple[Medium, ...]]]:
        """Each with the media that pass it. Without trunks there is plant only where a connector's links can part."""
        alike = defaultdict(list)
        for medium in media:
            if medium.light and (is_trunked or medium.links_per_cable > 1):
                alike[medium.light.fibre, medium.light.connector, medium.links_per_cable].append(medium)
        for (*_, links), own in sorted(alike.items()):
            cords = frozenset(cord for medium in own for _, cord in medium.stock)
            for is_shuffled in [False] * is_trunked + [True] * (links > 1):
                if plant := self._plant(cords, links, is_trunked, is_shuffled):
                    passing = dict.fromkeys(self._through(plant, each, each.light) for each in own if each.light)
                    if reaching := tuple(each for each in passing if each.stock):
                        yield plant, reaching

    def _through(self, plant: Plant, medium: Medium, light: Light) -> Medium:
        """Behind a trunk, its cable is a patch cord whatever the route, and its stock lengths are the trunks'."""
        (patch_m, cord), longest, stock, family = plant.cords[0], light.reach_m, medium.stock, medium.family
        if budget := self._catalog.budget_for(light.optic, light.lane_gbps, light.reach_m):
            longest = min(longest, round((budget.loss_db - plant.loss_db) / budget.db_per_km * 1000, 6))
        if plant.trunking:
            longest, family = longest - patch_m, self._catalog.cables[cord].family
            stock = tuple((length, cord) for length, _ in plant.trunking.stock)
        stock = tuple(each for each in stock if each[0] + patch_m <= longest)
        bundle = 1 if plant.shuffling else medium.bundle
        return replace(medium, family=family, stock=stock, bundle=bundle, longest_m=longest)
