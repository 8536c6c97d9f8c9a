"""Listening on an address."""

import errno
import logging
import socket

import waitress

from planner.errors import InputError
from planner.web.app import MOST_REQUEST_BYTES, create_app
from planner.workspace.workspace import Workspace


def address_of(host: str, port: int) -> str:
    """One that a browser can open."""
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"--port: {port} is taken, perhaps by this page; choose another") from None
        cause = str(error.strerror).partition(" (while attempting")[0]
        raise InputError(f"cannot listen on {address_of(host, port)} ({cause}); check --host and --port") from None


def run(workspace: Workspace, host: str, listener: socket.socket) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # The application refuses a request that is too large with a page that says so, up to twice its limit.
    waitress.serve(create_app(workspace, host), sockets=[listener], threads=8, max_request_body_size=2 * MOST_REQUEST_BYTES)
