"""What became of every row of one quote file, entered as it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from planner import phrases
from planner.inputs.quotes.offers import QuoteReport, ReadLine, SupportTerm
from planner.inputs.quotes.totals import reconciled
from planner.inputs.text.typed import shown

SET_ASIDE = "held", "unmatched", "missing", "expired"
# The sentences of one kind that a saved plan keeps.
LISTED = 1000
# Looking for suggestions costs far more than reading a line.
_SEARCHED = 200
_MOST_NOTES = 100
UNKNOWN = "is not in the catalog"


@dataclass
class Tally:
    """``name`` tells the file from another of the same name."""

    path: Path
    name: str
    problems: dict[str, None] = field(default_factory=dict)
    sections: list[list[ReadLine]] = field(default_factory=list)
    # By a line's place: the amount that the stated total holds, where that differs from the line's own.
    as_printed: dict[str, float] = field(default_factory=dict)
    # The places of the options, which are outside the stated total.
    options: set[str] = field(default_factory=set)
    # By part, the support that its own line makes mandatory.
    support: dict[str, SupportTerm] = field(default_factory=dict)
    read_from_words: set[str] = field(default_factory=set)
    unread_pages: list[str] = field(default_factory=list)
    unread_tables: dict[str, frozenset[str]] = field(default_factory=dict)
    assumed_options: set[str] = field(default_factory=set)
    _notes: dict[str, list[str]] = field(default_factory=dict)

    def enter(self, line: ReadLine) -> None:
        self.sections[-1].append(line)

    def note(self, where: str, remark: str) -> None:
        """A remark that holds for many lines is made once."""
        self._notes.setdefault(remark, []).append(where)

    def refuse(self, place: str, cause: object) -> None:
        self.problems[f"{place}: {cause}"] = None

    def report(self, suppliers: tuple[str, ...], suggest: Callable[[ReadLine], tuple[str, ...]]) -> QuoteReport:
        lines = [line for section in self.sections for line in section]
        fates: dict[str, Any] = {"matched": sum(line.fate == "matched" for line in lines)}
        for fate in SET_ASIDE:
            own = [at for at, line in enumerate(lines) if line.fate == fate and not line.is_left_out]
            ranked = sorted(own, key=lambda at: -lines[at].value)[:LISTED]
            for at in ranked[:_SEARCHED] if fate == "unmatched" else ():
                lines[at] = lines[at]._replace(suggestions=suggest(lines[at]))
            fates |= {fate: len(own), f"{fate}_lines": tuple(_sentence(lines[at]) for at in ranked)}
        for line in lines:
            if line.is_left_out:
                self.note(line.where, line.remark)
        notes = [
            f"{places[0]}{f' and {len(places) - 1:,} more' if len(places) > 1 else ''}: {remark}"
            for remark, places in self._notes.items()
        ]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES:,} more notes"]
        totals = tuple(reconciled(list(map(self._in_the_total, self.sections))))
        report = QuoteReport(file=self.name, suppliers=suppliers, notes=tuple(notes), totals=totals, **fates)
        unsaved = {
            "lines": tuple(lines),
            "support": self.support,
            "read_from_words": frozenset(self.read_from_words),
            "unread_pages": tuple(self.unread_pages),
            "unread_tables": self.unread_tables,
            "assumed_options": frozenset(self.assumed_options),
        }
        return report.model_copy(update=unsaved)

    def _in_the_total(self, lines: list[ReadLine]) -> list[ReadLine]:
        if not (self.as_printed or self.options):
            return lines
        return [
            line._replace(amount=self.as_printed[line.where]) if line.amount and line.where in self.as_printed else line
            for line in lines
            if line.where not in self.options
        ]


def _sentence(line: ReadLine) -> str:
    if line.fate != "unmatched":
        return f"{line.where}: {line.remark}"
    name = shown(line.number or line.description) if line.number or line.description else "a row with no name"
    money = f" ({phrases.money(line.amount, line.currency)})" if line.amount else ""
    hint = f"; did you mean {phrases.series(map(shown, line.suggestions), 'or')}?" if line.suggestions else ""
    return f"{line.where}: {name}{money} {line.remark}{hint}"
