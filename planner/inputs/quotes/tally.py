"""What became of the lines of one quote file, counted as it is read."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from planner.inputs.quotes.offers import QuoteReport

Fate = Literal["unmatched", "missing", "expired"]
LISTED = 20
# Looking for a near miss costs far more than reading a line.
_SEARCHED = 500


@dataclass
class Tally:
    path: Path
    matched: int = 0
    counts: Counter[Fate] = field(default_factory=Counter)
    problems: dict[str, None] = field(default_factory=dict)
    _lines: list[tuple[Fate, bool, str]] = field(default_factory=list)
    _notes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def seeks_near_misses(self) -> bool:
        return self.counts["unmatched"] < _SEARCHED

    def set_aside(self, fate: Fate, where: str, cause: str, first: bool = False) -> None:
        """Counts a line that gives no offer. One that the buyer can put right is listed ``first``."""
        self.counts[fate] += 1
        self._lines.append((fate, first, f"{where}: {cause}"))

    def note(self, where: str, remark: str) -> None:
        """A remark that holds for many lines is made once."""
        self._notes.setdefault(remark, []).append(where)

    def refuse(self, place: str, cause: object) -> None:
        self.problems[f"{place}: {cause}"] = None

    def report(self, suppliers: tuple[str, ...]) -> QuoteReport:
        ranked = sorted(self._lines, key=lambda line: not line[1])
        fates: dict[str, Any] = {}
        for fate in get_args(Fate):
            fates[fate] = self.counts[fate]
            fates[f"{fate}_lines"] = [sentence for own, _, sentence in ranked if own == fate][:LISTED]
        notes = [
            f"{places[0]}{f' and {len(places) - 1:,} more' if len(places) > 1 else ''}: {remark}"
            for remark, places in self._notes.items()
        ]
        if len(notes) > LISTED:
            notes[LISTED:] = [f"and {len(notes) - LISTED:,} more notes"]
        return QuoteReport(file=self.path.name, suppliers=suppliers, matched=self.matched, notes=tuple(notes), **fates)
