"""Every example."""

from fitwright.discover import declared
from fitwright.examples.declaration import Example

EXAMPLES: list[Example] = declared("fitwright.examples", Example)
