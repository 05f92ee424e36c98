import io
import shutil

import numpy as np
import openpyxl
import pytest

from tests.support import needs
from tests.support.pages import AWKWARD_INPUTS, AWKWARD_OUTPUTS, OFF_THE_NETWORK


@pytest.fixture(scope="session")
def workbook():
    """Two replicates of a 3 × 3 × 2 design. The outputs are 10 + 2a − b + (1 for the second grade), and a·b."""
    book, noise = openpyxl.Workbook(), np.random.default_rng(0)
    book.active.append(AWKWARD_INPUTS + AWKWARD_OUTPUTS)
    for _, a, b, grade in np.ndindex(2, 3, 3, 2):
        a, b, errors = 1.0 + a, 2.0 + 2 * b, noise.normal(0, 0.02, 2)
        book.active.append([a, b, ["_<i>", "it's $("][grade], 10 + 2 * a - b + grade + errors[0], a * b + errors[1]])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@pytest.fixture(scope="session")
def train_awkward(demo, workbook):
    dataset = demo.api.upload(workbook, "<b>runs.xlsx")
    method = {"family": "response_surface", "order": "interaction"}
    settings = {"inputs": AWKWARD_INPUTS, "outputs": AWKWARD_OUTPUTS, "method": method}
    return lambda model=None, **changes: demo.api.train(dataset, model, **settings | changes)


@pytest.fixture(scope="session")
def awkward(train_awkward):
    """The job that trained a model whose names are markup and mathtext."""
    return train_awkward()


@pytest.fixture(scope="session")
def mixture(demo):
    """The job that trained a model on three parts that sum to 100. Odour is noise."""
    random, lines = np.random.default_rng(0), ["Cement,Sand,Water,Slump,Odour"]
    for cement, water in random.integers(10, 40, (14, 2)):
        lines.append(
            f"{cement},{100 - cement - water},{water},{3 * water - cement + random.normal()},{random.random()}"
        )
    settings = {"inputs": ["Cement", "Sand", "Water"], "outputs": ["Slump", "Odour"]}
    method = {"family": "response_surface", "order": "linear"}
    return demo.api.train(demo.api.upload("\n".join(lines).encode()), method=method, **settings)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = needs(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFF_THE_NETWORK)


@pytest.fixture
def open_page(browser):
    """Opens a server's front page. The test fails on any console error, or any request to another host."""
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    faults, context = [], browser.new_context()
    context.set_default_timeout(120_000)

    def open_at(server, refusals=False):
        def note_message(message):
            if message.type == "error" and not (refusals and "status of 4" in message.text):
                faults.append(message.text)

        def note_request(request):
            if not request.url.removeprefix("blob:").startswith((f"{server.address}/", "data:")):
                faults.append(request.url)

        page = context.new_page()
        page.on("console", note_message)
        page.on("pageerror", faults.append)
        page.on("request", note_request)
        page.goto(server.address)
        return page

    yield open_at
    context.close()
    assert faults == []
