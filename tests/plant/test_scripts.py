"""The client, the commands on top of it, and the guide that shows both."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from fitwright.client import Client, FitwrightError
from fitwright.commands.remote import connect
from fitwright.errors import InputError
from tests.support import example_file, needs
from tests.support.line import history
from tests.support.server import ADMIN_KEY, ok, unique

GUIDE = Path(__file__).parents[2] / "docs" / "mes.md"
on_one_database = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


@on_one_database
def test_the_examples_in_the_guide_run(server, tmp_path):
    needs(shutil.which("curl") and shutil.which("bash"), "curl or bash")
    (tmp_path / "grafting.csv").write_bytes(example_file("grafting.csv"))
    blocks = re.findall(r"```(sh|python)\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    script = ["set -euo pipefail", 'fitwright() { "$PYTHON" -m fitwright "$@"; }']
    script += [code if kind == "sh" else f"\"$PYTHON\" - <<'END'\n{code}END" for kind, code in blocks]
    settings = {"FITWRIGHT_URL": server.address, "FITWRIGHT_KEY": ADMIN_KEY, "PYTHON": sys.executable, "no_proxy": "*"}
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)], env=os.environ | settings, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "cross-validation" in done.stdout and "100%" in done.stderr
    assert all((tmp_path / name).read_bytes().startswith(b"PK") for name in ("predicted.xlsx", "lots.xlsx"))
    assert ok(server.api.get("/models/line-3/monitor"))["measurements"] == 3
    assert ok(server.api.get("/models/line-3"))["last_version"] == 2


@on_one_database
def test_train_chooses_inputs_and_predict_prints_csv(server, tmp_path):
    model = unique()
    file = tmp_path / f"{model}.csv"
    header, *rows = history().decode().splitlines()
    file.write_text("\n".join([f"Run,{header}", *(f"{n},{row}" for n, row in enumerate(rows, 1))]), "utf-8")
    done = server.command(
        "train", file, "--outputs", "Strength (MPa)", "--family", "pls", "--json", "--url", server.address
    )
    assert json.loads(done.stdout)["settings"]["inputs"] == ["temperature", "filler"], done.stderr

    predicted = server.command("predict", model, file, "--url", server.address).stdout
    assert [row["in_domain"] for row in csv.DictReader(io.StringIO(predicted))].count("true") > 50
    refused = server.command("predict", "nothing", file, "--url", server.address)
    assert refused.returncode == 1 and refused.stderr.startswith("Error: There is no model 'nothing'")


def test_this_machines_admin_key_is_not_offered_to_another(monkeypatch):
    monkeypatch.setenv("FITWRIGHT_ADMIN_KEY", ADMIN_KEY)
    monkeypatch.delenv("FITWRIGHT_KEY", raising=False)
    with pytest.raises(InputError, match="FITWRIGHT_KEY"):
        connect("https://plant.invalid")  # only builds a client: nothing is sent


def test_the_client_repeats_an_upload_under_one_idempotency_key(tmp_path):
    seen = []

    class Flaky(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(
                (self.headers["idempotency-key"], b"1,2" in self.rfile.read(int(self.headers["content-length"])))
            )
            if len(seen) > 1:  # the first connection is dropped without a reply
                self.send_response({2: 503, 3: 201}.get(len(seen), 404))
                self.send_header("retry-after", "0")
                self.end_headers()
                self.wfile.write(b'{"id": "made"}')

    (tmp_path / "data.csv").write_text("a,b\n1,2\n")
    with HTTPServer(("127.0.0.1", 0), Flaky) as mock, Client(f"http://127.0.0.1:{mock.server_port}", "key") as client:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        assert client.upload(tmp_path / "data.csv")["id"] == "made"
        with pytest.raises(FitwrightError, match="answered 404"):
            client.upload(tmp_path / "data.csv")
        mock.shutdown()
    assert seen[:3] == [(seen[0][0], True)] * 3 and len(seen) == 4 and seen[3] != seen[0]
