"""The default calibration through the service: on Tecator's meat spectra and, given their folder, on sugarcane."""

import argparse
import time
from pathlib import Path

from benchmarks.harness import report, scratch_server
from tests.support import example_file
from tests.support.server import ok


def outputs_of(api, dataset, **settings):
    job = api.train(dataset, spectrum={}, **settings)
    return ok(api.get(f"/models/{job['model']}/versions/1/report"))["outputs"]


def tecator(api, seeds):
    dataset = api.upload(example_file("tecator_moisture.csv"))
    request = {"outputs": ["moisture_pct"], "holdout": {"column": "set", "values": ["test"]}}
    for seed in range(seeds):
        started = time.perf_counter()
        found = outputs_of(api, dataset, seed=seed, **request)["moisture_pct"]
        name = f"Tecator, seed {seed}"
        report(f"{name}: from submitting to the report", time.perf_counter() - started, "s", at_most=20)
        report(f"{name}: RMSEP", found["rmsep"], "%", at_most=0.55)
        report(f"{name}: RMSEP without the repeated spectra", found["holdout_without_repeats"]["rmse"], "%")
        report(f"{name}: RMSECV of the whole search", found["rmsecv"], "%")
        report(f"{name}: test values inside their 90% interval", 100 * found["holdout"]["coverage"], "%")
        report(f"{name}: test spectra flagged", 100 * found["spectral_domain"]["holdout_flagged"], "%", at_most=10)
    for family in ("pls", "lssvm", "lm_network"):
        found = outputs_of(api, dataset, method={"family": family}, **request)["moisture_pct"]
        report(f"Tecator, {family} alone: RMSEP", found["rmsep"], "%")


def sugarcane(api, folder):
    files = [("file", (path.name, path.read_bytes())) for path in sorted(folder.glob("sugarcane_*"))]
    dataset, outputs = ok(api.post("/datasets", files=files))["id"], ["ts", "cp", "adf", "ivomd"]
    plain = outputs_of(api, dataset, outputs=outputs, method={"family": "pls"}, preprocessing="none")
    for name, found in outputs_of(api, dataset, outputs=outputs).items():
        report(f"Sugarcane, {name}: RMSECV", found["rmsecv"])
        report(f"Sugarcane, {name}: RMSECV of PLS without preprocessing", plain[name]["rmsecv"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds sugarcane_spectra.CSV and sugarcane_references.csv")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    with scratch_server() as server:
        tecator(server.api, arguments.seeds)
        if arguments.folder:
            sugarcane(server.api, arguments.folder)
