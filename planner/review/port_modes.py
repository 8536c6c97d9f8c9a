"""The finding on port modes that nobody was seen to run."""

from collections.abc import Iterable, Iterator

from planner import phrases
from planner.inputs.catalog.tables import Catalog
from planner.results.design import Design
from planner.results.views import FabricView
from planner.review.subject import Subject, finds
from planner.wiring.port_modes import unconfirmed_in


def unconfirmed_modes(catalog: Catalog, designs: Iterable[Design], views: Iterable[FabricView] = ()) -> list[str]:
    """Each switch that new links need in an unconfirmed port mode, in words."""
    modes = unconfirmed_in(designs, (view.layout for view in views), catalog)
    return [f"the {switch.name} ({switch.id}) in port mode {mode}" for switch, mode in modes]


@finds("port-mode-unconfirmed", "warning")
def _port_mode_unconfirmed(plan: Subject) -> Iterator[str]:
    if modes := unconfirmed_modes(plan.catalog, plan.designs, plan.views):
        yield (
            f"Nobody is known to run {phrases.first_few(modes)}. Ask the manufacturer to confirm the mode, and the "
            "transceivers for it, before you order. A quote for the switch does not confirm it."
        )
