"""The search, the MILP, and the proof that its answer is the best of the whole design space."""
