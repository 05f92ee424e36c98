"""Every example, the slowest to train first."""

from fitwright.examples.concrete import CONCRETE
from fitwright.examples.extrusion import EXTRUSION
from fitwright.examples.grafting import GRAFTING
from fitwright.examples.moisture import MOISTURE
from fitwright.examples.viscosity import VISCOSITY

EXAMPLES = (MOISTURE, CONCRETE, EXTRUSION, VISCOSITY, GRAFTING)
