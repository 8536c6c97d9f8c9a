import pytest


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """Workers take longer to start than these small studies to solve. They are tested in ``tests/studies``."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
