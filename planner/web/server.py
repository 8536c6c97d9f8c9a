"""Starting Streamlit so that it tells no other host anything."""

import errno
import ipaddress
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
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"--port: {port} is taken, perhaps by this page; choose another") from None
        cause = str(error.strerror).partition(" (while attempting")[0]
        raise InputError(f"cannot listen on {address_of(host, port)} ({cause}); check --host and --port") from None


def run(host: str, port: int) -> None:
    # Streamlit asks outside hosts for this computer's address when another origin connects, and has no option not to.
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)
    # These override Streamlit's configuration files and environment variables.
    settings = {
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
    bootstrap.load_config_options(settings)
    bootstrap.run(str(APP), False, [], settings)
