"""Viscosity of a rubber compound as it cures."""

import math

from fitwright.applications.declaration import Application, Quantity

VISCOSITY_CURVE = Application(
    name="viscosity-curve",
    summary="Viscosity against cure time",
    inputs=(
        Quantity("carbon_black_phr", "phr", "Carbon black", highest=500),
        Quantity("temperature_c", "°C", "Cure temperature", lowest=-273.15, highest=500),
    ),
    axis=Quantity("time_min", "min", "The times at which to give the curve; by default, as long as nearby tests ran"),
    outputs=(Quantity("viscosity", None, "Viscosity, in the unit of the training data", lowest=-math.inf),),
    example={"carbon_black_phr": 45, "temperature_c": 190},
)
