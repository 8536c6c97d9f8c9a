import pytest

from planner.workspace import runs, worker
from planner.workspace.workspace import Workspace
from tests.buyer import Buyer


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def buyer(workspace, monkeypatch):
    """With an empty project. Jobs are done at once, in this process."""
    monkeypatch.setattr(runs, "launch", worker.work)
    return Buyer(workspace)
