"""The cables and transceivers of existing links: those that the files name, and else the most likely."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from planner import phrases
from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import Metric
from planner.errors import InputError
from planner.families.extension.standing import TIER_OF_STAGE
from planner.hardware.media import Cage, MediaFinder, Medium
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import COPPER
from planner.inputs.fields import squeezed
from planner.inputs.scenario.schema import Fabric
from planner.results.link_inventory import Stage

STAGE_WORDS: dict[Stage, str] = {
    "node_leaf": "from nodes to leaves",
    "leaf_spine": "from leaves to spines",
    "spine_core": "from spines to cores",
    "leaf_leaf": "between joined switches",
}
# How NetBox's types of cable start.
_KINDS = {"mmf": "multimode", "smf": "single-mode", "dacpassive": "dac", "dacactive": "acc", "activeoptical": "aoc"}


def _key_of(stage: Stage) -> Stage:
    """What a scenario says of uplinks also holds for the links between two joined switches."""
    return "leaf_spine" if stage == "leaf_leaf" else stage


class GivenParts(NamedTuple):
    """What the files say of one link."""

    cable: str
    length_m: float | None
    lower_module: str
    upper_module: str
    # The links that have its cable's label.
    links_on_cable: int


class LinkParts(NamedTuple):
    cable: str = ""
    length_m: float = 0.0
    lower_module: str = ""
    upper_module: str = ""
    links_per_cable: int = 1
    # The number of links in a cage at the lower end.
    lower_links: int = 1
    # Whether a splitter's one plug is at the lower end.
    is_turned: bool = False


class ExistingParts:
    def __init__(self, hardware: Hardware, prices: PriceBounds, allowance_m: float) -> None:
        self._hardware, self._prices, self._allowance_m, catalog = hardware, prices, allowance_m, hardware.catalog
        self._said, self._cables = hardware.costs.scenario.standing, catalog.cables
        plugs = [*catalog.cables.values(), *catalog.modules.values()]
        self._ids = {squeezed(name): each.id for each in plugs for name in (each.part_number, *each.aliases) if name}
        self._ids |= {squeezed(each.id): each.id for each in plugs}
        anything = Fabric(media=(*Fabric().media, "linear"), include=("legacy",))
        self._any_media = MediaFinder(catalog, anything, lambda part: part.availability != "unconfirmed")
        self._assumed, self._unknown = Counter[tuple[Stage, LinkParts | None]](), dict[str, None]()
        self._find = cache(self._best)

    def of(self, stage: Stage, lowers: tuple[Cage, ...], upper: Cage | None, given: GivenParts) -> LinkParts:
        """The parts of one link. ``lowers`` are the cages that the lower end may have."""
        parts, is_assumed = self._find(stage, lowers, upper, given)
        self._assumed[stage, parts] += is_assumed
        return parts or LinkParts()

    @property
    def has_assumed(self) -> bool:
        return bool(+self._assumed)

    def _id(self, text: str) -> str:
        return self._ids.get(squeezed(text), "")

    def _best(
        self, stage: Stage, lowers: tuple[Cage, ...], upper: Cage | None, given: GivenParts
    ) -> tuple[LinkParts | None, bool]:
        cable, modules = (
            self._cables.get(self._id(given.cable)),
            (self._id(given.lower_module), self._id(given.upper_module)),
        )
        kind = next((kind for start, kind in _KINDS.items() if squeezed(given.cable).startswith(start)), "")
        kind = kind or next(
            (each.kind for each in self._cables.values() if squeezed(each.kind) == squeezed(given.cable)), ""
        )
        texts = zip((given.cable, given.lower_module, given.upper_module), (cable or kind, *modules), strict=True)
        self._unknown |= dict.fromkeys(text for text, known in texts if text and not known)
        is_built_in = bool(lowers and upper and lowers[0].built_in_optic and upper.built_in_optic)
        if cable and (not cable.is_fibre or any(modules) or is_built_in):
            module = self._hardware.catalog.modules.get(modules[0])
            fitting = (each for each in lowers if not module or (each.links, each.gbps, None) in module.port_modes)
            in_cable = upper.links if upper and not cable.is_fibre else 1
            lower_links = next((each.links for each in fitting), 1)
            is_turned = stage in TIER_OF_STAGE and cable.legs > 1 and bool(upper and lower_links > upper.links)
            in_cable = cable.legs if is_turned else in_cable
            return LinkParts(cable.id, cable.length_m, *modules, in_cable, lower_links, is_turned), False
        said = "" if cable or kind else getattr(self._said.cables, _key_of(stage), None) or ""
        cable, kind = cable or self._cables.get(said), kind or said * (said not in self._cables)
        length = cable.length_m if cable else given.length_m or getattr(self._said.lengths, _key_of(stage), None)
        options = [
            (self._rank(medium, lower, length or self._allowance_m), medium, lower)
            for lower, medium in (self._media(lowers, upper) if upper else ())
            if kind in ("", medium.kind)
            and (not cable or cable.family == medium.family)
            and all(
                known in ("", own)
                for known, own in zip(modules, (medium.lower_module, medium.upper_module), strict=True)
            )
            and (not length or medium.cable_for(length))
        ]
        if not options:
            if said and upper:
                where = f"{self._hardware.costs.scenario.name}: standing.cables.{_key_of(stage)}"
                raise InputError(
                    f"{where}: no such cable of that length joins {lowers[0] if lowers else 'a node'} to {upper}"
                )
            return None, True
        options = [option for option in options if option[1].links_per_cable >= given.links_on_cable] or options
        _, medium, lower = min(options, key=lambda option: option[0])
        chosen = cable.id if cable else medium.cable_for(length or self._allowance_m) or medium.stock[-1][1]
        ends = medium.lower_module or "", medium.upper_module or ""
        length = length or self._cables[chosen].length_m
        return LinkParts(chosen, length, *ends, medium.links_per_cable, lower.links, medium.is_turned), True

    def _media(self, lowers: Sequence[Cage], upper: Cage) -> list[tuple[Cage, Medium]]:
        finders = self._hardware.media, self._any_media
        ways = [(finder, lower) for finder in finders for lower in lowers]
        usual = [(lower, medium) for finder, lower in ways for medium in finder.between(lower, upper)]
        of_switches = ((finder, lower) for finder, lower in ways if not lower.host.is_nic)
        return usual + [(lower, medium) for finder, lower in of_switches for medium in finder.turned(lower, upper)]

    def _rank(self, medium: Medium, lower: Cage, route_m: float) -> tuple[object, ...]:
        """What can still be bought and reaches, with a cable for each link, and then the cheapest."""
        parts = [part for part in (medium.lower_module, medium.upper_module, medium.cable_for(route_m)) if part]
        is_bought = all(not self._hardware.costs.why_not(self._hardware.catalog.parts[part]) for part in parts)
        price = sum(self._prices.rate(Lot(part))[Metric.TCO] for part in parts) if is_bought else 0.0
        is_offered = is_bought and medium.kind in self._hardware.rules.media
        return not medium.cable_for(route_m), medium.links_per_cable, medium.kind in COPPER, not is_offered, price

    def assumptions(self) -> Iterator[str]:
        for (stage, parts), count in (+self._assumed).items():
            links, keys = f"{phrases.count(count, 'link')} {STAGE_WORDS.get(stage, 'of other hosts')}", ""
            if stage in STAGE_WORDS:
                key = _key_of(stage)
                keys = f" Override this in an inventory (standing.files), or with standing.cables.{key} and standing.lengths.{key}."
            if parts is None:
                yield f"No part of the catalog fits {links}, so their cables and transceivers are not counted or reused.{keys}"
                continue
            modules = phrases.series(dict.fromkeys(filter(None, (parts.lower_module, parts.upper_module))))
            between = f", between {modules}" if modules else ""
            yield f"{links} are assumed to be {parts.cable}, {parts.length_m:g} m long{between}.{keys}"
        for section in ("cables", "lengths"):
            for stage, said in getattr(self._said, section):
                if said and not any(_key_of(own) == stage for own, _ in +self._assumed):
                    yield f"The setting standing.{section}.{stage} has no effect: the files give every such existing cable."
        if self._unknown:
            yield f"The files name parts that the catalog lacks, so others are assumed for {phrases.first_few(self._unknown)}."
