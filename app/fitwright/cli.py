"""The `fitwright` command."""

import os
import sys

import typer
from pydantic import ValidationError

from fitwright.client import FitwrightError
from fitwright.commands import backup, keys, predict, serve, train
from fitwright.errors import InputError, ServiceError

app = typer.Typer(
    help="Surrogate models with honest intervals for rubber, polymer and concrete plants.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # those print local variables, keys among them
)
app.command()(serve.serve)
app.command()(train.train)
app.command()(predict.predict)
app.command()(backup.backup)
app.command()(backup.restore)
app.add_typer(keys.app, name="keys")


def main() -> None:
    # Parallel work is spread over processes. One BLAS thread in each also makes results repeatable.
    os.environ.update(
        dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1")
    )
    try:
        app()
    except (InputError, ServiceError) as error:
        sys.exit(f"Error: {' '.join(map(str, error.args))}")
    except (OSError, ValidationError, FitwrightError) as error:
        sys.exit(f"Error: {error}")
