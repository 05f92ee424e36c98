"""What the benchmarks share: a scratch server, peers' environments, and the result table."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.server import Server

PEER_ENVIRONMENTS = Path(__file__).parent / ".peers"
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
NO_TELEMETRY = {"DO_NOT_TRACK": "true", "BENTOML_DO_NOT_TRACK": "True", "MLFLOW_DISABLE_TELEMETRY": "true"}


@contextmanager
def scratch_server(*arguments, **environment):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), *arguments, **environment) as server:
        yield server


def peer_programs(name, *requirements):
    """The bin folder of a peer's own environment, which is made on first use."""
    folder = PEER_ENVIRONMENTS / name
    if not (folder / "ready").exists():
        print(f"Installing {name} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return folder.absolute() / "bin"


def peer_environment(programs):
    return os.environ | ONE_THREAD | NO_TELEMETRY | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def interleaved(calls, rounds=3):
    """The median seconds of each named call, taking them in turn so that all meet the same machine."""
    times = [{name: seconds(call) for name, call in calls.items()} for _ in range(rounds)]
    return {name: statistics.median(entry[name] for entry in times) for name in calls}


def report(what, value, unit="", at_least=None, at_most=None):
    target = ""
    if at_least is not None:
        target = f"target at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"target at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    number = f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    print(f"{what:<72}{number:>10} {unit:<6}{target}", flush=True)
