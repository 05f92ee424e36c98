"""The grafting example as a quick model for service tests."""

INPUTS = ["reaction_time_s", "dcp_phr", "gma_phr"]
CENTRE = {"reaction_time_s": 330, "dcp_phr": 0.4, "gma_phr": 6.0}
LINEAR = {
    "inputs": INPUTS,
    "outputs": ["final_torque_nm"],
    "method": {"family": "response_surface", "order": "linear"},
    "exclude_rows": [9],
}


def torque(api, model, **options):
    response = api.post(f"/models/{model}/predict", json={"rows": [CENTRE]} | options)
    assert response.status_code == 200, response.text
    return response.json()["predictions"][0]["outputs"]["final_torque_nm"]
