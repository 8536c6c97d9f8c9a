"""The saved plan, with its wiring and its accounts."""
