"""Starting Streamlit so that it tells no other host anything."""

import errno
import ipaddress
import os
import socket
from pathlib import Path

from streamlit import net_util
from streamlit.web import bootstrap

from planner.errors import InputError
from planner.inputs.text.files import MAX_FILE_BYTES
from planner.reporting.pictures.scene import BLUE

APP = Path(__file__).with_name("app.py")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def address_of(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def check_free(host: str, port: int) -> None:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            # A port that was just closed is free. On Windows this option would also pass one that is in use.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")
            probe.bind((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"--port: {port} is taken, perhaps by this page; choose another") from None
        raise InputError(
            f"cannot listen on {address_of(host, port)} ({error.strerror}); check --host and --port"
        ) from None


def options(host: str, port: int) -> dict[str, object]:
    """These override Streamlit's configuration files and environment variables."""
    return {
        "server.address": host,
        "server.port": port,
        "server.baseUrlPath": "",
        "server.headless": True,
        # Otherwise a website could point its own name at this computer, and use the page as its own.
        "server.allowedHosts": ["localhost", host] if is_loopback(host) else [],
        "server.enableCORS": True,
        "server.enableXsrfProtection": True,
        "server.enableStaticServing": False,
        "server.enableAgentApi": False,
        "server.fileWatcherType": "none",
        "server.maxUploadSize": MAX_FILE_BYTES // 1_000_000,
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "minimal",
        "client.showErrorDetails": "none",
        "client.showErrorLinks": False,
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
        "runner.magicEnabled": False,
        "theme.base": "light",
        "theme.primaryColor": BLUE,
    }


def stop_address_lookups() -> None:
    """Streamlit asks outside hosts for this computer's address when another origin connects, and has no option not to."""
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)


def run(host: str, port: int) -> None:
    stop_address_lookups()
    settings = options(host, port)
    bootstrap.load_config_options(settings)
    bootstrap.run(str(APP), False, [], settings)
