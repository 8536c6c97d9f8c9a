"""``planner serve``."""

from typing import Annotated

import typer

from planner.errors import InputError
from planner.resources import require_extra


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")] = 8501,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Serve a local page on which to plan, upload quotes and compare options."""
    require_extra("web", "streamlit", "the page")
    if not host.strip():
        raise InputError("--host: is empty; give an address, such as 127.0.0.1")

    from planner.web import server

    server.check_free(host, port)
    if not server.is_loopback(host):
        typer.echo(
            f"Warning: other computers can reach the page on {host}. It has no login, and quotes travel unencrypted.",
            err=True,
        )
    typer.echo(f"Open {server.address_of(host, port)} in your browser. Ctrl+C stops the page.")
    server.run(host, port)
