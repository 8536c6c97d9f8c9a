"""``planner serve``."""

from pathlib import Path
from typing import Annotated

import typer

from planner.errors import InputError


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")] = 8501,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    workspace: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder that holds a folder for each purchase.")
    ] = Path("~/fabric-planner-projects"),
) -> None:
    """Serve a page that keeps each purchase, from its first plan to its award."""
    if not host.strip():
        raise InputError("--host: is empty; give an address, such as 127.0.0.1")

    from planner.web import guards, server
    from planner.workspace.workspace import Workspace

    with server.listen(host, port) as listener:
        kept, address = Workspace(workspace), server.address_of(host, port)
        if not guards.is_loopback(host):
            warning = f"Warning: other computers can reach the page on {host}. It asks for its token, but quotes travel unencrypted."
            typer.echo(warning, err=True)
            address += f"/?token={kept.token}"
        typer.echo(f"Open {address} in your browser. Projects are kept in {kept.folder}. Ctrl+C stops the page.")
        server.run(kept, host, listener)
