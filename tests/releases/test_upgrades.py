"""What each release stored still opens, whole, and gives the same answers."""

import json
import lzma
from pathlib import Path

import pytest

from fitwright_models.families.catalogue import FAMILIES
from tests.support.server import Server, ok

FOLDER = Path(__file__).parent
RELEASES = sorted(file.name.removesuffix(".jsonl") for file in FOLDER.glob("*.jsonl"))


def exchanges(release):
    return [json.loads(line) for line in (FOLDER / f"{release}.jsonl").read_text().splitlines()]


def assert_holds(reply, expected, where):
    """A later release may add fields."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(reply[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        for position, (item, value) in enumerate(zip(reply, expected, strict=True)):
            assert_holds(item, value, f"{where}[{position}]")
    else:
        assert reply == (pytest.approx(expected, rel=1e-7) if isinstance(expected, float) else expected), where


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_database_and_model_file_open(release, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "fitwright.db").write_bytes(lzma.decompress((FOLDER / f"{release}.db.xz").read_bytes()))
    with Server(tmp_path, training_processes=1) as server:
        api = server.api
        for exchange in exchanges(release):
            reply = ok(api.request(exchange["method"], exchange["path"], json=exchange["body"]))
            assert_holds(reply, exchange["reply"], exchange["path"])
        file = lzma.decompress((FOLDER / f"{release}.fitwright.xz").read_bytes())
        assert ok(api.post("/models/imported/import", files={"file": file}))["version"] == 1


def test_every_family_is_in_a_recorded_release():
    models = {exchange["reply"].get("model") for release in RELEASES for exchange in exchanges(release)}
    assert {spec().family for spec in FAMILIES} <= models
