"""Routes that predict with a model by its name."""

from functools import partial
from typing import Annotated

from fastapi import Body

from fitwright.api.problems import Reply
from fitwright.api.routing import Call, CurveModelPath, ModelPath, as_json, example, parse, post_directly, router
from fitwright.services.context import Context
from fitwright.services.predictions import (
    CurveReply,
    CurveRequest,
    PredictReply,
    PredictRequest,
    checked_prediction,
    curve_reply,
    row_replies,
    source,
)
from fitwright.services.registry import Served
from fitwright_models.curves.prediction import predict_curve

routes = router("Predictions", "predict")

LARGE_BODY = 2**19  # parsing more than this would hold the event loop for milliseconds
USUAL_CURVE_POINTS = 200
_ROWS = {"rows": [{"reaction_time_s": 330, "dcp_phr": 0.4, "gma_phr": 6.0}]}
_CURVE = {"conditions": {"carbon_black_phr": 45, "temperature_c": 190}}


def _rows_json(served: Served, request: PredictRequest) -> bytes:
    prediction = checked_prediction(served.surrogate, request.rows, request)
    return as_json(source(served.ref) | {"predictions": row_replies(served.surrogate, prediction)})


def _large_rows_json(context: Context, model: str, body: bytes) -> bytes:
    request = parse(PredictRequest, body)
    return _rows_json(context.registry.served(model, request.version), request)


async def _predict(call: Call) -> Reply:
    if len(call.body) > LARGE_BODY:
        return Reply(await call.hub.side.run(_large_rows_json, call.path["name"], call.body))
    request = parse(PredictRequest, call.body)
    served = await call.hub.served(call.path["name"], request.version)
    return Reply(await call.hub.compute(served, len(request.rows), partial(_rows_json, served, request)))


@post_directly(routes, "/models/{name}/predict", _predict, response_model=PredictReply)
def predict_rows(name: ModelPath, request: Annotated[PredictRequest, Body(openapi_examples=example(_ROWS))]) -> None:
    """`lower` and `upper` bound the next measurement. One bad row refuses the whole batch, by its number."""


def _curve_json(served: Served, request: CurveRequest) -> bytes:
    curve = predict_curve(served.surrogate, request.conditions, request.axis, request.level, request.extrapolate)
    return as_json(source(served.ref) | curve_reply(served.surrogate, curve))


async def _curve(call: Call) -> Reply:
    request = parse(CurveRequest, call.body)
    served = await call.hub.served(call.path["name"], request.version)
    points = len(request.axis) if request.axis else USUAL_CURVE_POINTS
    return Reply(await call.hub.compute(served, points, partial(_curve_json, served, request)))


@post_directly(routes, "/models/{name}/curve", _curve, response_model=CurveReply)
def predict_a_curve(
    name: CurveModelPath, request: Annotated[CurveRequest, Body(openapi_examples=example(_CURVE))]
) -> None:
    """A whole curve at the given conditions, with its band and characteristics."""
