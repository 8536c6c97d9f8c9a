"""A CSV with a row for each link."""

from pathlib import Path

from planner.reporting.output import write_csv_slices
from planner.results.inventory import Inventory


def write_links(inventory: Inventory, path: Path) -> None:
    write_csv_slices(inventory.links(), path)
