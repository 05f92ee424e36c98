"""`fitwright serve`."""

import os
from typing import Annotated

import typer


def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Train the examples, and let them serve.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Processes that answer requests.")] = 1,
) -> None:
    """Run the service."""
    from fitwright import server
    from fitwright.logs import configure_logging

    if demo:
        os.environ["FITWRIGHT_DEMO"] = "true"  # worker processes read their settings from the environment
    configure_logging()
    server.serve(host, port, workers)
