"""A lot is a part as bought in one phase. The model treats each lot as a part of its own."""

# No catalog id holds a tab.
_MARK = "\t"


def lot_of(part: str, phase: int) -> str:
    """Phases count from 0, whose lots go by the part's own id."""
    return f"{part}{_MARK}{phase}" if phase else part


def part_of(lot: str) -> str:
    return lot.partition(_MARK)[0]


def phase_of(lot: str) -> int:
    return int(lot.partition(_MARK)[2] or 0)
