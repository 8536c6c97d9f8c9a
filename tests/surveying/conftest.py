import pytest

import planner
from tests.dumps import write_ibnetdiscover


@pytest.fixture
def surveyed(tmp_path):
    """The survey of a ``Dump``, or of its nodes, as ibnetdiscover prints it."""
    return lambda source, *more: planner.survey(write_ibnetdiscover(source, tmp_path / "fabric.txt"), *more)
