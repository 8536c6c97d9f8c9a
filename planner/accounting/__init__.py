"""Where a plan's money goes: its orders, its accounts, and comparisons of plans."""
