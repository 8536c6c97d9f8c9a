"""The MILP over a list of designs, and its solvers."""
