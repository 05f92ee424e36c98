"""Load from wrk, on loopback."""

import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

CONNECTIONS = 16


@dataclass(frozen=True)
class Target:
    url: str
    body: bytes
    headers: dict = field(default_factory=dict)

    @property
    def all_headers(self):
        return {"Content-Type": "application/json"} | self.headers

    def send(self):
        return httpx.post(
            self.url, content=self.body, headers=self.all_headers, trust_env=False, verify=False, timeout=60
        )


def requests_per_second(target, duration_s=3):
    response = target.send()
    assert response.is_success, response.text
    with tempfile.TemporaryDirectory() as folder:
        body, script = Path(folder) / "body", Path(folder) / "post.lua"
        body.write_bytes(target.body)
        script.write_text(f'wrk.method = "POST"\nwrk.body = io.open([[{body}]], "rb"):read("*a")\n')
        headers = [f"-H{name}: {value}" for name, value in target.all_headers.items()]
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{duration_s}s", "-s", script, *headers, target.url]
        output = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in output, output
    return float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])


def megabytes(pid, with_children=False):
    process = psutil.Process(pid)
    return (
        sum(p.memory_info().rss for p in [process, *(process.children(recursive=True) if with_children else [])]) / 1e6
    )
