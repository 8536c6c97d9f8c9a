import socket
import sys
from unittest.mock import Mock

import pytest
from streamlit import net_util
from streamlit.web import bootstrap
from streamlit.web.server.server_util import is_url_from_allowed_origins


@pytest.fixture
def started(monkeypatch):
    """Stands in for Streamlit's server and its address look-ups."""
    streamlit = Mock()
    for module, name in (
        (bootstrap, "run"),
        (bootstrap, "load_config_options"),
        (net_util, "get_external_ip"),
        (net_util, "get_internal_ip"),
    ):
        monkeypatch.setattr(module, name, getattr(streamlit, name))
    monkeypatch.setattr("planner.web.server.check_free", streamlit.check_free)
    return streamlit


def test_by_default_the_page_is_private(cli, started):
    code, printed, errors = cli("serve")
    assert (code, errors) == (0, "")
    assert "http://127.0.0.1:8501" in printed
    (options,) = started.load_config_options.call_args.args
    assert options["server.address"] == "127.0.0.1"
    assert options["server.allowedHosts"] == ["localhost", "127.0.0.1"]
    assert options["browser.gatherUsageStats"] is False


def test_another_origin_is_refused_without_looking_up_an_address(cli, started):
    cli("serve")
    assert not is_url_from_allowed_origins("http://elsewhere.invalid")
    started.get_external_ip.assert_not_called()
    started.get_internal_ip.assert_not_called()


@pytest.mark.parametrize(("host", "warns"), [("0.0.0.0", True), ("::", True), ("::1", False), ("localhost", False)])
def test_a_host_that_others_can_reach_brings_a_warning(host, warns, cli, started):
    assert ("Warning: other computers" in cli("serve", "--host", host)[2]) == warns


def test_a_taken_port_is_bad_input(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, errors = cli("serve", "--port", taken.getsockname()[1])
    assert code == 2
    assert "is taken" in errors


def test_without_the_extra_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "streamlit", None)
    code, _, errors = cli("serve")
    assert code == 2
    assert 'pip install ".[web]"' in errors
