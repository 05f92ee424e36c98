"""A simulated production line whose truth is known, for tests of a model's life in the plant."""

import numpy as np

from tests.support.server import ok, unique

NOISE = 0.5
LINEAR = {"family": "response_surface", "order": "linear"}
SETTINGS = {"inputs": ["temperature", "filler"], "outputs": ["strength", "density"], "method": LINEAR}
MIDDLE = {"temperature": 170.0, "filler": 40.0}


def recipes(random, count):
    return [{"temperature": t, "filler": f} for t, f in random.uniform([152, 22], [188, 58], (count, 2)).tolist()]


def laboratory(random, recipe, shift=0.0):
    """`shift` moves the strength, in standard deviations of the noise."""
    strength = 0.1 * recipe["temperature"] + 0.2 * recipe["filler"] + NOISE * (shift + random.normal())
    return {"strength": strength, "density": 1 + 0.005 * recipe["filler"] + 0.01 * random.normal()}


def history(count=60):
    random = np.random.default_rng(1)
    corners = [{"temperature": t, "filler": f} for t in (150, 190) for f in (20, 60)]
    rows = [(*row.values(), *laboratory(random, row).values()) for row in corners + recipes(random, count - 4)]
    header = "Temperature (°C),Filler (phr),Strength (MPa),Density"
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


class Line:
    """A model of the line on a server, and the steps of the plant's day."""

    def __init__(self, api, dataset=None, **settings):
        self.api, self.random = api, np.random.default_rng(2)
        self.dataset = dataset or api.upload(history())
        self.model = api.train(self.dataset, **SETTINGS | settings)["model"]
        self.path = f"/models/{self.model}"

    def predict(self, references, rows=None, **options):
        request = {"rows": rows or [MIDDLE] * len(references), "references": references} | options
        return ok(self.api.post(f"{self.path}/predict", json=request))["predictions"]

    def send(self, **by_reference):
        rows = [{"reference": reference, "outputs": outputs} for reference, outputs in by_reference.items()]
        return self.api.post(f"{self.path}/measurements", json={"rows": rows})

    def produce(self, count, shift=0.0):
        """Predict and measure new lots. Gives the results by reference."""
        lots = {unique("lot"): recipe for recipe in recipes(self.random, count)}
        self.predict(list(lots), list(lots.values()))
        results = {lot: laboratory(self.random, recipe, shift) for lot, recipe in lots.items()}
        ok(self.send(**results))
        return results

    def get(self, path, **parameters):
        return ok(self.api.get(self.path + path, params=parameters))

    def retrain(self, **request):
        job = self.api.wait_for(ok(self.api.post(f"{self.path}/retrain", json=request))["id"])
        assert job["status"] == "succeeded", job["error"]
        return job

    def promote(self, version, **options):
        return ok(self.api.put(f"{self.path}/aliases/production", json={"version": version} | options))

    def retrain_on_the_same_data(self, **settings):
        return self.api.train(self.dataset, self.model, **SETTINGS | settings)["version"]
