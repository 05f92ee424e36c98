"""What a training request says about curves."""

from pydantic import BaseModel, ConfigDict, Field


class CurveOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    axis: str = Field(description="The column along which each curve runs, such as time or frequency.")
