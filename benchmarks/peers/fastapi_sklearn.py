"""The usual hand-written service: FastAPI calling scikit-learn."""

import joblib
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False})
model = joblib.load("model.joblib")


class Request(BaseModel):
    rows: list[list[float]]


@app.post("/predict")
async def predict(request: Request) -> dict[str, list[float]]:
    return {"predictions": model.predict(np.array(request.rows)).ravel().tolist()}
