"""Every application."""

from typing import TYPE_CHECKING, Literal

from fitwright.applications.concrete_strength import CONCRETE_STRENGTH
from fitwright.applications.declaration import Application
from fitwright.applications.extrusion_properties import EXTRUSION_PROPERTIES
from fitwright.applications.grafting_torque import GRAFTING_TORQUE
from fitwright.applications.moisture import MOISTURE
from fitwright.applications.viscosity_curve import VISCOSITY_CURVE

APPLICATIONS: dict[str, Application] = {
    application.name: application
    for application in (VISCOSITY_CURVE, CONCRETE_STRENGTH, GRAFTING_TORQUE, MOISTURE, EXTRUSION_PROPERTIES)
}

if TYPE_CHECKING:
    ApplicationName = str
else:
    ApplicationName = Literal[tuple(APPLICATIONS)]
