"""Blocks on the screen. All text goes in as ``Text``, so that a user's brackets are never read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from planner.reporting.content.blocks import Facts, Highlights, Listing, Notice, Paragraph

_WIDEST_LABEL = 28
_TONES = {
    "plain": "",
    "title": "bold",
    "lead": "bold",
    "heading": "bold underline",
    "good": "green",
    "doubtful": "yellow",
}
_SEVERITIES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}


def show(console: Console, *blocks: Paragraph | Notice | Facts | Highlights | Listing) -> None:
    """Tables are shown without their titles and details."""
    for block in blocks:
        if isinstance(block, Paragraph):
            console.print(Text(block.text, style=_TONES[block.tone]), soft_wrap=True)
        elif isinstance(block, Notice):
            console.print(Text.assemble((block.label, _SEVERITIES[block.severity]), block.message), soft_wrap=True)
        elif block.rows:
            console.print(_ruled(block) if isinstance(block, Listing) else _labelled(block), "")


def _ruled(listing: Listing) -> Table:
    table, rows = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False), listing.texts()
    kept = {index: column.heading for index, column in enumerate(listing.columns) if not column.is_detail}
    for index, heading in kept.items():
        is_number = index in listing.numeric
        # A number is never folded, however narrow the screen.
        least = max((len(row[index]) for row in rows), default=0) if is_number else None
        table.add_column(Text(heading), justify="right" if is_number else "left", overflow="fold", min_width=least)
    for row in rows:
        table.add_row(*(Text(row[index]) for index in kept))
    return table


def _labelled(block: Facts | Highlights) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold", max_width=_WIDEST_LABEL)
    table.add_column(overflow="fold")
    for label, *words in block.rows:
        table.add_row(Text(label), Text(" ".join(words).strip()))
    return table
