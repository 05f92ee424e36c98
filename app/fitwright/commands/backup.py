"""`fitwright backup` and `fitwright restore`."""

from pathlib import Path
from typing import Annotated

import typer


def backup(file: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Copy everything into one file. Safe while the service runs."""
    from fitwright.db.backup import back_up
    from fitwright.db.database import Database
    from fitwright.settings import Settings

    back_up(Database.of(Settings()), file)
    typer.echo(f"Wrote {file}.")


def restore(file: Annotated[Path, typer.Argument(help="A file that backup wrote.")]) -> None:
    """Fill an empty installation, on SQLite or PostgreSQL, from a backup."""
    from fitwright.db import backup
    from fitwright.db.database import Database
    from fitwright.settings import Settings

    backup.restore(file, Database.of(Settings()))
    typer.echo(f"Restored {file}. The keys that worked when it was made work here.")
