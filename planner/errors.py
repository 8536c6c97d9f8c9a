"""The errors that callers are meant to handle."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SettingProblem(str):
    """A problem that involves a setting of a request, which each front end names in its own way: by a flag or a title."""

    setting: str
    _before: str
    _after: str

    def calling_it(self, name: str) -> str:
        return f"{self._before}{name}{self._after}"


def _setting_problem(text: str, setting: str, before: str, after: str) -> SettingProblem:
    problem = SettingProblem(text)
    problem.setting, problem._before, problem._after = setting, before, after
    return problem


def about(setting: str, cause: str) -> SettingProblem:
    """A problem with the setting's own value."""
    return _setting_problem(f"{setting}: {cause}", setting, "", f": {cause}")


def advising(setting: str, problem: str) -> SettingProblem:
    """A problem that the setting would solve. Its text is whole without the name, which a front end adds."""
    return _setting_problem(problem, setting, f"{problem} (", ")")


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
        self.other = "scip" if solver == "highs" else "highs"
        super().__init__(f"the solver {solver} stopped without an answer ({cause})")


class UnsolvedPointsError(RuntimeError):
    """Some solves of a comparison or a study ended in a fault."""


class VerificationError(RuntimeError):
    """A plan does not match its own wiring."""

    def __init__(self, faults: list[str]) -> None:
        self.faults = faults
        super().__init__("\n".join(faults))
