"""What a training request says about spectra."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

PreprocessingChoice = Literal["none"]


class SpectrumOptions(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )
    first: float | None = Field(None, alias="from", description="The lowest wavelength to use.")
    last: float | None = Field(None, alias="to", description="The highest wavelength to use.")
