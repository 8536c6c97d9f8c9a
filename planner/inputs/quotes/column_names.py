"""The buyer's own word on what a supplier's column holds, and the question that asks for it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from planner.errors import InputError
from planner.inputs.text.columns import SeenColumn

Meaning = Literal["part", "description", "quantity", "unit price", "list price", "discount", "amount", "ignore"]
MEANINGS: tuple[Meaning, ...] = get_args(Meaning)
# The role of the column for each meaning. One that is ignored has none.
ROLE_OF: dict[str, str] = {
    "part": "maker_number",
    "description": "description",
    "quantity": "quantity",
    "unit price": "net",
    "list price": "list",
    "discount": "discount",
    "amount": "extended",
}
# In a file of matches, this comes before a meaning, in place of a catalog id.
PREFIX = "column:"
_MOST_SHOWN = 20


def column_match(supplier: str, column: str, meaning: Meaning) -> dict[str, str]:
    """The row of a file of matches that says what one of a supplier's columns holds. A blank supplier is any."""
    return {"Supplier": supplier, "Quoted As": column, "Catalog ID": f"{PREFIX} {meaning}"}


class ColumnQuestion(NamedTuple):
    """A table whose columns the buyer must name. ``column_match`` takes its supplier and a column's name."""

    place: str
    cause: str
    supplier: str
    columns: tuple[SeenColumn, ...]

    @property
    def sentence(self) -> str:
        found = ", ".join(column.sentence for column in self.columns[:_MOST_SHOWN])
        example = max(self.columns, key=lambda column: len(column.fields))
        meaning: Meaning = next((meaning for meaning in MEANINGS if meaning in example.fields), "part")
        row = ",".join(column_match(self.supplier, example.name, meaning).values())
        return (
            f"{self.place}: {self.cause}. The columns are {found}. Name them once in a file of matches, "
            f"under 'Supplier,Quoted As,Catalog ID', with rows like '{row}'. A column is one of: {', '.join(MEANINGS)}"
        )


class UnclearColumnsError(InputError):
    """Bad input of which some is mended by answering the ``questions``."""

    def __init__(self, problems: str | Iterable[str], questions: Iterable[ColumnQuestion] = ()) -> None:
        super().__init__(problems)
        self.questions = tuple(questions)
