"""The errors that callers are meant to handle."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# The name of a thread in which a solver runs, and may be left running.
SOLVER_THREAD = "solver"


class SettingProblem(str):
    """A problem with one setting of a request, which each front end names in its own way: as a flag, or by its title."""

    setting: str
    cause: str


def about(setting: str, cause: str) -> SettingProblem:
    problem = SettingProblem(f"{setting}: {cause}")
    problem.setting, problem.cause = setting, cause
    return problem


class InputError(ValueError):
    """Bad input. Each of ``problems`` names its place and its cause."""

    def __init__(self, problems: str | Iterable[str]) -> None:
        self.problems = [problems] if isinstance(problems, str) else list(problems)
        super().__init__("\n".join(self.problems))


@contextmanager
def noting(problems: list[str]) -> Iterator[None]:
    """Adds bad input to ``problems`` and goes on, so that all of it is reported at once."""
    try:
        yield
    except InputError as error:
        problems += error.problems


class OutOfTimeError(TimeoutError):
    """The time limit passed before any plan was found."""


class SolverError(RuntimeError):
    """A solver gave up."""

    def __init__(self, solver: str, cause: str) -> None:
        other = "scip" if solver == "highs" else "highs"
        super().__init__(f"the solver {solver} stopped without an answer ({cause}); try --solver {other}")


class UnsolvedPointsError(RuntimeError):
    """Some solves of a comparison or a study ended in a fault."""


class VerificationError(RuntimeError):
    """A plan does not match its own wiring."""

    def __init__(self, faults: list[str]) -> None:
        self.faults = faults
        super().__init__("\n".join(faults))
